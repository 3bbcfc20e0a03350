"""Clean, tokenise, stem and store in MariaDB, beside the plain recipe.

The plain recipe calls NLTK for each token, and stores a row for each n-gram. It gets every tenth text, being slow.
"""

import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path

from nltk.stem.snowball import EnglishStemmer
from nltk.tokenize import RegexpTokenizer

from benchmarks.bench import Bench
from benchmarks.timing import print_table
from olclassify.analysis.stop_words import STOP_WORDS
from olclassify.services.archive import (
    cache,
    counting,  # imported before the clock starts, as NLTK is
)
from olclassify.settings import Settings
from olclassify.store import Database, open_database, scans


def plain(db: Database, texts: list[Path]) -> float:
    """Megabytes a second."""
    started, words, stem = time.monotonic(), RegexpTokenizer(r"[^\W\d_]+"), EnglishStemmer().stem
    with db.begin() as connection:
        connection.exec_driver_sql(
            "CREATE TABLE plain (book INT, term VARBINARY(255), n INT, PRIMARY KEY (book, term))"
        )
    for book, path in enumerate(texts):
        stems = [
            stem(word[:30])
            for word in words.tokenize(path.read_text(errors="replace").lower())
            if word not in STOP_WORDS
        ]
        counts = Counter(stems) + Counter(map(" ".join, pairwise(stems)))
        with db.begin() as connection:
            connection.exec_driver_sql(
                "INSERT INTO plain VALUES (%s, %s, %s)", [(book, *row) for row in sorted(counts.items())]
            )
    return megabytes(texts) / (time.monotonic() - started)


def _count(settings: Settings, names: list[str]) -> None:
    counting.count(open_database(settings), settings.home, names)


def ours(settings: Settings, texts: list[Path], workers: int) -> float:
    """Each worker is a new process that has stemmed nothing yet, as in a run."""
    names = [f"{workers}-{n}" for n in range(len(texts))]
    for name, path in zip(names, texts, strict=True):
        cache.keep(settings.home, name, path.read_bytes())
    scans.save(open_database(settings), [scans.Scan(name, scans.FETCHED, "folder") for name in names])
    by_size = [name for _, name in sorted(zip((path.stat().st_size for path in texts), names, strict=True))]
    started = time.monotonic()
    with ProcessPoolExecutor(workers, get_context("fork")) as pool:
        list(pool.map(_count, [settings] * workers, [by_size[n::workers] for n in range(workers)]))
    return megabytes(texts) / (time.monotonic() - started)


def megabytes(texts: list[Path]) -> float:
    return sum(path.stat().st_size for path in texts) / 1e6


def run(bench: Bench) -> None:
    corpora = {
        "The 100 longest": sorted(bench.folder.glob("texts/*/*.txt"), key=lambda path: path.stat().st_size)[-100:]
    }
    corpora |= {"Real OCR": sorted(bench.ocr.rglob("*.txt"))} if bench.ocr else {}
    rows = []
    with bench.mariadb() as server:
        for name, texts in corpora.items():
            with tempfile.TemporaryDirectory(dir=bench.work) as home:
                settings = Settings(home=home, database=server.new_database())
                slow = plain(open_database(settings), texts[:: 10 if len(texts) > 20 else 1])
                one, two = ours(settings, texts, 1), ours(settings, texts, 2)
            rows.append([name, round(megabytes(texts)), slow, one, one / slow, two, two / one])
    print_table(["Texts", "MB", "Plain, MB/s", "One worker", "Times plain", "Two workers", "Times one"], rows)
