"""Each text that is counted says which language it was found to be in."""

import sqlalchemy as sa

from olclassify.store.migrations.steps import add_column

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    add_column("scans", sa.Column("language", sa.String(3)))
