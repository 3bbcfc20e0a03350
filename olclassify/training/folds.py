"""Which books are held out, and which may be learned from meanwhile. Copies always stay on one side."""

import math
from collections.abc import Sequence

import numpy as np

from olclassify.book import Example
from olclassify.features.identity import copy_key, key_of
from olclassify.kernels import Flags, Ints, Keys
from olclassify.model import inputs
from olclassify.model.persistence import save_part
from olclassify.model.spec import TEXTS, ModelSpec
from olclassify.training.workspace import Folds, Workspace

MAX_HELD_OUT_TEXTS = 4_000  # enough to calibrate on, however large the collection
MAX_HELD_OUT_RECORDS = 24_000
_RECORDS_BESIDE_TEXTS = 4_000  # are held out, in a model that is not meant for records
_MAX_FOLDS = 4
_MAX_COPIES, _ALL_POSTINGS = 30, 500_000  # in the search for the copies of a text
_SAME_TEXT = 0.75  # a cosine of the heaviest n-grams


def fold_count(spec: ModelSpec) -> int:
    """Return how many folds keep each to about a sixth of the books. A large catalogue needs only one."""
    shares = min(spec.texts, MAX_HELD_OUT_TEXTS) / max(spec.texts, 1), _held_out_records(spec) / max(spec.records, 1)
    return min(math.ceil(6 * max(shares)), _MAX_FOLDS)


def _held_out_records(spec: ModelSpec) -> int:
    most = min(MAX_HELD_OUT_RECORDS, max(spec.records // 3, 8_000)) if spec.config.records else _RECORDS_BESIDE_TEXTS
    return min(spec.records, most)


def draw_folds(workspace: Workspace) -> None:
    """Hold out the first texts and the first records, which are a fair sample."""
    spec = workspace.spec
    has_text = workspace.has_text()
    count = fold_count(workspace.spec)
    texts = workspace.text_rows[:MAX_HELD_OUT_TEXTS]
    records = np.flatnonzero(~has_text)[: _held_out_records(spec)]
    rows = np.sort(np.concatenate([texts, records])).astype(np.int32)
    examples = workspace.examples(rows)
    authors = workspace.catalogue.shelves.authors

    # In a small collection most held-out books would have a known author, where many new books have none.
    # So there, half of the authors leave with all their books.
    leaves_with_author = (authors[rows] % 2 == 1) & (count > 1)
    keys = [
        key_of(example.groups[0]) if example.groups else copy_key(example) or key_of(example.id) for example in examples
    ]
    has_groups = np.array([bool(example.groups) for example in examples])
    folds = (np.where(leaves_with_author & ~has_groups, authors[rows], np.array(keys, np.uint64)) // 2 % count).astype(
        np.int32
    )

    barred = np.zeros((count, workspace.books), bool)
    barred[folds, rows] = True
    for fold in range(count):
        barred[fold] |= np.isin(authors, authors[rows[leaves_with_author & (folds == fold)]])
    _bar_relatives(workspace, examples, folds, barred)
    if spec.texts:
        _bar_same_texts(workspace, folds[has_text[rows]], barred)
    save_part(workspace.root, "work/folds", Folds(rows, folds, barred))


def _kinship(examples: Sequence[Example]) -> tuple[Ints, Keys]:
    """Return pairs of a book's place and a key that it shares with its copies, or with one of its groups."""
    keys = [[key for key in (copy_key(example), *map(key_of, example.groups)) if key] for example in examples]
    places = np.repeat(np.arange(len(keys), dtype=np.int32), [len(own) for own in keys])
    return places, np.array([key for own in keys for key in own], np.uint64)


def _bar_relatives(workspace: Workspace, held_out: Sequence[Example], folds: Ints, barred: Flags) -> None:
    places, keys = _kinship(held_out)
    has_groups = any(example.groups for example in held_out)
    first = 0
    last = max(map(copy_key, held_out))
    for shard in workspace.records():
        own_places, own_keys = _kinship(shard)
        for fold, flags in enumerate(barred):
            flags[first + own_places[np.isin(own_keys, keys[folds[places] == fold])]] = True
        first += len(shard)
        if not has_groups and copy_key(shard[-1]) > last:  # the records are in the order of these keys
            break


def _bar_same_texts(workspace: Workspace, folds: Ints, barred: Flags) -> None:
    held_out = {view: rows[: len(folds)] for view, rows in workspace.texts().items()}
    nearest = workspace.catalogue.indexes[TEXTS].search(inputs.text_bags(held_out), _MAX_COPIES, _ALL_POSTINGS)
    books, ranks = np.nonzero(nearest.scores >= _SAME_TEXT)
    barred[folds[books], nearest.ids[books, ranks]] = True
