"""Choose the thresholds at which held-out books meet the targets of precision."""

from collections.abc import Sequence

import numpy as np

from lcc_mapping import Outline
from olclassify.headings import heading_key
from olclassify.headings.authority import build_authority
from olclassify.headings.unattended import choose_unattended, least_unattended, literature_score
from olclassify.model.held_out import HeldOut
from olclassify.model.labels import HEADINGS, nodes_of
from olclassify.model.probabilities import MAX_SUBJECTS
from olclassify.model.spec import ModelSpec
from olclassify.model.thresholds import LEVELS, NEVER, Thresholds, accepted_node, is_right, level_of

_HEADING_SHARES = (0.5, 0.4, 0.3, 0.2)
_SPLITS = 5
_SLACK = 0.1  # no score further below the target is accepted, however many sure books make up for it

Judged = list[tuple[float, bool]]  # answers: how sure, and whether right
JudgedPath = list[tuple[int, float, bool | None]]  # the same for each node of a path, after its level


def threshold_for(judged: Judged, target: float, z: float = 0) -> float:
    """Return the lowest probability from which on answers meet the target, both as promised and as found.

    One error more than was seen is assumed, so that a few lucky books prove nothing. The share found right must pass
    the target by `z` standard errors.
    """
    probabilities, right = np.array(judged).reshape(-1, 2).T
    order = np.argsort(-probabilities, kind="stable")
    taken = np.arange(1, len(order) + 1)
    found = np.cumsum(right[order])
    met = (found - z * np.sqrt(found * (taken - found) / taken)) / (taken + 1) >= target
    met &= np.cumsum(probabilities[order]) / taken >= target
    met &= np.diff(probabilities[order], append=-1) < 0  # a threshold cannot part equal scores
    return float(probabilities[order][met].min(initial=NEVER))


def stopping_thresholds(paths: Sequence[JudgedPath], target: float) -> list[float]:
    """Return a threshold for each level, such that the books which stop there meet the target. The deepest goes first.

    A range must also meet the target by its own score. That leaves room for more subclasses, which matter more: they
    are judged together with the ranges that were accepted.
    """
    thresholds = [NEVER] * len(LEVELS)
    narrower = Judged()
    for level in reversed(range(len(LEVELS))):
        judged = [(p, right) for path in paths for own, p, right in path if own == level and right is not None]
        thresholds[level] = threshold_for(judged + narrower if level == 1 else judged, target)
        thresholds[level] = max(thresholds[level], target if level > 1 else target - _SLACK)
        deepest = ([(p, right) for own, p, right in path if own == level and p >= thresholds[level]] for path in paths)
        narrower += [(p, right) for own in deepest for p, right in own[-1:] if right is not None]
        paths = [path for path in paths if not any(own == level and p >= thresholds[level] for own, p, _ in path)]
    return thresholds


def choose_thresholds(books: Sequence[HeldOut], spec: ModelSpec) -> Thresholds:
    """Return thresholds chosen on all the books, and give each book the outcome of those chosen without its fold."""
    outline = spec.labels.outline
    config = spec.config
    paths = [_judged_path(book, outline) for book in books]
    headings = _judged_headings(books, spec)

    call_numbers = list(map(_judged_call_number, books))
    share = max(_HEADING_SHARES, key=lambda share: sum(book.heading_f1(share) for book in books if book.headings))

    def chosen_on(rows: Sequence[int]) -> Thresholds:
        written = [answer for row in rows for answer in headings[row]]
        unattended = threshold_for(written, config.subject_precision, 2)
        if unattended != NEVER and unattended == min(written)[0]:  # none fell short, so it is low only by chance
            unattended = min(unattended, config.subject_precision)
        shelved = threshold_for([answer for row in rows for answer in call_numbers[row]], config.precision)
        levels = stopping_thresholds([paths[row] for row in rows], config.precision)
        return Thresholds(levels, share, unattended, max(shelved, config.precision - _SLACK))

    for split in range(_SPLITS):
        chosen = chosen_on([row for row, book in enumerate(books) if book.fold % _SPLITS != split])
        for book in (book for book in books if book.fold % _SPLITS == split):
            book.accepted = accepted_node(book.predicted.path, chosen.levels, outline)
            book.unattended_from, book.call_number_from = chosen.unattended, chosen.call_number
    return chosen_on(range(len(books)))


def _judged_call_number(book: HeldOut) -> Judged:
    is_right = book.has_call_number()
    return [(book.predicted.call_number[1], is_right)] if book.predicted.call_number and is_right is not None else []


def _judged_path(book: HeldOut, outline: Outline) -> JudgedPath:
    truth = nodes_of(book.classes, outline)
    return [(level_of(outline[code]), p, is_right(outline[code], truth)) for code, p in book.predicted.path]


def _judged_headings(books: Sequence[HeldOut], spec: ModelSpec) -> list[Judged]:
    """Judge the headings that could be written.

    An easy "Fiction" would hide the errors, so generic ones are left out.
    """
    config = spec.config
    found = []
    authority = (
        spec.authority if spec.authority.terms else build_authority([("", h) for h in spec.labels.names[HEADINGS]])
    )
    for book in books:
        scores = dict(book.predicted.headings[:MAX_SUBJECTS])
        wanted = set(map(heading_key, book.headings))
        floor = least_unattended(config.subject_precision)
        sure = [heading for heading, score in scores.items() if wanted and score >= floor and heading in book.supported]
        literature = literature_score(book.predicted.subclasses[:5], scores.items())
        chosen = choose_unattended(sure, authority, literature, config.subjects_per_work)
        found.append([(scores[h], heading_key(h) in wanted) for h in chosen if not authority.is_generic(h)])
    return found
