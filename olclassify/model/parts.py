"""The arrays of a trained model. They are mapped from its files, so every index in them is checked first."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from olclassify.estimators.embeddings import Embeddings
from olclassify.estimators.exemplars import Exemplars
from olclassify.estimators.forest import Forests
from olclassify.estimators.network import Network
from olclassify.estimators.retrieval import Index
from olclassify.estimators.ridge import Ridge
from olclassify.features.vocabulary import Vocabulary
from olclassify.kernels import NONE, Ints, Lists, is_within, require
from olclassify.model.holdings import Holdings
from olclassify.model.labels import HEADINGS, KINDS, NUMBERS, RANGES, SUBCLASSES, Kind, Tree
from olclassify.model.lines import Line, Lines
from olclassify.model.precedents import Shelves
from olclassify.model.spec import (
    EMBEDDINGS,
    HEADING_RIDGE,
    MENTIONS,
    PHRASES,
    STEMS,
    SUBJECT_EMBEDDINGS,
    TEXTS,
    VECTORS,
    ModelSpec,
)

# The vocabularies, beside one for each view of a text:
FEATURES, TERMS = "features", "terms"  # of the networks, and of the indexes
OF_RECORDS, OF_TEXTS = "records", "texts"  # what a set of forests reads


class GivenLabels(NamedTuple):
    """The labels of the training books. A line is one call number of one book; it may have no range or number."""

    subclasses: Lists  # of each book's lines
    ranges: Ints  # by line
    numbers: Ints
    headings: Lists


class Catalogue(NamedTuple):
    """What a model holds of its training books."""

    given: GivenLabels
    lines: Lines  # and after those, the lines of the copies that were not learned from
    holdings: Holdings
    shelves: Shelves
    vocabularies: dict[str, Vocabulary]
    indexes: dict[str, Index]
    embeddings: Embeddings | None

    @property
    def labels(self) -> dict[Kind, Lists]:
        """Each book's labels, by kind."""
        subclasses, ranges, numbers, headings = self.given
        ranges_and_numbers = {RANGES: Lists(subclasses.starts, ranges), NUMBERS: Lists(subclasses.starts, numbers)}
        return {SUBCLASSES: subclasses, **ranges_and_numbers, HEADINGS: headings}

    def first_lines_of(self, books: Ints) -> list[Line]:
        return self.lines.read(self.given.subclasses.starts[books])

    def check(self, spec: ModelSpec) -> None:
        books = spec.texts + spec.records
        labels = spec.labels
        for kind in KINDS:
            least = 0 if kind in (SUBCLASSES, HEADINGS) else NONE
            require(self.labels[kind].fits(books, labels.size(kind), least), f"its books' {kind}")
        self.lines.check(len(self.given.numbers))
        self.holdings.check(self.lines.room)
        self.shelves.check(books, len(self.given.numbers), labels.size(NUMBERS))
        for vocabulary in self.vocabularies.values():
            vocabulary.check()
        require(bool(self.embeddings) == bool(spec.design.phrases), "its embeddings and its design")
        if self.embeddings:
            self.embeddings.check(books, sum(map(labels.size, KINDS)))
        for name in spec.design.searches.keys() - {VECTORS, EMBEDDINGS, SUBJECT_EMBEDDINGS}:
            terms = text_width(self, spec) if name == TEXTS else len(self.vocabularies[TERMS])
            self.indexes[name].check(labels.size(HEADINGS) if name == MENTIONS else books, terms)


class Members(NamedTuple):
    """What is fitted to the books: once for each fold that is held out, and once for them all."""

    tree: Tree
    networks: dict[str, Network]
    exemplars: dict[str, Exemplars]  # by network
    ridges: dict[str, Ridge]
    forests: dict[str, dict[Kind, Forests]]
    centroids: NDArray[np.int8] | None = None  # of the embeddings of each label's books

    def check(self, spec: ModelSpec, catalogue: Catalogue) -> None:
        labels = spec.labels
        vocabularies = catalogue.vocabularies
        self.tree.check(labels)
        require(is_within(self.tree.range_of_number, labels.size(RANGES), NONE), "its numbers' ranges")
        require(self.networks.keys() == spec.design.networks.keys() and bool(self.networks), "its networks")
        for network in self.networks.values():
            network.check(len(vocabularies[FEATURES]), sum(map(labels.size, KINDS)))
        for name, exemplars in self.exemplars.items():
            cells = labels.size(NUMBERS) + labels.size(SUBCLASSES)
            dimensions = len(self.networks[name].layers.outer_bias)
            exemplars.check(cells, spec.texts + spec.records, dimensions)
        if catalogue.embeddings:
            require(np.shape(self.centroids) == catalogue.embeddings.names.shape, "its centroids")  # type: ignore[arg-type]
        for view in spec.design.ridges:
            self.ridges[view].check(len(vocabularies[view]), labels.size(SUBCLASSES))
        if ridge := self.ridges.get(HEADING_RIDGE):
            ridge.check(len(vocabularies[STEMS]), min(spec.design.ridge_headings, labels.size(HEADINGS)))
        for source, own in self.forests.items():
            for kind, forests in own.items():
                width = text_width(catalogue, spec) if source == OF_TEXTS else len(vocabularies[FEATURES])
                forests.check(width, labels.size(kind))


def text_width(catalogue: Catalogue, spec: ModelSpec) -> int:
    """Return how many stems and longer n-grams of texts a model knows."""
    return sum(len(catalogue.vocabularies[view]) for view in (STEMS, PHRASES) if view in spec.design.text_views)
