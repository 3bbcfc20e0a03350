"""Which members make up each model, and the settings that a model is trained with."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from msgspec import Struct

from olclassify.curation.lists import load_authority
from olclassify.features.entries import CREDITS, ENTRY, MADE_OF, WORDING
from olclassify.features.views import (
    COMMON,
    GIST,
    KEYWORDS,
    LETTERS,
    MEANING,
    NGRAMS,
    OPENING,
    PHRASES,
    STEMS,
    TERMS,
    TOPICS,
)
from olclassify.jobs.counting import analyser_version
from olclassify.models.folds import MAX_HELD_OUT
from olclassify.models.labels import HEADINGS, KINDS, RANGES, SUBCLASSES
from olclassify.models.learners import Learner
from olclassify.models.learners.forest import Forests
from olclassify.models.learners.neighbours import Captions, Centroids, LocalRidge, Neighbours, Shelves
from olclassify.models.learners.network import Network
from olclassify.models.learners.ridge import Ridge, StandardisedRidge
from olclassify.settings import Settings

FORMAT = 1  # of a model's folder

# What may be known of a book, and the views that are then read. Each case is calibrated by itself.
BOOK, TEXT, RECORD = "book", "text", "record"
_OF_TEXT = (STEMS, PHRASES, NGRAMS, OPENING, COMMON, TOPICS)
CASES = {
    BOOK: (*_OF_TEXT, TERMS, LETTERS, MEANING, GIST),
    TEXT: (*_OF_TEXT, KEYWORDS),
    RECORD: (TERMS, LETTERS, MEANING, *MADE_OF),
}


class Member(NamedTuple):
    learner: type[Learner]
    learns: str  # a view
    kinds: Sequence[str]
    options: dict[str, Any] = {}  # noqa: RUF012

    @property
    def reads(self) -> Sequence[str]:
        """What is learned from records is also put to texts, in the views that make a text look like one."""
        return {TERMS: (TERMS, TOPICS), MEANING: (MEANING, GIST, KEYWORDS)}.get(self.learns, (self.learns,))

    @property
    def needs_texts(self) -> bool:
        return self.learns not in CASES[RECORD]


MEMBERS = {
    "forests": Member(Forests, NGRAMS, (SUBCLASSES, RANGES)),
    "stems": Member(Ridge, STEMS, (SUBCLASSES, HEADINGS), {"penalty": 0.3}),
    "phrases": Member(Ridge, PHRASES, (SUBCLASSES,), {"penalty": 0.5}),
    "opening": Member(Ridge, OPENING, (SUBCLASSES,), {"penalty": 0.5}),
    "style": Member(StandardisedRidge, COMMON, (SUBCLASSES,), {"penalty": 0.5}),
    "near-texts": Member(Neighbours, STEMS, (RANGES, HEADINGS), {"count": 30, "sharpness": 20}),
    "mentions": Member(Captions, STEMS, (HEADINGS,)),
    "titles": Member(Ridge, TERMS, (SUBCLASSES, HEADINGS), {"penalty": 1.0}),
    "letters": Member(Ridge, LETTERS, (SUBCLASSES,), {"penalty": 1.5}),
    "near-titles": Member(Neighbours, TERMS, KINDS, {"count": 50, "sharpness": 10}),
    "title-mentions": Member(Captions, TERMS, (RANGES, HEADINGS)),
    "title-centroids": Member(Centroids, TERMS, (RANGES,)),
    "network": Member(Network, MEANING, (SUBCLASSES,)),
    "near-meanings": Member(Neighbours, MEANING, KINDS, {"count": 60, "sharpness": 20}),
    "captions": Member(Captions, MEANING, (RANGES, HEADINGS)),
    "centroids": Member(Centroids, MEANING, KINDS),
    "credits": Member(Ridge, CREDITS, (SUBCLASSES,), {"penalty": 1.5}),
    "wording": Member(Ridge, WORDING, (SUBCLASSES,), {"penalty": 1.2}),
    "entry-network": Member(Network, ENTRY, (SUBCLASSES,)),
    "near-entries": Member(LocalRidge, ENTRY, (SUBCLASSES, RANGES), {"count": 150, "sharpness": 2, "penalty": 0.6}),
    "shelves": Member(Shelves, ENTRY, (SUBCLASSES, RANGES)),
}
_FOR_RECORDS = [name for name, member in MEMBERS.items() if not member.needs_texts]
_LINEAR = ["stems", "phrases", "opening", "style", "near-texts", "mentions"]
_ENSEMBLE = _LINEAR + [name for name in _FOR_RECORDS if MEMBERS[name].learns in CASES[BOOK]]
MODELS = {"forest": ["forests", "near-texts", "mentions"], "linear": _LINEAR, "ensemble": _ENSEMBLE}


class Recipe(Struct, frozen=True):
    model: str
    records: bool  # it is to classify books that have no text
    members: list[str]
    encoder: str | None
    analyser: str
    outline: str
    precision: float
    subject_precision: float
    ngram_order: int
    min_books: int
    selector: str
    node_features: int
    trees: int
    books_per_class: int
    records_per_class: int
    format: int = FORMAT
    has_authority: bool = False
    subjects_per_work: int = 3

    @classmethod
    def of(cls, settings: Settings) -> Self:
        names = MODELS[settings.model] + _FOR_RECORDS * settings.records
        names += ["forests"] * (settings.model == "ensemble" and settings.ensemble_forests)
        views = {STEMS, NGRAMS, OPENING, COMMON, TERMS, LETTERS, CREDITS, WORDING}
        views |= {PHRASES} if settings.ngram_order > 1 else set()
        views |= {MEANING, ENTRY} if settings.encoder.lower() not in ("none", "off", "false") else set()
        members = [name for name, member in MEMBERS.items() if name in names and member.learns in views]
        learned = {MEMBERS[name].learns for name in members}
        derived: dict[str, Any] = {
            "members": members,
            "has_authority": bool(load_authority(settings).terms),
            "encoder": settings.encoder if MEANING in learned else None,
            "analyser": analyser_version(),
            "outline": settings.load_outline().fingerprint,
            "records_per_class": settings.records_per_class if TERMS in learned else 0,
        }
        return cls(
            **{name: getattr(settings, name) for name in cls.__struct_fields__ if hasattr(settings, name)} | derived
        )

    @property
    def held_out_records(self) -> int:
        """More where records are classified by themselves, since that blend has more to learn."""
        return MAX_HELD_OUT * (3 if self.records else 1) if self.records_per_class else 0

    @property
    def purpose(self) -> tuple[Any, ...]:
        """What the operator asked for. Models of different purposes do not compete."""
        return (
            self.model,
            self.encoder,
            self.records,
            self.analyser,
            self.outline,
            self.precision,
            self.subject_precision,
            self.has_authority,
        )
