"""The index of the words that find a book. A row's key is a rank and then an edition, so a search can stop early.

SQLite has FTS5. MySQL's FULLTEXT gathers every match before it gives the first, so there `search_words` is a plain
index, with a row for each word of each book.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, text

from olclassify.store.database import Database, batches

MAX_HITS = 1_000
END_OF_TITLE = "_"  # among a book's words. No word with an underscore can be typed in a search
_EDITION_BITS = 50
_MAX_COUNTED = 2_000  # of a word's books, to choose the rarest word of a query


class Hit(NamedTuple):
    edition: int
    words: list[str]


def key_of(rank: int, edition: int) -> int:
    return rank << _EDITION_BITS | edition


def update(connection: Connection, gone: Sequence[int], rows: Sequence[tuple[int, Sequence[str]]]) -> None:
    """Delete rows by key, and add others, each with its words. One that comes back as it was is not touched."""
    query = text("SELECT rowid, words FROM search WHERE rowid IN :keys").bindparams(bindparam("keys", expanding=True))
    before = {tuple(row) for keys in batches(gone) for row in connection.execute(query, {"keys": keys})}
    after = {(key, " ".join(words)) for key, words in rows}
    old, new, is_sqlite = sorted(before - after), sorted(after - before), connection.dialect.name == "sqlite"
    mark, run = "?" if is_sqlite else "%s", connection.exec_driver_sql
    if old:
        run(f"DELETE FROM search WHERE rowid = {mark}", [(key,) for key, _ in old])
    if new:
        run(f"INSERT INTO search (rowid, words) VALUES ({mark}, {mark})", new)
    if old and not is_sqlite:
        run("DELETE FROM search_words WHERE word IN %s AND rowid = %s", [(words.split(), key) for key, words in old])
    if new and not is_sqlite:
        pairs = {(word, key) for key, words in new for word in words.split() if word != END_OF_TITLE}
        run("INSERT INTO search_words VALUES (%s, %s)", sorted(pairs))


def clear(connection: Connection) -> None:
    for table in ("search",) if connection.dialect.name == "sqlite" else ("search", "search_words"):
        connection.exec_driver_sql(f"DELETE FROM {table}")


def find(db: Database, words: Sequence[str], as_prefixes: bool = False, limit: int = MAX_HITS) -> list[Hit]:
    """Return the editions that have all these words, the lowest ranks first."""
    is_prefix = {word: as_prefixes and (len(word) > 2 or len(words) == 1) for word in words}
    rows = (_find_in_sqlite if db.is_sqlite else _find_in_mysql)(db, is_prefix, limit) if words else []
    return [Hit(key & (1 << _EDITION_BITS) - 1, own.split()) for key, own in sorted(rows)]


def _find_in_sqlite(db: Database, is_prefix: Mapping[str, bool], limit: int) -> Sequence[tuple[int, str]]:
    terms = " ".join(f'"{word}"' + "*" * star for word, star in is_prefix.items())
    query = text("SELECT rowid, words FROM search WHERE search MATCH :terms ORDER BY rowid LIMIT :limit")
    return db.rows(query.bindparams(terms=terms, limit=limit))


def _find_in_mysql(db: Database, is_prefix: Mapping[str, bool], limit: int) -> Sequence[tuple[int, str]]:
    """Go through the books of the rarest word, and keep those that have the others."""
    with db.begin() as connection:

        def select(query: str, word: str, *values: object) -> Sequence[Any]:
            has_word = "word LIKE CONCAT(%s, '%%')" if is_prefix[word] else "word = %s"
            return connection.exec_driver_sql(query.format(has_word), (word, *values)).all()

        count = "SELECT COUNT(*) FROM (SELECT 1 FROM search_words WHERE {} LIMIT %s) AS counted"
        words = list(is_prefix)
        if len(words) > 1:
            words.sort(key=lambda word: select(count, word, _MAX_COUNTED)[0][0])
        rarest, *others = words
        return select(
            "SELECT s.rowid, words FROM search_words AS w STRAIGHT_JOIN search AS s ON s.rowid = w.rowid WHERE {}"
            + " AND LOCATE(%s, CONCAT(' ', words, ' '))" * len(others)
            + f" ORDER BY {'word, ' * is_prefix[rarest]}w.rowid LIMIT %s",  # the index's own order, so none is sorted
            rarest,
            *(f" {word}" + " " * (not is_prefix[word]) for word in others),
            limit,
        )
