"""Reading a dump into SQLite, beside a bare gzip and json loop.

The dump is made up, with Open Library's shares: 49% with a class, 15% with a scan, two thirds in English.
Like a real one, it is 256 buckets, each in order of key.
"""

import gzip
import json
import random
import shutil
import sys
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.timing import measure, print_table
from lcc_mapping.call_numbers import subclasses

_BARE = "import gzip, json, sys\nfor line in gzip.open(sys.argv[1], 'rt'): json.loads(line.split('\\t', 4)[4])"
_OURS = """import sys
from olclassify.services.openlibrary.loading import load_newest
from olclassify.settings import Settings
from olclassify.store import open_database
settings = Settings(home=sys.argv[1] + "/home", dumps=sys.argv[1], workers=2)
print(dict(load_newest(open_database(settings, create=True), settings)), file=sys.stderr)"""


def make(path: Path, rows: int) -> None:
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlucm", k=rng.randint(3, 9))) for _ in range(20_000)]
    letters = rng.sample(sorted(code for code in subclasses() if len(code) < 3), 200)
    classes = rng.choices(letters, [1 / rank for rank in range(2, 202)], k=100_000)  # the commonest has a tenth
    stamp = {"type": "/type/datetime", "value": "2026-01-01T00:00:00.000000"}

    def phrase(length: int) -> str:
        return " ".join(rng.choices(words, k=length))

    # Text that we never read is the slow part to make, so rows share it.
    rests = [
        json.dumps(
            {
                "publishers": [phrase(3)],
                "subjects": [phrase(2) for _ in range(4)],
                "notes": phrase(12),
                "pagination": "xii, 301 p.",
            }
            | {
                "isbn_10": [str(rng.getrandbits(32))],
                "source_records": [f"marc:{phrase(4)}"],
                "publish_places": [phrase(1)],
            }
            | {"title": phrase(5), "subtitle": phrase(4), "publish_date": str(rng.randint(1850, 2025))}
            | {
                "languages": [{"key": f"/languages/{rng.choice(['eng', 'eng', 'ger'])}"}],
                "type": {"key": "/type/edition"},
            }
            | {"revision": 3, "latest_revision": 3, "created": stamp, "last_modified": stamp}
        )[1:]
        for _ in range(50_000)
    ]
    with gzip.open(path, "wt", compresslevel=1) as file:
        for n in (n for bucket in range(1, 257) for n in range(bucket, rows + 1, 256)):
            own = f'"key": "/books/OL{n}M", "works": [{{"key": "/works/OL{rng.randint(1, 2 * rows)}W"}}], '
            own += f'"authors": [{{"key": "/authors/OL{rng.randint(1, rows)}A"}}], '
            if rng.random() < 0.49:
                own += f'"lc_classifications": ["{rng.choice(classes)}{rng.randint(1, 9999)} .G{n % 99} 1990"], '
            if rng.random() < 0.15:
                own += f'"ocaid": "scan{n}", '
            file.write(f"/type/edition\t/books/OL{n}M\t3\t{stamp['value']}\t{{{own}{rng.choice(rests)}\n")


def _read(work: Path, rows: int) -> list[float]:
    folder = work / f"dump-{rows}"
    path = folder / "ol_dump_editions_2026-01-31.txt.gz"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        make(folder / "partial", rows)
        (folder / "partial").rename(path)
    shutil.rmtree(folder / "home", ignore_errors=True)
    bare, ours = measure(sys.executable, "-c", _BARE, path), measure(sys.executable, "-c", _OURS, folder)
    return [rows, round(bare.seconds), round(ours.seconds), bare.seconds / ours.seconds, round(ours.megabytes)]


def run(bench: Bench) -> None:
    header = ["Rows", "Bare loop, s", "olclassify, s", "Times as fast", "Peak MB"]
    print_table(header, [_read(bench.work, rows) for rows in (1_000_000, 5_000_000)])
