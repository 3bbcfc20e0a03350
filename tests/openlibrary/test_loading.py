import gzip
import os
import random
from collections import Counter

import pytest

from olclassify import demo
from olclassify.errors import DumpError, ServiceError
from olclassify.records import Author, Edition, Work
from olclassify.services.openlibrary.dumps import in_folder
from olclassify.services.openlibrary.loading import load_newest
from olclassify.store import catalogue, open_database, scans, state
from tests.books import learned_from
from tests.services import HTML

EDITIONS = "ol_dump_editions_{}.txt.gz"


def edition(n, work=None, **fields):
    return {"key": f"/books/OL{n}M", "title": f"Book {n}", "works": [{"key": f"/works/OL{work or n}W"}], **fields}


def scanned(n, **fields):
    return edition(n, ocaid=f"scan{n}", **{"language": "eng", **fields})


def stored(db, kind=Edition):
    return catalogue.find(db, kind, range(5_000))


@pytest.fixture
def load(db, settings, tmp_path):
    def load(date=None, editions=(), data=None, **changes):
        if date:
            path = demo.write_dump(tmp_path / "dumps", "editions", date, editions)
            path.write_bytes(path.read_bytes() if data is None else data(path.read_bytes()))
        return load_newest(db, settings.model_copy(update={"dumps": tmp_path / "dumps", **changes}))

    return load


HUNDRED = [scanned(n) for n in range(1, 101)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lambda _: gzip.compress(b""), "is empty"),
        (lambda whole: whole[: len(whole) * 6 // 10], "is cut off"),
        (lambda whole: whole[:200] + bytes(50) + whole[250:], "is damaged"),
        (lambda _: HTML, "is damaged"),
        (lambda _: gzip.compress(b"a,b\n" * 99), "no Open Library dump"),
        (lambda _: gzip.compress(bytes(10**7)) * 30, "times its size"),
        (lambda whole: gzip.compress(b"".join(gzip.decompress(whole).splitlines(True)[:40])), "is not whole"),
    ],
)
def test_a_broken_dump_changes_nothing(db, load, data, cause):
    load("2026-02-28", HUNDRED)
    before = stored(db)
    with pytest.raises(DumpError, match=cause):
        load("2026-03-31", [{**book, "title": "New", "revision": 2} for book in HUNDRED], data)
    assert stored(db) == before
    assert state.DUMP.get(db)["date"] == "2026-02-28"


@pytest.mark.parametrize(
    "line", [b"/type/edition\t/books/OL7M\t1", b"/type/edition\t/books/OL7M\t1\t2020\t" + b'{"a":' * 10_000]
)
def test_a_bad_line_is_counted_and_its_book_is_not_deleted(db, load, caplog, line):
    def spoil(whole):
        lines = gzip.decompress(whole).split(b"\n")
        return gzip.compress(b"\n".join([*lines[:6], line, *lines[7:]]))

    books = [scanned(n) for n in range(1, 1_001)]
    load("2026-02-28", books)
    counts = load("2026-03-31", books, spoil)
    assert (counts["rows"], counts["skipped: bad row"]) == (999, 1)
    assert "line 7" in caplog.text
    assert len(stored(db)) == 1_000


def test_a_class_on_any_edition_counts_for_the_work_once(db, load):
    french = edition(1, work=9, language="fre", lc_classifications=["QK5"])
    others = [edition(n, lc_classifications=["QK5"]) for n in range(100, 600)]
    load(
        "2026-02-28",
        [french, *others, scanned(2, work=9), scanned(3, work=9, lc_classifications=["SH5"]), scanned(4)],
        records_per_class=5,
    )
    assert len(stored(db)) < 30
    assert scans.untried(db, classed=False, limit=9) == ["scan4"]
    (example,) = learned_from(db, 9)
    assert example.classes == ["QK5", "SH5"]


def test_the_sample_of_records_favours_rare_classes(db, load):
    load(
        "2026-02-28",
        [edition(n, lc_classifications=["PS1" if n > 10 else "QK1"]) for n in range(1, 3_000)],
        records_per_class=100,
    )
    classes = [book.classes for book in stored(db).values()]
    assert classes.count("QK1") == 10
    assert 70 < classes.count("PS1") < 130


def test_absence_deletes_only_what_is_older_than_the_dump_and_the_higher_revision_wins(db, load):
    load("2026-02-28", HUNDRED)
    catalogue.save(
        db, [Edition(500, 1, "2026-04-02", 500, title="Newer"), Edition(1, 5, "2026-04-02", 1, title="Edited")]
    )
    load("2026-03-31", [{**book, "last_modified": {"value": "2026-03-01"}} for book in HUNDRED[:-1]])
    assert sorted(stored(db)) == [*range(1, 100), 500]
    assert stored(db)[1].title == "Edited"


def test_old_content_under_a_new_date_deletes_nothing_added_since(db, load):
    load("2026-02-28", HUNDRED)
    catalogue.save(db, [Edition(500, 1, "2026-03-15", 500, title="Newer")])
    load("2026-03-31", HUNDRED)
    assert 500 in stored(db)


def test_merged_works_are_followed_through_a_chain(db, load, tmp_path):
    moves = [{"key": f"/works/OL{n}W", "location": f"/works/OL{n + 1}W"} for n in (1, 2)]
    demo.write_dump(
        tmp_path / "dumps", "redirects", "2026-02-28", [*moves, {"key": "/books/OL3M", "location": "/books/OL4M"}]
    )
    demo.write_dump(tmp_path / "dumps", "works", "2026-02-28", [{"key": "/works/OL3W", "subjects": ["Ferns"]}])
    load("2026-02-28", [scanned(1)])
    assert stored(db, Work)[stored(db)[1].work].subjects == "Ferns"


