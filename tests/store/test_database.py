import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from olclassify.errors import DatabaseError
from olclassify.records import Edition
from olclassify.services.archive.counting import MAX_PACKED_BYTES
from olclassify.store import catalogue, database, runs, scans, schema, search
from olclassify.store.scans import Scan


def differences(connection):
    options = {"include_name": lambda name, kind, _: not (kind == "table" and name.startswith("search"))}
    return compare_metadata(MigrationContext.configure(connection, opts=options), schema.metadata)


def test_migrations_build_the_schema_and_can_be_rerun_after_a_crash(db):
    db.execute(text("DELETE FROM alembic_version"))
    database._migrate(db)
    with db.begin() as connection:
        assert differences(connection) == []
    assert database._revision(db) == database.REVISION


def test_an_earlier_releases_marks_for_never_and_at_once_become_dates(db):
    scans.save(db, [Scan("huge", "too large", "folder", retry="9"), Scan("gone", "lost", "folder", retry="0")])
    db.execute(text("UPDATE alembic_version SET version_num = '0006'"))
    database._migrate(db)
    found = scans.find(db, ["huge", "gone"])
    assert (found["huge"].retry, found["gone"].retry) == (runs.NEVER, runs.AT_ONCE)


def test_a_later_releases_database_is_refused(db):
    db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(DatabaseError, match="later release"):
        database._migrate(db)


def test_text_is_stored_as_it_is(db):
    book = Edition(10**14, 1, "2020-01-01", -1, title="𠀀 résumé'); DROP TABLE x; -- 100%s \\")
    catalogue.save(db, [book])
    assert catalogue.find(db, Edition, [book.id]) == {book.id: book}


def test_scans_differ_by_case_and_the_largest_value_fits(db):
    largest = b"\0" * MAX_PACKED_BYTES
    scans.save(db, [Scan("Polish", "counted", "folder"), Scan("polish", "dark", "folder")], [("Polish", largest)])
    assert list(scans.packed_ngrams(db, ["polish", "Polish"])) == [None, largest]


def test_the_higher_revision_wins(db):
    for revision in (2, 3, 1):
        catalogue.save(db, [Edition(1, revision, "2020-01-01", 1, title=str(revision))])
    assert catalogue.find(db, Edition, [1])[1].title == "3"


def test_a_load_leaves_its_table_indexed_even_after_a_crash(db):
    with db.begin() as connection:
        next(iter(schema.editions.indexes)).drop(connection)
    catalogue.save(db, [Edition(1, 1, "2020-01-01", 1)])
    with catalogue.bulk_load(db, Edition) as held:
        assert list(held) == [1]
    with db.begin() as connection:
        assert differences(connection) == []


def test_search_finds_whole_words_and_beginnings_in_order_of_rank(db):
    books = {1: (9, "fern spores _ roux"), 2: (4, "ferns _ _a7"), 3: (2, "fern _ 𠀀é"), 4: (3, "infernal spore _")}
    keys = {id: search.key_of(search.Rank.unpack(rank), id) for id, (rank, _) in books.items()}

    def find(query, **options):
        return [hit.edition for hit in search.find(db, query.split(), **options)]

    with db.begin() as connection:
        search.update(connection, [], [(keys[id], words.split()) for id, (_, words) in books.items()])
    assert (find("fern"), find("fern", limit=1), find("fern spore"), find("_a7"), find("𠀀é")) == (
        [3, 1],
        [3],
        [],
        [2],
        [3],
    )
    assert (find("fern", as_prefixes=True), find("spore fer", as_prefixes=True)) == ([3, 2, 1], [1])
    with db.begin() as connection:
        search.update(
            connection, [keys[1], keys[2], keys[3]], [(keys[1], ["moss", "_"]), (keys[2], books[2][1].split())]
        )
    assert (find("fern", as_prefixes=True), find("moss")) == ([2], [1])
