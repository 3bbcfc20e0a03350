"""Read a text through what a model knows of records, where it has learned from no texts in that language.

Each of the text's words is put to the network as if it were a title. The subclasses that its commonest words favour
more than its other words do are those that it leans to. Its language, which all its words share, so counts for nothing.
"""

from typing import NamedTuple

import numpy as np
from msgspec import structs

from olclassify.analysis.document import Document
from olclassify.arrays import top_k
from olclassify.book import Book
from olclassify.features.bags import bags_of
from olclassify.features.fields import read_cells
from olclassify.features.hashing import Field
from olclassify.kernels import Floats
from olclassify.model.labels import SUBCLASSES
from olclassify.model.parts import FEATURES, Catalogue, Members
from olclassify.model.spec import NETWORK, ModelSpec

_STRETCH = 150  # content words. A topic's words come in bursts, and so miss more stretches than chance would have it


class Leaning(NamedTuple):
    logits: Floats  # to add to those of the subclasses
    keywords: list[str]
    words: list[str]
    support: Floats  # by word and subclass

    def evidence(self, subclass: int, count: int) -> list[str]:
        """Return the words that speak most for a subclass."""
        own = self.support[:, subclass]
        return [self.words[n] for n in top_k(own, count).tolist() if own[n] > 0]


class KeywordReader:
    def __init__(self, spec: ModelSpec, catalogue: Catalogue, members: Members) -> None:
        self._spec = spec
        self._reading = spec.design.reading
        self._features = catalogue.vocabularies[FEATURES]
        self._network = members.networks[NETWORK]
        self._title_fields = [field for field in spec.design.fields if field.source == "title"]

    def share_known(self, text: Document) -> tuple[float, int]:
        """Return how much of a text's commonest words the model has seen in records, and how many of them."""
        stems = np.arange(min(len(text.stem_keys), self._reading.words))
        is_known = self._are_known(text.words(stems))
        counts = np.bincount(text.sequence)[stems]
        return float(counts[is_known].sum() / max(counts.sum(), 1)), int(is_known.sum())

    def _are_known(self, words: list[str]) -> np.ndarray:
        fields: list[Field] = [field for field in self._title_fields if field.cut == "words"]
        return np.diff(bags_of(read_cells(list(map(Book, words))), fields, self._features).bags.starts) > 0

    def _probabilities(self, titles: list[str]) -> Floats:
        bags = bags_of(read_cells(list(map(Book, titles))), self._title_fields, self._features).bags
        vectors = self._network.vectors(bags, np.empty((len(titles), 0), np.float32))
        logits = self._network.logits(vectors, self._spec.labels.size(SUBCLASSES))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True)) + np.float32(1e-6)
        return odds / odds.sum(axis=1, keepdims=True)

    def leaning_of(self, book: Book) -> Leaning:
        """Return what a book's text says of its subclass. Some of its words must be known."""
        reading = self._reading
        text = book.text
        total = len(text.stem_keys)
        common = np.arange(min(total, reading.words))
        others = np.unique(np.linspace(0, total - 1, len(common)).astype(np.intp))
        (stems, words), (_, other_words) = (self._known(text, own) for own in (common, np.union1d(common[::8], others)))
        lengths = np.array(list(map(len, words)))
        weights = _weights(text)[stems] * lengths
        keywords = [words[n] for n in top_k(weights * lengths, reading.keywords).tolist()]
        found = self._probabilities([", ".join(keywords), *words, *(other_words or words)])
        of_keywords = found[0]
        of_words = found[1 : len(words) + 1]
        usual = found[len(words) + 1 :].mean(axis=0)
        logits = reading.of_words * np.log(weights @ of_words / weights.sum() / usual)
        logits += reading.of_keywords * np.log(of_keywords)
        if not book.title:
            opening = [word for word in text.words(text.sequence[: reading.opening]) if len(word) > 2]
            logits += reading.of_opening * np.log(self._probabilities([" ".join(opening)])[0])
        support = np.sqrt(weights)[:, None] * (of_words - usual)
        return Leaning(logits.astype(np.float32), keywords, words, support.astype(np.float32))

    def _known(self, text: Document, stems: np.ndarray) -> tuple[np.ndarray, list[str]]:
        words = text.words(stems)
        is_known = self._are_known(words)
        return stems[is_known], [word for word, own in zip(words, is_known.tolist(), strict=True) if own]

    def as_record(self, book: Book, leaning: Leaning) -> Book:
        """Return a book with its text's keywords and language, and with something for a title if it has none."""
        title = book.title or " ".join([*_title_words(book.text), *leaning.keywords[:3]])
        languages = book.languages or [book.text.language]
        return structs.replace(book, title=title, languages=languages, keywords=leaning.keywords)


def _title_words(text: Document) -> list[str]:
    """Return those of a text's first words that it uses again, unlike a library's stamp or the noise of a cover."""
    first = text.sequence[:20]
    words = text.words(first[np.bincount(text.sequence)[first] >= 3])
    return [word for word in dict.fromkeys(words) if len(word) > 2][:6]


def _weights(text: Document) -> np.ndarray:
    """Return for each stem how often a text uses it, times how much it comes in bursts."""
    counts = np.bincount(text.sequence)
    stretches = len(text.sequence) // _STRETCH + 1
    pairs = np.unique(text.sequence.astype(np.int64) * stretches + np.arange(len(text.sequence)) // _STRETCH)
    return counts * stretches * (1 - np.exp(-counts / stretches)) / np.bincount(pairs // stretches)
