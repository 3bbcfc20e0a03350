"""Run the benchmarks, and print their tables.

They need `make install`, mariadbd and wrk; `faults` and `cluster` need root.
WORK keeps first runs and made-up inputs, so a second call measures only what is missing.
"""

import argparse
import importlib
from pathlib import Path

from benchmarks.bench import Bench

NAMES = "accuracy nights storage ngrams dump server similar scale faults cluster discovery".split()
OF_RECORDS = (
    "records own_catalogue backlog curve tenfold members growth".split()
)  # asked for by name; they want no texts


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("folder", type=Path, help="dumps, and texts/ID/*_djvu.txt")
    parser.add_argument(
        "answers", type=Path, help='a line {"edition": KEY, "lcc": [CALL NUMBERS]} for each scored book'
    )
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=NAMES + OF_RECORDS, default=NAMES)
    parser.add_argument("--ocr", type=Path, help="a folder of real OCR texts, to count beside the longest books")
    parser.add_argument("--class-counts", type=Path, help="for growth: lines of a subclass, a tab and its works")
    parser.add_argument("--sizes", nargs="+", type=int, default=[100_000, 1_000_000], help="for growth: editions")
    parser.add_argument("--databases", nargs="+", choices=["sqlite", "mariadb"], default=["sqlite", "mariadb"])
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(
        given.folder.resolve(),
        given.answers.resolve(),
        given.work.resolve(),
        given.ocr,
        given.class_counts,
        tuple(given.sizes),
        tuple(given.databases),
    )
    for name in given.only:
        module = importlib.import_module(f"benchmarks.{name}")
        print(f"## {(module.__doc__ or name).splitlines()[0]}\n", flush=True)
        module.run(bench)


main()
