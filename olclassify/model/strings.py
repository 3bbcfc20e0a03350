"""Find the whole strings that catalogued books make of a book's likely headings."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from olclassify.headings.whole import WholeHeading


def key_of_parts(numbers: Iterable[int]) -> str:
    return " ".join(map(str, sorted(numbers)))


def strings_of(headings: Sequence[int], strings: dict[str, str]) -> list[WholeHeading]:
    """Return the strings that have only some of these few headings as parts, the longest first."""
    names = list(map(str, sorted(headings)))
    keys = (" ".join(parts) for length in range(len(names), 0, -1) for parts in combinations(names, length))
    return [WholeHeading.unpack(strings[key]) for key in keys if key in strings]
