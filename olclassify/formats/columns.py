"""The columns that a table gains."""

from typing import Any

from olclassify.book import Book
from olclassify.formats.record_file import Written, has_class, new_headings, status_of
from olclassify.prediction import Prediction

_NAMES = """
    class caption score status numbers subjects subject_scores reasons
    call_number call_number_status unauthorised_subjects
"""
ADDED = [f"olclassify_{name}" for name in _NAMES.split()]
STATUS = ADDED.index("olclassify_status")


def written_in_table(book: Book, said: Prediction, best_guess: bool) -> Written:
    """Return the gist of a row's new cells. A cataloguer's own class gets no rival."""
    path = [] if has_class(book) else said.path if best_guess else said.accepted_path
    code = path[-1].code if path else ""
    status = status_of(book, said, code == said.accepted, bool(code))
    headings = [whole.heading for whole in new_headings(book, said.headings)]
    call_number = f"{said.call_number} ({said.call_number_status})" if said.call_number else ""
    return Written(status, code, call_number, headings, is_changed=True)


def added_cells(book: Book, said: Prediction, best_guess: bool) -> list[Any]:
    """Return a row's new cells, in the order of ADDED."""
    headings = new_headings(book, said.headings)
    is_classed = has_class(book)
    path = [] if is_classed else said.path if best_guess else said.accepted_path
    call_number_status: str = said.call_number_status or ""
    if call_number_status == "suggested":
        call_number_status += f" ({said.call_number_score:.0%})"
    return [
        path[-1].code if path else "",
        " / ".join(node.caption for node in path),
        round(path[-1].score, 2) if path else "",
        status_of(book, said, bool(path) and path[-1].code == said.accepted, bool(path)),
        "" if is_classed else "; ".join(f"{number.number} ({number.score:.0%})" for number in said.numbers),
        "; ".join(whole.heading for whole in headings),
        "; ".join(f"{whole.score:.0%}" for whole in headings),
        "; ".join(said.evidence),
        said.call_number or "",
        call_number_status,
        "; ".join(whole.heading for whole in headings if whole.authorised is False),
    ]
