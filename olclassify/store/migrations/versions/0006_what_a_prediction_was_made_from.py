"""Predictions record what they were made from, works can be deleted, and no other account's edits count as ours."""

import json

import sqlalchemy as sa
from alembic import op

from olclassify.files import fingerprint
from olclassify.progress import Progress
from olclassify.records import Edition
from olclassify.store.migrations.steps import add_column

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    add_column("works", sa.Column("deleted", sa.Boolean, nullable=False, server_default="0"))
    for name, kind in (("work", sa.BigInteger), ("record", sa.Integer), ("classes", sa.Text)):
        add_column("packed_predictions", sa.Column(name, kind))
    _fill_in_sources()
    _doubt_unsettled_predictions()
    _forget_presumed_accounts()


def _fill_in_sources() -> None:
    connection, last, progress = op.get_bind(), -1, Progress("Noting what the predictions were made from")
    page = sa.text(
        "SELECT id, editions.work, title, subtitle, details FROM packed_predictions JOIN editions ON id = edition "
        "WHERE edition > :last ORDER BY edition LIMIT 5000"
    )
    fill = sa.text("UPDATE packed_predictions SET work = :work, record = :record WHERE edition = :id")
    while rows := connection.execute(page, {"last": last}).all():
        editions = (Edition(r.id, 0, "", r.work, title=r.title, subtitle=r.subtitle, details=r.details) for r in rows)
        connection.execute(fill, [{"id": e.id, "work": e.work, "record": e.digest} for e in editions])
        last = rows[-1].id
        progress.advance(len(rows))


def _doubt_unsettled_predictions() -> None:
    """Withhold the subjects of works that were edited since, or whose class a reviewer changed, until they are redone.

    Nothing says what those were made from, so they are given a class that no work has.
    """
    op.execute(
        "REPLACE INTO backlog SELECT DISTINCT 1, work, 0 FROM decisions WHERE kind = 'class' "
        "AND (taken_back IS NOT NULL "
        "OR work IN (SELECT work FROM decisions WHERE kind = 'class' GROUP BY work, value HAVING COUNT(*) > 1))"
    )
    op.execute(
        "UPDATE packed_predictions SET classes = 'unknown' WHERE work IN (SELECT work FROM backlog WHERE kind = 1)"
    )


def _forget_presumed_accounts() -> None:
    """Drop the edits that a home with no keys copied from another account. A login restores its own."""
    connection = op.get_bind()
    state = sa.table("state", sa.column("name"), sa.column("value", sa.JSON))
    rows = connection.execute(sa.select(state).where(state.c.name.in_(["presumed", "accounts"])))
    stored = {row.name: row.value for row in rows}
    presumed = stored.get("presumed") or []
    for account in presumed:
        own = {"settings": fingerprint(account)}
        connection.execute(
            sa.text("DELETE FROM ledger WHERE run IN (SELECT id FROM runs WHERE settings = :settings)"), own
        )
        connection.execute(sa.text("DELETE FROM runs WHERE settings = :settings"), own)
    if presumed:
        kept = {name: since for name, since in stored["accounts"].items() if name not in presumed}
        connection.execute(sa.text("REPLACE INTO state VALUES ('accounts', :kept)"), {"kept": json.dumps(kept)})
    connection.execute(sa.text("DELETE FROM state WHERE name = 'presumed'"))
