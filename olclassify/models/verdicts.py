"""From probabilities to what a model says of a book, and how far down the outline it is sure."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from lcc_mapping import Node, Outline
from olclassify.models.blend import Blend
from olclassify.models.candidates import Candidates, Opinions
from olclassify.models.labels import HEADINGS, RANGES, SUBCLASSES

LEVELS = ("class", "subclass", "division", "deeper")
_SUBCLASSES, _HEADINGS = 10, 10


class Verdict(Struct):
    """Each list is of (code or heading, probability), the likeliest first; the path runs from the top down."""

    subclasses: list[tuple[str, float]]
    path: list[tuple[str, float]]
    headings: list[tuple[str, float]]


def level_of(node: Node) -> int:
    if node.span:
        return 3 if node.path[-2].span else 2
    return 1 if node.subclass else 0


def decide(opinions: Opinions, blends: Mapping[str, Blend], held_out: bool = False) -> list[Verdict]:
    labels, count = opinions.labels, len(opinions.folds)

    def weigh(candidates: Candidates) -> list[list[tuple[int, float]]]:
        by_book: list[list[tuple[int, float]]] = [[] for _ in range(count)]
        if len(candidates.books):
            folds = opinions.folds[candidates.books] if held_out else None
            probabilities = blends[candidates.kind].probabilities(
                opinions.features(candidates), candidates.groups, folds
            )
            for n in np.argsort(-probabilities, kind="stable").tolist():
                by_book[candidates.books[n]].append((int(candidates.labels[n]), float(probabilities[n])))
        return by_book

    subclasses = weigh(opinions.shortlist(SUBCLASSES))
    likeliest = [(book, labels.subclasses[ranked[0][0]]) for book, ranked in enumerate(subclasses) if ranked]
    ranges = weigh(opinions.ranges(likeliest if RANGES in blends else []))
    headings = weigh(opinions.shortlist(HEADINGS)) if HEADINGS in blends else [[] for _ in range(count)]
    return [
        Verdict(
            [(labels.subclasses[label], p) for label, p in subclasses[book][:_SUBCLASSES]],
            _path(*([(labels.nodes[label], p) for label, p in found[book]] for found in (subclasses, ranges))),
            [(labels.headings[label - len(labels.nodes)], p) for label, p in headings[book][:_HEADINGS]],
        )
        for book in range(count)
    ]


def _path(subclasses: list[tuple[Node, float]], ranges: list[tuple[Node, float]]) -> list[tuple[str, float]]:
    """Down to the likeliest subclass, then on to the likeliest range at each step. A node sums all below it."""
    if not subclasses:
        return []
    total: dict[Node, float] = defaultdict(float)
    children: dict[Node | None, dict[Node, None]] = defaultdict(dict)
    for node, probability in subclasses:
        for step in node.path:
            total[step] += probability
    best, probability = subclasses[0]
    here = {node: probability * given for node, given in ranges}
    for node in here:
        for step in node.path[len(best.path) :]:
            total[step] += here[node]
            children[step.parent][step] = None
    while children[best] and total[child := max(children[best], key=total.__getitem__)] > here.get(best, 0):
        best = child
    return [(node.code, min(total[node], 1.0)) for node in best.path]


def accepted_node(path: Sequence[tuple[str, float]], thresholds: Sequence[float], outline: Outline) -> str | None:
    """The deepest node that passes its level's threshold."""
    return next((code for code, p in reversed(path) if p >= thresholds[level_of(outline[code])]), None)


def is_right(node: Node, truth: Sequence[tuple[Node, bool]]) -> bool | None:
    """None where the catalogue gives only the subclass, and so cannot judge a range within it."""
    if any(node in true.path for true, _ in truth):
        return True
    numbered = [has_number for true, has_number in truth if true.subclass == node.subclass]
    return None if node.span and numbered and not any(numbered) else False


def threshold_for(judged: Sequence[tuple[float, bool]], target: float) -> float:
    """The lowest probability from which on answers meet the target, both as promised and as found. 2 if none does.

    One error more than was seen is assumed, so that a handful of lucky books proves nothing.
    """
    probabilities, right = np.array(judged).reshape(-1, 2).T
    order = np.argsort(-probabilities, kind="stable")
    taken = np.arange(1, len(order) + 1)
    met = (np.cumsum(right[order]) / (taken + 1) >= target) & (np.cumsum(probabilities[order]) / taken >= target)
    met &= np.diff(probabilities[order], append=-1) < 0  # a threshold cannot part equal scores
    return float(probabilities[order][met].min(initial=2.0))


def stopping_thresholds(
    verdicts: Sequence[Verdict], truths: Sequence[Sequence[tuple[Node, bool]]], target: float, outline: Outline
) -> list[float]:
    """For each level, such that the books which stop there meet the target. The deepest level chooses first."""
    thresholds = [2.0] * len(LEVELS)
    for level in reversed(range(len(LEVELS))):
        judged = []
        for verdict, truth in zip(verdicts, truths, strict=True):
            if not accepted_node(verdict.path, thresholds, outline):
                nodes = [(outline[code], p) for code, p in verdict.path if level_of(outline[code]) == level]
                judged += [(p, right) for node, p in nodes if (right := is_right(node, truth)) is not None]
        thresholds[level] = threshold_for(judged, target)
    return thresholds
