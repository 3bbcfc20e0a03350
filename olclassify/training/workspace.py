"""The folder of a model that is being trained."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from olclassify.analysis.document import Document
from olclassify.arrays import Sparse, load_arrays
from olclassify.book import Example
from olclassify.kernels import Bags, Bytes, Flags, Floats, Ints
from olclassify.model.parts import Catalogue
from olclassify.model.persistence import ModelFiles
from olclassify.training.records import SHARD, read_records, read_rows

ENCODING_PARTS = 4  # so that several workers share the slowest step. Book n is in part n % 4
TextLoader = Callable[[Sequence[str]], Iterable[Document]]


class Shard(NamedTuple):
    """What the networks read of one shard of the training records."""

    bags: Bags
    fields: Bytes  # of each feature


class Folds(NamedTuple):
    held_out: Ints  # the rows of the books that are judged
    folds: Ints  # of each of those
    barred: Flags  # by fold and book: those that may not be learned from meanwhile


class Workspace(ModelFiles):
    """Whatever lies under `work` is deleted once the model is whole, and `home` is its trainer's own."""

    def __init__(self, root: Path, name: str, load_texts: TextLoader, find_encoder: Callable[[str], Path]) -> None:
        super().__init__(root, name)
        self.load_texts, self.find_encoder = load_texts, find_encoder

    @property
    def books(self) -> int:
        return self.spec.texts + self.spec.records

    @property
    def shards(self) -> int:
        return -(-self.books // SHARD)

    @cached_property
    def catalogue(self) -> Catalogue:
        return self.part("catalogue", Catalogue)

    @cached_property
    def folds(self) -> Folds:
        return self.part("work/folds", Folds)

    @cached_property
    def text_rows(self) -> Ints:
        """The rows of the books that have a text."""
        return self.part("work/text-rows", Ints)

    def texts(self) -> dict[str, Sparse]:
        """Return the texts by view, in the order of `text_rows`."""
        return load_arrays(self / "work/texts.npz") if self.spec.texts else {}

    def shard(self, number: int) -> Shard:
        return self.part(f"work/shards/{number}", Shard)

    def encoded(self, rows: Ints) -> Floats:
        """Return the embeddings of some books' phrases."""
        parts = np.empty((len(rows), *self._encoded[0].shape[1:]), np.float32)
        for number, part in enumerate(self._encoded):
            is_own = rows % len(self._encoded) == number
            parts[is_own] = part[rows[is_own] // len(self._encoded)]
        return parts

    @cached_property
    def _encoded(self) -> list[Floats]:
        return [self.part(f"work/encoded/{number}", Floats) for number in range(ENCODING_PARTS)]

    def records(self) -> Iterator[list[Example]]:
        return read_records(self)

    def examples(self, rows: Ints) -> list[Example]:
        """Return the records in these rows, which are in order."""
        found = []
        for number in np.unique(rows // SHARD).tolist():
            found += read_rows(self, number, (rows[rows // SHARD == number] % SHARD).tolist())
        return found

    def has_text(self) -> Flags:
        flags = np.zeros(self.books, bool)
        flags[self.text_rows] = True
        return flags
