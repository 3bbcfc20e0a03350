"""The index of the words that find a book. A row's key is a rank and then an edition, so a search can stop early.

SQLite has FTS5. MySQL's FULLTEXT gathers every match before it gives the first, so there `search_words` is a plain
index, with a row for each word of each book.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, text

from olclassify.store.database import Database, batches

MAX_HITS = 1_000
END_OF_TITLE = "_"  # among a book's words. No word with an underscore can be typed in a search
_EDITION_BITS = 50
_HAS_TEXT = f"(({{}} >> {_EDITION_BITS}) & 1) = 0"  # asks it of a key's rank, in SQL
_SHORT = 2  # letters
_MAX_COUNTED = 2_000  # of a word's books, to choose the rarest word of a query


class Hit(NamedTuple):
    edition: int
    words: list[str]


class Rank(NamedTuple):
    """Where a book stands among a search's hits: a short title comes first, and then a book with a text."""

    title_words: int
    lacks_text: bool

    def pack(self) -> int:
        return self.title_words << 1 | self.lacks_text

    @staticmethod
    def unpack(packed: int) -> "Rank":
        return Rank(packed >> 1, bool(packed & 1))


def key_of(rank: Rank, edition: int) -> int:
    return rank.pack() << _EDITION_BITS | edition


def update(connection: Connection, gone: Sequence[int], rows: Sequence[tuple[int, Sequence[str]]]) -> None:
    """Delete rows by key, and add others, each with its words. One that comes back as it was is not touched."""
    query = text("SELECT rowid, words FROM search WHERE rowid IN :keys").bindparams(bindparam("keys", expanding=True))
    before = {tuple(row) for keys in batches(gone) for row in connection.execute(query, {"keys": keys})}
    after = {(key, " ".join(words)) for key, words in rows}
    old = sorted(before - after)
    new = sorted(after - before)
    is_sqlite = connection.dialect.name == "sqlite"
    mark = "?" if is_sqlite else "%s"
    run = connection.exec_driver_sql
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


class _Query(NamedTuple):
    indexed: list[str]  # the words that are looked up
    checked: list[str]  # the beginnings that are too short for that, and are checked on each hit
    as_prefixes: bool
    with_text: bool


def find(
    db: Database, words: Sequence[str], as_prefixes: bool = False, limit: int = MAX_HITS, with_text: bool = False
) -> list[Hit]:
    """Return the editions that have all these words, the lowest ranks first."""
    if not words:
        return []
    indexed = [word for word in words if len(word) > _SHORT or not as_prefixes] or [max(words, key=len)]
    query = _Query(indexed, [word for word in words if word not in indexed], as_prefixes, with_text)
    rows = _find_in_sqlite(db, query, limit) if db.is_sqlite else _find_in_mysql(db, query, limit)
    return [Hit(key & (1 << _EDITION_BITS) - 1, own.split()) for key, own in sorted(rows)]


def _find_in_sqlite(db: Database, query: _Query, limit: int) -> Sequence[Any]:
    star = "*" if query.as_prefixes else ""
    conditions = ["search MATCH ?", *("INSTR(' ' || words, ?)" for _ in query.checked)]
    if query.with_text:
        conditions.append(_HAS_TEXT.format("rowid"))
    terms = " ".join(f'"{word}"{star}' for word in query.indexed)
    sql = f"SELECT rowid, words FROM search WHERE {' AND '.join(conditions)} ORDER BY rowid LIMIT ?"
    with db.begin() as connection:
        return connection.exec_driver_sql(sql, (terms, *(f" {word}" for word in query.checked), limit)).all()


def _find_in_mysql(db: Database, query: _Query, limit: int) -> Sequence[Any]:
    """Go through the books of the rarest word, and keep those that have the others."""
    has_word = "word LIKE CONCAT(%s, '%%')" if query.as_prefixes else "word = %s"
    end_of_word = "" if query.as_prefixes else " "
    order = "word, w.rowid" if query.as_prefixes else "w.rowid"  # the index's own order, so that nothing is sorted
    with db.begin() as connection:
        words = list(query.indexed)
        if len(words) > 1:
            count = f"SELECT COUNT(*) FROM (SELECT 1 FROM search_words WHERE {has_word} LIMIT %s) AS counted"
            words.sort(key=lambda word: connection.exec_driver_sql(count, (word, _MAX_COUNTED)).scalar_one())
        rarest, *others = words + query.checked
        conditions = [has_word, *("LOCATE(%s, CONCAT(' ', words, ' '))" for _ in others)]
        if query.with_text:
            conditions.append(_HAS_TEXT.format("w.rowid"))
        sql = (
            "SELECT s.rowid, words FROM search_words AS w STRAIGHT_JOIN search AS s ON s.rowid = w.rowid "
            f"WHERE {' AND '.join(conditions)} ORDER BY {order} LIMIT %s"
        )
        return connection.exec_driver_sql(sql, (rarest, *(f" {word}{end_of_word}" for word in others), limit)).all()
