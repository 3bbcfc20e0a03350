"""From the current model to predictions."""

from olclassify.classify import predicting
from pipelines.base import ANALYSER, CLASSIFYING_SHARE, Counts, ShardStep, Step

RECORDS_PER_TEXT = 100  # in a shard, which must be worth loading the model for


class PlanPredictions(Step):
    stage, title = "plan", "Choosing the books to classify"

    def work(self) -> Counts:
        texts, records = predicting.plan(self.db, self.settings)
        self.plan(ClassifyTexts.stage, texts)
        self.plan(ClassifyRecords.stage, records, RECORDS_PER_TEXT)
        return None


class ClassifyTexts(ShardStep):
    stage, title = "classify", "Classifying texts"
    libraries = (ANALYSER,)

    def work(self) -> Counts:
        deadline = self.deadline(CLASSIFYING_SHARE)
        return predicting.classify(self.db, self.settings, self.books(), deadline, self.stage == ClassifyTexts.stage)


class ClassifyRecords(ClassifyTexts):
    stage, title = "classify records", "Classifying records"
