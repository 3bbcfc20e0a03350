"""Records with no text, beside Annif given the same fields. Both rates leave out the time to load the model."""

import csv
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

import olclassify
from benchmarks import annif, corpus
from benchmarks.accuracy import score
from benchmarks.bench import Bench, Home
from benchmarks.timing import OLCLASSIFY, Cost, measure, print_table
from lcc_mapping import subclass_letters
from olclassify.analysis.identifiers import dewey_number
from olclassify.book import Book
from olclassify.records import edition_key
from olclassify.settings import Settings
from olclassify.store import open_database
from olclassify.store.books import stored_works
from olclassify.store.database import batches

_COMMON = "language=en\nvocab=lcc\nanalyzer=snowball(english)\nngram=2\nmin_df=2\n"
_PROJECTS = {"svc": "backend=svc", "bonsai": "backend=omikuji\ncluster_balanced=False\ncluster_k=100\nmax_depth=3"}


def stored_books(home: Home, which: str = "true") -> Iterator[tuple[str, Book]]:
    """Yield the books of the works that have an edition for which a condition in SQL holds."""
    db = open_database(Settings(home=home.path))
    for batch in batches(work for (work,) in home.sql(f"SELECT DISTINCT work FROM editions WHERE {which}")):
        yield from ((edition_key(e.id), own.book(e)) for own in stored_works(db, batch).values() for e in own.editions)


def _as_text(book: Book) -> str:
    """Return every field as one text.

    Annif drops words with no letters, so each prefix of a Dewey number becomes one.
    """
    digits = [number.replace(".", "") for number in map(dewey_number, book.dewey) if number]
    prefixes = [
        "ddc" + own[:end].translate(str.maketrans("0123456789", "bcdfghjkmn")) for own in digits for end in range(1, 7)
    ]
    return " . ".join(
        [
            book.title,
            *book.other_titles,
            *book.subjects,
            book.description,
            book.contents,
            *book.authors,
            *book.series,
            *book.publishers,
            *prefixes,
        ]
    )


def _lay_out(home: Home, work: Path) -> None:
    books = dict(stored_books(home))
    for part, is_classed in (("train", True), ("test", False)):
        with (work / f"{part}.csv").open("w", newline="", encoding="utf-8") as file:
            rows = (
                [key, _as_text(book), " ".join(f"<lcc:{subclass_letters(own)}>" for own in book.classes)]
                for key, book in books.items()
                if bool(book.classes) == is_classed
            )
            csv.writer(file).writerows([["document_id", "text", "subject_uris"], *rows])
    seen = sorted({subclass_letters(own) for book in books.values() for own in book.classes})
    (work / "lcc.tsv").write_text("".join(f"<lcc:{letters}>\t{letters}\n" for letters in seen))
    (work / "projects.cfg").write_text("".join(f"[{name}]\n{_COMMON}{own}\n\n" for name, own in _PROJECTS.items()))


def _annif(home: Home, work: Path, name: str) -> tuple[dict[str, list[str]], list[float]]:
    """Return a project's subclasses by edition, and its costs. What `work` holds of its training is used again."""
    program = annif.install(work)
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    options = {"cwd": work, "env": os.environ | threads | {"NLTK_DATA": str(work / "nltk")}, "stdout": sys.stderr}
    if not (work / "projects.cfg").exists():
        _lay_out(home, work)
        measure(program, "load-vocab", "lcc", "lcc.tsv", "--language", "en", "--force", **options)
    if not (trained := work / f"{name}.training").exists():
        trained.write_text(json.dumps(measure(program, "train", name, "train.csv", "--jobs", 1, **options)))
    (work / "one.csv").write_text("document_id,text,subject_uris\n1,Ferns of Kentucky,\n")
    first, every = (
        measure(program, "index", name, documents, "--no-include-doc", "--force", "--output", "said.jsonl", **options)
        for documents in ("one.csv", "test.csv")
    )
    lines = corpus.read_lines(work / "said.jsonl")
    size = sum(path.stat().st_size for path in (work / "data/projects" / name).rglob("*") if "train" not in path.name)
    rate = len(lines) / (every.cpu_seconds - first.cpu_seconds)
    costs = [Cost(*json.loads(trained.read_text())).cpu_seconds, rate, size / 1e6, first.seconds]
    return {line["document_id"]: [hit["label"] for hit in line["results"]] for line in lines}, costs


def _ours(home: Home) -> tuple[dict[str, list[str]], list[float]]:
    file = home.path / "exported.model"
    subprocess.run(home.command("models", "export", file), check=True, stdout=subprocess.DEVNULL)
    model = olclassify.load(file)
    books = {key: book for key, book in stored_books(home, "classes IS NULL") if not book.classes}
    with threadpool_limits(1):
        model.predict([Book("Ferns of Kentucky")])
        started = time.process_time()
        said = model.predict(books.values())
        rate = len(said) / (time.process_time() - started)
    asking = OLCLASSIFY, "classify", "--title", "Ferns of Kentucky", "--model-file", file
    first = measure(*asking, cwd=home.path, env={"PATH": os.environ["PATH"]}, stdout=subprocess.DEVNULL)
    ranked = {key: [subclass.code for subclass in own.subclasses] for key, own in zip(books, said, strict=True)}
    return ranked, [home.training_seconds(), rate, file.stat().st_size / 1e6, first.seconds]


def nightly_rate(home: Home) -> float:
    """Return the records that the first run classified in a core second."""
    ((predicted,),) = home.sql("SELECT COUNT(*) FROM packed_predictions")
    return predicted / home.stage_seconds()["classify records"]


def run(bench: Bench) -> None:
    answers = {line["edition"]: corpus.subclasses(line["lcc"]) for line in corpus.read_lines(bench.answers)}
    homes = {model: bench.trained_on_records(model) for model in ("ensemble", "linear")}
    results = {f"olclassify {model}": _ours(home) for model, home in homes.items()}
    (bench.work / "annif").mkdir(exist_ok=True)
    results |= {f"Annif {name}": _annif(homes["linear"], bench.work / "annif", name) for name in _PROJECTS}
    rows: list[list[Any]] = [
        [name, *score(ranked, answers), *map(round, costs[:3]), f"{costs[3]:.1f}"]
        for name, (ranked, costs) in results.items()
    ]
    header = ["System", "Main class", "Subclass", "Among three", "Mean recall", "Core seconds to train"]
    print_table([*header, "Records a core second", "Model, MB", "Seconds to a first answer"], rows)
