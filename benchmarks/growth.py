"""What each command and page costs as a made-up catalogue grows, in seconds. Every book is a record with no text."""

import re
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import requests

from benchmarks.bench import Bench, Home
from benchmarks.made_up import word, write_dumps
from benchmarks.timing import measure, print_table
from olclassify.records import Edition
from olclassify.settings import Settings
from olclassify.store import catalogue, open_database

_COMMANDS = ["run", "review export", "export --offline", "stats", "status", "models", "similar OL5M", "classify OL5M"]
_PAGES = [
    "/books/OL5M",
    "/",
    "/status",
    "/metrics",
    "/search?q=a",
    f"/search?q={word(0)[0]}",
    f"/search?q={word(76)}",
    f"/search?q={word(76)[:3]}",
    "/shelves/PS",
    "/shelves/P?source=predicted&page=20",
    "/authors/OL5A",
    "/api/books/OL5M",
    "/similar/OL5M.json",
    "/review/queue",
    "/review/queue?class=QK&kind=class",
]
_QUIET: Any = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def _pages(home: Home) -> dict[str, Any]:
    with subprocess.Popen(
        home.command("--set=review_token=t", "serve", "--port", 0), stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = re.findall(r"http://\S+", server.stderr.readline())[0]

            def get(path: str) -> tuple[float, int]:
                started = time.monotonic()
                status = requests.get(url + path, headers={"Authorization": "Bearer t"}, timeout=120).status_code
                return time.monotonic() - started, status

            found: dict[str, Any] = {path: statistics.median(get(path)[0] for _ in range(5)) for path in _PAGES}
            with ThreadPoolExecutor(50) as clients:
                return found | {
                    "Failures among 50 clients": sum(status != 200 for _, status in clients.map(get, _PAGES * 15))
                }
        finally:
            server.terminate()


def _measure(bench: Bench, size: int, url: str | None) -> dict[str, Any]:
    folder = bench.work / f"made-up-{size}"
    shutil.rmtree(folder, ignore_errors=True)
    write_dumps(folder, "2026-01-31", size, bench.class_counts)
    settings = ("records=true", *([f"database={url}"] if url else []))
    home = Home(
        bench.work / f"growth-{size}-{'mariadb' if url else 'sqlite'}", folder, settings, local_texts=False
    ).clear()
    first, (status,) = home.first_run(), home.json("status", "--json")
    found: dict[str, Any] = {"First run": round(first.seconds), "Its core seconds": round(first.cpu_seconds)}
    found["Its peak, MB"] = round(first.megabytes)
    found |= {"Records learned from": status["model"]["records"], "Predictions": status["progress"]["classified"]}
    found["Bytes an edition"] = "" if url else (home.path / "olclassify.sqlite").stat().st_size // size
    found |= {f"`{name}`": measure(*home.command(*name.split()), **_QUIET).seconds for name in _COMMANDS}
    found |= {f"`{name}`" if name[0] == "/" else name: value for name, value in _pages(home).items()}
    print(size, found, file=sys.stderr, flush=True)

    db = open_database(Settings(home=home.path, database=url))
    edited = list(catalogue.find(db, Edition, range(1, size, size // 5_000)).values())
    for edition in edited:
        edition.revision, edition.title = 9, f"{edition.title} anew"
    catalogue.save(db, edited)
    measure(*home.command("models", "pin"), **_QUIET)  # in a small catalogue, these changes would be enough to train on
    found["A night after 5,000 edits"] = measure(*home.command("run"), **_QUIET).seconds
    write_dumps(folder, "2026-02-28", size, bench.class_counts, changed=0.02)
    found["A new dump with 2% changed"] = measure(*home.command("run"), **_QUIET).seconds
    return found | {"Predictions made for it": home.json("status", "--json")[0]["runs"][0]["counts"]["predictions"]}


def run(bench: Bench) -> None:
    columns = {}
    for database in bench.databases:
        for size in bench.sizes:
            with ExitStack() as stack:
                url = stack.enter_context(bench.mariadb()).new_database() if database == "mariadb" else None
                columns[f"{database}, {size:,}"] = _measure(bench, size, url)
    print_table(
        ["", *columns], [[name, *(own[name] for own in columns.values())] for name in next(iter(columns.values()))]
    )
