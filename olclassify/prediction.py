"""What a model says of one book, as it is stored and printed."""

from msgspec import Struct


class Subclass(Struct):
    code: str
    score: float


class Step(Struct):
    code: str
    caption: str
    score: float


class Subject(Struct):
    heading: str
    score: float
    unattended: bool  # sure enough to be written with no review


class Prediction(Struct):
    model: str
    basis: str  # "book" (its text and its record), "text" or "record"
    subclasses: list[Subclass] = []
    best: str | None = None
    accepted: str | None = None
    path: list[Step] = []
    subjects: list[Subject] = []
    evidence: list[str] = []
    reason: str | None = None  # why it has no class at all

    @property
    def accepted_path(self) -> list[Step]:
        codes = [step.code for step in self.path]
        return self.path[: codes.index(self.accepted) + 1] if self.accepted in codes else []
