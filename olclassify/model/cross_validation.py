"""Which books are held out, and which may be learned from meanwhile. Duplicates always stay on one side."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from olclassify.analysis.identifiers import name_key
from olclassify.arrays import Array, Matrix, indicator, keep_top_k, l2_normalize, top_k_product
from olclassify.book import Example
from olclassify.features.metadata import hash_of
from olclassify.model import masking

FOLDS = 15  # they are merged into five splits, three or one, by what a member costs
MAX_HELD_OUT_TEXTS = 4_000  # enough to calibrate on, however large the collection
MAX_HELD_OUT_RECORDS = 16_000
MIN_HELD_OUT_RECORDS = 1_000  # with fewer, the records of the texts count too
_SMALL = 5_000  # books
_SAME_TEXT = 0.75  # a cosine of the heaviest stems
_LONG_TITLE = 5  # words, from which on a title is a duplicate's even under another author


def held_out_rows(texts: int, fair_records: int) -> Array:
    """Return the rows of the books that are held out. Texts come first, and each kind is in random order."""
    records = texts + np.arange(min(fair_records, MAX_HELD_OUT_RECORDS))
    return np.concatenate([np.arange(min(texts, MAX_HELD_OUT_TEXTS)), records])


def duplicate_keys(example: Example) -> list[int]:
    """Return keys that unmerged copies of one work are likely to share."""
    words = re.findall(r"\w+", example.title.casefold())
    authors = [""] if len(words) >= _LONG_TITLE else list(map(name_key, example.authors[:3])) or [""]
    return [hash_of(f"{words} {author}") for author in authors] if words else []


def duplicate_texts(stems: Matrix, held_out: int) -> Matrix:
    """Return the first `held_out` texts by all texts, with a value where two are the same text."""
    heaviest = l2_normalize(keep_top_k(stems, 60))
    return top_k_product(heaviest[:held_out], heaviest.T.tocsr(), 50) >= _SAME_TEXT


def _sharing(keys: Sequence[Sequence[int]], rows: Array) -> tuple[Matrix, Matrix]:
    """Return these rows by their keys, and those keys by all the books that have them."""
    columns = {key: n for n, key in enumerate({key for row in rows.tolist() for key in keys[row]})}
    having = indicator([[columns[key] for key in own if key in columns] for own in keys], len(columns))
    return having[rows], having.T.tocsr()


@dataclass
class Folds:
    """A held-out case is a book with some fields hidden.

    A text is judged without its subjects and classes, as most unclassed ones come. If it has subjects, it is a second
    case with them, from which only the stackers learn.
    """

    rows: Array  # of each case's book, in order
    masks: Array  # the fields that each case hides
    fold: Array
    is_reported: Array  # one case of each book
    knows_author: Array  # whether a book by its author may have been learned from
    excluded: Array  # folds by books: those that may not be learned from while a fold is held out
    training_masks: Array  # by book

    @classmethod
    def draw(cls, examples: Iterable[Example], rows: Array, texts: int, twins: Matrix) -> Self:
        """Give each held-out book a fold. Most go with all their authors' books; the rest stand for known authors."""
        duplicates, groups, masks, ids, with_subjects = [], [], [], [], []
        for example in examples:
            duplicates.append(duplicate_keys(example))
            groups.append(list(map(hash_of, example.groups or map(name_key, example.authors))))
            masks.append(masking.draw_masks([example])[0])
            ids.append(hash_of(example.id))
            with_subjects.append(bool(example.subjects and example.text_key))
        scattered = np.where(rows < texts, 1, 3)  # fifths
        by_author = np.array(
            [bool(groups[r]) and groups[r][0] // FOLDS % 5 >= n for r, n in zip(rows, scattered, strict=True)]
        )
        keys = [
            groups[r][0] if grouped else (duplicates[r] or [ids[r]])[0]
            for r, grouped in zip(rows, by_author, strict=True)
        ]
        fold = np.array([key % FOLDS for key in keys])

        in_fold = indicator(fold[:, None].tolist(), FOLDS).T.tocsr()
        (own_keys, with_key), (own_groups, in_group) = _sharing(duplicates, rows), _sharing(groups, rows)
        kept_together = in_fold @ sparse.diags_array(by_author.astype(np.float32))
        excluded = (in_fold @ own_keys @ with_key + kept_together @ own_groups @ in_group).toarray() > 0
        excluded[fold, rows] = True
        if texts:
            excluded[:, :texts] |= (in_fold[:, : twins.shape[0]] @ twins).toarray() > 0
        learned = in_group @ ~_merged(excluded, _splits(len(ids), len(rows))).T.astype(bool)
        knows_author = (own_groups @ learned)[np.arange(len(rows)), fold % learned.shape[1]] > 0

        twice = np.flatnonzero(np.array(with_subjects)[rows])
        cases = np.sort(np.concatenate([np.arange(len(rows)), twice]))
        is_first, drawn = np.diff(cases, prepend=-1) > 0, np.array(masks, np.uint16)
        hidden = np.where(rows[cases] < texts, is_first * (masking.SUBJECTS | masking.CLASSES), drawn[rows[cases]])
        return cls(rows[cases], hidden.astype(np.uint16), fold[cases], is_first, knows_author[cases], excluded, drawn)

    def allowed(self, books: int) -> Array:
        """Return splits by books: whether each of the first `books` may be learned from.

        A case's split is its fold modulo the number of splits.
        """
        held_out = len(np.unique(self.rows[self.rows < books]))
        return ~_merged(self.excluded[:, :books], _splits(books, held_out))


def _splits(books: int, held_out: int) -> int:
    if books <= _SMALL:
        return 5
    return 1 if held_out <= books / 7 else 3


def _merged(excluded: Array, splits: int) -> Array:
    return np.logical_or.reduce(excluded.reshape(FOLDS // splits, splits, -1))
