"""`train` and `evaluate` on the same records as MARC, beside the nightly run's training."""

import json
import subprocess

from msgspec.structs import replace

from benchmarks import corpus, marc
from benchmarks.accuracy import score
from benchmarks.bench import Bench
from benchmarks.records import stored_books
from benchmarks.timing import OLCLASSIFY, measure, print_table


def run(bench: Bench) -> None:
    home, answers = bench.trained_on_records(), {line["edition"]: line for line in corpus.read_lines(bench.answers)}
    classed, scored, model = (bench.work / name for name in ("classed.mrc", "scored.mrc", "own.model"))
    if not scored.exists():
        marc.write(((key, book) for key, book in stored_books(home) if book.classes), classed)
        unclassed = (pair for pair in stored_books(home, "classes IS NULL") if pair[0] in answers)
        marc.write(((key, replace(book, classes=answers[key]["lcc"])) for key, book in unclassed), scored)
    model.unlink(missing_ok=True)
    cost = measure(*home.command("train", classed, "--output", model))
    evaluate = [OLCLASSIFY, "evaluate", scored, "--model-file", model, "--output", bench.work / "own.html", "--json"]
    figures = json.loads(subprocess.check_output(evaluate))

    ranked = {own["edition"]: [subclass["code"] for subclass in own["subclasses"]] for own in home.json("predictions")}
    _, subclass, *_ = score(ranked, {key: corpus.subclasses(line["lcc"]) for key, line in answers.items()})
    rows = [
        ["The nightly run", round(home.training_seconds()), 1.0, subclass],
        ["train", round(cost.cpu_seconds), cost.cpu_seconds / home.training_seconds(), figures["subclass_top1"]],
    ]
    print_table(["Trained by", "Core seconds", "Of the nightly run's", "Subclass"], rows)
