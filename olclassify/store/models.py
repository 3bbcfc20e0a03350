"""The list of trained models. The models themselves are folders in the home."""

import json
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from sqlalchemy import delete, select, update

from olclassify.store import state
from olclassify.store.database import Database, replace
from olclassify.store.runs import now
from olclassify.store.schema import models
from olclassify.store.schema import state as state_table


class Verdict(StrEnum):
    """What became of a model. It is stored with its reason after a colon."""

    PROMOTED = "promoted"
    REJECTED = "rejected"
    ROLLED_BACK = "rolled back"

    def because(self, reason: str) -> str:
        return f"{self}: {reason}"


def with_verdict(db: Database, verdict: Verdict) -> list[str]:
    """Return the versions that have a verdict, the newest first."""
    return [row.version for row in newest_first(db) if row.verdict.partition(":")[0] == verdict]


def current(db: Database) -> str | None:
    return state.MODEL.get(db)


def newest_first(db: Database) -> Sequence[Any]:
    return db.rows(select(models).order_by(models.c.created.desc()))


def record(db: Database, version: str, verdict: str, summary: dict[str, Any], promote: bool) -> None:
    with db.begin() as connection:
        created = connection.scalar(select(models.c.created).where(models.c.version == version)) or now()
        replace(connection, models, [(version, created, verdict, json.dumps(summary))])
        if promote:
            replace(connection, state_table, [state.MODEL.row(version)])


def set_verdict(db: Database, version: str, verdict: str) -> None:
    db.execute(update(models).where(models.c.version == version).values(verdict=verdict))


def forget(db: Database, version: str) -> None:
    db.execute(delete(models).where(models.c.version == version))
