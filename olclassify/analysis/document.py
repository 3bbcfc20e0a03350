"""A book's n-grams: its own stems and their sequence, which packs into one small value.

Nothing here needs ids that books share. An n-gram's key is a stable hash, worked out on loading.
"""

import struct
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import zstandard
from msgspec import msgpack
from numpy.typing import NDArray

from olclassify.analysis.languages import ENGLISH
from olclassify.analysis.style import Style

_HEADER = struct.Struct("<B3I")  # format, tokens, markers and length; then the size of each part
_FORMAT = 3
_PARTS = {1: 4, 2: 5, 3: 6}  # by format


class NGrams(NamedTuple):
    """Distinct n-grams of one order, sorted by key."""

    keys: NDArray[np.uint64]
    counts: NDArray[np.intp]
    places: NDArray[np.intp]  # where in the sequence each starts, at one of its occurrences


def mix(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Return SplitMix64's finaliser."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


_MULTIPLIERS = mix(np.arange(1, 257, dtype=np.uint64))


def keys_of(lines: bytes) -> NDArray[np.uint64]:
    """Return the key of the stem on each line."""
    if not lines:
        return np.empty(0, np.uint64)
    data = np.frombuffer(lines + b"\n", np.uint8)
    ends = np.flatnonzero(data == ord("\n")) + 1
    lengths = np.diff(ends, prepend=0)
    offsets = np.arange(len(data)) - np.repeat(ends - lengths, lengths)
    return mix(np.add.reduceat(data * _MULTIPLIERS[offsets], ends - lengths))


def ngram_keys(
    stems: NDArray[np.uint64], joined: NDArray[np.bool_], order: int
) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
    """Return the key and the place of every run of `order` joined words, from the keys of a text's stems."""
    places = np.arange(len(stems) - order + 1)
    for step in range(1, order):
        places = places[joined[places + step]]
    keys = stems[places]
    for step in range(1, order):
        keys = mix(keys * _MULTIPLIERS[0] + stems[places + step])
    return keys, places


@dataclass(frozen=True, eq=False)
class Document:
    stems: bytes  # one a line, the commonest first; equals in order of first use
    endings: bytes  # a line for each stem, of what turns it into its words: "<" takes a letter off, the rest is added
    sequence: NDArray[np.uint32]  # the text, as line numbers in `stems`
    joined: NDArray[np.bool_]  # whether a word follows the last with no stop word or punctuation between
    forms: NDArray[np.uint8]  # which of its stem's endings each word of a phrase has; the first is the commonest
    tokens: int  # words, stop words included
    markers: int  # the commonest words of its language, which no noise has many of
    language: str = ENGLISH
    style: Style | None = None  # a short text shows none, and an earlier release noted none

    @cached_property
    def stem_keys(self) -> NDArray[np.uint64]:
        return keys_of(self.stems)

    def ngrams(self, order: int, limit: int | None = None) -> NGrams:
        """Return runs of `order` adjacent words, among the first `limit`."""
        if (order, limit) not in self._counted:
            self._counted[order, limit] = self._count(order, limit)
        return self._counted[order, limit]

    @cached_property
    def _counted(self) -> dict[tuple[int, int | None], NGrams]:
        return {}

    def _count(self, order: int, limit: int | None) -> NGrams:
        sequence = self.sequence[:limit]
        joined = self.joined[:limit]
        if order == 1 and limit is None:
            by_key = np.argsort(self.stem_keys)
            places = np.empty(len(by_key), np.intp)
            places[sequence] = np.arange(len(sequence))
            return NGrams(self.stem_keys[by_key], np.bincount(sequence)[by_key], places[by_key])
        keys, places = ngram_keys(self.stem_keys[sequence], joined, order)
        by_key = np.argsort(keys)
        keys = keys[by_key]
        starts = np.flatnonzero(np.diff(keys, prepend=~keys[:1]))
        return NGrams(keys[starts], np.diff(starts, append=len(keys)), places[by_key[starts]])

    def half(self, which: int) -> Self:
        """Return the first (0) or second (1), to be counted but not packed."""
        part = slice(len(self.sequence) * which // 2, len(self.sequence) * (which + 1) // 2)
        used, sequence = np.unique(self.sequence[part], return_inverse=True)
        stems, endings = ("\n".join(lines[n] for n in used).encode() for lines in (self._stems, self._endings))
        parts = {"sequence": sequence.astype(np.uint32), "joined": self.joined[part], "forms": self.forms[part]}
        return replace(self, stems=stems, endings=endings, **parts)  # type: ignore[arg-type]

    @cached_property
    def _stems(self) -> list[str]:
        return self.stems.decode().split("\n")

    @cached_property
    def _endings(self) -> list[str]:
        return self.endings.decode().split("\n")

    def term(self, place: int, order: int) -> str:
        """Return an n-gram as stems: "spore case"."""
        return " ".join([self._stems[stem] for stem in self.sequence[place : place + order].tolist()])

    def phrase(self, place: int, order: int) -> str:
        """Return an n-gram as the book spells it at that place; a single stem, as the book spells it most often."""
        if order == 1:
            return self._word(self.sequence[place], 0).removesuffix("'s")
        span = slice(place, place + order)
        return " ".join(map(self._word, self.sequence[span].tolist(), self.forms[span].tolist()))

    def words(self, stems: NDArray[np.integer]) -> list[str]:
        """Return some stems, each as the book spells it most often."""
        return [self._word(stem, 0).removesuffix("'s") for stem in stems.tolist()]

    def _word(self, number: int, form: int) -> str:
        stem = self._stems[number]
        ending = self._endings[number].split("/")[form]
        return stem[: len(stem) - ending.count("<")] + ending.lstrip("<")

    def pack(self) -> bytes:
        # Half of the stems occur once, and are listed last and in order, so a zero can stand for the next of them.
        repeated = np.count_nonzero(np.bincount(self.sequence) > 1)
        # Byte planes compress far better than whole numbers: common stems leave the upper ones empty.
        planes = np.where(self.sequence < repeated, self.sequence + 1, 0).astype("<u4").view(np.uint8).reshape(-1, 4).T
        parts = [
            self.stems,
            self.endings,
            planes[0].tobytes(),
            planes[1:].tobytes() + np.packbits(self.joined).tobytes(),
            self.forms[in_phrase(self.joined)].tobytes(),
            msgpack.encode([self.language, self.style]),
        ]
        packed = [zstandard.compress(part, 1) for part in parts]
        header = _HEADER.pack(_FORMAT, self.tokens, self.markers, len(self.sequence))
        return header + struct.pack(f"<{len(packed)}I", *map(len, packed)) + b"".join(packed)

    @classmethod
    def unpack(cls, value: bytes) -> Self:
        format, tokens, markers, length = _HEADER.unpack_from(value)
        sizes = struct.unpack_from(f"<{_PARTS[format]}I", value, _HEADER.size)
        ends = np.cumsum([_HEADER.size + 4 * len(sizes), *sizes]).tolist()
        stems, endings, low, rest, *later = (zstandard.decompress(value[a:b]) for a, b in pairwise(ends))
        data = np.frombuffer(low + rest, np.uint8)
        sequence = np.zeros(length, np.uint32)
        for plane in data[: 4 * length].reshape(4, length)[::-1]:
            sequence = sequence << 8 | plane
        single = np.flatnonzero(sequence == 0)
        sequence[single] = sequence.max(initial=0) + 1 + np.arange(len(single))
        sequence -= 1
        joined = np.unpackbits(data[4 * length :], count=length).astype(bool)
        forms = np.zeros(length, np.uint8)
        if format > 1:
            forms[in_phrase(joined)] = np.frombuffer(later[0], np.uint8)
        language, style = msgpack.decode(later[1], type=tuple[str, Style | None]) if format > 2 else (ENGLISH, None)
        return cls(stems, endings, sequence, joined, forms, tokens, markers, language, style)


def in_phrase(joined: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return whether each word is joined to the one before it or after it."""
    return joined | np.roll(joined, -1)
