"""A model's folder while it is trained. The stages pass their results to each other through its `work` folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from olclassify.analysis.document import Document
from olclassify.arrays import Array, Matrix, load_arrays, save_arrays, slices, stack_rows, zero_rows
from olclassify.book import Book, Example
from olclassify.features import Batch, Concatenation, View
from olclassify.features.encoder import Encoder
from olclassify.files import atomic
from olclassify.model import masking
from olclassify.model.cross_validation import Folds, held_out_rows
from olclassify.model.labels import LABEL_TYPES
from olclassify.model.persistence import ModelFiles
from olclassify.model.scores import TrainingBooks
from olclassify.progress import Progress

LoadTexts = Callable[[Sequence[str]], Iterable[Document]]  # by their keys

# Books in a part, which is one task's work, and in a batch. Neither depends on the workers, and so no model does.
_TEXTS, _TEXT_BATCH = 1_000, 100
_RECORDS, _RECORD_BATCH = 16_000, 2_000


class Workspace(ModelFiles):
    def __init__(self, folder: Path, load_texts: LoadTexts) -> None:
        super().__init__(folder, folder.name)
        self._load_texts = load_texts

    @staticmethod
    def parts_of(texts: int, records: int) -> list[slice]:
        return slices(texts, _TEXTS) + slices(texts + records, _RECORDS, texts)

    @cached_property
    def parts(self) -> list[slice]:
        return self.parts_of(self.spec.texts, self.spec.records)

    @staticmethod
    def save_examples(folder: Path, examples: Sequence[Example], texts: int) -> None:
        for part, rows in enumerate(Workspace.parts_of(texts, len(examples) - texts)):
            with atomic(folder / f"work/examples/{part}") as file:
                file.write(msgspec.msgpack.encode(examples[rows]))

    def examples(self, part: int) -> list[Example]:
        return msgspec.msgpack.decode((self / f"work/examples/{part}").read_bytes(), type=list[Example])

    def all_examples(self, end: int | None = None) -> Iterator[Example]:
        """Yield the examples in order, at least as far as row `end`."""
        for part, rows in enumerate(self.parts):
            if end is None or rows.start < end:
                yield from self.examples(part)

    @cached_property
    def views(self) -> dict[str, View]:
        return self.spec.load_views(self)

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self / "encoder")

    def batch(self, books: Sequence[Book], views: dict[str, View]) -> Batch:
        return Batch(books, views, lambda sentences: self._encoder.encode(sentences))

    def batches(self, part: int, views: dict[str, View], doing: str) -> Iterator[Batch]:
        """Yield a part's books with their texts."""
        examples = self.examples(part)
        has_texts, progress = self.parts[part].start < self.spec.texts, Progress(doing, len(examples), "books")
        for rows in slices(len(examples), _TEXT_BATCH if has_texts else _RECORD_BATCH):
            books = examples[rows]
            if has_texts:
                texts = self._load_texts([str(book.text_key) for book in books])
                books = [msgspec.structs.replace(book, text=text) for book, text in zip(books, texts, strict=True)]
            yield self.batch(books, views)
            progress.advance(len(books))

    @cached_property
    def training(self) -> TrainingBooks:
        arrays = load_arrays(self / "books.npz", [*LABEL_TYPES, "number_ranges"])
        return TrainingBooks(self.spec, {kind: arrays[kind] for kind in LABEL_TYPES}, arrays["number_ranges"])

    @cached_property
    def held_out_rows(self) -> Array:
        return held_out_rows(self.spec.texts, self.spec.fair_records)

    @cached_property
    def folds(self) -> Folds:
        return Folds(**load_arrays(self / "work/folds.npz"))

    def save_folds(self, folds: Folds) -> None:
        save_arrays(self / "work/folds.npz", asdict(folds))

    def matrix(self, view: str, rows: Array, masks: Array | None = None, unseen: bool = False) -> Matrix:
        """Return a view of some books, in order of row: perhaps with fields hidden, and as if they were new."""
        leaves, found = self.spec.leaves([view]), []
        for part, span in enumerate(self.parts):
            own = slice(*np.searchsorted(rows, [span.start, span.stop]))
            if own.start < own.stop or not (part or len(rows)):
                stored = load_arrays(self / f"work/features/{part}.npz", leaves)
                matrices = [stored[leaf][rows[own] - span.start] for leaf in leaves]
                for n, leaf in enumerate(leaves):
                    if masks is not None:
                        matrices[n] = zero_rows(matrices[n], masking.is_hidden(self.spec.needs(leaf), masks[own]))
                    if unseen:
                        matrices[n] = self.views[leaf].as_if_unseen(matrices[n])
                whole = self.views[view]
                found.append(whole.join(matrices, self.views) if isinstance(whole, Concatenation) else matrices[0])
        return stack_rows(found)

    def held_out_matrix(self, view: str) -> Matrix:
        """Return a view of the held-out cases that have what it needs. Those are the first ones."""
        folds = self.folds
        cases = folds.rows < self.spec.texts if "text" in self.spec.needs(view) else slice(None)
        return self.matrix(view, folds.rows[cases], folds.masks[cases], unseen=True)
