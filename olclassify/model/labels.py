"""What a model can say: subclasses, numeric ranges, class numbers and subject headings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lcc_mapping import Node, Outline, parse, subclass_letters
from olclassify.book import Book
from olclassify.headings import heading_key, headings_in
from olclassify.headings.authority import Authority
from olclassify.kernels import NONE, Flags, Ints, Lists, require

Kind = Literal["subclasses", "ranges", "numbers", "headings"]
SUBCLASSES: Kind = "subclasses"
RANGES: Kind = "ranges"
NUMBERS: Kind = "numbers"
HEADINGS: Kind = "headings"
KINDS = (SUBCLASSES, RANGES, NUMBERS, HEADINGS)


def nodes_of(classes: Sequence[str], outline: Outline) -> list[tuple[Node, bool]]:
    """Return the node of each call number, or of a range that a reviewer chose, and whether it has a number at all."""
    found = ((outline[text] if "-" in text and text in outline else None, parse(text)) for text in classes)
    return [(node or outline.locate(c), c.number is not None) for node, c in found if c]


def headings_of(book: Book, authority: Authority) -> list[str]:
    """Return a book's subjects as current headings."""
    return authority.current(headings_in(book.subjects)) if book.subjects else []


def whole_number(call_number: str) -> str | None:
    """Return "QA76" for a call number in its normal form, such as "QA76.9.D3"; None for bare letters or a range."""
    whole = call_number.partition(" ")[0].partition(".")[0]
    return whole if whole[-1].isdigit() and "-" not in call_number else None


@dataclass(frozen=True)
class Labels:
    outline: Outline
    # A label's number is its place in its kind's list. A subclass's own code stands for what is in none of its ranges.
    names: dict[Kind, list[str]]

    def size(self, kind: Kind) -> int:
        return len(self.names[kind])

    def first_row(self, kind: Kind) -> int:
        """Return where a kind's labels start, in a table that has the labels of all kinds."""
        return sum(self.size(earlier) for earlier in KINDS[: KINDS.index(kind)])

    @cached_property
    def nodes(self) -> dict[Kind, list[Node]]:
        """The node of each subclass and of each range."""
        ranges = [self.outline[code] for code in self.names[RANGES]]
        return {SUBCLASSES: list(map(self.outline.subclass, self.names[SUBCLASSES])), RANGES: ranges}

    @cached_property
    def paths(self) -> dict[Kind, list[list[str]]]:
        """The codes on the way down to each subclass and to each range."""
        return {kind: [[step.code for step in node.path] for node in nodes] for kind, nodes in self.nodes.items()}

    @cached_property
    def name_arrays(self) -> dict[Kind, NDArray[np.object_]]:
        """The names, to be picked out many at a time. The last, at NONE, is empty."""
        return {kind: np.array([*names, ""], object) for kind, names in self.names.items()}

    @cached_property
    def heading_numbers(self) -> dict[str, int]:
        """Each heading's number, by its key."""
        return {heading_key(heading): number for number, heading in enumerate(self.names[HEADINGS])}

    @cached_property
    def subclass_of(self) -> dict[Kind, Ints]:
        """The subclass of each range and of each class number. The last, at NONE, is NONE."""
        numbers = {letters: number for number, letters in enumerate(self.names[SUBCLASSES])}
        return {
            kind: np.array([*(numbers[subclass_letters(name)] for name in self.names[kind]), NONE], np.int32)
            for kind in (RANGES, NUMBERS)
        }

    @cached_property
    def ancestors(self) -> dict[Kind, Ints]:
        """For each subclass and each range, an id of each node on its path, padded with NONE. So is the last row."""
        ids = {node: id for id, node in enumerate(self.outline)}
        found = {}
        for kind, nodes in self.nodes.items():
            found[kind] = np.full((len(nodes) + 1, max((len(node.path) for node in nodes), default=1)), NONE, np.int32)
            for row, node in zip(found[kind], nodes, strict=False):
                row[: len(node.path)] = [ids[step] for step in node.path]
        return found


class Tree(NamedTuple):
    """Which labels lie under which, and how many books have each, among the books that were learned from."""

    children: dict[Kind, Lists]  # the ranges and the headings of each subclass, and the numbers of each range
    counts: dict[Kind, Ints]  # the last, at NONE, is 0
    range_of_number: Ints

    @staticmethod
    def learn(labels: Labels, given: dict[Kind, Lists], used: Flags, most_headings: int) -> "Tree":
        """Count the labels of the books that are used. A subclass keeps only its commonest headings."""
        books = {kind: given[kind].rows_of_items() for kind in (SUBCLASSES, HEADINGS)}
        items = {kind: given[kind].items[used[books[HEADINGS if kind == HEADINGS else SUBCLASSES]]] for kind in KINDS}
        first_subclass = given[SUBCLASSES].items[given[SUBCLASSES].starts[:-1]]
        of_headings = first_subclass[books[HEADINGS][used[books[HEADINGS]]]]
        children = {
            RANGES: _children(items[SUBCLASSES], items[RANGES], labels.size(SUBCLASSES)),
            NUMBERS: _children(items[RANGES], items[NUMBERS], labels.size(RANGES)),
            HEADINGS: _children(of_headings, items[HEADINGS], labels.size(SUBCLASSES), most_headings),
        }
        counts = {
            kind: np.bincount(own[own != NONE], minlength=labels.size(kind) + 1).astype(np.int32)
            for kind, own in items.items()
        }
        range_of_number = np.full(labels.size(NUMBERS) + 1, NONE, np.int32)
        range_of_number[items[NUMBERS]] = items[RANGES]
        range_of_number[NONE] = NONE
        return Tree(children, counts, range_of_number)

    def check(self, labels: Labels) -> None:
        for kind, parent in ((RANGES, SUBCLASSES), (NUMBERS, RANGES), (HEADINGS, SUBCLASSES)):
            require(self.children[kind].fits(labels.size(parent), labels.size(kind)), f"its tree's {kind}")
        require(all(self.counts[kind].shape == (labels.size(kind) + 1,) for kind in KINDS), "its counts of labels")
        require(self.range_of_number.shape == (labels.size(NUMBERS) + 1,), "its numbers' ranges")


def _children(parents: Ints, children: Ints, size: int, most: int | None = None) -> Lists:
    """Return each parent's distinct children in order, from pairs of a parent and a child."""
    both = (parents != NONE) & (children != NONE)
    pairs, counts = np.unique(parents[both].astype(np.int64) << 32 | children[both], return_counts=True)
    if most:
        order = np.lexsort((-counts, pairs >> 32))
        rank = np.arange(len(pairs)) - np.searchsorted(pairs >> 32, pairs[order] >> 32)
        pairs = np.sort(pairs[order][rank < most])
    return Lists.cut((pairs & 0xFFFFFFFF).astype(np.int32), np.bincount(pairs >> 32, minlength=size))
