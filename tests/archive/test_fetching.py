import math
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from olclassify.errors import ServiceError
from olclassify.records import Edition
from olclassify.services.archive import cache, fetching
from olclassify.services.http import wait_turn
from olclassify.store import catalogue, scans
from olclassify.store.runs import days_from_today
from tests.program import NOWHERE
from tests.services import HTML


def fetch(db, settings, *names):
    catalogue.save(db, [Edition(n, 1, "2020", n, scan=name, priority=n) for n, name in enumerate(names, 1)])
    fetching.fetch(db, settings, fetching.plan(db, settings), math.inf)
    return {scan.id: scan.state for scan in scans.find(db, names).values()}


def test_each_scan_with_no_text_gets_its_reason_and_is_left_alone(db, settings, services):
    for name in ("refused", "page", "binary", "huge", "good"):
        services.add_text(name, {"page": HTML, "binary": bytes(99)}.get(name, "Ferns"))
    services.add_text("upload", "Mosses", name="41142 vol 1_djvu.txt")
    services.add_text("pictures", "", name="cover.jpg")
    services.scripts = {
        ("GET", "/metadata/dark"): (200, {"is_dark": True}),
        ("GET", "/metadata/lent"): (200, {"metadata": {"collection": ["inlibrary"]}}),
        ("GET", "/metadata/down"): (503, HTML),
        ("GET", "/metadata/odd"): (200, {"files": [7]}),
        ("GET", "/metadata/huge"): (200, {"files": [{"name": "huge_djvu.txt", "size": "200000000"}]}),
        ("GET", "/node/refused/refused_djvu.txt"): (403, HTML),
    }
    expected = {
        "dark": "dark",
        "absent": "missing",
        "refused": "restricted",
        "lent": "restricted",
        "down": "unavailable",
    }
    expected |= {
        "odd": "unavailable",
        "page": "not text",
        "binary": "not text",
        "huge": "too large",
        "pictures": "no text",
    }
    expected |= {"good": "fetched", "upload": "fetched"}
    assert fetch(db, settings, *expected) == expected
    assert {name for name in expected if cache.read(settings.home, name)} == {"good", "upload"}
    assert len(services.asked("/node/refused")) == 1
    assert services.agent.startswith("olclassify/") and "bot" in services.agent
    assert fetching.plan(db, settings) == ["down", "odd"]
    assert len(scans.to_retry(db, "archive", "2999-01-01", 99)) == 10


def test_a_download_that_is_refused_though_it_is_listed_as_open_never_gets_the_long_wait(db, settings, services):
    services.add_text("refused", "Ferns")
    services.scripts["GET", "/node/refused/refused_djvu.txt"] = 403, HTML
    for days in (1, 30):
        fetching.fetch(db, settings, ["refused"], math.inf)
        assert scans.find(db, ["refused"])["refused"].retry == days_from_today(days)


def test_passing_faults_are_retried(db, settings, services):
    names = [f"book{n}" for n in range(30)]
    for name in names:
        services.add_text(name, f"The text of {name}")
    services.faults = 0.3
    assert set(fetch(db, settings, *names).values()) == {"fetched"}
    assert cache.read(settings.home, "book7") == b"The text of book7"


def test_a_redirect_to_another_host_is_not_followed(db, settings, services):
    services.add_text("moved", "Ferns")
    elsewhere = services.url.replace("127.0.0.1", "localhost") + "/node/moved/moved_djvu.txt"
    services.scripts["GET", "/download/moved/moved_djvu.txt"] = 302, HTML, {"Location": elsewhere}
    assert fetch(db, settings, "moved") == {"moved": "unavailable"}
    assert not services.asked("/node")


def test_an_archive_that_is_down_is_no_fault_of_the_books(db, settings, services):
    names = [f"book{n}" for n in range(20)]
    services.scripts = {("GET", f"/metadata/{name}"): (200, {"error": "down"}) for name in names}
    with pytest.raises(ServiceError, match="seems to be down"):
        fetch(db, settings, *names)
    with pytest.raises(ServiceError, match="Cannot reach the Internet Archive"):
        fetch(db, settings.model_copy(update={"archive_url": NOWHERE}), *names)
    assert len(fetching.plan(db, settings)) == 20


def test_a_text_that_turns_up_in_the_folder_is_taken(db, settings, tmp_path):
    settings = settings.model_copy(update={"texts": tmp_path})
    assert fetch(db, settings, "late") == {"late": "missing"}
    (tmp_path / "late").mkdir()
    (tmp_path / "late/late_djvu.txt").write_text("Ferns")
    assert fetch(db, settings, "late") == {"late": "fetched"}


def test_a_night_takes_both_kinds_of_book_and_one_scan_of_each_work_first(db, settings):
    classed = [Edition(n, 1, "2020", max(n, 3), classes="QK", scan=f"classed{n}", priority=n) for n in range(1, 9)]
    catalogue.save(db, [*classed, Edition(20, 1, "2020", 20, scan="bare", priority=99)])
    assert fetching.plan(db, settings.model_copy(update={"max_books": 3})) == ["classed1", "bare", "classed4"]


def test_all_workers_share_one_pace(tmp_path):
    started = time.time()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: wait_turn(tmp_path, "archive", 0.02), range(11)))
    assert time.time() - started >= 0.2


def test_scans_that_always_fail_do_not_hold_up_the_rest(db, settings, services):
    broken = [f"broken{n}" for n in range(25)]
    services.scripts = {("GET", f"/metadata/{name}"): (200, {"nodownload": True}) for name in broken}
    services.add_text("good", "Ferns")
    scans.save(db, [scans.Scan(name, "unavailable", "archive", "2020-01-01") for name in broken])
    assert fetch(db, settings, *broken, "good")["good"] == "fetched"


def test_retries_do_not_wait_behind_the_backlog(db, settings):
    catalogue.save(db, [Edition(n, 1, "2020", n, scan=f"book{n}", priority=n) for n in range(1, 99)])
    scans.save(db, [scans.Scan("book98", "unavailable", "archive", "2020-01-01")])
    assert "book98" in fetching.plan(db, settings.model_copy(update={"max_books": 8}))
