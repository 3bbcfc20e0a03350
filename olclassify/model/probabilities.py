"""From members' scores to probabilities, from general to specific: subclasses, then ranges, then class numbers."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct
from scipy import sparse

from lcc_mapping import Node
from olclassify.arrays import Array, Matrix, cells, keep_top_k, row_max
from olclassify.headings.kinds import is_literary_form
from olclassify.headings.unattended import MAY_BE_LITERATURE, literature_score
from olclassify.model.candidates import Candidates, shortlist
from olclassify.model.labels import HEADINGS, NUMBERS, RANGES, SUBCLASSES
from olclassify.model.scores import MemberScores

MAX_SUBJECTS = 5  # listed for one book
_MIN_HEADING = 0.1
_KEPT = {SUBCLASSES: 10, RANGES: 10, NUMBERS: 5, HEADINGS: 10}
_DOUBTFUL = 0.3  # the lead of the likeliest subclass over the next, below which the encoder is worth running

# Gives the probability of each candidate. Its last argument is as for `candidates.features`.
Weigh = Callable[[MemberScores, Candidates, Sequence[Array]], Array]


class LabelProbabilities(Struct, gc=False):
    """Each list is of (label, probability), the likeliest first; the path runs from the main class down."""

    subclasses: list[tuple[str, float]]
    path: list[tuple[str, float]]
    numbers: list[tuple[str, float]]
    headings: list[tuple[str, float]]

    def listed_headings(self, share: float) -> list[tuple[str, float]]:
        """Return the headings worth listing: those with at least a share of the likeliest one's probability.

        If the book may be literature, its form is listed in any case, since that decides what may be written.
        """
        best = self.headings[:MAX_SUBJECTS]
        forms = [h for h, _ in best if is_literary_form(h)] if literature_score((), best) >= MAY_BE_LITERATURE else []
        return [(h, p) for h, p in best if p >= max(share * best[0][1], _MIN_HEADING) or h in forms]

    @property
    def is_doubtful(self) -> bool:
        first, second, *_ = [p for _, p in self.subclasses] + [0.0, 0.0]
        return first - second < _DOUBTFUL


def probability_matrices(scores: MemberScores, weigh: Weigh) -> dict[str, Matrix]:
    """Return books by labels for each label type. A range's probability is given that its subclass is right."""
    labels, found = scores.training.spec.labels, {}

    def add(candidates: Candidates, *priors: Array, at_most: Array | float = 1) -> None:
        kind, books, columns = candidates
        values = np.minimum(weigh(scores, candidates, priors), at_most).astype(np.float32)
        found[kind] = sparse.csr_array((values, (books, columns)), shape=(len(scores), len(labels.names[kind])))

    add(shortlist(scores, SUBCLASSES))
    add(shortlist(scores, RANGES, found[SUBCLASSES]))
    # A number is likely if its range is, and it is common within that.
    top = row_max(found[SUBCLASSES])
    _, books, columns = numbers = shortlist(scores, NUMBERS, found[SUBCLASSES])
    of_subclass, ranges = (
        cells(found[SUBCLASSES], books, labels.subclass_of[NUMBERS][columns]),
        scores.training.number_ranges[columns],
    )
    of_range, share, known = np.zeros(len(books)), np.zeros(len(books)), ranges >= 0
    of_range[known] = cells(found[RANGES], books[known], ranges[known]) * top[books[known]]
    share[known] = scores.count(NUMBERS, 0, books[known], columns[known]) / (
        scores.count(RANGES, 0, books[known], ranges[known]) + 1
    )
    # Its stacker learns only from books that have a number, so it would give one to a subclass that has none.
    add(numbers, of_subclass, of_range, of_range * share.clip(max=1), at_most=of_subclass)
    add(shortlist(scores, HEADINGS))
    return found


def predict_proba(scores: MemberScores, weigh: Weigh) -> list[LabelProbabilities]:
    """Return the likeliest labels of each book."""
    labels = scores.training.spec.labels
    matrices = probability_matrices(scores, weigh)
    subclasses, ranges = _ranked(matrices[SUBCLASSES], 30), _ranked(matrices[RANGES], _KEPT[RANGES])
    paths = [_path(labels.nodes, *own) for own in zip(subclasses, ranges, strict=True)]

    def named(kind: str, ranked: list[list[tuple[int, float]]]) -> list[list[tuple[str, float]]]:
        names = labels.names[kind]
        return [[(names[label], p) for label, p in own[: _KEPT[kind]]] for own in ranked]

    numbers, headings = (named(kind, _ranked(matrices[kind], _KEPT[kind])) for kind in (NUMBERS, HEADINGS))
    return list(map(LabelProbabilities, named(SUBCLASSES, subclasses), paths, numbers, headings))


def _ranked(matrix: Matrix, count: int) -> list[list[tuple[int, float]]]:
    best = keep_top_k(matrix, count).tocoo()
    order = np.lexsort((-best.data, best.row))
    pairs = list(zip(best.col[order].tolist(), best.data[order].astype(float).round(4).tolist(), strict=True))
    return [
        pairs[start:end] for start, end in pairwise(np.searchsorted(best.row, np.arange(best.shape[0] + 1)).tolist())
    ]


def _path(
    nodes: dict[str, list[Node]], subclasses: list[tuple[int, float]], ranges: list[tuple[int, float]]
) -> list[tuple[str, float]]:
    """Go down to the likeliest subclass, then on to the likeliest range at each step. A node sums all below it."""
    if not subclasses:
        return []
    total: dict[Node, float] = defaultdict(float)
    children: dict[Node | None, dict[Node, None]] = defaultdict(dict)
    for label, probability in subclasses:
        for step in nodes[SUBCLASSES][label].path:
            total[step] += probability
    best, probability = nodes[SUBCLASSES][subclasses[0][0]], subclasses[0][1]
    here = {nodes[RANGES][label]: probability * given for label, given in ranges}
    for node, own in here.items():
        for step in node.path[len(best.path) :]:
            total[step] += own
            children[step.parent][step] = None
    while children[best] and total[child := max(children[best], key=total.__getitem__)] > here.get(best, 0):
        best = child
    return [(node.code, round(min(total[node], 1.0), 4)) for node in best.path]
