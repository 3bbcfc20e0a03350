"""From n-grams to a promoted model. A version is a fingerprint of books and settings, so a rerun resumes."""

from pathlib import Path
from typing import Any

import luigi

from olclassify.errors import ModelError
from olclassify.features.views import ENCODED, MEANING
from olclassify.models import calibration, planning, promotion, training
from olclassify.models.corpus import CAPTIONS, Corpus
from olclassify.models.folder import ModelFolder
from olclassify.models.learners.neighbours import Captions
from olclassify.models.recipe import MEMBERS
from olclassify.store import runs
from pipelines.base import ANALYSER, Counts, Step
from pipelines.gathering import CountNgrams


class PlanModel(Step):
    stage = "plan"
    setbacks = (ModelError,)  # the current model, if there is one, still classifies

    def requires(self) -> list[Any]:
        return CountNgrams.all_of(self)

    def work(self) -> Counts:
        self.plan("train", [planning.plan_model(self.db, self.settings)])
        return None


class ModelStep(Step):
    """Done once its file is in the model's folder, whichever run put it there."""

    version = luigi.Parameter()

    @property
    def folder(self) -> ModelFolder:
        return ModelFolder(self.home, self.version)

    def path(self) -> Path:
        raise NotImplementedError

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(self.folder / "manifest.json" if self.folder.is_whole else self.path())

    def encoded(self, view: str) -> list["Encode"]:
        return [self.clone(Encode, view=view, part=n) for n in range(len(Corpus(self.folder).encoding_parts(view)))]

    def members(self) -> list["FitMember"]:
        folder = self.folder
        return [
            self.clone(FitMember, member=name, part=part) for name in folder.plan.members for part in folder.parts(name)
        ]


class PruneRecords(ModelStep):
    stage = "prune records"
    priority = 9

    def path(self) -> Path:
        return self.folder / "record-vocabulary.npz"

    def work(self) -> None:
        Corpus(self.folder).prune_records()


class PruneTexts(ModelStep):
    stage = "prune texts"
    priority = 9

    def path(self) -> Path:
        return self.folder / "text-vocabulary.npz"

    def work(self) -> None:
        Corpus(self.folder).prune_texts(self.db)


class Vectorise(ModelStep):
    stage = "vectorise"
    priority = 9

    def requires(self) -> list[ModelStep]:
        return [self.clone(PruneRecords), self.clone(PruneTexts)]

    def path(self) -> Path:
        return self.folder / "work/keywords.json"

    def work(self) -> None:
        Corpus(self.folder).vectorise_texts(self.db)


class Encode(ModelStep):
    view = luigi.Parameter()
    part = luigi.IntParameter()
    stage = "encode"

    def requires(self) -> list[ModelStep]:
        return [] if self.view in (MEANING, CAPTIONS) else [self.clone(Vectorise)]

    def path(self) -> Path:
        return self.folder / f"work/{self.view}.{self.part}.npz"

    def work(self) -> None:
        Corpus(self.folder).encode(self.view, self.part)


class FitMember(ModelStep):
    member = luigi.Parameter()
    part = luigi.Parameter()
    stage = "train"
    libraries = (ANALYSER, "sklearn.ensemble", "sklearn.neural_network")

    def requires(self) -> list[Any]:
        member = MEMBERS[self.member]
        views = [*member.reads, *[CAPTIONS] * (member.learner is Captions)] if member.learns in ENCODED else []
        return [self.clone(Vectorise), *(task for view in views for task in self.encoded(view))]

    def path(self) -> Path:
        return training.member_path(self.folder, self.member, self.part)

    def work(self) -> None:
        training.fit_member(self.folder, self.member, self.part)


class Calibrate(ModelStep):
    case = luigi.Parameter()
    stage = "calibrate"

    def requires(self) -> list[FitMember]:
        return self.members()

    def path(self) -> Path:
        return self.folder / f"cases/{self.case}.json"

    def work(self) -> None:
        calibration.calibrate(self.folder, self.case)


class Appraise(ModelStep):
    stage = "appraise"

    def requires(self) -> list[FitMember]:
        return self.members()

    def path(self) -> Path:
        return self.folder / "worth.json"

    def work(self) -> None:
        calibration.appraise(self.folder)


class FinishModel(ModelStep):
    stage = "finish"

    def requires(self) -> list[ModelStep]:
        return [self.clone(Appraise), *(self.clone(Calibrate, case=case) for case in self.folder.plan.cases)]

    def path(self) -> Path:
        return self.folder / "manifest.json"

    def work(self) -> None:
        training.finish(self.folder)


class Promote(Step):
    stage = "promote"

    def requires(self) -> list[FinishModel]:
        return [FinishModel(self.run_id, version) for version in runs.shard(self.db, self.run_id, "train", 0)]

    def work(self) -> Counts:
        cleared = 0
        for model in self.requires():
            promotion.consider(self.db, model.folder)
            cleared = promotion.clear_old(self.db, self.home, self.settings.keep_models, model.version)
        return {"old models cleared": cleared}
