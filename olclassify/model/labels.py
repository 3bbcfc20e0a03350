"""What a model can say: subclasses, numeric ranges, class numbers and subject headings."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lcc_mapping import Node, Outline, parse, subclass_letters
from olclassify.arrays import Array, Matrix, indicator
from olclassify.book import Book, Example
from olclassify.headings import SUBJECTS, filed_headings, heading_key, headings_in
from olclassify.headings.authority import Authority

SUBCLASSES, RANGES, NUMBERS, HEADINGS = LABEL_TYPES = ("subclasses", "ranges", "numbers", "headings")

MIN_NUMBERED = 5  # works with a class number, before a subclass's ranges are predicted
MIN_HEADING_WORKS = 3
MAX_HEADINGS = 20_000


def nodes_of(classes: Sequence[str], outline: Outline) -> list[tuple[Node, bool]]:
    """Return the node of each call number, or of a range that a reviewer chose, and whether it has a number at all."""
    found = ((outline[text] if "-" in text and text in outline else None, parse(text)) for text in classes)
    return [(node or outline.locate(c), c.number is not None) for node, c in found if c]


def headings_of(book: Book, authority: Authority) -> list[str]:
    """Return a book's subjects as current headings."""
    return authority.current(headings_in(book.subjects))


def whole_number(call_number: str) -> str | None:
    """Return "QA76" for a call number in its normal form, such as "QA76.9.D3"; None for bare letters or a range."""
    whole = call_number.partition(".")[0]
    return whole if whole[-1].isdigit() and "-" not in call_number else None


@dataclass(frozen=True)
class Labels:
    outline: Outline
    # By label type; a label's place is its column. A subclass's own code stands for the numbers in none of its ranges.
    names: dict[str, list[str]]

    @classmethod
    def learn(
        cls, examples: Sequence[Example], outline: Outline, authority: Authority
    ) -> tuple["Labels", dict[str, Matrix]]:
        """Return the labels that have enough books, and for each label type a matrix of books by labels."""
        nodes = [nodes_of(example.classes, outline) for example in examples]
        numbered = Counter(node.subclass for own in nodes for node, has_number in own if has_number)
        reached = {node.subclass for node in outline if node.span and numbered[node.subclass] >= MIN_NUMBERED}
        headings = [headings_of(example, authority) for example in examples]
        given = {
            SUBCLASSES: [[str(node.subclass) for node, _ in own] for own in nodes],
            RANGES: [[node.code for node, has_number in own if has_number] for own in nodes],
            NUMBERS: [list(filter(None, map(whole_number, example.classes))) for example in examples],
            HEADINGS: [list(map(heading_key, own)) for own in headings],
        }
        names = {
            SUBCLASSES: sorted({name for own in given[SUBCLASSES] for name in own}),
            RANGES: [node.code for node in outline if node.subclass in reached],
            NUMBERS: sorted({name for own in given[NUMBERS] for name in own}),
            HEADINGS: _common_headings(headings),
        }
        targets = {}
        for kind, keys in (names | {HEADINGS: list(map(heading_key, names[HEADINGS]))}).items():
            columns = {key: column for column, key in enumerate(keys)}
            targets[kind] = indicator([[columns[k] for k in own if k in columns] for own in given[kind]], len(keys))
        return cls(outline, names), targets

    @cached_property
    def nodes(self) -> dict[str, list[Node]]:
        """By label type, the node of each label that is one."""
        ranges = [self.outline[code] for code in self.names[RANGES]]
        return {SUBCLASSES: list(map(self.outline.subclass, self.names[SUBCLASSES])), RANGES: ranges}

    @cached_property
    def heading_columns(self) -> dict[str, int]:
        return {heading_key(heading): column for column, heading in enumerate(self.names[HEADINGS])}

    @cached_property
    def subclass_of(self) -> dict[str, Array]:
        """For ranges and for numbers, the column of each one's subclass; -1 if no book has that."""
        columns = {letters: column for column, letters in enumerate(self.names[SUBCLASSES])}
        ranges = [columns.get(str(node.subclass), -1) for node in self.nodes[RANGES]]
        numbers = [columns[subclass_letters(number)] for number in self.names[NUMBERS]]
        return {RANGES: np.array(ranges, np.intp), NUMBERS: np.array(numbers, np.intp)}

    @cached_property
    def ranges_of(self) -> Matrix:
        """Subclasses by their ranges."""
        rows = [[column] for column in self.subclass_of[RANGES].tolist()]
        return indicator(rows, len(self.names[SUBCLASSES])).T.tocsr()

    @cached_property
    def families(self) -> dict[str, Array]:
        """By label type, a number that related labels share: a main class's, a division's, a subclass's."""
        main_classes = [letters[0] for letters in self.names[SUBCLASSES]]
        divisions = [next((n for n in node.path if n.span), node).code for node in self.nodes[RANGES]]
        return {
            SUBCLASSES: np.unique(main_classes, return_inverse=True)[1],
            RANGES: np.unique(divisions, return_inverse=True)[1],
            NUMBERS: self.subclass_of[NUMBERS],
            HEADINGS: np.arange(len(self.names[HEADINGS])),
        }

    def texts(self, kind: str) -> list[str]:
        """Return each label in words. A range's caption means little without its parent's."""
        if kind not in self.nodes:
            return self.names[kind]
        paths = (node.path[-2:] if node.span else [node] for node in self.nodes[kind])
        return [": ".join(node.caption for node in reversed(path)) for path in paths]

    def fields(self, examples: Sequence[Example], uses: Array) -> dict[str, str]:
        """Return the field of each heading that a third or more of its works file as a place, a person or a time."""
        pairs = (pair for example in examples for pair in filed_headings(example.subjects).items())
        filed = Counter((self.heading_columns.get(heading_key(h)), field) for h, field in pairs if field != SUBJECTS)
        return {
            self.names[HEADINGS][column]: field
            for (column, field), count in reversed(filed.most_common())
            if column is not None and 3 * count >= uses[column]
        }


def _common_headings(headings: Sequence[Sequence[str]]) -> list[str]:
    """Return the commonest headings first, each in its commonest spelling."""
    counted = Counter(heading for own in headings for heading in {heading_key(h): h for h in own}.values())
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for heading, count in counted.items():
        spellings[heading_key(heading)][heading.rstrip(".") if heading[-4:-1].islower() else heading] += count
    common = sorted(spellings.values(), key=lambda spelt: -spelt.total())[:MAX_HEADINGS]
    return [spelt.most_common(1)[0][0] for spelt in common if spelt.total() >= MIN_HEADING_WORKS]
