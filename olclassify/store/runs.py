"""Runs, their shards, and the steps that they finished."""

import json
import secrets
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

from sqlalchemy import delete, func, insert, select, update

from olclassify.store.database import Database, batches, replace
from olclassify.store.schema import models, runs, shards, steps

RUNNING, SUCCEEDED, FAILED, INTERRUPTED = "running", "succeeded", "failed", "interrupted"
AT_ONCE, NEVER = date.min.isoformat(), date.max.isoformat()  # days on which to try again


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def today() -> str:
    return now()[:10]


def days_from_today(days: int) -> str:
    return str(datetime.now(UTC).date() + timedelta(days))


def start(db: Database, command: str, settings: str = "") -> str:
    """Begin a run. The caller holds the lock, so any that still seems to be going has died."""
    run = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    db.execute(
        update(runs).where(runs.c.command == command, runs.c.outcome == RUNNING).values(outcome=INTERRUPTED),
        insert(runs).values(id=run, command=command, settings=settings, started=now(), outcome=RUNNING),
    )
    return run


def finish(db: Database, run: str, problem: str | None = None, model: str | None = None) -> None:
    accuracy = (db.value(select(models.c.summary).where(models.c.version == model)) or {}).get("subclass")
    values = {"outcome": FAILED if problem else SUCCEEDED, "problem": problem, "model": model, "accuracy": accuracy}
    db.execute(update(runs).where(runs.c.id == run, runs.c.outcome != SUCCEEDED).values(finished=now(), **values))


def restore(db: Database, run: str, command: str, time: str) -> None:
    """Record a run that only Open Library's history knows of."""
    if not find(db, run):
        values = {"command": command, "settings": "", "started": time, "finished": time, "outcome": SUCCEEDED}
        db.execute(insert(runs).values(id=run, **values))


def last_success(db: Database) -> str | None:
    return db.value(select(func.max(runs.c.finished)).where(runs.c.command == "run", runs.c.outcome == SUCCEEDED))


def forget(db: Database, run: str) -> None:
    db.execute(delete(runs).where(runs.c.id == run))


def find(db: Database, run: str) -> Any:
    return next(iter(db.rows(select(runs).where(runs.c.id == run))), None)


def latest(db: Database, command: str, limit: int = 1) -> Sequence[Any]:
    return db.rows(select(runs).where(runs.c.command == command).order_by(runs.c.started.desc()).limit(limit))


def plan_shards(db: Database, run: str, stage: str, books: Sequence[Any], size: int) -> None:
    """Fix the batches of one stage, unless a worker that then died has done so. Those of earlier runs are spent."""
    if shard_count(db, run, stage):
        return
    with db.begin() as connection:
        connection.execute(delete(shards).where(shards.c.stage == stage))
        replace(
            connection, shards, [(run, stage, n, json.dumps(shard)) for n, shard in enumerate(batches(books, size))]
        )


def shard_count(db: Database, run: str, stage: str) -> int:
    return db.value(select(func.count()).select_from(shards).where(shards.c.run == run, shards.c.stage == stage))


def shard(db: Database, run: str, stage: str, number: int) -> list[Any]:
    return db.value(select(shards.c.books).filter_by(run=run, stage=stage, number=number)) or []


def is_done(db: Database, task: str) -> bool:
    return db.value(select(steps.c.task).where(steps.c.task == task)) is not None


def mark_done(
    db: Database, task: str, run: str, stage: str, seconds: float, counts: Mapping[str, Any], problem: str | None
) -> None:
    with db.begin() as connection:
        replace(connection, steps, [(task, run, stage, now(), seconds, json.dumps(counts), problem)])


def steps_of(db: Database, run: str) -> Sequence[Any]:
    return db.rows(select(steps).where(steps.c.run == run).order_by(steps.c.finished))
