"""A cataloguer's file of the unclassed records, classified from a model file, beside the nightly run."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from benchmarks import marc
from benchmarks.bench import Bench
from benchmarks.records import nightly_rate, stored_books
from benchmarks.timing import OLCLASSIFY, measure, print_table
from olclassify.book import Book

_LISTS = ("authors", "dewey", "isbns", "series", "subjects")


def _write(books: Sequence[Book], path: Path) -> None:
    if path.suffix == ".mrc":
        marc.write(((str(n), book) for n, book in enumerate(books)), path)
        return
    rows = ({"title": b.title, "summary": b.description} | {n: "; ".join(getattr(b, n)) for n in _LISTS} for b in books)
    table = pd.DataFrame(rows).replace(r"[\x00-\x1f]", " ", regex=True)
    table.to_csv(path, index=False) if path.suffix == ".csv" else table.to_excel(path, index=False)


def run(bench: Bench) -> None:
    home, model, rows = bench.trained_on_records(), bench.work / "backlog.model", []
    subprocess.run(home.command("models", "export", model), check=True, stdout=subprocess.DEVNULL)
    books = [book for _, book in stored_books(home, "classes IS NULL") if not book.classes]
    for suffix in ("csv", "xlsx", "mrc"):
        given, output, costs = bench.work / f"backlog.{suffix}", bench.work / f"classified.{suffix}", []
        for count in (len(books) // 10, len(books)):
            _write(books[:count], given)
            output.unlink(missing_ok=True)
            costs.append(measure(OLCLASSIFY, "classify", given, "--model-file", model, "--output", output))
        rate = 0.9 * len(books) / (costs[1].cpu_seconds - costs[0].cpu_seconds)  # which leaves out the start
        rows.append([suffix, len(books), round(rate), rate / nightly_rate(home), *(round(c.megabytes) for c in costs)])
    print_table(["File", "Records", "A core second", "Of the nightly rate", "Peak MB for a tenth", "Peak MB"], rows)
