"""Annif on the same books. It needs an environment of its own, since it and Luigi want different dateutils."""

import csv
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from benchmarks import corpus
from benchmarks.timing import Cost, measure

_BONSAI = "backend=omikuji\ncluster_balanced=False\ncluster_k=100\nmax_depth=3\nngram=2"
# Each project's settings, and the documents that it reads.
PROJECTS = {
    "titles": (_BONSAI, "titles"),
    "opening": (f"{_BONSAI}\ntransform=limit(5000)", "texts"),
    "svc": ("backend=svc\nmin_df=3", "texts"),
}
BEST_MIX = {"opening": 2, "titles": 1, "svc": 4}  # the weighted mean that Annif's ensemble takes

Scores = dict[str, Counter[str]]  # by edition, then by subclass


def install(work: Path) -> Path:
    if not (work / "venv/bin/annif").exists():
        subprocess.run([sys.executable, "-m", "venv", work / "venv"], check=True)
        subprocess.run([work / "venv/bin/pip", "install", "--quiet", "annif[omikuji]==1.5.*"], check=True)
    # Annif would download NLTK's sentence splitter. Its words do not depend on it, so an empty one will do.
    punkt = work / "nltk/tokenizers/punkt_tab/english"
    punkt.mkdir(parents=True, exist_ok=True)
    for name in ("collocations.tab", "sent_starters.txt", "abbrev_types.txt", "ortho_context.tab"):
        (punkt / name).touch()
    return work / "venv/bin/annif"


def _lay_out(folder: Path, work: Path) -> None:
    """As CSV, since Annif checks each line of JSON against a schema, which would be most of its time."""
    names = [f"{part}-{kind}" for part in ("train", "test") for kind in ("titles", "texts")]
    files, seen = {name: (work / f"{name}.csv").open("w", newline="", encoding="utf-8") for name in names}, set()
    writers = {name: csv.writer(file) for name, file in files.items()}
    for writer in writers.values():
        writer.writerow(["document_id", "text", "subject_uris"])
    for edition in corpus.editions(folder):
        classes, path = corpus.subclasses(edition.get("lc_classifications", [])), corpus.text_path(folder, edition)
        part, title = "train" if classes else "test", f"{edition.get('title', '')} {edition.get('subtitle', '')}"
        uris = " ".join(f"<lcc:{letters}>" for letters in classes)
        seen.update(classes)
        if classes or path:
            writers[f"{part}-titles"].writerow([edition["key"], title, uris])
        if path:
            writers[f"{part}-texts"].writerow([edition["key"], f"{title}\n{path.read_text(errors='replace')}", uris])
    for file in files.values():
        file.close()
    (work / "lcc.tsv").write_text("".join(f"<lcc:{letters}>\t{letters}\n" for letters in sorted(seen)))
    common = "language=en\nvocab=lcc\nanalyzer=snowball(english)"
    (work / "projects.cfg").write_text("".join(f"[{name}]\n{common}\n{own}\n\n" for name, (own, _) in PROJECTS.items()))


def run(folder: Path, work: Path) -> dict[str, tuple[Scores, Cost]]:
    """Scores, and the cost to train and to suggest. What `work` holds from an earlier run is used again."""
    work.mkdir(parents=True, exist_ok=True)
    annif, results = install(work), {}
    options = {"cwd": work, "env": os.environ | {"NLTK_DATA": str(work / "nltk")}, "stdout": sys.stderr}
    if not (work / "projects.cfg").exists():
        _lay_out(folder, work)
        measure(annif, "load-vocab", "lcc", "lcc.tsv", "--language", "en", **options)
    for name, (_, documents) in PROJECTS.items():
        if not (work / f"{name}.cost").exists():
            train = measure(annif, "train", name, f"train-{documents}.csv", **options)
            output = ["--limit", 100, "--no-include-doc", "--force", "--output", f"{name}.jsonl"]
            suggest = measure(annif, "index", name, f"test-{documents}.csv", *output, **options)
            (work / f"{name}.cost").write_text(json.dumps(Cost.total([train, suggest])))
        lines = corpus.read_lines(work / f"{name}.jsonl")
        scores = {
            line["document_id"]: Counter({hit["label"]: hit["score"] for hit in line["results"]}) for line in lines
        }
        results[name] = scores, Cost(*json.loads((work / f"{name}.cost").read_text()))
    mix: Scores = {edition: Counter() for edition in results["svc"][0]}
    for name, weight in BEST_MIX.items():
        for edition, scores in results[name][0].items():
            mix[edition].update({subclass: weight * score for subclass, score in scores.items()})
    return results | {"best mix": (mix, Cost.total(cost for _, cost in results.values()))}
