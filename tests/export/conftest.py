import pytest

from olclassify.settings import Settings
from olclassify.store import open_database

KEYS = {"access_key": "the-access", "secret_key": "the-secret"}


@pytest.fixture
def bot(trained):
    """The program, with keys."""
    trained.settings |= KEYS
    return trained


@pytest.fixture
def keyed(bot, services):
    """The same in this process: the store, and settings."""
    settings = Settings(home=bot.home, openlibrary_url=services.url, archive_url=services.url, **KEYS)
    return open_database(settings), settings
