"""A refusal in the ledger expires; those stored so far have no date, and so are open again. A text may be flawed."""

import sqlalchemy as sa

from olclassify.store.migrations.steps import add_column

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    add_column("ledger", sa.Column("retry", sa.String(10)))
    add_column("scans", sa.Column("flaw", sa.String(60)))