def test_a_download_survives_faults_and_happens_once(db, settings, services):
    services.stock(demo.books()).publish("2026-02-28").faults = 0.3
    name = EDITIONS.format("2026-02-28")
    (settings.home / "dumps/2026-02-28").mkdir(parents=True)
    (settings.home / "dumps/2026-02-28" / name).with_suffix(".part").write_bytes(
        services.files["ol_dump_2026-02-28"][name][:500]
    )
    assert load_newest(db, settings)["editions"] == 100
    assert stored(db, Author)[1].name == "Demo author 1"
    services.requests.clear()
    assert not load_newest(db, settings)
    assert not services.asked("/download")


def test_a_download_with_the_wrong_checksum_is_not_kept(db, settings, services):
    services.stock(demo.books()).publish("2026-02-28")
    name = EDITIONS.format("2026-02-28")
    services.scripts["GET", f"/node/ol_dump_2026-02-28/{name}"] = 200, services.files["ol_dump_2026-02-28"][name][::-1]
    with pytest.raises(DumpError, match="checksum"):
        load_newest(db, settings)
    assert not list(settings.home.glob("dumps/*/*"))


def test_latest_may_lead_nowhere(db, settings, services):
    services.stock(demo.books()).publish("2026-02-28")
    load_newest(db, settings)
    services.publish("2026-03-31").scripts["GET", f"/node/ol_dump_2026-03-31/{EDITIONS.format('2026-03-31')}"] = (
        404,
        HTML,
    )
    with pytest.raises(ServiceError, match="404"):
        load_newest(db, settings)
    assert not list(settings.home.glob("dumps/2026-03-31/*.gz"))
    assert len(stored(db)) == 100


def test_a_first_run_samples_whole_buckets_of_likely_open_books(db, settings, services, monkeypatch):
    monkeypatch.setattr("olclassify.services.openlibrary.rows.BLOCK", 2_000)
    numbers = random.Random(0).sample(range(1_000, 5_000), 3_000)
    buckets = [sorted(numbers[start : start + 300]) for start in range(0, 3_000, 300)]
    for n in (n for bucket in buckets for n in bucket):
        services.stock([(scanned(n, publish_date="1890" if n % 2 else "1995"), {"key": f"/works/OL{n}W"}, "")])
    services.publish("2026-02-28")
    counts = load_newest(db, settings.model_copy(update={"limit": 40}))
    chosen = sorted(stored(db))
    assert (counts["rows"], len(chosen), len(stored(db, Work))) == (300, 40, 40)
    assert all(n % 2 for n in chosen)
    assert chosen[-1] > buckets[0][250], "the head of a bucket is no fair sample"
    assert len(services.asked("/download")) == 1


def test_records_keeps_what_lacks_a_class_or_subjects_and_orphans_do_no_harm(db, load, tmp_path):
    demo.write_dump(tmp_path / "dumps", "works", "2026-02-28", [{"key": "/works/OL1W", "subjects": ["In library"]}])
    classed = [edition(n, lc_classifications=["QK1"]) for n in range(1, 200)]
    orphans = [{"key": "/books/OL300M", "title": "Bare"}, {"key": "/books/OL301M", "lc_classifications": ["QL1"]}]
    load("2026-02-28", classed + orphans, records=True, records_per_class=1, workers=2)
    assert {1, 300, 301} <= set(stored(db))
    assert len(stored(db)) < 9


def test_the_sample_is_the_same_however_many_workers_read_the_dump(settings, tmp_path, monkeypatch):
    monkeypatch.setattr("olclassify.services.openlibrary.rows.BLOCK", 2_000)
    monkeypatch.setattr(
        "olclassify.services.openlibrary.parallel._BUFFER_SIZE", 4_200
    )  # some blocks fit, and some do not
    classed = [edition(n, lc_classifications=["QK1" if n % 100 else "VK1"]) for n in range(1, 3_000)]
    demo.write_dump(tmp_path / "dumps", "editions", "2026-02-28", classed)
    samples = []
    for workers in (1, 3):
        changes = {"home": tmp_path / str(workers), "dumps": tmp_path / "dumps", "records_per_class": 100}
        own = settings.model_copy(update={"workers": workers, **changes})
        load_newest(db := open_database(own, create=True), own)
        samples.append(stored(db))
    sizes = Counter(record.classes for record in samples[0].values())
    assert samples[0] == samples[1]
    assert sizes["VK1"] == 29
    assert 70 < sizes["QK1"] < 130


def test_content_older_than_the_last_dumps_deletes_none_of_that(db, load):
    load("2026-02-28", [*HUNDRED, scanned(101, last_modified={"value": "2026-02-10"})])
    load("2026-03-31", HUNDRED)
    assert 101 in stored(db)


def test_files_that_are_uploaded_late_are_loaded_too(db, settings, services):
    files = services.stock(demo.books()).publish("2026-02-28").files["ol_dump_2026-02-28"]
    late = {name: files.pop(name) for name in list(files) if "works" in name}
    load_newest(db, settings)
    files |= late
    assert load_newest(db, settings)["works"] == 100


def test_a_file_saved_as_latest_does_not_hide_a_newer_dump(tmp_path):
    os.utime(demo.write_dump(tmp_path, "editions", "latest", HUNDRED), (0, 0))
    demo.write_dump(tmp_path, "editions", "2026-02-28", HUNDRED)
    assert in_folder(tmp_path)[0].date == "2026-02-28"
