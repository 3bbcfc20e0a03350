"""The stems that embeddings know, and books as lists of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from olclassify.analysis.analyser import analyse
from olclassify.analysis.document import Document
from olclassify.arrays import Array
from olclassify.features.vocabulary import Vocabulary
from olclassify.store import Database
from olclassify.store.scans import packed_ngrams

_MIN_BOOKS, _MAX_STEMS = 4, 40_000
_WINDOW = 100  # words


def documents_of(db: Database, scans: Sequence[str]) -> Iterator[Document]:
    return (Document.unpack(packed) if packed else analyse("") for packed in packed_ngrams(db, scans))


@dataclass(frozen=True)
class Words:
    vocabulary: Vocabulary
    stems: Array  # by column, as are the spellings
    spellings: Array

    @classmethod
    def learn(cls, db: Database, scans: Sequence[str]) -> Self:
        every = (document.stem_keys for document in documents_of(db, scans))
        vocabulary = Vocabulary.learn(every, min(_MIN_BOOKS, len(scans) // 50 + 1), _MAX_STEMS)
        stems, spellings = np.full((2, len(vocabulary)), "", object)
        most = np.zeros(len(vocabulary), np.intp)
        for document in documents_of(db, scans):  # a stem is spelt as by a book that uses it much
            keys, counts, places = document.ngrams(1)
            columns, known = vocabulary.known(keys)
            more = counts[known] > 2 * most[columns]
            columns = columns[more]
            known = known[more]
            most[columns] = counts[known]
            stems[columns] = [document.term(place, 1) for place in places[known].tolist()]
            spellings[columns] = [document.phrase(place, 1) for place in places[known].tolist()]
        return cls(vocabulary, stems.astype(str), spellings.astype(str))

    @classmethod
    def of_arrays(cls, arrays: dict[str, Array]) -> Self:
        return cls(
            Vocabulary(arrays["keys"], arrays["books"], arrays["total"].ravel()), arrays["stems"], arrays["spellings"]
        )

    @property
    def arrays(self) -> dict[str, Array]:
        counted: dict[str, Array] = {
            "keys": self.vocabulary.keys,
            "books": self.vocabulary.doc_freq,
            "total": self.vocabulary.total,
        }
        return {**counted, "stems": self.stems, "spellings": self.spellings}

    @cached_property
    def _strings(self) -> Array:
        return self.stems.astype(object)  # so that all lists share them

    @cached_property
    def columns(self) -> dict[str, int]:
        return {stem: column for column, stem in enumerate(self._strings)}

    def column(self, word: str) -> int | None:
        return self.columns.get(analyse(word).stems.decode())

    def of(self, document: Document, most: int) -> list[str]:
        """Return a book's known stems in their order; of a long book, even windows from its start to its end."""
        columns = np.full(len(document.stem_keys), -1)
        found, known = self.vocabulary.known(document.stem_keys)
        columns[known] = found
        text = columns[document.sequence]
        text = text[text >= 0]
        if len(text) > most:
            starts = np.linspace(0, len(text) - _WINDOW, most // _WINDOW).astype(np.intp)
            text = text[(starts[:, None] + np.arange(_WINDOW)).ravel()]
        return self._strings[text].tolist()
