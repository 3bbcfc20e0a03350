"""From n-grams to a promoted model. A version is a fingerprint of books and settings, so a rerun resumes."""

import time
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import luigi

from olclassify.errors import Busy, ModelError, ServiceError, TrainingPaused
from olclassify.export.reconciling import reconcile_before_training
from olclassify.model.persistence import ModelFiles
from olclassify.progress import log
from olclassify.registry import home_models, planning, promotion
from olclassify.services.archive import counting
from olclassify.services.archive.claims import resolve_claims
from olclassify.services.http import is_local
from olclassify.services.lists import refresh_authority
from olclassify.store import runs, scans
from olclassify.training.stages import LAST, Stage, stages_of
from olclassify.training.workspace import Workspace
from pipelines.base import ANALYSER, TRAINING_SHARE, Counts, Step
from pipelines.gathering import CountNgrams, FetchTexts


class RefreshAuthority(Step):
    stage, title = "authority", "Fetching the subject headings"

    def requires(self) -> list[Any]:
        return CountNgrams.all_of(self)

    def work(self) -> Counts:
        settings = self.settings
        reads_openlibrary = not settings.dumps and not is_local(settings.openlibrary_url)
        reads_archive = not settings.texts and not is_local(settings.archive_url) and bool(scans.states(self.db))
        return refresh_authority(settings, reads_openlibrary or reads_archive, self.service_deadline(TRAINING_SHARE))


class ResolveClaims(Step):
    stage, title = "claims", "Checking scans that several works claim"

    def requires(self) -> list[Any]:
        return CountNgrams.all_of(self)

    def work(self) -> Counts:
        return resolve_claims(self.db)


class ReconcileLedger(Step):
    stage, title = "ledger", "Checking our earlier edits"
    non_fatal_errors = (ServiceError, Busy)

    def requires(self) -> list[Any]:
        return CountNgrams.all_of(self)

    def work(self) -> Counts:
        return reconcile_before_training(self.db, self.settings, self.service_deadline(TRAINING_SHARE))


class PlanModel(Step):
    stage, title = "plan", "Choosing the books to learn from"
    non_fatal_errors = (ModelError,)  # the current model, if there is one, still classifies

    def requires(self) -> list[Step]:
        return [RefreshAuthority(self.run_id), ResolveClaims(self.run_id), ReconcileLedger(self.run_id)]

    def work(self) -> Counts:
        troubled = {step.stage for step in runs.steps_of(self.db, self.run_id) if step.problem}
        if pinned := home_models.pinned(self.db, self.home):
            log.info("The model %s is pinned, so none is trained", pinned)
        elif ReconcileLedger.stage not in troubled:  # or our own subjects might pass for the cataloguers'
            self.plan("train", [planning.plan_model(self.db, self.settings, FetchTexts.stage in troubled)])
        return None


class TrainingStage(Step):
    """One stage of a model's training.

    It is done once its file is in the model's folder, whichever run put it there.
    """

    version = luigi.Parameter()
    name = luigi.Parameter()
    libraries = (ANALYSER,)

    @property
    def _stages(self) -> dict[str, Stage]:
        return _stages_in(self.home / "models" / self.version)

    @property
    def _stage(self) -> Stage:
        return self._stages[self.name]

    @property
    def stage(self) -> str:  # type: ignore[override]
        return self._stage.kind

    @property
    def label(self) -> str:
        return self._stage.title

    def requires(self) -> list[Step]:
        return [] if self.complete() else [self.clone(name=name) for name in self._stage.requires]

    def output(self) -> luigi.LocalTarget:
        files = home_models.files_of(self.home, self.version)
        return luigi.LocalTarget(
            manifest if (manifest := files / "manifest.json").exists() else files / self._stage.output
        )

    def run(self) -> None:
        """Stop for tonight once time is up, if another model can classify and this one has come further."""
        if time.time() > self.deadline(TRAINING_SHARE) and home_models.current_files(self.db, self.home).is_usable:
            kinds = {stage.kind for stage in self._stages.values()}
            if any(step.stage in kinds for step in runs.steps_of(self.db, self.run_id)):
                raise TrainingPaused(
                    f"Training {self.version} has used its share of 'max_hours', and resumes with the next run"
                )
        super().run()

    def work(self) -> None:
        def find_encoder(name: str) -> Path:
            return home_models.find_encoder(
                self.db, self.home, name, self.service_deadline(TRAINING_SHARE) - time.time()
            )

        load_texts = partial(counting.documents, self.db)
        self._stage.run(Workspace(self.home / "models" / self.version, self.version, load_texts, find_encoder))


@lru_cache(maxsize=1)
def _stages_in(folder: Path) -> dict[str, Stage]:
    return stages_of(ModelFiles.open(folder).spec)


class Promote(Step):
    stage, title = "promote", "Comparing the new model with the current one"

    def requires(self) -> list[TrainingStage]:
        versions = runs.shard(self.db, self.run_id, "train", 0)
        return [TrainingStage(self.run_id, version, LAST) for version in versions]

    def work(self) -> Counts:
        cleared = 0
        for model in self.requires():
            promotion.promote_if_better(self.db, self.home, model.version)
            cleared = home_models.clear_old(self.db, self.home, self.settings.keep_models, model.version)
        return {"old models cleared": cleared}
