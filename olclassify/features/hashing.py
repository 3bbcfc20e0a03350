"""Cut the fields of books into tokens, and hash each to a key."""

import zlib
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
from msgspec import Struct

from olclassify.features.fields import SOURCES, Cells, Source
from olclassify.kernels import Bytes, Ints, Keys, Offsets, kernel

# A value is a whole line, such as a heading. A name is one whose words may come in any order.
Cut = Literal["words", "bigrams", "characters", "values", "names"]
_WORDS, _BIGRAMS, _CHARACTERS, _VALUES, _NAMES = range(5)
_NEWLINE, _SPACE = 10, 32


class Field(Struct, frozen=True):
    """One way to read one source. Fields that name the same `space` share their features."""

    source: Source
    cut: Cut
    weight: float
    space: str
    size: int = 0  # the letters of a character n-gram, or the most that count of a word


class HashedTokens(NamedTuple):
    starts: Offsets  # of each book's tokens
    keys: Keys
    fields: Bytes  # each token's place in the list of fields
    spans: Ints  # its first byte in the cells, and the byte after its last


def hash_tokens(cells: Cells, fields: Sequence[Field]) -> HashedTokens:
    """Return the tokens of each book, field by field."""
    plan = np.array(
        [
            (SOURCES.index(own.source), get_args(Cut).index(own.cut), own.size, zlib.crc32(own.space.encode()))
            for own in fields
        ],
        np.int64,
    ).reshape(-1, 4)
    return _tokenise(cells.text, cells.starts, cells.books, plan)


@kernel
def _mix(value: np.uint64) -> np.uint64:
    """Return SplitMix64's finaliser."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def _hash(letters: Bytes, start: int, stop: int, seed: np.uint64) -> np.uint64:
    """Return the FNV-1a hash of some bytes, mixed."""
    for place in range(start, stop):
        seed = (seed ^ np.uint64(letters[place])) * np.uint64(0x100000001B3)
    return _mix(seed)


@kernel
def _next_word(text: Bytes, place: int, stop: int, letters: Bytes) -> tuple[int, int, int]:
    """Copy the next word of a line to `letters`, between spaces. Return its start, its end and its length."""
    start = place
    length = 0
    while place < stop:
        byte = text[place]
        if byte == 0xCC or byte == 0xCD:  # an accent
            place += 2
        elif 97 <= byte <= 122 or 48 <= byte <= 57 or (byte >= 0x80 and byte != 0xC2 and byte != 0xE2):
            if length == 0:
                start = place
            if length < len(letters) - 2:
                length += 1
                letters[length] = byte
            place += 1
        elif length:
            break
        else:
            place += 3 if byte == 0xE2 else 2 if byte == 0xC2 else 1  # these two start signs and punctuation
    letters[0] = letters[length + 1] = _SPACE
    return start, min(place, stop), length


@kernel
def _add(tokens: HashedTokens, count: int, key: np.uint64, start: int, stop: int) -> int:
    tokens.keys[count], tokens.spans[count, 0], tokens.spans[count, 1] = key, start, stop
    return count + 1


@kernel
def _cut_line(
    text: Bytes, line: int, stop: int, field: Offsets, letters: Bytes, tokens: HashedTokens, count: int
) -> int:
    """Add the tokens of one line after the first `count`, and return how many there then are."""
    cut = field[1]
    size = field[2]
    seed = _mix(np.uint64(field[3]))
    whole = seed
    last = seed
    last_start = -1
    end = line
    while True:
        start, end, length = _next_word(text, end, stop, letters)
        if length == 0:
            break
        if cut == _CHARACTERS:
            for first in range(max(length + 3 - size, 1)):
                count = _add(tokens, count, _hash(letters, first, min(first + size, length + 2), seed), start, end)
            continue
        word = _hash(letters, 1, 1 + (min(length, size) if size else length), seed)
        if cut == _WORDS:
            count = _add(tokens, count, word, start, end)
        elif cut == _BIGRAMS and last_start >= 0:
            count = _add(tokens, count, _mix(last * np.uint64(31) + word), last_start, end)
        whole = whole + word if cut == _NAMES else whole * np.uint64(31) + word
        last, last_start = word, start
    if cut in (_VALUES, _NAMES) and last_start >= 0:
        count = _add(tokens, count, _mix(whole), line, stop)
    return count


@kernel
def _tokenise(text: Bytes, cells: Offsets, books: int, plan: Offsets) -> HashedTokens:
    room = 0  # no cut gives more tokens than twice its bytes
    for field in plan:
        room += 2 * (cells[(field[0] + 1) * books] - cells[field[0] * books])
    starts = np.zeros(books + 1, np.int64)
    letters = np.empty(42, np.uint8)
    count = 0
    tokens = HashedTokens(starts, np.empty(room, np.uint64), np.empty(room, np.uint8), np.empty((room, 2), np.int32))
    for book in range(books):
        for number, field in enumerate(plan):
            cell = field[0] * books + book
            first = count
            line = cells[cell]
            end = cells[cell + 1] - 1
            while line < end:
                stop = line
                while stop < end and text[stop] != _NEWLINE:
                    stop += 1
                count = _cut_line(text, line, stop, field, letters, tokens, count)
                line = stop + 1
            tokens.fields[first:count] = number
        starts[book + 1] = count
    return HashedTokens(starts, tokens.keys[:count], tokens.fields[:count], tokens.spans[:count])
