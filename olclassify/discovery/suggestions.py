"""What a book might cite: the works that its nearest books do, above all those whose authors it names."""

from collections.abc import Sequence

import numpy as np

from olclassify.analysis.analyser import analyse
from olclassify.analysis.document import Document
from olclassify.arrays import Array, locate, save_arrays, top_k
from olclassify.discovery.folder import CITING, DiscoveryFolder
from olclassify.discovery.titles import surname
from olclassify.store import Database, catalogue, discovery
from olclassify.store.database import batches

_NEAREST, _MIN_COSINE = 300, 0.1
_LEAST_VOTE = 0.01  # so that a work that many cite counts even from afar


def index_citing(db: Database, folder: DiscoveryFolder) -> None:
    """Index the books that cite anything, and for each cited work the stem of its author's surname."""
    stored = discovery.values(db, folder.version, "book", discovery.citing_editions(db))
    before = folder.arrays(CITING) if folder.is_published else None
    stems = dict(zip(before["works"].tolist(), before["surnames"].tolist(), strict=True)) if before else {}
    works = discovery.cited_works(db)
    for editions in batches(catalogue.editions_of(db, set(works) - stems.keys())):
        names = catalogue.author_names(db, editions)
        for edition in (edition for edition in editions if names[edition.id]):
            stems.setdefault(edition.work, int(analyse(surname(names[edition.id][0])).stem_keys.max(initial=0)))
    arrays = {
        "editions": np.array(list(stored), np.int64),
        "vectors": folder.unpack(b"".join(stored.values())),
        "works": np.array(works, np.int64),
        "surnames": np.array([stems.get(work, 0) for work in works], np.uint64),
    }
    save_arrays(folder / CITING, arrays)


def votes(vectors: Array, book: Array) -> dict[int, float]:
    """Return the rows of the nearest books, the nearest first, and the weight of each one's citations."""
    cosines = vectors @ book
    nearest = (row for row in top_k(cosines, _NEAREST).tolist() if cosines[row] > _MIN_COSINE)
    return {row: float(cosines[row]) ** 3 + _LEAST_VOTE for row in nearest}


def boosts(folder: DiscoveryFolder, document: Document, works: Sequence[int]) -> Array:
    """Return what each work's votes are multiplied by. A rare surname says more than one that is also a word."""
    index = folder.arrays(CITING)
    vocabulary = folder.embedding.words.vocabulary
    rows, is_indexed = locate(index["works"], np.array(works, np.int64))
    surnames = np.zeros(len(works), np.uint64)
    surnames[is_indexed] = index["surnames"][rows[is_indexed]]
    keys, counts, _ = document.ngrams(1)
    places, is_named = locate(keys, surnames)
    mentions = np.zeros(len(works))
    rarity = np.full(len(works), vocabulary.idf.max())
    mentions[is_named] = counts[places[is_named]]
    columns, known = vocabulary.known(surnames)
    rarity[known] = vocabulary.idf[columns]
    return 1 + np.log1p(mentions) * rarity**2 / 3
