"""Accuracy and cost beside Annif: python -m benchmarks.accuracy FOLDER ANSWERS WORK

FOLDER has dumps and texts/. ANSWERS has a line {"edition": KEY, "lcc": [CALL NUMBERS]} for each book to be scored,
whose class the dump lacks. WORK keeps what each system made, so a second call measures only what is missing.
"""

import argparse
import json
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks import annif, corpus
from benchmarks.damage import as_scanned
from benchmarks.timing import OLCLASSIFY, measure, print_table
from olclassify.features.counting import read_text
from olclassify.models.classifier import Book, Classifier
from olclassify.models.folder import ModelFolder

Ranked = dict[str, list[str]]  # subclasses by edition, the likeliest first


def score(ranked: Ranked, answers: dict[str, list[str]]) -> list[float]:
    """Main class, subclass, subclass among three, and the mean recall of the subclasses with three answers or more."""
    said = {edition: ranked.get(edition) or ["?"] for edition in answers}
    by_subclass = defaultdict(list)
    for edition, truth in answers.items():
        by_subclass[truth[0]].append(said[edition][0] in truth)
    return [
        mean(float(said[edition][0][0] in {letters[0] for letters in truth}) for edition, truth in answers.items()),
        *(mean(float(bool(set(said[e][:top]) & set(truth))) for e, truth in answers.items()) for top in (1, 3)),
        float(mean(mean(hits) for hits in by_subclass.values() if len(hits) >= 3)),
    ]


def run_ours(folder: Path, home: Path, model: str) -> tuple[list[Any], float]:
    """Predictions, and the CPU seconds of a whole first run."""
    command = [OLCLASSIFY, "--home", home]
    if not (home / "seconds").exists():
        cost = measure(*command, "run", "--dumps", folder, "--texts", folder / "texts", "--model", model)
        (home / "seconds").write_text(str(cost.cpu_seconds))
    lines = subprocess.check_output([*command, "predictions"]).splitlines()
    return list(map(json.loads, lines)), float((home / "seconds").read_text())


def on_damaged_texts(folder: Path, model: ModelFolder, scored: dict[str, Any]) -> Ranked:
    editions = [edition for edition in corpus.editions(folder) if edition["key"] in scored]
    books = []
    for edition in editions:
        text = path.read_text(errors="replace") if (path := corpus.text_path(folder, edition)) else ""
        title = ": ".join(filter(None, [edition.get("title"), edition.get("subtitle")]))
        books.append(Book(title, text=read_text(as_scanned(text, title))))
    said = Classifier(model).classify(books)
    return {e["key"]: [subclass.code for subclass in p.subclasses] for e, p in zip(editions, said, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("folder", "answers", "work"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--models", nargs="*", default=["ensemble", "linear", "forest"])
    parser.add_argument("--no-annif", action="store_true")
    given = parser.parse_args()
    answers = {line["edition"]: corpus.subclasses(line["lcc"]) for line in corpus.read_lines(given.answers)}

    rows: list[list[Any]] = []
    for model in given.models:
        predictions, seconds = run_ours(given.folder, given.work / model, model)
        ranked = {p["edition"]: [subclass["code"] for subclass in p["subclasses"]] for p in predictions}
        rows.append([f"olclassify {model}", *score(ranked, answers), round(seconds)])
        if model == "ensemble":
            damaged = on_damaged_texts(given.folder, ModelFolder(given.work / model, predictions[0]["model"]), answers)
            rows.append(["the same, on texts with OCR damage", *score(damaged, answers), ""])
    for name, (scores, seconds) in ({} if given.no_annif else annif.run(given.folder, given.work / "annif")).items():
        ranked = {edition: [subclass for subclass, _ in hits.most_common(3)] for edition, hits in scores.items()}
        rows.append([f"Annif {name}", *score(ranked, answers), round(seconds)])
    print_table(["System", "Main class", "Subclass", "Among three", "Mean recall", "CPU seconds"], rows)


if __name__ == "__main__":
    main()
