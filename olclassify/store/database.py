"""Connections, migrations and bulk writes."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from olclassify.errors import DatabaseError, InputError, Overloaded
from olclassify.files import locked
from olclassify.settings import Settings

REVISION = "0007"

_TIMEOUTS = {"connect_timeout": 10, "read_timeout": 3_600, "write_timeout": 600}
# A worker that is cut off in a transaction keeps its rows locked this long; others wait 50 seconds for a lock.
_IDLE_SECONDS = 30

# MariaDB would answer an EXISTS by reading its whole table, though only a batch of rows is asked about.
_SESSION = f"SET SESSION wait_timeout = {_IDLE_SECONDS} /*M!, optimizer_switch = 'exists_to_in=off' */"

_POOL: dict[str, Any] = {"pool_size": 8, "max_overflow": 72, "pool_timeout": 10}  # two for each thread of the server

T = TypeVar("T")


def batches(items: Iterable[T], size: int = 2_000) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


class Database:
    def __init__(self, url: sa.URL) -> None:
        self.name = url.set(query={}).render_as_string(hide_password=True)
        if url.get_backend_name() == "sqlite":
            self.engine = sa.create_engine(url, connect_args={"timeout": 600}, **_POOL, hide_parameters=True)
            sa.event.listen(self.engine, "connect", _tune_sqlite)
        else:
            self.engine = sa.create_engine(
                url.set(drivername="mysql+pymysql").update_query_dict({"charset": "utf8mb4"}),
                connect_args={**_TIMEOUTS, "init_command": _SESSION},
                isolation_level="READ COMMITTED",  # no gap locks, so shards cannot deadlock
                pool_pre_ping=True,
                **_POOL,
                hide_parameters=True,
            )
        os.register_at_fork(after_in_child=lambda: self.engine.dispose(close=False))

    @contextmanager
    def begin(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.begin() as connection:
                yield connection
        except sa.exc.TimeoutError as error:
            raise Overloaded("Every connection to the database is in use") from error
        except sa.exc.DBAPIError as error:
            cause = error.orig.args[-1] if error.orig and error.orig.args else error.orig
            raise DatabaseError(f"Cannot use the database {self.name}: {cause}") from error

    @property
    def is_sqlite(self) -> bool:
        return self.engine.dialect.name == "sqlite"

    def reclaim_space(self) -> None:
        """Give the pages of deleted rows back to the file system."""
        with self.begin() as connection:
            tables = ", ".join(f"`{name}`" for name in sa.inspect(connection).get_table_names())
            connection.exec_driver_sql("VACUUM" if self.is_sqlite else f"OPTIMIZE TABLE {tables}")
            if self.is_sqlite:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def rows(self, query: sa.Executable) -> Sequence[Any]:
        with self.begin() as connection:
            return connection.execute(query).all()

    def value(self, query: sa.Executable) -> Any:
        with self.begin() as connection:
            return connection.execute(query).scalar()

    def stream(self, query: sa.Executable) -> Iterator[Any]:
        """Yield rows in constant memory, for a reader that may take its time."""
        with self.begin() as connection:
            if connection.dialect.name == "mysql":
                connection.detach()
                connection.exec_driver_sql("SET SESSION wait_timeout = 86400, net_write_timeout = 86400")
            with connection.execution_options(yield_per=1_000).execute(query) as result:
                yield from result

    def execute(self, *statements: sa.Executable) -> int:
        """Run statements in one transaction; return how many rows they touched."""
        with self.begin() as connection:
            return sum(connection.execute(statement).rowcount for statement in statements)


def replace(connection: sa.Connection, table: sa.Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert whole rows, over any with the same key. Tuples go straight to the driver, which is thrice as fast."""
    if rows:
        marks = ", ".join(["?" if connection.dialect.paramstyle == "qmark" else "%s"] * len(table.columns))
        connection.exec_driver_sql(f"REPLACE INTO {table.name} VALUES ({marks})", list(rows))


def _tune_sqlite(connection: Any, _: object) -> None:
    for pragma in ("page_size = 8192", "journal_mode = WAL", "synchronous = FULL", "cache_size = -64000"):
        connection.execute(f"PRAGMA {pragma}")


def has_database(settings: Settings) -> bool:
    return bool(settings.database) or (settings.home / "olclassify.sqlite").exists()


def open_database(settings: Settings, create: bool = False) -> Database:
    """Return the database, migrated to this release. Only a run creates one."""
    if settings.database:
        return _open(settings.database.get_secret_value(), settings.home.resolve())
    path = settings.home.resolve() / "olclassify.sqlite"
    if not create and not has_database(settings):
        raise InputError(f"Nothing is stored in {settings.home} yet; start with 'olclassify run'")
    path.parent.mkdir(parents=True, exist_ok=True)
    return _open(sa.URL.create("sqlite", database=str(path)), path.parent)


@cache
def _open(address: str | sa.URL, home: Path) -> Database:
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if not url or url.get_backend_name() not in ("sqlite", "mysql", "mariadb") or not url.database:
        raise InputError("Bad setting 'database': give sqlite:///FILE or mysql://USER:PASSWORD@HOST/NAME")
    if url.get_backend_name() != "sqlite" and "@" in f"{url.host}{url.database}{url.query}":
        raise InputError("Bad setting 'database': write an @ in the password as %40")  # or part of it would be printed
    database = Database(url)
    if _revision(database) != REVISION:
        with locked(home, "migration"):
            _migrate(database)
    return database


def _revision(database: Database) -> str | None:
    with database.begin() as connection:
        if sa.inspect(connection).has_table("alembic_version"):
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    return None


def _migrate(database: Database) -> None:
    from alembic import command, config

    if (_revision(database) or "") > REVISION:
        raise DatabaseError(f"The database {database.name} was written by a later release; upgrade olclassify")
    settings = config.Config()
    settings.set_main_option("script_location", "olclassify.store:migrations")
    with database.begin() as connection:
        settings.attributes["connection"] = connection
        command.upgrade(settings, "head")
