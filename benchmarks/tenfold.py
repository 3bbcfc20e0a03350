"""Training from a stream of the catalogue's records, and of ten times as many that are made by varying them."""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

import olclassify
from benchmarks.bench import Bench
from benchmarks.timing import measure, print_table
from olclassify.model.persistence import ModelFiles
from olclassify.training.records import read_records


def varied(model: ModelFiles, times: int) -> Iterator[olclassify.Example]:
    """Yield each record, and then others like it, each with another word in its title and another author."""
    rng = random.Random(0)
    for shard in read_records(model):
        words = [word for book in shard for word in book.title.split()]
        for book in shard:
            yield book
            for copy in range(1, times):
                title = book.title.split()
                title.insert(
                    rng.randrange(len(title) + 1), rng.choice(words) + rng.choice(["", "", "", "a", "en", "os"])
                )
                authors = [f"{name} {'abcdefghij'[copy]}" for name in book.authors]
                yield replace(book, title=" ".join(title), authors=authors, id=f"{book.id}-{copy}")


def run(bench: Bench) -> None:
    home = bench.trained_on_records()
    model = home.path / "models" / home.json("models", "--json")[0]["version"]
    costs = {times: measure(sys.executable, "-m", __name__, model, times) for times in (1, 10)}
    rows = [
        [times, round(own.cpu_seconds), own.cpu_seconds / costs[1].cpu_seconds, round(own.megabytes)]
        for times, own in costs.items()
    ]
    print_table(["Times the records", "Core seconds", "Of the first", "Peak MB"], rows)


if __name__ == "__main__":
    files = ModelFiles.open(Path(sys.argv[1]))
    sources = {"outline": files.spec.labels.outline, "authority": files.spec.authority}
    trained = olclassify.train(varied(files, int(sys.argv[2])), files.spec.config, **sources)
    print(f"Learned from {trained.spec.records:,} records", file=sys.stderr)
