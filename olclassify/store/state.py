"""Single values, each under a key that gives its type and its default. A key's name is stored, so it never changes."""

import json
from copy import copy
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import select

from olclassify.store.database import Database, replace
from olclassify.store.schema import state

Value = TypeVar("Value")
Row = tuple[str, str]


@dataclass(frozen=True)
class Key(Generic[Value]):
    name: str
    default: Value

    def get(self, db: Database) -> Value:
        stored = db.value(select(state.c.value).where(state.c.name == self.name))
        return copy(self.default) if stored is None else stored

    def put(self, db: Database, value: Value) -> None:
        put_together(db, self.row(value))

    def row(self, value: Value) -> Row:
        return self.name, json.dumps(value)


def put_together(db: Database, *rows: Row) -> None:
    """Store several values in one transaction."""
    with db.begin() as connection:
        replace(connection, state, list(rows))


# What has been read
DUMP = Key[dict[str, Any]]("dump", {})  # its identity and date, and what was selected from it
REFUSED_DUMPS = Key[dict[str, str]]("refused dumps", {})  # each with the reason
SAMPLE = Key[list[Any] | None]("sample", None)  # the dump and the limit of a first run
WATERMARK = Key[str]("watermark", "")  # the day up to which recent changes have been read
CHOSEN_EDITIONS = Key[list[int]]("chosen editions", [])
RECORDS_QUEUED = Key[bool]("records queued", False)
DEMO = Key[bool]("demo", False)

# Models, by version
MODEL = Key[str | None]("model", None)  # the current one
PINNED_MODEL = Key[str | None]("pinned model", None)
PLANNED_MODEL = Key[str | None]("planned model", None)
FAILED_MODEL = Key[str | None]("failed model", None)
PROVISIONAL_MODEL = Key[str | None]("provisional model", None)  # trained on a night when no text could be fetched
IMPORTED_MODELS = Key[list[str]]("imported models", [])
MODELS_BEGUN = Key[list[str]]("models begun", [])
LAST_COMPARED = Key[list[str]]("last compared", [])  # a candidate, and the model that it was compared with
RETRAIN_AFTER = Key[list[Any] | None]("retrain after", None)  # what was planned, and the changes that outdate it

# What the books are listed under
SHELF_OUTLINE = Key[str | None]("shelf outline", None)
SHELF_TABLES = Key[list[Any]]("shelf tables", [])
LISTING_RULES = Key[str | None]("listing rules", None)
SEARCH_VERSION = Key[int]("search version", 1)
BLOCKLIST = Key[str | None]("blocklist", None)
BLOCKLIST_PLANNED = Key[str | None]("blocklist planned", None)

# Discovery
DISCOVERY = Key[str | None]("discovery", None)
DISCOVERY_PLANNED = Key[str | None]("discovery planned", None)
EMBEDDING = Key[str | None]("embedding", None)  # the winner of the last comparison

# Writing back, and health
ACCOUNTS = Key[dict[str, str]]("accounts", {})  # each that has written, with the time up to which its edits are known
EXPORT_ACKNOWLEDGED = Key[str | None]("export acknowledged", None)
ALERTS = Key[list[str]]("alerts", [])
STOCK = Key[dict[str, Any]]("stock", {})  # what waited at the end of the last run
