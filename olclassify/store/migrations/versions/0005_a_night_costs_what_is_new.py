"""Predictions are packed, and a backlog, totals and a full-text index take the place of scans over whole tables."""

from collections import defaultdict
from datetime import date

import msgspec
import sqlalchemy as sa
from alembic import op

from olclassify.prediction import Prediction
from olclassify.progress import Progress
from olclassify.store import packing
from olclassify.store.migrations.steps import BLOB, ID, create_index, create_table, has_table
from olclassify.store.predictions import generation_for

revision = "0005"
down_revision = "0004"


def _key(name: str, kind: sa.types.TypeEngine) -> sa.Column:
    return sa.Column(name, kind, primary_key=True)


def _required(name: str, kind: sa.types.TypeEngine) -> sa.Column:
    return sa.Column(name, kind, nullable=False)


def upgrade() -> None:
    small, big = sa.SmallInteger(), sa.BigInteger()
    create_table("counts", _key("name", sa.String(100)), _required("total", big), sqlite_with_rowid=False)
    create_table("backlog", _key("kind", small), _key("work", big), _required("stamp", big), sqlite_with_rowid=False)
    create_table(
        "generations",
        sa.Column("id", ID, primary_key=True, autoincrement=True),
        _required("model", sa.String(60)),
        sa.Column("dictionary", BLOB),
    )
    create_table(
        "packed_predictions",
        _key("edition", ID),
        sa.Column("scan", sa.String(100)),
        _required("generation", sa.Integer()),
        _required("day", sa.Integer()),
        _required("body", sa.LargeBinary()),
    )
    create_index("predictions_by_generation", "packed_predictions", "generation")
    create_table(
        "listed",
        _key("edition", ID),
        _required("source", small),
        _required("classes", sa.Text()),
        _required("search_rank", small),
        _required("census", small),
    )
    create_table(
        "shelvings", _key("source", small), _key("shelf", sa.String(60)), _key("edition", big), sqlite_with_rowid=False
    )
    create_table(
        "cards",
        _key("work", ID),
        sa.Column("position", small),
        _required("shelf", sa.String(60)),
        _required("asks_class", sa.Boolean()),
        _required("headings", sa.Text()),
        sa.Column("export", small),
    )
    create_index("cards_by_shelf", "cards", "shelf", "asks_class", "position")
    create_table(
        "profiles",
        _key("edition", ID),
        _required("model", sa.String(60)),
        _required("stage", sa.Integer()),
        sa.Column("profile", BLOB),
    )
    create_index("profiles_by_model", "profiles", "model")
    create_index("profiles_by_stage", "profiles", "stage")
    if op.get_bind().dialect.name == "sqlite":
        op.execute(
            """CREATE VIRTUAL TABLE IF NOT EXISTS search USING fts5(words, tokenize="ascii tokenchars '_'",
            detail=none, columnsize=0, prefix='1 2 3')
            """
        )
        op.execute("DROP INDEX IF EXISTS editions_by_scan")
    else:
        create_table("search", _key("rowid", big), _required("words", sa.Text()))
        create_table("search_words", _key("word", sa.String(40)), _key("rowid", big))
    for name, table, column in (
        ("editions_by_scan", "editions", "scan"),
        ("works_by_merge", "works", "merged_into"),
        ("cards_by_position", "cards", "position"),
        ("cards_by_export", "cards", "export"),
    ):
        create_index(name, table, column, sqlite_where=sa.text(f"{column} IS NOT NULL"))

    if has_table("listings"):
        op.execute("REPLACE INTO profiles SELECT edition, '', stage, profile FROM listings WHERE profile IS NOT NULL")
    if has_table("predictions"):
        _pack_predictions()
        op.execute("REPLACE INTO backlog SELECT DISTINCT 2, work, 0 FROM editions")
        op.execute(
            "REPLACE INTO backlog SELECT DISTINCT 0, work, 0 FROM editions LEFT JOIN predictions ON edition = id "
            "WHERE edition IS NULL OR predictions.revision != editions.revision "
            "OR (predictions.scan IS NULL AND editions.scan IS NOT NULL)"
        )
    for table in ("predictions", "listings", "words"):
        op.drop_table(table, if_exists=True)


def _pack_predictions() -> None:
    connection, last, progress = op.get_bind(), -1, Progress("Packing the stored predictions")
    page = sa.text("SELECT edition, scan, body FROM predictions WHERE edition > :last ORDER BY edition LIMIT 5000")
    store = sa.text("REPLACE INTO packed_predictions VALUES (:edition, :scan, :generation, :day, :body)")
    while rows := connection.execute(page, {"last": last}).all():
        by_model, last = defaultdict(list), rows[-1].edition
        for row in rows:
            said = msgspec.json.decode(row.body, type=Prediction)
            by_model[said.model].append((row, packing.encode(said, with_titles=True)))
        for model, own in by_model.items():
            encoded = [data for _, data in own]
            generation, dictionary = generation_for(connection, model, encoded)
            shared = {"generation": generation, "day": date.today().toordinal()}
            bodies = zip(own, packing.compress(encoded, dictionary), strict=True)
            connection.execute(
                store, [{"edition": row.edition, "scan": row.scan, "body": body, **shared} for (row, _), body in bodies]
            )
        progress.advance(len(rows))
    for generation, total in connection.execute(
        sa.text("SELECT generation, COUNT(*) FROM packed_predictions GROUP BY 1")
    ).all():
        connection.execute(
            sa.text("REPLACE INTO counts VALUES (:name, :total)"), {"name": f"predictions {generation}", "total": total}
        )
