"""From Open Library's dumps to stored n-grams."""

import luigi

from olclassify.catalogue import changes, loading
from olclassify.errors import DumpError, ServiceError
from olclassify.features import counting
from olclassify.store import runs, scans
from olclassify.text import fetching
from pipelines.base import ANALYSER, Counts, ShardStep, Step

# When each stage stops, as a share of the night's hours. The rest is for training and classifying.
CATCHING_UP_SHARE, FETCHING_SHARE = 0.25, 0.5


class LoadDump(Step):
    stage = "dump"
    setbacks = (DumpError, ServiceError)

    def work(self) -> Counts:
        return loading.load_newest(self.db, self.settings)


class CatchUp(Step):
    stage = "changes"
    setbacks = (ServiceError,)

    def requires(self) -> luigi.Task:
        return LoadDump(self.run_id)

    def work(self) -> Counts:
        return changes.catch_up(self.db, self.settings, self.deadline(CATCHING_UP_SHARE))


class PlanTexts(Step):
    stage = "plan"

    def requires(self) -> luigi.Task:
        return CatchUp(self.run_id)

    def work(self) -> Counts:
        uncounted = scans.to_count(self.db, counting.analyser_version(), 10 * self.settings.max_books)
        wanted = fetching.plan(self.db, self.settings)
        # Both stages have the same shards. A text that is already kept is not fetched.
        for stage in (FetchTexts.stage, CountNgrams.stage):
            self.plan(stage, wanted + uncounted)
        return None


class FetchTexts(ShardStep):
    stage = "fetch"
    setbacks = (ServiceError,)

    def work(self) -> Counts:
        if any(step.problem for step in runs.steps_of(self.db, self.run_id) if step.stage == self.stage):
            return None  # the Archive is down
        return fetching.fetch(self.db, self.settings, self.books(), self.deadline(FETCHING_SHARE))


class CountNgrams(ShardStep):
    stage = "count"
    libraries = (ANALYSER,)

    def requires(self) -> luigi.Task:
        return FetchTexts(self.run_id, self.number)

    def work(self) -> Counts:
        return counting.count(self.db, self.home, self.books())
