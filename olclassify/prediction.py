"""What a model says of one book, as it is stored and printed."""

from typing import Any, Literal

from msgspec import Struct, to_builtins

from lcc_mapping import subclass_letters
from olclassify.headings import SUBJECTS
from olclassify.headings.unattended import literature_score
from olclassify.headings.whole import WholeHeading

CallNumberStatus = Literal["copied", "accepted", "suggested"]
_MIN_SHOWN = 0.02  # the score of a class number


class Subclass(Struct, gc=False):
    code: str
    score: float


class PathNode(Struct, gc=False):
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
    precedents: list[str] = []  # of an unattended one: books by different authors that have it


class Precedent(Struct, gc=False):
    """A catalogued book that has a class number."""

    edition: str
    title: str
    call_number: str


class ClassNumber(Struct, gc=False):
    number: str
    score: float  # the probability that it is right up to its decimal point
    precedents: list[Precedent] = []


class Prediction(Struct):
    model: str
    basis: str  # "book" (its text and its record), "text", "record", or "keywords" (a text, read as a record)
    subclasses: list[Subclass] = []
    best: str | None = None
    accepted: str | None = None
    reviewed: bool = False  # a person gave or approved the class
    path: list[PathNode] = []
    subjects: list[Subject] = []
    evidence: list[str] = []
    reason: str | None = None  # why it has no class at all
    numbers: list[ClassNumber] = []
    given_classes: list[str] = []  # the book's known call numbers, which were evidence for its subjects
    call_number: str | None = None  # a whole one to shelve by
    call_number_score: float | None = None  # that its class number and its first Cutter are the cataloguer's
    call_number_status: CallNumberStatus | None = None
    note: str | None = None  # why its text was set aside, or why no more is accepted
    headings: list[WholeHeading] = []  # its subjects, as a catalogue would have them
    unlisted: dict[str, float] = {}  # a text's less likely headings, which serve only to find books like it

    def to_dict(self) -> dict[str, Any]:
        """Return it as plain dictionaries and lists, which pandas and json take."""
        fields = to_builtins(self)
        del fields["unlisted"]
        return fields

    def accept_nothing(self) -> None:
        """Make a guess of all that it says."""
        self.accepted = None
        if self.call_number:
            self.call_number_status = "suggested"
        for subject in self.subjects:
            subject.unattended = False

    def held_to(self, by_record: "Prediction") -> "Prediction":
        """Return it with just what the book's record earns alone accepted; or that, where the two disagree."""
        if by_record.accepted and by_record.accepted not in (step.code for step in self.path):
            return by_record
        self.accepted = by_record.accepted
        if self.call_number == by_record.call_number:
            self.call_number_status = by_record.call_number_status
        sure = [subject for subject in by_record.subjects if subject.unattended]
        self.subjects = sure + [own for own in self.subjects if all(own.heading != other.heading for other in sure)]
        return self

    @property
    def accepted_path(self) -> list[PathNode]:
        codes = [step.code for step in self.path]
        return self.path[: codes.index(self.accepted) + 1] if self.accepted in codes else []

    @property
    def literature_score(self) -> float:
        subclasses = [(subclass.code, subclass.score) for subclass in self.subclasses]
        return literature_score(subclasses, [(subject.heading, subject.score) for subject in self.subjects])


def numbers_to_show(said: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the class numbers of a prediction's dictionary, less the unlikely and those outside its accepted class."""
    letters = subclass_letters(said["accepted"] or "")
    return [own for own in said["numbers"] if own["score"] >= _MIN_SHOWN and own["number"].startswith(letters)]
