"""From shortlists to probabilities, from general to specific: subclasses, then ranges, then class numbers."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from olclassify.headings.kinds import is_literary_form
from olclassify.headings.unattended import MAY_BE_LITERATURE, literature_score
from olclassify.kernels import NONE, Floats, Ints, Ranking, scores_of
from olclassify.model.ballot import Shortlist
from olclassify.model.labels import HEADINGS, NUMBERS, RANGES, SUBCLASSES, Kind, Labels

MAX_SUBJECTS = 5  # listed for one book
MAX_NUMBERS = 5
_MIN_HEADING, MIN_NUMBER = 0.1, 0.005
_KEPT = {SUBCLASSES: 10, NUMBERS: MAX_NUMBERS, HEADINGS: 10}

# Gives the probabilities of one kind's candidates, from their signals by book, candidate and signal.
Weigh = Callable[[Kind, Ints, Floats], Floats]


class LabelProbabilities(Struct, gc=False):
    """Each list is of (label, probability), the likeliest first; the path runs from the main class down."""

    subclasses: list[tuple[str, float]]
    path: list[tuple[str, float]]
    numbers: list[tuple[str, float]]
    headings: list[tuple[str, float]]
    call_number: tuple[str, float] | None = None

    def listed_headings(self, share: float) -> list[tuple[str, float]]:
        """Return the headings worth listing: those with at least a share of the likeliest one's probability.

        If the book may be literature, its form is listed in any case, since that decides what may be written.
        """
        best = self.headings[:MAX_SUBJECTS]
        if not best:
            return []
        floor = max(share * best[0][1], _MIN_HEADING)
        forms = [h for h, _ in best if is_literary_form(h)]
        if forms and literature_score((), best) < MAY_BE_LITERATURE:
            forms = []
        return [(heading, p) for heading, p in best if p >= floor or heading in forms]


def rerank(
    shortlists: dict[Kind, Shortlist], labels: Labels, range_of_number: Ints, weigh: Weigh
) -> dict[Kind, Ranking]:
    """Return each kind's candidates by probability. None is likelier than its subclass."""
    found: dict[Kind, Ranking] = {}
    for kind, (ids, signals, _) in shortlists.items():
        above = [scores_of(labels.subclass_of[kind][ids], found[SUBCLASSES])] if kind in (RANGES, NUMBERS) else []
        if kind == NUMBERS:
            above.append(scores_of(range_of_number[ids], found[RANGES]))
        if above:
            signals = np.concatenate([signals, np.log(np.array(above) + np.float32(1e-4))])
        scores = weigh(kind, ids, signals.transpose(1, 2, 0))
        if above:
            same_subclass = scores_of(labels.subclass_of[kind][ids], Ranking(labels.subclass_of[kind][ids], scores))
            scores *= np.minimum(above[0] / (same_subclass + np.float32(1e-9)), 1)
        order = np.argsort(-scores, axis=1, kind="stable")
        found[kind] = Ranking(np.take_along_axis(ids, order, 1), np.take_along_axis(scores, order, 1))
    return found


def named(found: dict[Kind, Ranking], labels: Labels) -> list[LabelProbabilities]:
    """Return the likeliest labels of each book by name, and the path to its likeliest range."""

    def listed(kind: Kind, least: float) -> list[list[tuple[str, float]]]:
        ids, scores = found[kind].first(_KEPT[kind])
        counts = ((ids != NONE) & (scores >= least)).sum(axis=1).tolist()
        names = labels.name_arrays[kind][ids].tolist()
        rows = zip(names, scores.astype(float).round(4).tolist(), counts, strict=True)
        return [list(zip(own[:count], probabilities, strict=False)) for own, probabilities, count in rows]

    lists = listed(SUBCLASSES, 0), _paths(found, labels), listed(NUMBERS, MIN_NUMBER), listed(HEADINGS, 0.01)
    return list(map(LabelProbabilities, *lists))


def _paths(found: dict[Kind, Ranking], labels: Labels) -> list[list[tuple[str, float]]]:
    """Go down to the likeliest subclass, and on to its likeliest range. A node's probability sums all below it."""
    subclasses, ranges = found[SUBCLASSES], found[RANGES]
    best_subclass = subclasses.ids[:, 0]
    is_within = (labels.subclass_of[RANGES][ranges.ids] == best_subclass[:, None]) & (ranges.ids != NONE)
    first_within = np.take_along_axis(ranges.ids, is_within.argmax(axis=1)[:, None], 1)[:, 0]
    best_range = np.where(is_within.any(axis=1), first_within, NONE)

    def sums(kind: Kind, best: Ints) -> Floats:
        ancestors = labels.ancestors[kind]
        return np.einsum("bc,bcd->bd", found[kind].scores, ancestors[found[kind].ids] == ancestors[best][:, None])

    # If the subclass is none of the candidates, it may still be in the likeliest main class.
    above = sums(SUBCLASSES, best_subclass)
    above[:, 0] += (1 - subclasses.scores.sum(axis=1)) * above[:, 0] ** 2
    rounded = (own.astype(float).clip(max=1).round(4).tolist() for own in (above, sums(RANGES, best_range)))

    paths = []
    for subclass, range_, upper, lower in zip(best_subclass.tolist(), best_range.tolist(), *rounded, strict=True):
        codes = labels.paths[SUBCLASSES][subclass]
        scores = upper[: len(codes)] + lower[len(codes) :]
        paths.append(list(zip(codes if range_ == NONE else labels.paths[RANGES][range_], scores, strict=False)))
    return paths
