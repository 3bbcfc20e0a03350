"""The review queue as a spreadsheet, out and back."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import pandas as pd

from lcc_mapping.delimited import decode, read_table
from olclassify.errors import InputError
from olclassify.formats.spreadsheet import safe_cell, unguard
from olclassify.headings import heading_key
from olclassify.progress import log
from olclassify.records import edition_key
from olclassify.review.corrections import ANSWERS, CorrectionReader
from olclassify.review.deciding import MAX_NAME, decide, summary
from olclassify.review.queue import WaitingBook
from olclassify.store import Database, catalogue, reviews
from olclassify.store.reviews import Decision, Review

MAX_BYTES = 50_000_000
MAX_PROBLEMS = 20  # that are named; the rest of the sheet is then not checked
_SKIPS = ("skip", "?", "-")
_CORRECTED = ("correct", "corrected")
_COLUMNS = (
    "decision correction kind proposal caption score title authors evidence alternatives subjects link reviewer id"
)


def write_sheet(db: Database, cards: Sequence[WaitingBook], file: IO[bytes]) -> None:
    """Write a row for each question, with a book's rows together."""
    authors = catalogue.author_names(db, [card.edition for card in cards])
    rows = [
        {
            "kind": question.review.kind,
            "proposal": question.review.value,
            "caption": question.caption,
            "score": f"{question.score:.0%}",
            "title": card.edition.full_title,
            "authors": " / ".join(authors[card.edition.id]),
            "evidence": ", ".join(question.evidence),
            "alternatives": " / ".join(f"{code} {caption} ({p:.0%})" for code, caption, p in question.alternatives),
            "subjects": " / ".join(card.subjects),
            "link": f"https://openlibrary.org{edition_key(card.edition.id)}",
            "id": question.review.id,
        }
        for card in cards
        for question in card.questions
    ]
    # Without the byte order mark, Excel would misread every accent.
    pd.DataFrame(rows, columns=_COLUMNS.split()).map(safe_cell).to_csv(file, index=False, encoding="utf-8-sig")


def import_sheet(db: Database, path: Path, reader: CorrectionReader, reviewer: str) -> Counter[str]:
    """Record all of a sheet's decisions or, if any row is unclear, none. Return how many there are of each kind."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 10**6} MB")
        data = path.read_bytes()
        if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            raise ValueError("it is a workbook; save it as CSV")
        rows = list(read_table(decode(data), ("id", "proposal", "decision", "correction"), ["reviewer"]))
        asked = reviews.find(db, (row["id"].lower() for _, row in rows))
        decisions = _decisions(rows, asked, reader, reviewer)
    except ValueError as error:
        raise InputError(f"Cannot import {path}: {error}. Nothing was changed") from error
    standing = {other.question: other for other in reviews.standing(db, {review.work for review in asked.values()})}
    # A blank row takes nothing back, since two people may each fill in their part of one sheet.
    for question in sorted({review.id for review in asked.values()} - {decision.question for decision in decisions}):
        if (other := standing.get(question)) and other.reviewer == reviewer:
            log.warning(
                "A row is blank, but you %s before; 'olclassify review undo %d' takes that back",
                summary(other),
                other.id,
            )
    new = [d for d in decisions if d.question not in standing or standing[d.question].reviews != d.reviews]
    for decision in new:
        if (other := standing.get(decision.question)) and other.reviewer != decision.reviewer:
            log.warning(
                "This overrules decision %d, in which %s %s", other.id, other.reviewer or "somebody", summary(other)
            )
    decide(db, reader.curator, new)
    verdicts = {review.id: review for decision in decisions for review in decision.reviews}
    return Counter(f"{review.verdict} {review.kind}" for review in verdicts.values())


def _decisions(
    rows: Sequence[tuple[int, dict[str, str]]], asked: dict[str, Review], reader: CorrectionReader, reviewer: str
) -> list[Decision]:
    decisions = dict[str, Decision]()
    verdicts = dict[str, str]()
    problems = []
    for line, row in rows:
        try:
            if decision := _decision(row, asked, reader, row["reviewer"][:MAX_NAME] or reviewer):
                for review in decision.reviews:
                    if verdicts.setdefault(review.id, review.verdict) != review.verdict:
                        raise InputError(f"'{review.value}' is both approved and rejected for one work")
                earlier = decisions.setdefault(decision.question, decision)  # a row may be copied for more corrections
                corrections = list(dict.fromkeys([*earlier.corrections, *decision.corrections]))
                decisions[decision.question] = decision._replace(corrections=corrections)
        except InputError as error:
            problems.append(f"line {line}: {error}")
            if len(problems) == MAX_PROBLEMS:
                break
    if problems:
        raise ValueError(". Also ".join(problems))
    return list(decisions.values())


def _decision(row: dict[str, str], asked: dict[str, Review], reader: CorrectionReader, name: str) -> Decision | None:
    word = row["decision"].lower().rstrip(".!")
    correction = unguard(row["correction"])
    if word not in ("", *ANSWERS, *_SKIPS, *_CORRECTED):
        raise InputError(f"the decision '{row['decision'][:40]}' is neither yes nor no")
    if word in _CORRECTED and not correction:
        raise InputError(f"the decision '{row['decision']}' could mean yes, or that a correction is missing")
    if word in _SKIPS and correction:
        raise InputError(f"the row is skipped, but has the correction '{correction[:40]}'")
    if word not in ANSWERS and not correction:
        return None
    review = asked.get(row["id"].lower())
    if not review:
        raise InputError(f"the id '{row['id'][:40]}' is from no sheet that this database made")
    # A spreadsheet rewrites numbers and dates, and an old encoding loses letters. Anything else was typed.
    shown = unguard(row["proposal"])
    may_be_rewritten = not review.value.isascii() or any(map(str.isdigit, shown))
    if heading_key(shown) != heading_key(review.value) and not may_be_rewritten and not correction:
        raise InputError(f"the proposal '{review.value}' was changed to '{shown[:40]}'; put that under 'correction'")
    return reader.decision(review, ANSWERS.get(word), correction, name)
