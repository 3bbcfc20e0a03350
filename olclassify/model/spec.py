"""All that is settled about a model before it is fitted. It is saved with the model, and no other table is needed."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import Struct, structs

from lcc_mapping import Outline
from olclassify.component import Component
from olclassify.errors import ModelError
from olclassify.estimators import KNN, Estimator, LabelInfo
from olclassify.features import Concatenation, View
from olclassify.features.view import ENCODER, TEXT
from olclassify.files import read_json, write_json
from olclassify.headings.authority import Authority
from olclassify.model.config import TrainingConfig
from olclassify.model.labels import HEADINGS, Labels

FORMAT = 2  # of a model's files

# A basis is what is known of a book. Each has its own stackers and thresholds.
BOOK, TEXT_ALONE, RECORD = "book", "text", "record"
ENCODED_RECORD = "encoded-record"  # the second tier of stackers for records: with the encoder, for the doubtful ones

# Views that are looked up by name:
STEMS, PHRASES, TITLE_WORDS = "stems", "phrases", "title_words"
CLASS_CONTEXT, HEADING_CONTEXT = "class_context", "heading_context"


class Member(Struct, frozen=True):
    """An estimator, the view that it learns from, and the types of label that it scores."""

    name: str
    estimator: Any  # an Estimator
    view: str
    label_types: list[str]  # a KNN votes on each; any other learns the first, and a wider class gets its best score
    also_reads: list[str] = []  # views of a text with the same columns, to which it is applied too
    masked: bool = False  # whether it learns from records with some fields hidden, as unclassed ones often lack them
    max_records: int | None = None  # that it learns from, besides the texts

    @property
    def learned_types(self) -> list[str]:
        return self.label_types if isinstance(self.estimator, KNN) else self.label_types[:1]


class Scorer(NamedTuple):
    """A member, applied to one of the views that it reads."""

    member: str
    view: str


class ModelSpec(Struct, dict=True, kw_only=True):
    version: str
    config: TrainingConfig
    origin: dict[str, Any]  # what else its trainer wants remembered
    views: dict[str, Any]  # each a View
    members: list[Member]
    bases: list[str]  # the first is the one that the model is judged by
    texts: int  # training books with a text; they come first
    records: int
    fair_records: int  # the first so many are a fair sample, and may be held out
    label_names: dict[str, list[str]]
    outline: tuple[dict[str, str], dict[str, str]]
    fields: dict[str, str]  # of the headings that the catalogue files as places, people or times
    authority: Authority  # what it says of the model's headings, and of their former forms

    def save(self, path: Any) -> None:
        views = {name: view.to_json() for name, view in self.views.items()}
        members = [structs.replace(member, estimator=member.estimator.to_json()) for member in self.members]
        write_json(path, structs.replace(self, views=views, members=members))

    @staticmethod
    def load(path: Any) -> "ModelSpec":
        spec = read_json(path, ModelSpec)
        spec.views = {name: Component.from_json(view) for name, view in spec.views.items()}
        spec.members = [structs.replace(m, estimator=Component.from_json(m.estimator)) for m in spec.members]
        return spec

    @cached_property
    def labels(self) -> Labels:
        return Labels(Outline(*self.outline), self.label_names)

    def member(self, name: str) -> Member:
        return next(member for member in self.members if member.name == name)

    def parts(self, member: Member) -> list[Estimator]:
        return member.estimator.parts(LabelInfo(self.labels.nodes.get(member.label_types[0], ())))

    def needs(self, view: str) -> set[str]:
        return self.views[view].needs(self.views)

    def leaves(self, views: Iterable[str]) -> list[str]:
        """Return the views that these are made of."""
        found = (self.views[name].weights if isinstance(self.views[name], Concatenation) else [name] for name in views)
        return list(dict.fromkeys(leaf for leaves in found for leaf in leaves))

    def used_views(self) -> list[str]:
        """Return the views that the model has a use for."""
        names = [view for member in self.members for view in (member.view, *member.also_reads)]
        names += [STEMS, PHRASES] if self.texts else []
        names += [CLASS_CONTEXT, HEADING_CONTEXT] if RECORD in self.bases else []
        return list(dict.fromkeys([*self.leaves(names), *names]))

    def load_views(self, files: Any) -> dict[str, View]:
        return {name: view.load(files / f"views/{name}.npz") for name, view in self.views.items()}

    def tiers(self, basis: str) -> list[str]:
        """Return the sets of stackers that a basis has, the quickest first."""
        has_second = basis == RECORD and self.scorers(ENCODED_RECORD) != self.scorers(RECORD)
        return [RECORD, ENCODED_RECORD] if has_second else [basis]

    def scorers(self, tier: str) -> list[Scorer]:
        """Return the scorers whose views can be made of the books of a tier."""

        def is_usable(view: str) -> bool:
            needs = self.needs(view)
            if tier == TEXT_ALONE:
                return needs <= {TEXT, ENCODER}
            if tier == BOOK:
                return needs != {TEXT, ENCODER}  # the keywords are encoded once, with the title
            return TEXT not in needs and (tier == ENCODED_RECORD or ENCODER not in needs)

        return [Scorer(m.name, view) for m in self.members for view in (m.view, *m.also_reads) if is_usable(view)]


def check_members(members: Iterable[Member], views: dict[str, View]) -> None:
    """Refuse a member that would read the very labels that it is to predict."""
    for member in members:
        answers = {"subjects" if kind == HEADINGS else "classes" for kind in member.label_types}
        if leaked := answers & views[member.view].needs(views):
            raise ModelError(f"The member {member.name} reads the {min(leaked)} that it is to predict")
