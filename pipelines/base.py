"""What every task shares: the night's settings, a record of its work, and one line if it fails."""

import importlib
import math
import time
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar

import luigi
from threadpoolctl import threadpool_limits

from olclassify.curation.curator import Curator
from olclassify.errors import Error, describe
from olclassify.processes import die_with_parent
from olclassify.progress import amount, log
from olclassify.services.lists import load_curator
from olclassify.settings import Settings
from olclassify.store import Database, open_database, runs

ANALYSER = "olclassify.analysis.analyser"

_MIN_SHARD = 50
_MIN_SECONDS = 5
# When each stage stops, as a share of the night's hours.
DUMP_SHARE = 0.25
CATCHING_UP_SHARE = 0.35
FETCHING_SHARE = 0.6
TRAINING_SHARE = 0.8
CLASSIFYING_SHARE = 0.95

Counts = Mapping[str, int] | None


class StepTarget(luigi.Target):
    """A row that says that a task is done."""

    def __init__(self, db: Database, task: str) -> None:
        self._db, self._task = db, task

    def exists(self) -> bool:
        return runs.is_done(self._db, self._task)


class Step(luigi.Task):
    """A task of one run. Settings reach it through the process, since Luigi shows and logs parameters."""

    run_id = luigi.Parameter()
    retry_count = 3  # under luigid, which gives the task of a dead worker to another

    settings: ClassVar[Settings]
    stage: ClassVar[str]  # as it is stored, and as `status --json` names it
    title: ClassVar[str]  # as the log names it
    libraries: ClassVar[tuple[str, ...]] = ()  # slow to import, so done once before the workers fork
    # Failures that fail the run at its end, but let it go on with what it has.
    non_fatal_errors: ClassVar[tuple[type[Error], ...]] = ()

    @property
    def db(self) -> Database:
        return open_database(self.settings)

    @property
    def home(self) -> Path:
        return self.settings.home

    @property
    def curator(self) -> Curator:
        return load_curator(self.settings)

    def deadline(self, share: float) -> float:
        """Return when that share of the night's hours is spent."""
        started = datetime.fromisoformat(runs.find(self.db, self.run_id).started)
        return started.timestamp() + share * self.settings.max_hours * 3600

    def service_deadline(self, share: float) -> float:
        """Return the deadline of a stage that waits on a service. It always gets a few seconds."""
        return max(Step.deadline(self, share), time.time() + _MIN_SECONDS)

    def plan(self, stage: str, books: list[Any], scale: int = 1) -> None:
        """Fix a stage's shards.

        A small night is still shared among the workers. `scale` is for stages that are quicker for each book.
        """
        shared = max(math.ceil(len(books) / self.settings.workers), _MIN_SHARD * scale)
        runs.plan_shards(self.db, self.run_id, stage, books, min(self.settings.shard_size * scale, shared))

    def output(self) -> Any:
        return StepTarget(self.db, self.task_id)

    def work(self) -> Counts:
        raise NotImplementedError

    def run(self) -> None:
        die_with_parent()
        started = time.monotonic()
        counts = None
        problem = None
        try:
            with threadpool_limits(1):  # results must not depend on how many workers share the cores
                counts = self.work()
        except self.non_fatal_errors as error:
            problem = describe(error)
            counts = getattr(error, "counts", None)
        counts = {name: count for name, count in (counts or {}).items() if count}
        seconds = time.monotonic() - started
        if not (problem and runs.is_done(self.db, self.task_id)):  # by another machine, while this one was cut off
            runs.mark_done(self.db, self.task_id, self.run_id, self.stage, seconds, counts, problem)
        if counts or seconds > 2:
            log.info(
                "%s: %s (%.0f s)",
                self.label,
                ", ".join(amount(n, name) for name, n in counts.items()) or "done",
                seconds,
            )

    @property
    def label(self) -> str:
        return self.title

    def on_failure(self, exception: BaseException) -> str:
        if not isinstance(exception, Error | OSError):
            log.debug("%s failed", self.task_id, exc_info=exception)
        return describe(exception) if isinstance(exception, Error) else f"{self.label} failed: {describe(exception)}"


class ShardStep(Step):
    """Works through one fixed batch of books."""

    number = luigi.IntParameter()

    @classmethod
    def all_of(cls, task: Step) -> list["ShardStep"]:
        return [cls(task.run_id, number) for number in range(runs.shard_count(task.db, task.run_id, cls.stage))]

    @property
    def priority(self) -> int:  # type: ignore[override]
        return 1_000_000 - self.number  # the plan puts what matters most first

    def deadline(self, share: float) -> float:
        """Return the deadline. A first shard has none, so that every night gets somewhere."""
        return super().deadline(share) if self.number else math.inf

    @property
    def label(self) -> str:
        return f"{self.title}, part {self.number + 1} of {runs.shard_count(self.db, self.run_id, self.stage)}"

    def books(self) -> list[Any]:
        return runs.shard(self.db, self.run_id, self.stage, self.number)


@Step.event_handler(luigi.Event.DEPENDENCY_DISCOVERED)
def _import_early(_: Step, needed: Step) -> None:
    for library in needed.libraries:
        importlib.import_module(library)
