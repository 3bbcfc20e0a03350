"""All that is settled about a model before it is fitted. It is saved with the model, and prediction reads no other."""

import re
from functools import cached_property
from typing import Annotated, Any

from msgspec import Meta, Struct

from lcc_mapping import Outline
from olclassify.estimators.learner import NetworkSpec
from olclassify.features.fields import Source
from olclassify.features.hashing import Field
from olclassify.features.texts import TextView
from olclassify.headings.authority import Authority
from olclassify.model.config import TrainingConfig
from olclassify.model.labels import Kind, Labels

# A basis is what is known of a book. Each has its own thresholds.
BOOK, TEXT_ALONE, RECORD = "book", "text", "record"
KEYWORDS = "keywords"  # a text that is read through what is known of records. It has no thresholds

NETWORK = "network"  # the one that every model has
STEMS, PHRASES = "stems", "phrases"  # the views of a text that are looked up by name
FORM = "form"  # beside those views, how much each text looks like literature, and like verse
# The indexes:
WORDS = "words"
AUTHORS = "authors"
DEWEY = "dewey"
TOPICS = "topics"
TEXTS = "texts"
MENTIONS = "mentions"
SHELF = "shelf"  # of the books that have subjects, by their call numbers
OF_FIELDS = (WORDS, AUTHORS, DEWEY, TOPICS, SHELF)  # those of the training books' records
FOR_HEADINGS = (TOPICS, SHELF, MENTIONS)  # these may see a book's classes, but not its subjects
HEADING_RIDGE = "heading ridge"  # on the stems of a text; each other ridge regression is named for its view
VECTORS = "vectors"  # the search by the network's vectors
EMBEDDINGS = "embeddings"  # and by the encoder's
SUBJECT_EMBEDDINGS = "embeddings for subjects"  # the same, with a book's own subjects hidden

# The bounds keep a stranger's model from asking for all memory.
Count = Annotated[int, Meta(ge=1, le=500)]


def reranker_of(basis: str) -> str:
    """Return which set of rerankers a basis uses. Texts share theirs, since there are few to learn from."""
    return "records" if basis == RECORD else "texts"


class Search(Struct, frozen=True):
    """How one index is made and searched."""

    fields: Annotated[list[Field], Meta(max_length=60)]
    neighbours: Count
    postings: Annotated[int, Meta(ge=1, le=100_000)]  # or vectors, that a search may read
    sharpness: int  # the power of its similarity by which a neighbour votes
    holding: Source | None = None  # only the books that have this are in the index
    asked_for: Source | None = None  # and only those that have this are searched for


class Phrase(Struct, frozen=True):
    """What the encoder reads of a book to give one embedding."""

    sources: Annotated[list[Source], Meta(min_length=1, max_length=5)]
    tokens: Count  # the most that are read
    weight: float  # in the book's own embedding
    one_by_one: bool = False  # each value is read alone, and their embeddings are averaged


class KeywordSpec(Struct, frozen=True):
    """How a text is read through what is known of records."""

    words: Annotated[int, Meta(ge=1, le=5_000)]  # the commonest, which are each put to the network
    keywords: Count  # which are put to it together, as a title
    opening: Count  # words, which stand for a missing title
    least_known: float  # the share of its words that records must have had
    # The weights, beside the record's own logits:
    of_words: float
    of_keywords: float
    of_opening: float
    of_form: float
    temperature: float  # by which the probabilities are then flattened


class Design(Struct, frozen=True):
    """The parts of a model, and their sizes."""

    fields: Annotated[list[Field], Meta(max_length=60)]  # that the networks read
    networks: dict[str, NetworkSpec]
    phrases: Annotated[list[Phrase], Meta(max_length=5)]  # none in a model with no encoder
    searches: dict[str, Search]
    exemplar_dimensions: int
    cells: Count  # the likeliest class numbers, whose books are compared by their vectors
    candidates: dict[Kind, Count]
    expanded: Count  # the likeliest subclasses, whose ranges and headings are scored
    headings_per_subclass: int
    text_views: dict[str, TextView]
    ridges: dict[str, float]  # the penalty of the ridge regression on each view of a text
    ridge_headings: int  # the commonest, which have a ridge regression too
    keywords: Count  # of a text
    reading: KeywordSpec
    style_weights: list[float]  # of each part of a style, and a constant: the log odds that a text is literature
    form_weight: float  # of those odds, in what the members say of a text
    least_verse: float  # in its style, from which a text leans to the subclasses that hold verse
    verse_weight: float  # of what it has beyond that
    forests: bool
    network_says_classes: bool  # otherwise the forests alone do
    literature: list[str]  # the subclasses that hold fiction, drama and poetry
    verse: list[str]  # and those that hold any verse
    literary_words: list[str]  # in a genre, they say that a book is one of those
    scholarly_words: list[str]  # unless one of these is there too
    min_words_to_accept: int  # of a text's content. Scores are calibrated on books, and say little of a sentence

    def is_literary(self, genre: str) -> bool:
        words = set(re.findall(r"[\w-]+", genre.casefold()))
        return not words.isdisjoint(self.literary_words) and words.isdisjoint(self.scholarly_words)


class ModelSpec(Struct, dict=True):
    config: TrainingConfig
    design: Design
    origin: dict[str, Any]  # whatever its trainer wants to know it by
    bases: list[str]  # the first is the one that it is judged by
    text_languages: list[str]  # of the texts that it learned from
    texts: int
    records: int
    copies: int  # of those texts and records, which count once
    label_names: dict[Kind, list[str]]
    outline: tuple[dict[str, str], dict[str, str]]
    fields: dict[str, str]  # of the headings that the catalogue files as places, people or periods
    strings: dict[str, str]  # the whole strings of headings that its books have, packed, by their parts' numbers
    foreign_headings: list[int]  # which a book in English is not offered
    authority: Authority  # what it said of the model's headings

    @cached_property
    def labels(self) -> Labels:
        return Labels(Outline(*self.outline), self.label_names)
