"""Run the benchmarks, and print their tables.

They need `make install`, mariadbd and wrk; `faults` and `cluster` need root.
WORK keeps first runs and made-up inputs, so a second call measures only what is missing.
"""

import argparse
import importlib
from pathlib import Path

from benchmarks.bench import Bench

NAMES = ("accuracy", "nights", "storage", "ngrams", "dump", "server", "scale", "faults", "cluster", "discovery")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("folder", type=Path, help="dumps, and texts/ID/*_djvu.txt")
    parser.add_argument(
        "answers", type=Path, help='a line {"edition": KEY, "lcc": [CALL NUMBERS]} for each scored book'
    )
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--ocr", type=Path, help="a folder of real OCR texts, to count beside the longest books")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(given.folder.resolve(), given.answers.resolve(), given.work.resolve(), given.ocr)
    for name in given.only:
        module = importlib.import_module(f"benchmarks.{name}")
        print(f"## {(module.__doc__ or name).splitlines()[0]}\n", flush=True)
        module.run(bench)


main()
