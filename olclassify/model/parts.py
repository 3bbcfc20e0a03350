"""The arrays of a trained model. They are mapped from its files, so every index in them is checked first."""

from typing import NamedTuple

from olclassify.estimators.exemplars import Exemplars
from olclassify.estimators.forest import Forests
from olclassify.estimators.network import Network, Vectors
from olclassify.estimators.retrieval import Index
from olclassify.estimators.ridge import Ridge
from olclassify.features.vocabulary import Vocabulary
from olclassify.kernels import NONE, Lists, is_within, require
from olclassify.model.labels import HEADINGS, KINDS, NUMBERS, RANGES, SUBCLASSES, Kind, Tree
from olclassify.model.precedents import Shelves
from olclassify.model.spec import HEADING_RIDGE, MENTIONS, PHRASES, STEMS, TEXTS, VECTORS, ModelSpec

# The vocabularies, beside one for each view of a text:
FEATURES, TERMS, ENCODED = "features", "terms", "encoded"  # of the networks, the indexes and the encoder's words
OF_RECORDS, OF_TEXTS = "records", "texts"  # what a set of forests reads


class Catalogue(NamedTuple):
    """What a model holds of its training books."""

    labels: dict[Kind, Lists]  # of each book. All but the headings have an item for each call number, which may be NONE
    shelves: Shelves
    vocabularies: dict[str, Vocabulary]
    word_vectors: Vectors  # the encoder's, if it has one
    indexes: dict[str, Index]

    def check(self, spec: ModelSpec) -> None:
        books, labels = spec.texts + spec.records, spec.labels
        for kind in KINDS:
            least = 0 if kind in (SUBCLASSES, HEADINGS) else NONE
            require(self.labels[kind].fits(books, labels.size(kind), least), f"its books' {kind}")
        self.shelves.check(self.labels, labels)
        for vocabulary in self.vocabularies.values():
            vocabulary.check()
        words = len(self.vocabularies[ENCODED])
        require(self.word_vectors.fits(words, self.word_vectors.values.shape[-1]), "its word vectors")
        for name in spec.design.searches.keys() - {VECTORS}:
            terms = text_width(self, spec) if name == TEXTS else len(self.vocabularies[TERMS])
            self.indexes[name].check(labels.size(HEADINGS) if name == MENTIONS else books, terms)


class Members(NamedTuple):
    """What is fitted to the books: once for each fold that is held out, and once for them all."""

    tree: Tree
    networks: dict[str, Network]
    exemplars: dict[str, Exemplars]  # by network
    ridges: dict[str, Ridge]
    forests: dict[str, dict[Kind, Forests]]

    def check(self, spec: ModelSpec, catalogue: Catalogue) -> None:
        labels, vocabularies = spec.labels, catalogue.vocabularies
        self.tree.check(labels)
        require(is_within(self.tree.range_of_number, labels.size(RANGES), NONE), "its numbers' ranges")
        require(self.networks.keys() == spec.design.networks.keys() and bool(self.networks), "its networks")
        for network in self.networks.values():
            network.check(len(vocabularies[FEATURES]), sum(map(labels.size, KINDS)))
        for name, exemplars in self.exemplars.items():
            cells, dimensions = (
                labels.size(NUMBERS) + labels.size(SUBCLASSES),
                len(self.networks[name].layers.outer_bias),
            )
            exemplars.check(cells, spec.texts + spec.records, dimensions)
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
