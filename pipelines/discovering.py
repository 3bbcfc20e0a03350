"""The optional branch: an embedding, the map, passages and citations. It starts once the night's work is published."""

from typing import Any, ClassVar

import luigi

from olclassify.discovery import som, stages, titles
from olclassify.discovery.folder import EMBEDDING, MAP, TITLES, DiscoveryFolder
from olclassify.store import discovery, profiles, runs
from pipelines.base import Counts, ShardStep, Step
from pipelines.publishing import FindNeighbours


def _folder(task: Step) -> DiscoveryFolder:
    return DiscoveryFolder(task.home, runs.shard(task.db, task.run_id, TrainEmbedding.stage, 0)[0])


class PlanDiscovery(Step):
    title = "Choosing the books to discover"
    stage = "plan"

    def work(self) -> Counts:
        self.plan(TrainEmbedding.stage, [stages.plan(self.db, self.settings).version])
        self.plan(ReadBooks.stage, discovery.pending(self.db, _folder(self).version, 10 * self.settings.max_books))
        return None


class VersionStep(Step):
    """Done once its file is there, whichever run put it there."""

    file: ClassVar[str]

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(_folder(self) / self.file)


class TrainEmbedding(VersionStep):
    title = "Training the embedding"
    stage = "embed"
    file = EMBEDDING

    def work(self) -> None:
        stages.train(self.db, _folder(self))


class DrawMap(VersionStep):
    title = "Drawing the map"
    stage = "map"
    file = MAP

    def requires(self) -> Step:
        return TrainEmbedding(self.run_id)

    def work(self) -> None:
        som.draw(_folder(self))


class IndexTitles(Step):
    title = "Indexing titles"
    stage = "titles"

    def work(self) -> None:
        titles.index_titles(self.db, _folder(self) / TITLES)


class ReadBooks(ShardStep):
    title = "Finding passages and citations"
    stage = "discover"
    libraries = ("gensim.models",)

    def requires(self) -> list[Step]:
        return [DrawMap(self.run_id), IndexTitles(self.run_id)]

    def work(self) -> Counts:
        return stages.read_books(self.db, _folder(self), self.books(), self.deadline(1))


class PublishDiscovery(Step):
    title = "Linking passages and citations"
    stage = "link"

    def requires(self) -> list[Any]:
        return ReadBooks.all_of(self)

    def work(self) -> Counts:
        stages.publish(self.db, _folder(self))
        self.plan(RefineNeighbours.stage, profiles.at_stage(self.db, profiles.INDEXED))
        return None


class RefineNeighbours(FindNeighbours):
    title = "Refining similar books"
    stage = "refine neighbours"


class Discover(Step):
    title = "Publishing"
    stage = "publish"

    def requires(self) -> list[ShardStep]:
        return RefineNeighbours.all_of(self)

    def work(self) -> None:
        return None


PHASES = (PlanDiscovery, PublishDiscovery, Discover)
