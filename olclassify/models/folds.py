"""Held-out folds that keep a work's and an author's books together."""

from collections.abc import Iterator

import numpy as np

from olclassify.arrays import Array
from olclassify.jobs.training_set import Example, Examples
from olclassify.records import sample_hash

FOLDS = 5
MAX_HELD_OUT = 4_000  # enough to calibrate on, however large the collection


def fold_of(example: Example) -> int:
    """The same on every night, so that two models can be compared."""
    return sample_hash(example.authors[0] if example.authors else example.work) % FOLDS


class Folds:
    """Rows are places in `Examples.all`."""

    def __init__(self, examples: Examples, records: int) -> None:
        self._all = examples.all
        self.fold = np.array([fold_of(example) for example in self._all])
        self.texts = np.arange(min(len(examples.texts), MAX_HELD_OUT))
        ranks = np.array([sample_hash(example.work) if example.title else np.inf for example in self._all])
        lowest = np.argsort(ranks, kind="stable")[:records]
        self.records = np.sort(lowest[ranks[lowest] <= max(examples.fair_below, ranks[lowest[:1000]].max(initial=0))])
        self.held_out = np.union1d(self.texts, self.records)

    def training(self) -> Iterator[Array]:
        """For each fold, which rows may be learned from: none that shares any author with a held-out book."""
        for fold in range(FOLDS):
            rows = self.held_out[self.fold[self.held_out] == fold]
            authors = {author for row in rows for author in self._all[row].authors}
            allowed = np.array([authors.isdisjoint(example.authors) for example in self._all])
            allowed[rows] = False
            yield allowed
