"""A history of decisions, the field of each written subject, and lost claims to scans. Safe to run again."""

import sqlalchemy as sa
from alembic import op

from olclassify.files import fingerprint
from olclassify.headings import heading_key
from olclassify.store.migrations.steps import ID, add_column, create_index, create_table

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    create_table(
        "decisions",
        sa.Column("id", ID, primary_key=True, autoincrement=True),
        sa.Column("work", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.String(10), nullable=False),
        sa.Column("value", sa.String(200), nullable=False),
        sa.Column("verdict", sa.String(10), nullable=False),
        sa.Column("corrections", sa.JSON(), nullable=False),
        sa.Column("reviewer", sa.String(100), nullable=False),
        sa.Column("time", sa.String(32), nullable=False),
        sa.Column("taken_back", sa.String(100)),
    )
    create_index("decisions_by_work", "decisions", "work")
    create_table(
        "lost_claims",
        sa.Column("edition", ID, primary_key=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("scan", sa.String(100), nullable=False),
    )
    create_index("editions_by_scan", "editions", "scan")
    add_column("ledger", sa.Column("field", sa.String(40), nullable=False, server_default="subjects"))

    connection = op.get_bind()
    if not connection.scalar(sa.text("SELECT COUNT(*) FROM decisions")):
        op.execute(
            "INSERT INTO decisions (work, kind, value, verdict, corrections, reviewer, time) "
            "SELECT work, kind, value, verdict, '[]', '', time FROM reviews WHERE verdict != 'asked' ORDER BY time, id"
        )
    # Singular and plural no longer share a key.
    rekey = sa.text("UPDATE ledger SET item = :new WHERE written_to = :work AND item = :old")
    for work, old, heading in connection.execute(sa.text("SELECT written_to, item, heading FROM ledger")).all():
        connection.execute(rekey, {"new": fingerprint(heading_key(heading)), "work": work, "old": old})
