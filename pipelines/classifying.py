"""From the current model to predictions."""

from olclassify.models import predicting
from olclassify.store import scans
from pipelines.base import ANALYSER, Counts, ShardStep, Step
from pipelines.training import Promote

RECORDS_PER_TEXT = 10  # in a shard


class PlanPredictions(Step):
    stage = "plan"

    def requires(self) -> Promote:
        return Promote(self.run_id)

    def work(self) -> Counts:
        texts, records = predicting.plan(self.db, self.settings)
        unlisted = scans.without_top_ngrams(self.db, 10 * self.settings.max_books)
        self.plan(ClassifyTexts.stage, texts)
        self.plan(ClassifyRecords.stage, records, RECORDS_PER_TEXT)
        self.plan(ListTopNgrams.stage, unlisted, 2)
        return None


class ClassifyTexts(ShardStep):
    stage = "classify"
    libraries = (ANALYSER,)

    def work(self) -> Counts:
        return predicting.classify(self.db, self.home, self.books(), self.deadline(1))


class ClassifyRecords(ClassifyTexts):
    stage = "classify records"


class ListTopNgrams(ShardStep):
    stage = "top n-grams"

    def work(self) -> Counts:
        return predicting.list_top_ngrams(self.db, self.home, self.books())
