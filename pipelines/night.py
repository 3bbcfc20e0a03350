"""One run: the graph in phases, each of which ends by planning the shards of the next."""

import logging
import multiprocessing

from luigi.scheduler import Scheduler
from luigi.worker import Worker

from olclassify.errors import Error, describe
from olclassify.files import locked
from olclassify.settings import Settings
from olclassify.store import models, open_database, runs
from pipelines.base import Step
from pipelines.classifying import PlanPredictions
from pipelines.gathering import PlanTexts
from pipelines.publishing import BuildIndex, PlanListings, Publish
from pipelines.training import PlanModel

PHASES = (PlanTexts, PlanModel, PlanPredictions, PlanListings, BuildIndex, Publish)


def run(settings: Settings) -> str:
    """Do tonight's work, and return the run's id. Any failure is raised as its first cause."""
    settings.load_outline()
    db = open_database(settings, create=True)
    Step.settings = settings
    for name in ("luigi", "luigi-interface"):  # what they say of a failure is said again in one line
        logging.getLogger(name).addHandler(logging.NullHandler())
        logging.getLogger(name).propagate = False
    if settings.workers > 1:
        multiprocessing.set_start_method("fork", force=True)
    with locked(settings.home, "run", wait=2):
        run_id = runs.start(db, "run")
        failure = None
        try:
            for phase in PHASES:
                _build(phase(run_id), settings.workers)
        except (Error, OSError) as error:
            failure = describe(error)
        problem = next((step.problem for step in runs.steps_of(db, run_id) if step.problem), failure)
        runs.finish(db, run_id, problem, models.current(db))
    if problem:
        raise Error(problem)
    return run_id


def _build(task: Step, workers: int) -> None:
    scheduler = Scheduler(record_task_history=False)
    options = {
        "check_complete_on_run": True,
        "wait_interval": 0.1,
        "wait_jitter": 0,
        "no_install_shutdown_handler": True,
    }
    with Worker(scheduler, worker_processes=workers, **options) as worker:
        worker.add(task)
        worker.run()
    if not task.complete():  # Luigi's own verdict is true for a graph that it could not finish
        causes = (scheduler.fetch_error(failed)["error"] for failed in scheduler.task_list("FAILED", ""))
        raise Error(next(causes, f"The task {task.task_family} could not be scheduled").strip('"'))
