"""Embeddings trained on the collection. Each keeps all that it has learned in arrays, which need no pickle."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from olclassify.analysis.document import Document
from olclassify.arrays import Array, l2_normalize, load_arrays, save_arrays
from olclassify.discovery.words import Words
from olclassify.errors import InputError
from olclassify.progress import Progress
from olclassify.similar.vectors import Vectoriser

DEFAULT = "dbow-128"
TRAINING_WORDS = 3_000  # of each book
_MIN_TRAINED = 600_000  # words, over all passes; a small collection is gone through more often
_PASSES = 6


class _Passes(Progress):
    """Progress, as a callback of gensim's."""

    def __init__(self, passes: int) -> None:
        super().__init__("Training an embedding", passes, "passes")

    def on_epoch_end(self, _: object) -> None:
        self.advance()

    def on_train_begin(self, _: object) -> None:
        pass

    on_epoch_begin = on_train_end = on_train_begin


def training_options(texts: Sequence[list[str]]) -> dict[str, Any]:
    """Return gensim's options. One thread, since more would make the result a matter of chance."""
    words = max(sum(map(len, texts)), 1)
    passes = min(max(_PASSES, _MIN_TRAINED // words), 200)
    return {
        "callbacks": [_Passes(passes)],
        "epochs": passes,
        "sample": max(1e-4, 100 / words),
        "min_count": 1,
        "workers": 1,
    }


@dataclass
class Embedding(Vectoriser):
    kind: str
    size: int
    words: Words
    arrays: dict[str, Array] = field(default_factory=dict)  # "vectors" has a row for each stem

    @abstractmethod
    def fit(self, documents: Iterable[Document]) -> Array:
        """Train, and return the vectors that this gave these books."""

    @cached_property
    def directions(self) -> Array:
        """The words' vectors, less what all words have in common."""
        vectors = l2_normalize(self.arrays["vectors"])
        shares = self.words.vocabulary.doc_freq / self.words.vocabulary.doc_freq.sum()
        return l2_normalize(vectors - (shares @ vectors).astype(np.float32)) * vectors.any(axis=1, keepdims=True)

    def averages(self, documents: Iterable[Document]) -> Array:
        """Return the words' vectors, averaged by tf-idf."""
        return self._averages(document.ngrams(1)[:2] for document in documents)

    def _averages(self, books: Iterable[tuple[Array, Array]]) -> Array:
        vocabulary = self.words.vocabulary
        rows = vocabulary.rows(books, 300)
        return l2_normalize(rows @ self.directions)

    def save(self, path: Path) -> None:
        save_arrays(path, {"name": np.array(f"{self.kind}-{self.size}"), **self.words.arrays, **self.arrays})

    def _texts(self, documents: Iterable[Document]) -> list[list[str]]:
        return [self.words.of(document, TRAINING_WORDS) for document in documents]

    def by_stem(self, model: Any, rows: Array) -> Array:
        """Return vectors in our order of stems, with zeros for those that gensim never met."""
        places = np.array([model.wv.key_to_index.get(stem, -1) for stem in self.words.stems.tolist()])
        return (rows[places].T * (places >= 0)).T


class Averaged(Embedding):
    """Word2Vec's or fastText's vectors, averaged."""

    def fit(self, documents: Iterable[Document]) -> Array:
        from gensim.models import FastText, Word2Vec

        texts = self._texts(documents)
        options = training_options(texts) | {"vector_size": self.size, "window": 10, "alpha": 0.05}
        fast = {"min_n": 4, "max_n": 5, "bucket": 200_000}
        model = FastText(texts, **options, **fast) if self.kind == "fasttext" else Word2Vec(texts, **options)
        self.arrays = {"vectors": self.by_stem(model, model.wv.vectors)}
        keys = (self.words.vocabulary.keys[list(map(self.words.columns.__getitem__, text))] for text in texts)
        return self._averages(np.unique(text, return_counts=True) for text in keys)

    def vectors(self, documents: Iterable[Document]) -> Array:
        return self.averages(documents)


class Paragraphs(Embedding):
    """Doc2Vec. DBOW learns no vectors for words, so the weights by which it predicts them stand in."""

    def _new(self, **options: Any) -> Any:
        from gensim.models import Doc2Vec

        return Doc2Vec(vector_size=self.size, dm=int(self.kind == "dm"), **options)

    def fit(self, documents: Iterable[Document]) -> Array:
        from gensim.models.doc2vec import TaggedDocument

        texts = self._texts(documents)
        options = training_options(texts)
        model = self._new(documents=[TaggedDocument(text, [n]) for n, text in enumerate(texts)], **options)
        output = self.by_stem(model, model.syn1neg)
        books = l2_normalize(model.dv.vectors)
        self.arrays = {
            "vectors": self.by_stem(model, model.wv.vectors) if self.kind == "dm" else output,
            "output": output,
            "counts": self.by_stem(model, model.wv.expandos["count"]),
            "options": np.array([options["epochs"], options["sample"]]),
            "centre": books.mean(axis=0),
        }
        return l2_normalize(books - self.arrays["centre"])

    @cached_property
    def _model(self) -> Any:
        passes, sample = self.arrays["options"]
        model = self._new(epochs=int(passes), sample=sample, min_count=1)
        met = np.flatnonzero(self.arrays["counts"])
        stems = self.words.stems[met].tolist()
        model.build_vocab_from_freq(dict(zip(stems, self.arrays["counts"][met].tolist(), strict=True)))
        places = [model.wv.key_to_index[stem] for stem in stems]
        model.wv.vectors[places] = self.arrays["vectors"][met]
        model.syn1neg[places] = self.arrays["output"][met]
        return model

    def _infer(self, text: list[str]) -> Array:
        """Infer a vector as gensim's `infer_vector` does, but from a start that is the same in every process."""
        from gensim.models.doc2vec_inner import train_document_dbow, train_document_dm

        model = self._model
        train = train_document_dm if self.kind == "dm" else train_document_dbow
        vector = np.zeros((1, self.size), np.float32)
        free = np.ones(1, np.float32)
        model.random.seed(0)
        for alpha in np.linspace(model.alpha, model.min_alpha, model.epochs):
            train(
                model,
                text,
                [0],
                alpha,
                learn_words=False,
                learn_hidden=False,
                doctag_vectors=vector,
                doctags_lockf=free,
            )
        return l2_normalize(vector[0]) - self.arrays["centre"] if text else vector[0]

    def vectors(self, documents: Iterable[Document]) -> Array:
        rows = [self._infer(self.words.of(document, 2 * TRAINING_WORDS)) for document in documents]
        return l2_normalize(np.array(rows, np.float32).reshape(-1, self.size))


KINDS: dict[str, type[Embedding]] = {"dbow": Paragraphs, "dm": Paragraphs, "word2vec": Averaged, "fasttext": Averaged}


def parse_name(name: str) -> tuple[str, int]:
    found = re.fullmatch(r"([a-z2]+)-(\d{1,3})", name.lower(), re.ASCII)
    if not found or found[1] not in KINDS or not 8 <= int(found[2]) <= 512:
        raise InputError(
            f"'{name[:40]}' is no embedding: give one of {', '.join(KINDS)}, and a size of 8 to 512: dm-128"
        )
    return found[1], int(found[2])


def new_embedding(name: str, words: Words) -> Embedding:
    kind, size = parse_name(name)
    return KINDS[kind](kind, size, words)


def load_embedding(path: Path) -> Embedding:
    arrays = load_arrays(path)
    embedding = new_embedding(str(arrays["name"]), Words.of_arrays(arrays))
    embedding.arrays = arrays
    return embedding
