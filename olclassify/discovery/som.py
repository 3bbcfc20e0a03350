"""The map: a self-organising grid on which books that are alike share a cell, or stand near each other."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from olclassify.arrays import Array, l2_normalize, load_arrays, save_arrays
from olclassify.curation.slurs import Blocklist
from olclassify.discovery.folder import LABELS, MAP, TRAINED, DiscoveryFolder
from olclassify.files import fingerprint, read_json, write_json
from olclassify.headings import is_generic
from olclassify.records import edition_key, sample_hash
from olclassify.similar.profile import HEADING, TERM, Profile, kind_of, unpack
from olclassify.store import Database, discovery, profiles

BOOKS_SHOWN = 100  # in one cell
_BOOKS_PER_CELL, _MAX_CELLS = 8, 2_400
_KEYWORDS, _LABELLING_BOOKS = 3, 30
_LABELLING = 2  # raise it, and every cell is labelled anew
_SPARE_KEYWORDS = 7  # stored too, to take the place of blocked ones

CellLabels = dict[int, tuple[str, list[str]]]  # by cell: a fingerprint of its books, and its keywords


def draw(folder: DiscoveryFolder) -> None:
    from minisom import MiniSom

    books = load_arrays(folder / TRAINED)["books"]
    rows = max(round((min(folder.plan.books / _BOOKS_PER_CELL, _MAX_CELLS) / 1.5) ** 0.5), 2)
    decay = {"sigma_decay_function": "linear_decay_to_one", "decay_function": "linear_decay_to_zero"}
    som = MiniSom(rows, round(1.5 * rows), books.shape[1], max(rows / 4, 1), 0.3, random_seed=0, **decay)
    som.random_weights_init(books)
    som.train(books, min(max(8 * len(books), 3_000), 60_000), random_order=True)
    save_arrays(folder / MAP, {"cells": l2_normalize(som.get_weights()).astype(np.float32)})


def place(cells: Array, books: Array) -> list[int]:
    """Return each book's cell. Cells are numbered row by row."""
    return (books @ cells.reshape(-1, cells.shape[2]).T).argmax(axis=1).tolist()


def label(db: Database, folder: DiscoveryFolder, books: Iterable[Any]) -> None:
    """Label the map. Only the cells whose books have changed are labelled anew."""
    members = defaultdict(list)
    for book in books:
        members[book.cell].append(book.edition)
    known = read_json(folder / LABELS, CellLabels) if (folder / LABELS).exists() else {}
    labels = {}
    for cell, ids in members.items():
        sample = sorted(ids, key=sample_hash)[:_LABELLING_BOOKS]
        if cell not in known or known[cell][0] != fingerprint(sample, _LABELLING):
            known[cell] = (
                fingerprint(sample, _LABELLING),
                keywords(list(map(unpack, profiles.find(db, sample).values()))),
            )
        labels[cell] = known[cell]
    write_json(folder / LABELS, labels)


def keywords(books_of_cell: Sequence[Profile]) -> list[str]:
    """Return the headings that a cell's books share, and then their classes' captions."""
    weights = defaultdict[int, float](float)
    books = Counter[int]()
    names = {}
    for profile in books_of_cell:
        for key, weight, name in zip(profile.keys.tolist(), profile.weights.tolist(), profile.names, strict=True):
            if key & 3 != TERM:
                weights[key] += weight * (0.3 if is_generic(name) else 1)
                books[key] += 1
                names[key] = name
    shared = max(min(2, len(books_of_cell)), len(books_of_cell) // 5)
    ranked = sorted(
        weights, key=lambda key: (books[key] < shared, kind_of(key) != HEADING, -weights[key] * books[key], key)
    )
    return list(dict.fromkeys(names[key] for key in ranked))[: _KEYWORDS + _SPARE_KEYWORDS]


def overview(db: Database, folder: DiscoveryFolder, blocklist: Blocklist) -> dict[str, Any]:
    """Return the whole map. Its size does not grow with the books, but only with the cells, classes and years."""
    labels = read_json(folder / LABELS, CellLabels)
    counts = defaultdict(list)
    for cell, main, year, books in discovery.census(db, folder.version):
        counts[cell].append((main, year, books))
    cells = [
        {"cell": c, "keywords": blocklist.allowed(labels.get(c, ("", []))[1])[:_KEYWORDS], "counts": counts[c]}
        for c in sorted(counts)
    ]
    return {"rows": folder.map.shape[0], "columns": folder.map.shape[1], "cells": cells}


def books_in(db: Database, folder: DiscoveryFolder, cell: int) -> list[dict[str, Any]]:
    return [
        {"edition": edition_key(book.id), "title": book.title, "year": book.year, "class": book.main}
        for book in discovery.in_cell(db, folder.version, cell, BOOKS_SHOWN)
    ]
