"""One run: the graph in phases, each of which ends by planning the shards of the next."""

import json
import logging
import multiprocessing
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from luigi.rpc import RemoteScheduler, RPCError
from luigi.scheduler import Scheduler
from luigi.worker import Worker

from olclassify.classify.editions import read_chosen
from olclassify.errors import Busy, Error, InputError, TrainingPaused, describe
from olclassify.files import fingerprint, locked
from olclassify.listing import status
from olclassify.progress import log
from olclassify.registry import home_models, planning
from olclassify.services.http import host_of
from olclassify.services.lists import load_curator
from olclassify.services.openlibrary import dumps, loading
from olclassify.settings import Settings
from olclassify.store import Database, clock, models, open_database, runs
from pipelines.base import Step
from pipelines.classifying import PlanPredictions
from pipelines.gathering import PlanTexts
from pipelines.publishing import BuildIndex, PlanListings, PlanProfiles, Publish
from pipelines.training import PlanModel, Promote
from pipelines.upgrading import PlanRebuild, PlanRecount

PHASES = (PlanTexts, PlanModel, Promote, PlanPredictions, PlanListings, PlanProfiles, BuildIndex, Publish)
UPGRADE_PHASES = (PlanRecount, PlanRebuild, Promote, PlanListings, PlanProfiles)

# luigid can be wrong for good: it restarts, drops a silent worker, or never hears that a killed one had finished.
# So a machine that has idled this long tells it the graph anew, from the database.
PATIENCE = timedelta(seconds=10)


def run(settings: Settings, command: str = "run", forget_records: bool = False) -> str:
    """Do tonight's work, and return the run's id. Any failure is raised as its first cause."""
    if settings.editions:
        read_chosen(settings.editions)
    if forget_records:
        _check_folders(settings)
    db = open_database(settings, create=True)
    load_curator(settings)  # a bad file fails the run now, not after the downloads
    if settings.scheduler and db.is_sqlite:
        raise InputError("--scheduler needs MySQL or MariaDB in the setting 'database'; machines cannot share SQLite")
    Step.settings = settings
    for name in ("luigi", "luigi-interface"):  # what they say of a failure is said again in one line
        logging.getLogger(name).addHandler(logging.NullHandler())
        logging.getLogger(name).propagate = False
    if settings.workers > 1:
        multiprocessing.set_start_method("fork", force=True)
    with locked(settings.home, "run", wait=2, shared=bool(settings.scheduler)):
        if clock.repair(db):
            log.warning("An earlier run's clock was ahead; the times that it stored have been moved back")
        if forget_records:
            loading.forget_records(db)
        run_id = _start_or_join(db, settings, command)
        failure = None
        try:
            for phase in UPGRADE_PHASES if command == "upgrade" else _phases(settings):
                (_train if phase is Promote else _build)(phase(run_id), settings)
        except (Error, OSError) as error:
            failure = describe(error)
        status.take_stock(db)
        if forget_records:
            db.reclaim_space()
        non_fatal_errors = [step.problem for step in runs.steps_of(db, run_id) if step.problem]
        # With nothing to learn from, the first setback is the cause of all that follows it.
        problem = (
            "; also: ".join(dict.fromkeys([*non_fatal_errors, *filter(None, [failure])]))
            if models.current(db)
            else None
        )
        problem = problem or next(iter(non_fatal_errors), failure)
        # Other machines may yet finish the run, so only the last to leave says that it failed.
        leaves_others = bool(failure and settings.scheduler)
        if not leaves_others:
            runs.finish(db, run_id, problem, models.current(db))
    if leaves_others:
        with suppress(Busy), locked(settings.home, "run", wait=0):
            runs.finish(db, run_id, problem, models.current(db))
    if problem:
        raise Error(problem)
    return run_id


def _check_folders(settings: Settings) -> None:
    """Raise an error if a folder that the run is to read is not there, before anything is deleted."""
    if settings.dumps:
        dumps.in_folder(settings.dumps)
    if settings.texts and not settings.texts.is_dir():
        raise InputError(f"There is no folder {settings.texts} to read texts from")


def _train(task: Step, settings: Settings) -> None:
    """Build the training graph. If it fails, the current model still classifies."""
    try:
        _build(task, settings)
    except Error as error:
        if not home_models.current_files(task.db, settings.home).is_usable:
            raise
        if not isinstance(error, TrainingPaused):
            planning.note_failure(task.db, settings.home)
        runs.mark_done(task.db, f"{task.task_id} failed", task.run_id, task.stage, 0, {}, describe(error))


def _phases(settings: Settings) -> Iterator[type[Step]]:
    yield from PHASES
    if settings.discover:
        from pipelines import discovering

        yield from discovering.PHASES


def _start_or_join(db: Database, settings: Settings, command: str) -> str:
    """Start a run, or join one. Machines under one scheduler share a run, so that their tasks are the same tasks."""
    shared = (
        fingerprint(planning.Request.of(settings), settings.records, settings.limit, settings.discover)
        if settings.scheduler
        else ""
    )
    with locked(settings.home, "planning"):
        for last in runs.latest(db, "run") if shared else ():
            is_tonights = datetime.now(UTC) - datetime.fromisoformat(last.started) < timedelta(hours=settings.max_hours)
            if last.outcome == runs.RUNNING and last.settings and is_tonights:
                if last.settings != shared:
                    raise Busy(f"Run {last.id} is in progress with other settings; give every machine the same")
                return last.id
        return runs.start(db, command, shared)


def _build(task: Step, settings: Settings) -> None:
    scheduler: Any = RemoteScheduler(settings.scheduler) if settings.scheduler else Scheduler(record_task_history=False)
    try:
        while _work(task, scheduler, settings) and not task.complete():
            time.sleep(1)
        if not task.complete():  # Luigi's own verdict is true for a graph that it could not finish
            raise Error(next(_causes(scheduler, task.run_id), f"The task {task.task_family} could not be scheduled"))
    except RPCError as error:
        raise Error(f"Cannot reach the scheduler at {host_of(str(settings.scheduler))}") from error


def _work(task: Step, scheduler: Any, settings: Settings) -> bool:
    """Work until there is nothing for this machine to do. Return whether to ask again."""
    with Worker(
        scheduler,
        worker_processes=settings.workers,
        keep_alive=bool(settings.scheduler),  # another machine's task may yet need doing
        max_keep_alive_idle_duration=PATIENCE,
        check_complete_on_run=True,
        wait_interval=0.5 if settings.scheduler else 0.1,
        wait_jitter=0,
        no_install_shutdown_handler=True,
    ) as worker:
        added = worker.add(task)
        worker.run()
    return bool(settings.scheduler) and added and not _tasks(scheduler, task.run_id, "DISABLED")


def _tasks(scheduler: Any, run_id: str, status: str) -> list[str]:
    listed = scheduler.task_list(status, "", limit=False)
    return [task for task, details in listed.items() if details["params"].get("run_id") == run_id]


def _causes(scheduler: Any, run_id: str) -> Iterator[str]:
    for task in _tasks(scheduler, run_id, "DISABLED") + _tasks(scheduler, run_id, "FAILED"):
        if cause := scheduler.fetch_error(task)["error"]:
            yield json.loads(cause) if cause.startswith('"') else cause
