"""The tables. A change here needs a migration; a test compares the two."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    String,
    Table,
    Text,
    text,
)
from sqlalchemy.dialects.mysql import MEDIUMBLOB, MEDIUMTEXT

# MySQL's default collations take "resume" for "résumé", and Archive ids differ by case.
MYSQL_OPTIONS: dict[str, Any] = {"mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}
ID = BigInteger().with_variant(Integer, "sqlite")
LONG_TEXT = Text().with_variant(MEDIUMTEXT, "mysql")
BLOB = LargeBinary().with_variant(MEDIUMBLOB, "mysql")

metadata = MetaData()


def _table(name: str, *parts: Any, **options: Any) -> Table:
    return Table(name, metadata, *parts, **MYSQL_OPTIONS, **options)


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _sparse_index(name: str, column: str) -> Index:
    """Index a column that is mostly null. SQLite can leave those rows out."""
    return Index(name, column, sqlite_where=text(f"{column} IS NOT NULL"))


def _record(name: str, *parts: Any) -> Table:
    """Define a table of records. Columns are in the order of the fields in olclassify.records."""
    return _table(name, _key("id", ID), _required("revision", Integer), _required("modified", String(10)), *parts)


editions = _record(
    "editions",
    _required("work", BigInteger),
    Column("classes", Text),
    _required("title", Text),
    _required("subtitle", Text),
    _required("description", Text),
    _required("languages", Text),
    _required("authors", Text),
    Column("year", Integer),
    Column("scan", String(100)),
    _required("priority", BigInteger),
    Column("details", LargeBinary),
    Index("editions_by_work", "work"),
    _sparse_index("editions_by_scan", "scan"),
)
lost_claims = _table("lost_claims", _key("edition", ID), _required("revision", Integer), _required("scan", String(100)))
works = _record(
    "works",
    Column("classes", Text),
    _required("description", Text),
    _required("authors", Text),
    Column("subjects", LONG_TEXT),
    Column("merged_into", BigInteger),
    Column("details", LargeBinary),
    Column("deleted", Boolean, nullable=False, server_default="0"),
    _sparse_index("works_by_merge", "merged_into"),
)
authors = _record("authors", _required("name", Text))

scans = _table(
    "scans",
    _key("id", String(100)),
    _required("state", String(20)),  # "fetched", "counted", or why there is no text
    _required("source", String(10)),
    Column("retry", String(10)),  # the day from which to ask again
    _required("size", Integer),
    Column("analyser", String(60)),
    Column("flaw", String(60)),  # why its text is of no use, such as being noise
    Column("language", String(3)),  # that it was found to be in
)
# InnoDB rounds each long value up to whole pages, which at its usual 16 KB would waste a quarter of this table.
ngrams = _table("ngrams", _key("scan", String(100)), _required("packed", BLOB), mysql_key_block_size="2")
top_ngrams = _table(
    "top_ngrams",
    _key("edition", BigInteger),
    _key("place", SmallInteger),  # 1 is the heaviest
    _required("term", String(100)),
    _required("occurrences", Integer),
    sqlite_with_rowid=False,
    mysql_key_block_size="8",
)
features = _table(
    "features",
    _key("id", Integer),
    _required("term", String(100)),
    _required("books", Integer),
    _required("gain", Double),
    mysql_key_block_size="8",
)

backlog = _table(
    "backlog",
    _key("kind", SmallInteger),
    _key("work", BigInteger),
    _required("stamp", BigInteger),
    sqlite_with_rowid=False,
)
counts = _table("counts", _key("name", String(100)), _required("total", BigInteger), sqlite_with_rowid=False)

generations = _table(
    "generations",
    Column("id", ID, primary_key=True, autoincrement=True),
    _required("model", String(60)),
    Column("dictionary", BLOB),
)
predictions = _table(
    "packed_predictions",
    _key("edition", ID),
    Column("scan", String(100)),  # null if made from the record alone
    _required("generation", Integer),
    _required("day", Integer),  # on which it was made, counted from the year 1
    _required("body", LargeBinary),
    # What else it was made from:
    Column("work", BigInteger),
    Column("record", Integer),  # the edition's digest
    Column("classes", Text),  # the call numbers that were evidence for its subjects
    Index("predictions_by_generation", "generation"),
)
models = _table(
    "models",
    _key("version", String(60)),
    _required("created", String(32)),
    _required("verdict", Text),
    _required("summary", JSON),
)

# The columns of these three are explained in listings.py. The tables of search.py differ by database.
listings = _table(
    "listed",
    _key("edition", ID),
    _required("source", SmallInteger),
    _required("classes", Text),
    _required("search_rank", SmallInteger),
    _required("census", SmallInteger),
)
shelvings = _table(
    "shelvings",
    _key("source", SmallInteger),
    _key("shelf", String(60)),
    _key("edition", BigInteger),
    sqlite_with_rowid=False,
)
cards = _table(
    "cards",
    _key("work", ID),
    Column("position", SmallInteger),
    _required("shelf", String(60)),
    _required("asks_class", Boolean),
    _required("headings", Text),
    Column("export", SmallInteger),
    _sparse_index("cards_by_position", "position"),
    _sparse_index("cards_by_export", "export"),
    Index("cards_by_shelf", "shelf", "asks_class", "position"),
)
profiles = _table(
    "profiles",
    _key("edition", ID),
    _required("model", String(60)),
    _required("stage", Integer),
    Column("profile", BLOB),
    Index("profiles_by_model", "model"),
    Index("profiles_by_stage", "stage"),
)
neighbours = _table(
    "neighbours",
    _key("edition", BigInteger),
    _key("other", BigInteger),
    Index("neighbours_by_other", "other"),
    sqlite_with_rowid=False,
)

vectors = _table(
    "vectors",
    _key("version", String(40)),  # of the embedding
    _key("edition", BigInteger),
    _required("scan", String(100)),
    _required("cell", Integer),  # of the map
    _required("stage", Integer),  # as for profiles
    _required("book", BLOB),
    _required("passages", BLOB),
    Index("vectors_by_cell", "version", "cell"),
)
passages = _table(
    "passages",
    _key("version", String(40)),
    _key("edition", BigInteger),
    _key("number", SmallInteger),
    _required("text", Text),
)
citations = _table(
    "citations",
    _key("edition", BigInteger),
    _key("cited", BigInteger),  # a work
    _required("line", Text),
    Index("citations_by_cited", "cited"),
)

ledger = _table(
    "ledger",
    _key("written_to", BigInteger),  # a work
    _key("item", String(16)),  # the same for every spelling of the heading
    _required("work", BigInteger),  # the one that it has since been merged into, if any
    _required("heading", String(200)),
    _required("run", String(32)),
    _required("state", String(10)),
    _required("revision", Integer),  # of the work, as it was read
    _required("model", String(60)),
    _required("score", Double),
    _required("time", String(32)),
    Column("note", Text),
    Column("field", String(40), nullable=False, server_default="subjects"),
    Column("retry", String(10)),  # the day on which a refusal expires
    Index("ledger_by_work", "work"),
    Index("ledger_by_run", "run"),
)
reviews = _table(
    "reviews",
    _key("id", String(40)),
    _required("work", BigInteger),
    _required("kind", String(10)),  # "subject" or "class"
    _required("value", String(200)),
    _required("verdict", String(10)),
    _required("time", String(32)),
    Index("reviews_by_work", "work"),
)
decisions = _table(
    "decisions",
    Column("id", ID, primary_key=True, autoincrement=True),
    _required("work", BigInteger),
    _required("kind", String(10)),
    _required("value", String(200)),
    _required("verdict", String(10)),
    _required("corrections", JSON),
    _required("reviewer", String(100)),
    _required("time", String(32)),
    Column("taken_back", String(100)),  # by whom
    Index("decisions_by_work", "work"),
)

runs = _table(
    "runs",
    _key("id", String(32)),
    _required("command", String(10)),
    _required("settings", String(16)),
    _required("started", String(32)),
    Column("finished", String(32)),
    _required("outcome", String(12)),
    Column("problem", Text),
    Column("model", String(60)),
    Column("accuracy", Double),
)
shards = _table(
    "shards", _key("run", String(32)), _key("stage", String(20)), _key("number", Integer), _required("books", JSON)
)
steps = _table(
    "steps",
    _key("task", String(150)),
    _required("run", String(32)),
    _required("stage", String(30)),
    _required("finished", String(32)),
    _required("seconds", Double),
    _required("counts", JSON),
    Column("problem", Text),
    Index("steps_by_run", "run"),
)
state = _table("state", _key("name", String(40)), _required("value", JSON))
