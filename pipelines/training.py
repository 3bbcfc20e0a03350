"""From n-grams to a promoted model. A version is a fingerprint of books and settings, so a rerun resumes."""

import time
from pathlib import Path
from typing import Any

import luigi

from olclassify.curation.lists import refresh_authority
from olclassify.errors import Busy, ModelError, ServiceError
from olclassify.export.reconciling import reconcile_before_training
from olclassify.features.entries import MADE_OF
from olclassify.features.views import ENCODED, GIST, KEYWORDS, STEMS
from olclassify.http import is_local
from olclassify.jobs import planning, registry
from olclassify.jobs.claims import resolve_claims
from olclassify.models import calibration, pruning, training
from olclassify.models.corpus import CAPTIONS, Corpus
from olclassify.models.folder import ModelFolder
from olclassify.models.learners.neighbours import Captions
from olclassify.models.recipe import MEMBERS
from olclassify.store import models, runs, scans
from pipelines.base import ANALYSER, TRAINING_SHARE, Counts, Step
from pipelines.gathering import CountNgrams, FetchTexts


class RefreshAuthority(Step):
    stage = "authority"

    def requires(self) -> list[Any]:
        return CountNgrams.all_of(self)

    def work(self) -> Counts:
        settings = self.settings
        reads_openlibrary = not settings.dumps and not is_local(settings.openlibrary_url)
        reads_archive = not settings.texts and not is_local(settings.archive_url) and bool(scans.states(self.db))
        return refresh_authority(settings, reads_openlibrary or reads_archive, self.service_deadline(TRAINING_SHARE))


class ResolveClaims(Step):
    stage = "claims"

    def requires(self) -> list[Any]:
        return CountNgrams.all_of(self)

    def work(self) -> Counts:
        return resolve_claims(self.db)


class ReconcileLedger(Step):
    stage = "ledger"
    non_fatal_errors = (ServiceError, Busy)

    def requires(self) -> list[Any]:
        return CountNgrams.all_of(self)

    def work(self) -> Counts:
        return reconcile_before_training(self.db, self.settings, self.service_deadline(TRAINING_SHARE))


class PlanModel(Step):
    stage = "plan"
    non_fatal_errors = (ModelError,)  # the current model, if there is one, still classifies

    def requires(self) -> list[Step]:
        return [RefreshAuthority(self.run_id), ResolveClaims(self.run_id), ReconcileLedger(self.run_id)]

    def work(self) -> Counts:
        troubled = {step.stage for step in runs.steps_of(self.db, self.run_id) if step.problem}
        if ReconcileLedger.stage not in troubled:  # or our own subjects might pass for the cataloguers'
            self.plan("train", [planning.plan_model(self.db, self.settings, FetchTexts.stage in troubled)])
        return None


class ModelStep(Step):
    """Done once its file is in the model's folder, whichever run put it there."""

    version = luigi.Parameter()

    @property
    def folder(self) -> ModelFolder:
        return ModelFolder(self.home, self.version)

    def path(self) -> Path:
        raise NotImplementedError

    def run(self) -> None:
        """Stop for tonight once time is up, if another model can classify and this one has come further."""
        if (
            time.time() > self.deadline(TRAINING_SHARE)
            and ModelFolder(self.home, models.current(self.db) or "").is_whole
        ):
            stages = {step.stage for step in runs.steps_of(self.db, self.run_id)}
            if stages & {task.stage for task in ModelStep.__subclasses__()}:
                raise ModelError(
                    f"Training {self.version} has used its share of 'max_hours', and resumes with the next run"
                )
        super().run()

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(manifest if (manifest := self.folder / "manifest.json").exists() else self.path())

    @property
    def corpus(self) -> Corpus:
        return Corpus(self.folder)

    def in_parts(self, task: type["ModelStep"], rows_of: str = STEMS, **parameters: str) -> list["ModelStep"]:
        return [self.clone(task, part=part, **parameters) for part in range(len(self.corpus.parts(rows_of)))]

    def vectorised(self) -> list["ModelStep"]:
        return [self.clone(PruneRecords), self.clone(PruneTexts), *self.in_parts(Vectorise)]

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
        pruning.prune_records(self.corpus)


class CountFrequencies(ModelStep):
    part = luigi.IntParameter()
    stage = "frequencies"
    priority = 9

    def path(self) -> Path:
        return self.corpus.path(pruning.FREQUENCIES, self.part)

    def work(self) -> None:
        pruning.count_frequencies(self.corpus, self.db, self.part)


class PruneTexts(ModelStep):
    stage = "prune texts"
    priority = 9

    def requires(self) -> list[ModelStep]:
        return self.in_parts(CountFrequencies)

    def path(self) -> Path:
        return self.folder / "text-vocabulary.npz"

    def work(self) -> None:
        pruning.prune_texts(self.corpus)


class Vectorise(ModelStep):
    part = luigi.IntParameter()
    stage = "vectorise"
    priority = 9
    libraries = (ANALYSER,)

    def requires(self) -> list[ModelStep]:
        return [self.clone(PruneRecords), self.clone(PruneTexts)]

    def path(self) -> Path:
        return self.corpus.path(KEYWORDS, self.part, "json")

    def work(self) -> None:
        pruning.vectorise(self.corpus, self.db, self.part)


class ListFeatures(ModelStep):
    stage = "features"

    def requires(self) -> list[ModelStep]:
        return self.vectorised()

    def path(self) -> Path:
        return self.folder / "features.json"

    def work(self) -> None:
        pruning.list_features(self.corpus)


class Encode(ModelStep):
    view = luigi.Parameter()
    part = luigi.IntParameter()
    stage = "encode"

    def requires(self) -> list[ModelStep]:
        return [self.clone(Vectorise)] if self.view in (KEYWORDS, GIST) else []

    def path(self) -> Path:
        return self.corpus.path(self.view, self.part)

    def work(self) -> None:
        self.corpus.encode(self.view, self.part)


class FitMember(ModelStep):
    member = luigi.Parameter()
    part = luigi.Parameter()
    stage = "train"
    libraries = (ANALYSER, "sklearn.ensemble", "sklearn.neural_network")

    def requires(self) -> list[Any]:
        member = MEMBERS[self.member]
        views = [view for read in member.reads for view in MADE_OF.get(read, [read]) if view in ENCODED]
        views += [CAPTIONS] if views and member.learner is Captions else []
        return [*self.vectorised(), *(task for view in views for task in self.in_parts(Encode, view, view=view))]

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
        cases = (self.clone(Calibrate, case=case) for case in self.folder.plan.cases)
        return [self.clone(ListFeatures), self.clone(Appraise), *cases]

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
            registry.consider(self.db, model.folder)
            cleared = registry.clear_old(self.db, self.home, self.settings.keep_models, model.version)
        return {"old models cleared": cleared}
