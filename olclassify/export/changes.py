"""A change to one record as it is reported, and how a record is read before it is changed."""

from collections.abc import Callable
from typing import Any, Protocol

from msgspec import Struct

from olclassify.headings import FIELDS, headings_in
from olclassify.records import Work, edition_key, edition_of, is_work, work_key
from olclassify.services.openlibrary.client import Json
from olclassify.services.openlibrary.parsing import id_of
from olclassify.store import Database, catalogue

WRITTEN, PROPOSED = "written", "proposed"
DELETED = "deleted"
NOTHING_LEFT = "nothing left to add"


class Reader(Protocol):
    def __call__(self, key: str, revision: int | None = None, /) -> Json | None: ...


class Change(Struct, omit_defaults=True):
    work: str | None
    outcome: str  # WRITTEN, PROPOSED, or why not
    title: str = ""
    revision: int | None = None  # as it was read
    before: dict[str, list[str]] | None = None  # the values of each field that changes
    after: dict[str, list[str]] | None = None
    added: list[dict[str, Any]] = []
    removed: list[str] = []
    evidence: list[str] = []
    basis: str = ""  # of the prediction
    comment: str = ""
    raced: str = ""  # says which of a person's revisions ours replaced, and whether it was restored
    edition: str | None = None  # in place of the work, where an edition is changed
    line: int | None = None  # of the table that asks for it

    @staticmethod
    def of(id: int, outcome: str, **fields: Any) -> "Change":
        """Return a change to the record with an id as the ledger has it."""
        return Change(work_key(id), outcome, edition=None if is_work(id) else edition_key(edition_of(id)), **fields)


class Unwritable(Exception):
    """Its message is the reason."""


class NothingToAdd(Unwritable):
    """Nothing is wrong with the record, and nothing is due to it."""


class Blocked(Unwritable):
    """A record was refused or not found, which may be true of every record tonight."""


def type_of(record: Json | None) -> str:
    """Return "work", "edition", "redirect" or "delete"; or nothing, for no record."""
    return str((record or {}).get("type", {}).get("key", "")).removeprefix("/type/")


def _read(read: Callable[[str], Json | None], key: str) -> Json:
    if not (record := read(key)):  # even a deleted record keeps its key
        raise Blocked("not found on Open Library")
    return record


def read_work(db: Database, read: Reader, id: int) -> Json:
    """Return the work as it stands, through any merges. The store learns of those, so that the ledger follows them."""
    for _ in range(catalogue.MAX_MERGES):
        record = _read(read, str(work_key(id)))
        if type_of(record) == "work":
            fields = [record.get(name) or [] for name in FIELDS]
            if not all(isinstance(field, list) and all(isinstance(s, str) for s in field) for field in fields):
                raise Unwritable("its subjects are malformed")
            return record
        location = str(record.get("location"))
        if type_of(record) != "redirect" or not location.endswith("W") or not (target := id_of(location)):
            raise Unwritable(DELETED)
        catalogue.save(db, [Work(id, record.get("revision", 1), modified(record)[:10], merged_into=target)])
        catalogue.follow_merges(db)
        id = target
    raise Unwritable("its redirects go round in a circle")


def read_edition(read: Callable[[str], Json | None], id: int) -> Json:
    """Return an edition as it stands, unless it is gone or its identifiers are not lists of strings."""
    record = _read(read, edition_key(id))
    if type_of(record) != "edition":
        raise Unwritable(DELETED)
    lists = record.get("identifiers") or {}
    if not isinstance(lists, dict) or not all(isinstance(own, list) for own in lists.values()):
        raise Unwritable("its identifiers are malformed")
    return record


def modified(record: Json) -> str:
    return record.get("last_modified", {}).get("value", "")


def subjects_on(record: Json) -> list[str]:
    """Return the headings in every subject field."""
    return headings_in(subject for name in FIELDS for subject in record.get(name) or [])
