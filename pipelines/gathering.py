"""From Open Library's dumps to stored n-grams."""

import time

import luigi

from olclassify.analysis.reading import analyser_version
from olclassify.classify.editions import put_first
from olclassify.errors import DumpError, ServiceError
from olclassify.features import encoder
from olclassify.registry import home_models
from olclassify.registry.planning import Request
from olclassify.services.archive import counting, fetching
from olclassify.services.openlibrary import changes, loading
from olclassify.store import models, runs, scans
from pipelines.base import ANALYSER, CATCHING_UP_SHARE, DUMP_SHARE, FETCHING_SHARE, Counts, ShardStep, Step


class FetchEncoder(Step):
    """Fails a first run before its long downloads, not after them."""

    stage, title = "encoder", "Fetching the encoder"

    def work(self) -> None:
        name = Request.of(self.settings).config.encoder
        if name and not home_models.current_files(self.db, self.home).is_whole:
            encoder.fetch(name, self.service_deadline(DUMP_SHARE) - time.time())


class LoadDump(Step):
    stage, title = "dump", "Reading the dump"
    non_fatal_errors = (DumpError, ServiceError)

    def requires(self) -> luigi.Task:
        return FetchEncoder(self.run_id)

    def work(self) -> Counts:
        share = (
            DUMP_SHARE if models.current(self.db) else FETCHING_SHARE
        )  # a first night has no other dump to go on with
        return loading.load_newest(self.db, self.settings, self.service_deadline(share))


class CatchUp(Step):
    stage, title = "changes", "Reading recent changes"
    non_fatal_errors = (ServiceError,)

    def requires(self) -> luigi.Task:
        return LoadDump(self.run_id)

    def work(self) -> Counts:
        return changes.read_recent(self.db, self.settings, self.service_deadline(CATCHING_UP_SHARE))


class PutChosenFirst(Step):
    stage, title = "plan", "Finding the chosen books"
    non_fatal_errors = (ServiceError,)

    def requires(self) -> luigi.Task:
        return CatchUp(self.run_id)

    def work(self) -> Counts:
        return put_first(self.db, self.settings, self.service_deadline(CATCHING_UP_SHARE))


class PlanTexts(Step):
    stage, title = "plan", "Choosing the texts to fetch"

    def requires(self) -> luigi.Task:
        return PutChosenFirst(self.run_id)

    def work(self) -> Counts:
        uncounted = scans.to_count(self.db, analyser_version(), 10 * self.settings.max_books)
        wanted = fetching.plan(self.db, self.settings)
        # Both stages have the same shards. A text that is already kept is not fetched.
        for stage in (FetchTexts.stage, CountNgrams.stage):
            self.plan(stage, wanted + uncounted)
        return None


class FetchTexts(ShardStep):
    stage, title = "fetch", "Fetching texts"
    non_fatal_errors = (ServiceError,)

    def work(self) -> Counts:
        if any(fetching.ARCHIVE_DOWN in step.counts for step in runs.steps_of(self.db, self.run_id)):
            return None
        if time.time() > self.deadline(FETCHING_SHARE):
            return None
        return fetching.fetch(self.db, self.settings, self.books(), self.service_deadline(FETCHING_SHARE))


class CountNgrams(ShardStep):
    stage, title = "count", "Counting n-grams"
    libraries = (ANALYSER,)

    def requires(self) -> luigi.Task:
        return FetchTexts(self.run_id, self.number)

    def work(self) -> Counts:
        return counting.count(self.db, self.home, self.books())
