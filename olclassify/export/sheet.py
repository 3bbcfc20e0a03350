"""The review queue as a spreadsheet, out and back."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import pandas as pd

from lcc_mapping import Outline
from lcc_mapping.delimited import decode, read_table
from olclassify.books import edition_key
from olclassify.errors import InputError
from olclassify.export.queue import Question, decision
from olclassify.headings import heading_key
from olclassify.results.spreadsheet import safe_cell, unguard
from olclassify.store import Database, catalogue, reviews
from olclassify.store.reviews import Review

MAX_BYTES = 50_000_000
_COLUMNS = [
    "decision",
    "correction",
    "kind",
    "proposal",
    "caption",
    "score",
    "title",
    "authors",
    "evidence",
    "link",
    "id",
]
_DECISIONS = {
    **dict.fromkeys(["yes", "y", "approve", "approved", "accept", "accepted", "ok", "true", "1", "1.0"], True),
    **dict.fromkeys(["no", "n", "reject", "rejected", "false", "0", "0.0"], False),
    **dict.fromkeys(["", "skip", "?", "-", "correct", "corrected"], None),
}


def write_sheet(db: Database, questions: Sequence[Question], file: IO[bytes]) -> None:
    authors = catalogue.author_names(db, [question.edition for question in questions])
    rows = [
        (
            *("", "", q.review.kind, q.review.value, q.caption, f"{q.score:.0%}", q.edition.full_title),
            *(" / ".join(authors[q.edition.id]), ", ".join(q.evidence)),
            *(f"https://openlibrary.org{edition_key(q.edition.id)}", q.review.id),
        )
        for q in questions
    ]
    # Without the byte order mark, Excel would misread every accent.
    pd.DataFrame(rows, columns=_COLUMNS).map(safe_cell).to_csv(file, index=False, encoding="utf-8-sig")


def import_sheet(db: Database, path: Path, outline: Outline) -> Counter[str]:
    """All of it or, if any row is unclear, none."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 10**6} MB")
        data = path.read_bytes()
        if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            raise ValueError("it is a workbook; save it as CSV")
        rows = list(read_table(decode(data), ("id", "proposal", "decision", "correction")))
        asked = reviews.find(db, (row["id"].lower() for _, row in rows))
        decided: dict[str, Review] = {}
        for line, row in rows:
            try:
                for review in _decisions(row, asked, outline):
                    if decided.setdefault(review.id, review).verdict != review.verdict:
                        raise InputError(f"'{review.value}' is both approved and rejected for one work")
            except InputError as error:
                raise ValueError(f"line {line}: {error}") from error
    except ValueError as error:
        raise InputError(f"Cannot import {path}: {error}. Nothing was changed") from error
    reviews.save(db, list(decided.values()))
    return Counter(f"{review.verdict} {review.kind}" for review in decided.values())


def _decisions(row: dict[str, str], asked: dict[str, Review], outline: Outline) -> list[Review]:
    word, correction = row["decision"].lower().rstrip(".!"), unguard(row["correction"])
    if word not in _DECISIONS:
        raise InputError(f"the decision '{row['decision'][:40]}' is neither yes nor no")
    if word.startswith("correct") and not correction:
        raise InputError(f"the decision '{row['decision']}' could mean yes, or that a correction is missing")
    if _DECISIONS[word] is None and not correction:
        return []
    review = asked.get(row["id"].lower())
    if not review:
        raise InputError(f"the id '{row['id'][:40]}' is from no sheet that this database made")
    # A spreadsheet rewrites numbers and dates, and an old encoding loses letters. Anything else was typed.
    shown = unguard(row["proposal"])
    retyped = (
        heading_key(shown) != heading_key(review.value) and review.value.isascii() and not any(map(str.isdigit, shown))
    )
    if retyped and not correction:
        raise InputError(f"the proposal '{review.value}' was changed to '{shown[:40]}'; put that under 'correction'")
    return decision(review, _DECISIONS[word], correction, outline)
