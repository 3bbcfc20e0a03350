"""Rebuild an earlier release's model from what is stored, asking no service for anything."""

from typing import Any

from olclassify.analysis.reading import analyser_version
from olclassify.registry import planning
from olclassify.store import scans
from pipelines.base import Counts, Step
from pipelines.gathering import CountNgrams


class PlanRecount(Step):
    stage, title = "plan", "Choosing the texts to count again"

    def work(self) -> Counts:
        self.plan(CountNgrams.stage, scans.to_count(self.db, analyser_version(), None))
        return None


class Recount(CountNgrams):
    def requires(self) -> Any:
        return []


class PlanRebuild(Step):
    stage, title = "plan", "Choosing the books to learn from"

    def requires(self) -> list[Any]:
        return Recount.all_of(self)

    def work(self) -> Counts:
        self.plan("train", [planning.plan_model(self.db, self.settings)])
        return None
