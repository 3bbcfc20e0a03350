"""Editions and works keep more of their fields. Reading the dump again fills them in."""

import sqlalchemy as sa

from olclassify.store.migrations.steps import add_column

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for table in ("editions", "works"):
        add_column(table, sa.Column("details", sa.LargeBinary))
