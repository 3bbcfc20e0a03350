"""The two figures that training itself goes by. The full report is in olclassify.results."""

from collections.abc import Sequence

from olclassify.headings import heading_key
from olclassify.models.folder import HeldOut
from olclassify.models.verdicts import Verdict
from olclassify.records import first_subclass

MAX_SUBJECTS = 5  # listed for one book


def has_subclass(verdict: Verdict, classes: Sequence[str], top: int = 1, letters: int = 3) -> bool:
    """Whether any of a work's classes is among the likeliest; with `letters=1`, its main class."""
    said = {subclass[:letters] for subclass, _ in verdict.subclasses[:top]}
    return any(first_subclass(call_number)[:letters] in said for call_number in classes)


def accuracy(held_out: Sequence[HeldOut]) -> dict[str, float]:
    return {
        name: round(sum(has_subclass(book.verdict, book.classes, **how) for book in held_out) / len(held_out), 4)
        for name, how in {"main_class": {"letters": 1}, "subclass": {}, "subclass_top3": {"top": 3}}.items()
    }


def heading_f1(held_out: Sequence[HeldOut], cutoff: float) -> float:
    """The mean over the works that have headings."""
    scores = []
    for book in held_out:
        if wanted := set(map(heading_key, book.headings)):
            given = {
                heading_key(heading)
                for heading, probability in book.verdict.headings[:MAX_SUBJECTS]
                if probability >= cutoff
            }
            scores.append(2 * len(wanted & given) / (len(wanted) + len(given)))
    return sum(scores) / max(len(scores), 1)
