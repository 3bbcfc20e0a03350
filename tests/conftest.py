import os
import shutil

import pytest
from hypothesis import settings as hypothesis

from olclassify import demo
from olclassify.files import locked
from olclassify.settings import Settings
from olclassify.store import open_database, state
from olclassify.store.runs import days_from_today
from tests.mariadb import SERVER, MariaDB
from tests.program import NOWHERE, Program
from tests.services import Services

KEYS = {"access_key": "the-access", "secret_key": "the-secret"}

hypothesis.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
hypothesis.load_profile("seeded")
for name in [name for name in os.environ if name.startswith("OLCLASSIFY_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def mariadb(tmp_path_factory):
    if not SERVER:
        pytest.skip("mariadbd is not installed")
    server = MariaDB(tmp_path_factory.mktemp("mariadb"))
    yield server
    server.stop()


@pytest.fixture
def services(tmp_path):
    services = Services(tmp_path / "published")
    yield services
    services.close()


@pytest.fixture
def settings(tmp_path, services):
    (tmp_path / "home").mkdir(exist_ok=True)
    return Settings(
        home=tmp_path / "home", openlibrary_url=services.url, archive_url=services.url, encoder="none", workers=1
    )


@pytest.fixture(params=["sqlite", "mariadb"])
def db(request, settings):
    url = request.getfixturevalue("mariadb").new_database() if request.param == "mariadb" else None
    database = open_database(Settings(home=settings.home, database=url), create=True)
    yield database
    database.engine.dispose()


@pytest.fixture(scope="session")
def first_night(tmp_path_factory, worker_id):
    """A folder with the demo's library, and the home that a run over it leaves. All test processes share it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "first-night"
    with locked(folder.parent, "first-night"):
        if not folder.exists():
            demo.lay_out(folder / "library")
            Program(folder / "home")("run", "--dumps", folder / "library", "--texts", folder / "library/texts")
            # Or each later run would first read a year of days with no edits.
            state.WATERMARK.put(open_database(Settings(home=folder / "home")), days_from_today(-3))
            open_database(Settings(home=folder / "home")).engine.dispose()
    return folder


@pytest.fixture
def trained(first_night, tmp_path, services):
    """The program after its first night, with services that hold the same library."""
    shutil.copytree(first_night / "home", tmp_path / "home", dirs_exist_ok=True)
    services.stock(demo.books()).publish(demo.DATE)
    return Program(tmp_path / "home", services.url)


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path / "home", NOWHERE)


@pytest.fixture
def bot(trained):
    """The same, with keys."""
    trained.settings |= KEYS
    return trained


@pytest.fixture
def keyed(bot):
    """The same in this process: the store, and settings."""
    settings = Settings(**bot.settings | {"authority": str(bot.settings["authority"])})
    return open_database(settings), settings
