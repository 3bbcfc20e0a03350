"""What a model can say: subclasses, numeric ranges and subject headings, as the columns of one matrix."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lcc_mapping import Node, Outline, parse
from olclassify.arrays import Matrix, indicator
from olclassify.headings import heading_key
from olclassify.jobs.training_set import Example

SUBCLASSES, RANGES, HEADINGS = KINDS = ("subclasses", "ranges", "headings")

MIN_NUMBERED = 5  # works with a class number, before a subclass's ranges are predicted
MIN_HEADING_WORKS = 3
MAX_HEADINGS = 20_000


def nodes_of(classes: Sequence[str], outline: Outline) -> list[tuple[Node, bool]]:
    """For each call number, or range that a reviewer chose: its node, and whether it has a number at all."""
    found = ((outline[text] if "-" in text and text in outline else None, parse(text)) for text in classes)
    return [(node or outline.locate(c), c.number is not None) for node, c in found if c]


@dataclass(frozen=True)
class Labels:
    outline: Outline
    subclasses: list[str]  # letters
    ranges: list[str]  # codes; a subclass's own stands for the numbers in none of its ranges
    headings: list[str]

    @classmethod
    def learn(cls, examples: Sequence[Example], outline: Outline) -> "Labels":
        numbered: Counter[str] = Counter()
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        for example in examples:
            for node, has_number in nodes_of(example.classes, outline):
                numbered[str(node.subclass)] += has_number
            for key, heading in {heading_key(heading): heading for heading in example.headings}.items():
                spellings[key][heading.rstrip(".") if heading[-4:-1].islower() else heading] += 1
        divided = {node.subclass for node in outline if node.span}
        reached = {subclass for subclass in divided if numbered[str(subclass)] >= MIN_NUMBERED}
        ranges = sorted((node for node in outline if node.subclass in reached), key=lambda node: str(node.subclass))
        common = sorted(spellings.values(), key=lambda spelt: -spelt.total())[:MAX_HEADINGS]
        headings = [spelt.most_common(1)[0][0] for spelt in common if spelt.total() >= MIN_HEADING_WORKS]
        return cls(outline, sorted(numbered), [node.code for node in ranges], headings)

    def __len__(self) -> int:
        return len(self.subclasses) + len(self.ranges) + len(self.headings)

    def columns(self, kind: str) -> slice:
        start = sum(len(getattr(self, earlier)) for earlier in KINDS[: KINDS.index(kind)])
        return slice(start, start + len(getattr(self, kind)))

    @cached_property
    def nodes(self) -> list[Node]:
        """By column; the headings come after them."""
        return [*map(self.outline.subclass, self.subclasses), *(self.outline[code] for code in self.ranges)]

    @cached_property
    def ranges_of(self) -> dict[str, list[int]]:
        """Columns, by subclass."""
        found = defaultdict(list)
        for column in range(len(self.subclasses), len(self.nodes)):
            found[str(self.nodes[column].subclass)].append(column)
        return dict(found)

    @cached_property
    def heading_columns(self) -> dict[str, int]:
        return {heading_key(heading): column for column, heading in enumerate(self.headings, len(self.nodes))}

    @cached_property
    def families(self) -> Matrix:
        """Labels by families: a subclass's is its main class, a range's its division, a heading's itself."""
        codes = [next((n for n in node.path if n.span), node).code for node in self.nodes]
        names = [letters[0] for letters in self.subclasses] + [f"/{code}" for code in codes[len(self.subclasses) :]]
        numbers: dict[object, int] = {}
        rows = [[numbers.setdefault(name, len(numbers))] for name in [*names, *range(len(self.headings))]]
        return indicator(rows, len(numbers))

    @property
    def captions(self) -> list[str]:
        """Each label in words. A range's caption means little without its parent's."""
        nodes = (node.path[-2:] if node.span else [node] for node in self.nodes)
        return [": ".join(node.caption for node in reversed(path)) for path in nodes] + self.headings

    def fields(self, examples: Sequence[Example]) -> dict[str, str]:
        """Return the field of each heading that a third or more of its works file as a place, a person or a time."""
        uses = Counter(heading_key(heading) for example in examples for heading in example.headings)
        filed = Counter((heading_key(h), field) for example in examples for h, field in example.filed.items())
        found = {key: field for (key, field), count in reversed(filed.most_common()) if 3 * count >= uses[key]}
        return {heading: found[key] for heading in self.headings if (key := heading_key(heading)) in found}

    def targets(self, examples: Sequence[Example]) -> Matrix:
        subclasses = {letters: column for column, letters in enumerate(self.subclasses)}
        ranges = {code: column for column, code in enumerate(self.ranges, len(subclasses))}
        rows = []
        for example in examples:
            found = [self.heading_columns.get(heading_key(heading)) for heading in example.headings]
            for node, has_number in nodes_of(example.classes, self.outline):
                found += [subclasses.get(str(node.subclass)), ranges.get(node.code) if has_number else None]
            rows.append([column for column in found if column is not None])
        return indicator(rows, len(self))
