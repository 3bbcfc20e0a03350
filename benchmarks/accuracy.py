"""Accuracy and cost beside Annif. Ours is a whole first night; Annif's, to train and suggest."""

from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

import olclassify
from benchmarks import annif, corpus
from benchmarks.bench import Bench
from benchmarks.damage import as_scanned
from benchmarks.timing import print_table

Ranked = dict[str, list[str]]  # subclasses by edition, the likeliest first


def score(ranked: Ranked, answers: dict[str, list[str]]) -> list[float]:
    """Main class, subclass, subclass among three, and the mean recall of the subclasses with three answers or more."""
    said = {edition: ranked.get(edition) or ["?"] for edition in answers}
    by_subclass = defaultdict(list)
    for edition, truth in answers.items():
        by_subclass["".join(truth[:1])].append(said[edition][0] in truth)
    return [
        mean(float(said[edition][0][0] in {letters[0] for letters in truth}) for edition, truth in answers.items()),
        *(mean(float(bool(set(said[e][:top]) & set(truth))) for e, truth in answers.items()) for top in (1, 3)),
        float(mean(mean(hits) for hits in by_subclass.values() if len(hits) >= 3)),
    ]


def on_damaged_texts(folder: Path, model: Path, scored: dict[str, Any]) -> Ranked:
    editions = [edition for edition in corpus.editions(folder) if edition["key"] in scored]
    books = []
    for edition in editions:
        text = path.read_text(errors="replace") if (path := corpus.text_path(folder, edition)) else ""
        title = ": ".join(filter(None, [edition.get("title"), edition.get("subtitle")]))
        books.append(olclassify.Book(title, as_scanned(text, title)))
    said = olclassify.load(model).predict(books)
    return {e["key"]: [subclass.code for subclass in p.subclasses] for e, p in zip(editions, said, strict=True)}


def run(bench: Bench) -> None:
    answers = {line["edition"]: corpus.subclasses(line["lcc"]) for line in corpus.read_lines(bench.answers)}
    rows: list[list[Any]] = []
    for model in ("ensemble", "linear", "forest"):
        home = bench.trained(model)
        predictions = home.json("predictions")
        ranked = {p["edition"]: [subclass["code"] for subclass in p["subclasses"]] for p in predictions}
        rows.append([f"olclassify {model}", *score(ranked, answers), *map(round, home.first_run()[:2])])
        if model == "ensemble":
            damaged = on_damaged_texts(bench.folder, home.path / "models" / predictions[0]["model"], answers)
            rows.append(["the same, on texts with OCR damage", *score(damaged, answers), "", ""])
    for name, (scores, cost) in annif.run(bench.folder, bench.work / "annif").items():
        ranked = {edition: [subclass for subclass, _ in hits.most_common(3)] for edition, hits in scores.items()}
        rows.append([f"Annif {name}", *score(ranked, answers), round(cost.seconds), round(cost.cpu_seconds)])
    print_table(["System", "Main class", "Subclass", "Among three", "Mean recall", "Seconds", "Core seconds"], rows)
