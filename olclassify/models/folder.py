"""A model on disk: arrays and JSON in a folder named for its version, whole once its manifest is there."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from lcc_mapping import Outline
from olclassify.errors import ModelError
from olclassify.features.views import OF_RECORDS, PHRASES, STEMS, Views, load_vocabularies
from olclassify.files import atomic
from olclassify.headings.authority import Authority
from olclassify.models.labels import SUBCLASSES, Labels
from olclassify.models.learners import Learner
from olclassify.models.learners.forest import Forests
from olclassify.models.recipe import CASES, FORMAT, MEMBERS, Recipe
from olclassify.models.verdicts import Verdict

T = TypeVar("T")


class Plan(Struct):
    """What is settled before training starts."""

    recipe: Recipe
    members: list[str]  # those of the recipe that have something to learn from
    cases: list[str]  # the first is the one that the model is judged by
    texts: int
    records: int
    labels: tuple[list[str], list[str], list[str]]
    outline: tuple[dict[str, str], dict[str, str]]
    fields: dict[str, str] = {}  # of the headings that the catalogue files as places, people or times
    authority: Authority | None = None  # what it said of these headings, if there was one


class Thresholds(Struct):
    levels: list[float]
    heading: float  # from which a heading is listed
    unattended: float


class HeldOut(Struct):
    """A catalogued work, and what the model said of it without having seen it or its authors."""

    work: int
    edition: int
    title: str
    classes: list[str]
    headings: list[str]
    verdict: Verdict


def write_json(path: Path, value: object) -> None:
    with atomic(path) as file:
        file.write(msgspec.json.encode(value))


def read_json(path: Path, kind: type[T]) -> T:
    return msgspec.json.decode(path.read_bytes(), type=kind)


@dataclass(frozen=True)
class ModelFolder:
    home: Path
    version: str

    def __truediv__(self, name: str) -> Path:
        return self.home / "models" / self.version / name

    @property
    def is_whole(self) -> bool:
        """Whether its manifest is there, and every file that it lists, at its full size."""
        try:
            listed = read_json(self / "manifest.json", dict[str, Any]).get("files", {})
            return all((self / name).stat().st_size == size for name, size in listed.items())
        except (OSError, msgspec.DecodeError):
            return False

    def check(self) -> None:
        self.manifest()
        if not self.is_whole:
            raise ModelError(f"The model {self.version} has lost a file; 'olclassify run' trains it anew")

    def remove(self) -> None:
        for name in ("manifest.json", "plan.json"):  # first, so that a crash leaves no half model
            (self / name).unlink(missing_ok=True)
        shutil.rmtree(self / "", ignore_errors=True)

    def manifest(self) -> dict[str, Any]:
        if not (self / "manifest.json").exists():
            raise ModelError(f"The model {self.version} is not in {self.home / 'models'}; 'olclassify run' trains anew")
        manifest = read_json(self / "manifest.json", dict[str, Any])
        if manifest["format"] > FORMAT:
            raise ModelError(f"The model {self.version} was trained by a later release; upgrade olclassify")
        return manifest

    @cached_property
    def plan(self) -> Plan:
        return read_json(self / "plan.json", Plan)

    @cached_property
    def labels(self) -> Labels:
        return Labels(Outline(*self.plan.outline), *self.plan.labels)

    @cached_property
    def views(self) -> Views:
        found = load_vocabularies(self / "text-vocabulary.npz") | load_vocabularies(self / "record-vocabulary.npz")
        return Views(self.plan.recipe.ngram_order, *(found[view] for view in (STEMS, PHRASES, *OF_RECORDS)))

    def parts(self, member: str) -> list[str]:
        """The pieces that a member is trained in: a main class each for the forests, else one."""
        return (
            sorted({letters[0] for letters in self.plan.labels[0]}) if MEMBERS[member].learner is Forests else ["all"]
        )

    def learner(self, member: str, part: str, **options: Any) -> Learner:
        learner, _, kinds, given = MEMBERS[member]
        settings = msgspec.structs.asdict(self.plan.recipe)
        return learner(self.labels, kinds, {**settings, **given, **options, "part": part})

    def opinions(self, case: str) -> list[tuple[str, str]]:
        """Each member, with each view that it reads in this case."""
        return [(name, view) for name in self.plan.members for view in MEMBERS[name].reads if view in CASES[case]]

    def speaking(self, case: str) -> dict[str, list[str]]:
        """By kind of label, the opinions that score it."""
        kinds = dict.fromkeys([SUBCLASSES, *(kind for name, _ in self.opinions(case) for kind in MEMBERS[name].kinds)])
        return {kind: [f"{n}/{view}" for n, view in self.opinions(case) if kind in MEMBERS[n].kinds] for kind in kinds}

    def thresholds(self, case: str) -> Thresholds:
        return read_json(self / f"cases/{case}.json", Thresholds)

    def held_out(self, case: str) -> list[HeldOut]:
        return read_json(self / f"cases/{case}.held-out.json", list[HeldOut])
