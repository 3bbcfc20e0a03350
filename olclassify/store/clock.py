"""Undo what a night with a wrong clock has stored. No stored time may lie in the future."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import select, update

from olclassify.store import ledger, runs, schema, state
from olclassify.store.database import Database
from olclassify.store.scans import LONG_WAIT

SKEW = timedelta(hours=1)  # between the clocks of machines that share a database


def repair(db: Database) -> int:
    """Move future times back to now, in their order, and make due what waits for a far day. Return how many."""
    now = datetime.now(UTC)
    moved = 0
    limit = (now + SKEW).isoformat()
    for column in (schema.runs.c.started, schema.models.c.created, schema.ledger.c.time):
        future = db.rows(select(column).where(column > limit).distinct().order_by(column.desc()))
        for n, (time,) in enumerate(future, 1):
            values = {column.name: (now - timedelta(microseconds=n)).isoformat(timespec="microseconds")}
            moved += db.execute(update(column.table).where(column == time).values(values))
    if moved or state.WATERMARK.get(db) > limit[:10]:
        db.execute(update(schema.runs).where(schema.runs.c.finished > limit).values(finished=runs.now()))
        for retry, days in ((schema.scans.c.retry, LONG_WAIT), (schema.ledger.c.retry, ledger.RETRY_DAYS)):
            too_far = (retry >= runs.days_from_today(days + 1)) & (retry < runs.NEVER)
            db.execute(update(retry.table).where(too_far).values(retry=runs.AT_ONCE))
    if state.WATERMARK.get(db) > limit[:10]:
        state.WATERMARK.put(db, min(state.DUMP.get(db)["as_of"], runs.today()))
    return moved
