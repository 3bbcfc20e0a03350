"""The database's own full-text index: SQLite's FTS5, or a FULLTEXT index in MySQL.

A row's key is a rank followed by an edition, so that hits come best first and a search can stop early.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, text

from olclassify.store.database import Database

MAX_HITS = 1_000
_EDITION_BITS = 50
_PAD = "w_"  # MySQL indexes no word shorter than three letters, and none of its stop words


class Hit(NamedTuple):
    edition: int
    words: list[str]


def key_of(rank: int, edition: int) -> int:
    return rank << _EDITION_BITS | edition


def update(connection: Connection, gone: Sequence[int], rows: Sequence[tuple[int, Sequence[str]]]) -> None:
    """Delete rows by key, and add others, each with its words."""
    mark, pad = ("?", "") if connection.dialect.name == "sqlite" else ("%s", _PAD)
    if gone:
        connection.exec_driver_sql(f"DELETE FROM search WHERE rowid = {mark}", [(key,) for key in sorted(gone)])
    if rows:
        values = [(key, pad + f" {pad}".join(words)) for key, words in sorted(rows)]
        connection.exec_driver_sql(f"INSERT INTO search (rowid, words) VALUES ({mark}, {mark})", values)


def find(db: Database, words: Sequence[str], as_prefixes: bool = False, limit: int = MAX_HITS) -> list[Hit]:
    """Return the editions that have all these words, the lowest ranks first."""
    star = ["*" * (as_prefixes and (len(word) > 2 or len(words) == 1)) for word in words]
    if db.is_sqlite:
        terms = " ".join(f'"{word}"{end}' for word, end in zip(words, star, strict=True))
        query = text("SELECT rowid, words FROM search WHERE search MATCH :terms ORDER BY rowid LIMIT :limit")
    else:
        terms = " ".join(f"+{_PAD}{word}{end}" for word, end in zip(words, star, strict=True))
        query = text(
            "SELECT rowid, words FROM search WHERE MATCH (words) AGAINST (:terms IN BOOLEAN MODE) ORDER BY rowid "
            "LIMIT :limit"
        )
    rows = db.rows(query.bindparams(terms=terms, limit=limit)) if words else []
    pad = "" if db.is_sqlite else _PAD
    return [Hit(key & (1 << _EDITION_BITS) - 1, f" {own}".split(f" {pad}")[1:]) for key, own in rows]
