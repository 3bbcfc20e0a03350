"""A word's nearest words, in the whole collection or as the books of one class use it."""

import numpy as np

from lcc_mapping import Node, Outline
from lcc_mapping.sorting import key_range
from olclassify.arrays import Array, l2_normalize, top_k
from olclassify.curation.slurs import Blocklist
from olclassify.discovery.embeddings import Embedding, training_options
from olclassify.discovery.words import documents_of
from olclassify.errors import NotFound
from olclassify.store import Database, discovery

_MAX_BOOKS, _MAX_WORDS = 300, 1_000_000
_MIN_USES = 5


def nearest_words(
    embedding: Embedding, blocklist: Blocklist, word: str, count: int, vectors: Array | None = None
) -> list[tuple[str, float]]:
    vectors = embedding.directions if vectors is None else vectors
    column = embedding.words.column(word)
    if column is None or not vectors[column].any():
        raise NotFound(f"'{word[:40]}' is not a word that enough of these books use")
    cosines = np.where(vectors.any(axis=1), vectors @ vectors[column], -1)
    cosines[column] = -1
    nearest = ((str(embedding.words.spellings[n]), float(cosines[n])) for n in top_k(cosines, 2 * count + 10))
    return [(near, cosine) for near, cosine in nearest if cosine > 0 and blocklist.allows(near)][:count]


def within(db: Database, embedding: Embedding, node: Node, outline: Outline) -> Array:
    """Return the vectors, trained further on one class. A class has too few books to start from nothing."""
    from gensim.models import Word2Vec

    scans = discovery.scans_on_shelf(db, key_range(node, outline), _MAX_BOOKS)
    if not scans:
        raise NotFound(f"No book with a text stands in {node.code}, {node.caption}")
    texts = [
        embedding.words.of(document, min(_MAX_WORDS // len(scans), 10_000)) for document in documents_of(db, scans)
    ]
    options = training_options(texts) | {"min_count": _MIN_USES}
    model = Word2Vec(vector_size=embedding.size, window=10, **options)
    model.build_vocab(texts)
    if not len(model.wv):
        raise NotFound(f"The books of {node.code} have too few words")
    start = embedding.directions[[embedding.words.columns[stem] for stem in model.wv.index_to_key]]
    model.wv.vectors[:], model.syn1neg[:] = start, start
    model.train(texts, total_examples=len(texts), epochs=model.epochs)
    return l2_normalize(embedding.by_stem(model, model.wv.vectors - model.wv.vectors.mean(axis=0)))
