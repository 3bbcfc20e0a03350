"""The default model, trained on half a million made-up records."""

from benchmarks.bench import Bench, Home
from benchmarks.made_up import write_dumps
from benchmarks.records import nightly_rate
from benchmarks.timing import print_table


def run(bench: Bench) -> None:
    folder = bench.work / "made-up-classed"
    write_dumps(folder, "2026-01-31", 740_000, bench.class_counts, classed=0.93)
    home = Home(bench.work / "half-million", folder, ("records=true",), local_texts=False)
    cost, (status,) = home.first_run(), home.json("status", "--json")
    figures = status["model"]["records"], home.training_seconds(), cost.cpu_seconds, cost.megabytes, nightly_rate(home)
    header = ["Records learned from", "Core seconds to train", "In all", "Peak MB", "Records a core second"]
    print_table(header, [list(map(round, figures))])
