"""The database. All SQL lives here, in one form for SQLite, MySQL and MariaDB."""

from olclassify.store.database import Database, open_database

__all__ = ["Database", "open_database"]
