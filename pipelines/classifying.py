"""From the current model to predictions."""

from olclassify.models import predicting
from pipelines.base import ANALYSER, Counts, ShardStep, Step
from pipelines.training import Promote

RECORDS_PER_TEXT = 5  # in a shard


class PlanPredictions(Step):
    stage = "plan"

    def requires(self) -> Promote:
        return Promote(self.run_id)

    def work(self) -> Counts:
        texts, records = predicting.plan(self.db, self.settings)
        self.plan(ClassifyTexts.stage, texts)
        self.plan(ClassifyRecords.stage, records, RECORDS_PER_TEXT)
        return None


class ClassifyTexts(ShardStep):
    stage = "classify"
    libraries = (ANALYSER,)

    def work(self) -> Counts:
        return predicting.classify(self.db, self.home, self.books(), self.deadline(1))


class ClassifyRecords(ClassifyTexts):
    stage = "classify records"
