"""What a model says of one book, as it is stored and printed."""

from msgspec import Struct

from olclassify.headings import SUBJECTS
from olclassify.headings.unattended import may_be_literature


class Subclass(Struct):
    code: str
    score: float


class PathNode(Struct):
    code: str
    caption: str
    score: float


class Subject(Struct):
    heading: str
    score: float
    unattended: bool  # it may be written with no review
    field: str = SUBJECTS
    uri: str | None = None
    reviewed: bool = False  # a person approved it
    evidence: list[str] = []


class Prediction(Struct):
    model: str
    basis: str  # "book" (its text and its record), "text" or "record"
    subclasses: list[Subclass] = []
    best: str | None = None
    accepted: str | None = None
    reviewed: bool = False  # a person gave or approved the class
    path: list[PathNode] = []
    subjects: list[Subject] = []
    evidence: list[str] = []
    reason: str | None = None  # why it has no class at all

    @property
    def accepted_path(self) -> list[PathNode]:
        codes = [step.code for step in self.path]
        return self.path[: codes.index(self.accepted) + 1] if self.accepted in codes else []

    @property
    def may_be_literature(self) -> bool:
        subclasses = [(subclass.code, subclass.score) for subclass in self.subclasses]
        return may_be_literature(subclasses, [(subject.heading, subject.score) for subject in self.subjects])
