"""What a book is compared by: its heaviest n-grams, its subject headings and its class.

Keys are hashes of the words themselves, so profiles made under different models can be compared.
"""

import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from msgspec import Struct, msgpack

from olclassify.analysis.document import Document, mix
from olclassify.arrays import Array, locate
from olclassify.curation.slurs import Blocklist
from olclassify.features.texts import WeightedTerm
from olclassify.headings import heading_key

DIMENSIONS = 384
TERM, HEADING, CLASS = range(3)
SHARES = {TERM: 0.55, HEADING: 0.4, CLASS: 0.05}  # of a likeness of 1
EMBEDDING_SHARE = 0.13

TERMS = 200
_REASONS = 6  # of each kind
_SPREAD = 4  # dimensions that each key falls on
_SKETCH = 128
_SHORT_TEXT = 1_000  # words
_SAME_TEXT, _SAME_SHORT_TEXT = 0.25, 0.85  # share of word pairs in common; OCR errors spoil many


class Profile(Struct, array_like=True, dict=True):
    packed_keys: bytes  # sorted; the lowest two bits tell a term from a heading or a class
    packed_weights: bytes
    packed_names: str  # a line for each key
    packed_sketch: bytes  # the lowest hashes of its word pairs, which two scans of one book share
    length: int
    work: int | None = None
    authors: list[int] = []
    embedding: bytes = b""  # stored apart, and only for the books that discovery has read

    @cached_property
    def keys(self) -> Array:
        return np.frombuffer(self.packed_keys, "<u4")

    @cached_property
    def weights(self) -> Array:
        return np.frombuffer(self.packed_weights, "<f2").astype(np.float32)

    @cached_property
    def names(self) -> list[str]:
        return self.packed_names.split("\n")

    @cached_property
    def sketch(self) -> frozenset[int]:
        return frozenset(np.frombuffer(self.packed_sketch, "<u4").tolist())

    def pack(self) -> bytes:
        return msgpack.encode(self)

    def vector(self) -> Array:
        """Return a random projection, good enough for the index to find candidates with."""
        hashes = mix(self.keys.astype(np.uint64)[:, None] * np.uint64(_SPREAD) + np.arange(_SPREAD, dtype=np.uint64))
        signed = np.where(hashes >> np.uint64(63), 1, -1) * self.weights[:, None]
        return np.bincount((hashes % DIMENSIONS).astype(np.intp).ravel(), signed.ravel(), DIMENSIONS).astype(np.float32)

    def similarity(self, others: Sequence["Profile"]) -> Array:
        owners = np.repeat(np.arange(len(others)), [len(other.keys) for other in others])
        at, shared = locate(self.keys, np.concatenate([other.keys for other in others]))
        products = self.weights[at[shared]] * np.concatenate([other.weights for other in others])[shared]
        return np.bincount(owners[shared], products, len(others))

    def refined(self, similarity: Array, others: Sequence["Profile"]) -> Array:
        """Return similarities with the embedding's share added, where both books have one."""
        both = [n for n, other in enumerate(others) if self.embedding and len(other.embedding) == len(self.embedding)]
        if both:
            own, *theirs = (np.frombuffer(book.embedding, "<f2") for book in [self, *(others[n] for n in both)])
            similarity = similarity.copy()
            similarity[both] += EMBEDDING_SHARE * (
                np.array(theirs, np.float32) @ own.astype(np.float32) - similarity[both]
            )
        return similarity

    def shared(self, other: "Profile", blocklist: Blocklist) -> dict[int, list[str]]:
        """Return by kind what the two have in common, the weightiest first, as the other book spells it."""
        at, shared = locate(self.keys, other.keys)
        theirs = np.flatnonzero(shared)[np.argsort(-self.weights[at[shared]] * other.weights[shared], kind="stable")]
        found = {}
        for kind in SHARES:
            rows = theirs[kind_of(other.keys[theirs]) == kind].tolist()
            in_both = [n for n in rows if kind != TERM or other.names[n] == self.names[at[n]]]
            found[kind] = list(islice(filter(blocklist.allows, (other.names[n] for n in in_both or rows)), _REASONS))
        return found

    def is_same_text(self, other: "Profile") -> bool:
        shared = len(self.sketch & other.sketch) / max(len(self.sketch), len(other.sketch), 1)
        return shared >= (_SAME_TEXT if min(self.length, other.length) >= _SHORT_TEXT else _SAME_SHORT_TEXT)


unpack = msgpack.Decoder(Profile).decode


def profile_of(
    document: Document,
    top_terms: Sequence[WeightedTerm],
    headings: Mapping[str, tuple[float, float]],
    classes: Mapping[str, float],
) -> Profile:
    """Build a profile. `headings` has each one's probability and rarity, and `classes` each caption's weight."""
    terms = [(t.key, t.weight, document.phrase(t.place, t.order)) for t in top_terms]
    subjects = [
        (hashed(heading_key(name)), probability**0.75 * rarity**0.5, name)
        for name, (probability, rarity) in headings.items()
    ]
    nodes = [(hashed(caption), probability, caption) for caption, probability in classes.items()]
    rows: dict[int, tuple[float, str]] = {}
    for kind, found in {TERM: terms, HEADING: subjects, CLASS: nodes}.items():
        scale = (SHARES[kind] / (sum(weight**2 for _, weight, _ in found) or 1)) ** 0.5
        rows |= {key & 0xFFFFFFFC | kind: (weight * scale, name) for key, weight, name in found}
    keys = sorted(rows)
    words = document.stem_keys[document.sequence]
    pairs = np.sort((mix(words[:-1] + np.uint64(3) * words[1:]) >> np.uint64(32)).astype("<u4"))
    return Profile(
        np.array(keys, "<u4").tobytes(),
        np.array([rows[key][0] for key in keys], "<f2").tobytes(),
        "\n".join(rows[key][1] for key in keys),
        pairs[np.diff(pairs, prepend=~pairs[:1]) != 0][:_SKETCH].tobytes(),
        len(words),
    )


def kind_of(key: Any) -> Any:
    """Return whether a key, or each of an array's, is a TERM, a HEADING or a CLASS."""
    return key & 3


def hashed(text: str) -> int:
    return zlib.crc32(text.encode())
