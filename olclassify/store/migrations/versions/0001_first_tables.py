"""The first tables."""

import sqlalchemy as sa

from olclassify.store.migrations.steps import BLOB, ID, LONG_TEXT, create_index, create_table

revision = "0001"
down_revision = None


def upgrade() -> None:
    create_table(
        "authors",
        sa.Column("id", ID, nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("modified", sa.String(length=10), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    create_table(
        "editions",
        sa.Column("id", ID, nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("modified", sa.String(length=10), nullable=False),
        sa.Column("work", sa.BigInteger(), nullable=False),
        sa.Column("classes", sa.Text()),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("subtitle", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("languages", sa.Text(), nullable=False),
        sa.Column("authors", sa.Text(), nullable=False),
        sa.Column("year", sa.Integer()),
        sa.Column("scan", sa.String(length=100)),
        sa.Column("priority", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    create_index("editions_by_work", "editions", "work")
    create_table(
        "features",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("term", sa.String(length=100), nullable=False),
        sa.Column("books", sa.Integer(), nullable=False),
        sa.Column("gain", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        mysql_key_block_size="8",
    )
    create_table(
        "ledger",
        sa.Column("written_to", sa.BigInteger(), nullable=False),
        sa.Column("item", sa.String(length=16), nullable=False),
        sa.Column("work", sa.BigInteger(), nullable=False),
        sa.Column("heading", sa.String(length=200), nullable=False),
        sa.Column("run", sa.String(length=32), nullable=False),
        sa.Column("state", sa.String(length=10), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("model", sa.String(length=60), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("time", sa.String(length=32), nullable=False),
        sa.Column("note", sa.Text()),
        sa.PrimaryKeyConstraint("written_to", "item"),
    )
    create_index("ledger_by_run", "ledger", "run")
    create_index("ledger_by_work", "ledger", "work")
    create_table(
        "listings",
        sa.Column("edition", ID, nullable=False),
        sa.Column("stamp", sa.String(length=250), nullable=False),
        sa.Column("shelf", sa.String(length=700), nullable=False),
        sa.Column("source", sa.String(length=10), nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.Column("stage", sa.Integer(), nullable=False),
        sa.Column("profile", BLOB),
        sa.PrimaryKeyConstraint("edition"),
    )
    create_index("listings_by_shelf", "listings", "shelf")
    create_index("listings_by_stage", "listings", "stage")
    create_table(
        "models",
        sa.Column("version", sa.String(length=60), nullable=False),
        sa.Column("created", sa.String(length=32), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("version"),
    )
    create_table(
        "neighbours",
        sa.Column("edition", sa.BigInteger(), nullable=False),
        sa.Column("other", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("edition", "other"),
        sqlite_with_rowid=False,
    )
    create_index("neighbours_by_other", "neighbours", "other")
    create_table(
        "ngrams",
        sa.Column("scan", sa.String(length=100), nullable=False),
        sa.Column("packed", BLOB, nullable=False),
        sa.PrimaryKeyConstraint("scan"),
        mysql_key_block_size="2",
    )
    create_table(
        "predictions",
        sa.Column("edition", ID, nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("scan", sa.String(length=100)),
        sa.Column("model", sa.String(length=60), nullable=False),
        sa.Column("best", sa.String(length=40)),
        sa.Column("accepted", sa.String(length=40)),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("edition"),
    )
    create_table(
        "reviews",
        sa.Column("id", sa.String(length=40), nullable=False),
        sa.Column("work", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.String(length=10), nullable=False),
        sa.Column("value", sa.String(length=200), nullable=False),
        sa.Column("verdict", sa.String(length=10), nullable=False),
        sa.Column("time", sa.String(length=32), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    create_index("reviews_by_work", "reviews", "work")
    create_table(
        "runs",
        sa.Column("id", sa.String(length=32), nullable=False),
        sa.Column("command", sa.String(length=10), nullable=False),
        sa.Column("settings", sa.String(length=16), nullable=False),
        sa.Column("started", sa.String(length=32), nullable=False),
        sa.Column("finished", sa.String(length=32)),
        sa.Column("outcome", sa.String(length=12), nullable=False),
        sa.Column("problem", sa.Text()),
        sa.Column("model", sa.String(length=60)),
        sa.Column("accuracy", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
    )
    create_table(
        "scans",
        sa.Column("id", sa.String(length=100), nullable=False),
        sa.Column("state", sa.String(length=20), nullable=False),
        sa.Column("source", sa.String(length=10), nullable=False),
        sa.Column("retry", sa.String(length=10)),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("analyser", sa.String(length=60)),
        sa.PrimaryKeyConstraint("id"),
    )
    create_table(
        "shards",
        sa.Column("run", sa.String(length=32), nullable=False),
        sa.Column("stage", sa.String(length=20), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("books", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("run", "stage", "number"),
    )
    create_table(
        "state",
        sa.Column("name", sa.String(length=40), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    create_table(
        "steps",
        sa.Column("task", sa.String(length=150), nullable=False),
        sa.Column("run", sa.String(length=32), nullable=False),
        sa.Column("stage", sa.String(length=30), nullable=False),
        sa.Column("finished", sa.String(length=32), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("counts", sa.JSON(), nullable=False),
        sa.Column("problem", sa.Text()),
        sa.PrimaryKeyConstraint("task"),
    )
    create_index("steps_by_run", "steps", "run")
    create_table(
        "top_ngrams",
        sa.Column("edition", sa.BigInteger(), nullable=False),
        sa.Column("place", sa.SmallInteger(), nullable=False),
        sa.Column("term", sa.String(length=100), nullable=False),
        sa.Column("occurrences", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("edition", "place"),
        sqlite_with_rowid=False,
        mysql_key_block_size="8",
    )
    create_table(
        "vectors",
        sa.Column("version", sa.String(length=40), nullable=False),
        sa.Column("edition", sa.BigInteger(), nullable=False),
        sa.Column("scan", sa.String(length=100), nullable=False),
        sa.Column("cell", sa.Integer(), nullable=False),
        sa.Column("stage", sa.Integer(), nullable=False),
        sa.Column("book", BLOB, nullable=False),
        sa.Column("passages", BLOB, nullable=False),
        sa.PrimaryKeyConstraint("version", "edition"),
    )
    create_index("vectors_by_cell", "vectors", "version", "cell")
    create_table(
        "passages",
        sa.Column("version", sa.String(length=40), nullable=False),
        sa.Column("edition", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.SmallInteger(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("version", "edition", "number"),
    )
    create_table(
        "citations",
        sa.Column("edition", sa.BigInteger(), nullable=False),
        sa.Column("cited", sa.BigInteger(), nullable=False),
        sa.Column("line", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("edition", "cited"),
    )
    create_index("citations_by_cited", "citations", "cited")
    create_table(
        "words",
        sa.Column("word", sa.String(length=40), nullable=False),
        sa.Column("edition", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("word", "edition"),
        sqlite_with_rowid=False,
    )
    create_table(
        "works",
        sa.Column("id", ID, nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("modified", sa.String(length=10), nullable=False),
        sa.Column("classes", sa.Text()),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("authors", sa.Text(), nullable=False),
        sa.Column("subjects", LONG_TEXT),
        sa.Column("merged_into", sa.BigInteger()),
        sa.PrimaryKeyConstraint("id"),
    )
