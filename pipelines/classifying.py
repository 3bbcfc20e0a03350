"""From the current model to predictions."""

from olclassify.jobs import predicting
from pipelines.base import ANALYSER, CLASSIFYING_SHARE, Counts, ShardStep, Step

RECORDS_PER_TEXT = 5  # in a shard


class PlanPredictions(Step):
    stage = "plan"

    def work(self) -> Counts:
        texts, records = predicting.plan(self.db, self.settings)
        self.plan(ClassifyTexts.stage, texts)
        self.plan(ClassifyRecords.stage, records, RECORDS_PER_TEXT)
        return None


class ClassifyTexts(ShardStep):
    stage = "classify"
    libraries = (ANALYSER,)

    def work(self) -> Counts:
        return predicting.classify(self.db, self.home, self.books(), self.deadline(CLASSIFYING_SHARE))


class ClassifyRecords(ClassifyTexts):
    stage = "classify records"
