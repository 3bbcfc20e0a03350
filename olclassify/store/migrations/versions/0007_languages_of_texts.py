"""Each text that is counted says which language it was found to be in, and each day to retry is a date."""

import sqlalchemy as sa
from alembic import op

from olclassify.store.migrations.steps import add_column

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    add_column("scans", sa.Column("language", sa.String(3)))
    for table in ("scans", "ledger"):
        op.execute(f"UPDATE {table} SET retry = '0001-01-01' WHERE retry = '0'")
        op.execute(f"UPDATE {table} SET retry = '9999-12-31' WHERE retry = '9'")
