"""Clean, tokenise, stem and store, beside the plain recipe: python -m benchmarks.ngrams MYSQL_URL TEXT...

The plain recipe calls NLTK for each token, and stores a row for each n-gram. It gets every tenth text, being slow.
The database must be an empty one, and is left full.
"""

import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path

from nltk.stem.snowball import EnglishStemmer
from nltk.tokenize import RegexpTokenizer

from benchmarks.timing import print_table
from olclassify.features import analyser, counting  # noqa: F401  # imported before the clock starts, as NLTK is
from olclassify.features.stop_words import STOP_WORDS
from olclassify.settings import Settings
from olclassify.store import Database, open_database, scans
from olclassify.text import shelf


def plain(db: Database, texts: list[Path]) -> float:
    """Megabytes a second."""
    started, words, stem = time.monotonic(), RegexpTokenizer(r"[^\W\d_]+"), EnglishStemmer().stem
    with db.begin() as connection:
        connection.exec_driver_sql(
            "CREATE TABLE plain (book INT, term VARBINARY(255), n INT, PRIMARY KEY (book, term))"
        )
    for book, path in enumerate(texts):
        stems = [stem(word[:30]) for word in words.tokenize(path.read_text().lower()) if word not in STOP_WORDS]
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
        shelf.keep(settings.home, name, path.read_bytes())
    scans.save(open_database(settings), [scans.Scan(name, scans.FETCHED, "folder") for name in names])
    by_size = [name for _, name in sorted(zip((path.stat().st_size for path in texts), names, strict=True))]
    started = time.monotonic()
    with ProcessPoolExecutor(workers, get_context("fork")) as pool:
        list(pool.map(_count, [settings] * workers, [by_size[n::workers] for n in range(workers)]))
    return megabytes(texts) / (time.monotonic() - started)


def megabytes(texts: list[Path]) -> float:
    return sum(path.stat().st_size for path in texts) / 1e6


def main(url: str, texts: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as home:
        settings = Settings(home=home, database=url)
        slow = plain(open_database(settings), texts[:: 10 if len(texts) > 20 else 1])
        one, two = ours(settings, texts, 1), ours(settings, texts, 2)
    print_table(
        ["Plain, MB/s", "One worker", "Times plain", "Two workers", "Times one"],
        [[slow, one, one / slow, two, two / one]],
    )


if __name__ == "__main__":
    main(sys.argv[1], list(map(Path, sys.argv[2:]))) if len(sys.argv) > 2 else sys.exit(__doc__)
