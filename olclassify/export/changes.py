"""A change to one work, and how a work is read before it is changed."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from olclassify.books import Work, work_key
from olclassify.catalogue.records import id_of
from olclassify.headings import SUBJECT_FIELDS, headings_in
from olclassify.services.openlibrary import Document
from olclassify.store import Database, catalogue

WRITTEN, PROPOSED = "written", "proposed"


class Change(Struct, omit_defaults=True):
    work: str | None
    outcome: str  # WRITTEN, PROPOSED, or why not
    title: str = ""
    revision: int | None = None  # as it was read
    before: list[str] | None = None  # the work's `subjects`
    after: list[str] | None = None
    added: list[dict[str, Any]] = []
    removed: list[str] = []
    evidence: list[str] = []
    comment: str = ""
    raced: str = ""  # says which of a person's revisions ours replaced


class Unwritable(Exception):
    """Its message is the reason."""


def read_work(db: Database, read: Callable[[str], Document | None], id: int) -> Document:
    """The work as it stands, through any merges. The store learns of those, so that the ledger follows them."""
    for _ in range(catalogue.MAX_MERGES):
        record = read(str(work_key(id)))
        kind = record and record.get("type", {}).get("key")
        if record and kind == "/type/work":
            if not isinstance(subjects := record.get("subjects", []), list) or not all(
                isinstance(s, str) for s in subjects
            ):
                raise Unwritable("its subjects are malformed")
            return record
        target = (
            record
            and kind == "/type/redirect"
            and str(record.get("location")).endswith("W")
            and id_of(record["location"])
        )
        if not record or not target:
            raise Unwritable("deleted")
        catalogue.save(db, [Work(id, record.get("revision", 1), modified(record)[:10], merged_into=target)])
        catalogue.follow_merges(db)
        id = target
    raise Unwritable("its redirects go round in a circle")


def modified(record: Document) -> str:
    return record.get("last_modified", {}).get("value", "")


def subjects_on(record: Document) -> list[str]:
    """Of every subject field."""
    fields = (record.get(name) or [] for name in SUBJECT_FIELDS)
    return headings_in(
        s for field in fields for s in (field if isinstance(field, list) else [field]) if isinstance(s, str)
    )


def with_subjects(record: Document, subjects: list[str]) -> Document:
    changed = {**record, "subjects": subjects}
    return changed if subjects else {name: value for name, value in record.items() if name != "subjects"}


def race_of(read: int, saved: int | None) -> str:
    if saved is None or saved <= read + 1:
        return ""
    return f"it was edited while we wrote, and our revision {saved} replaced revision {saved - 1}; see its history"
