"""Whole records with no text, beside Annif given the same fields. Rates are from the store to the stored prediction."""

import csv
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import annif, corpus
from benchmarks.accuracy import score
from benchmarks.bench import Bench, Home
from benchmarks.timing import measure, print_table
from lcc_mapping import subclass_letters
from olclassify.analysis.identifiers import dewey_number
from olclassify.book import Book
from olclassify.jobs.books import stored_works
from olclassify.records import edition_key
from olclassify.settings import Settings
from olclassify.store import open_database
from olclassify.store.database import batches

_PROJECT = "[svc]\nlanguage=en\nvocab=lcc\nanalyzer=snowball(english)\nbackend=svc\nngram=2\nmin_df=2\n"


def stored_books(home: Home) -> Iterator[tuple[str, Book]]:
    db = open_database(Settings(home=home.path))
    for batch in batches(work for (work,) in home.sql("SELECT DISTINCT work FROM editions")):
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


def _annif(home: Home, work: Path) -> tuple[dict[str, list[str]], float, float]:
    """Return its subclasses by edition, its core seconds to train, and its records a core second."""
    work.mkdir(exist_ok=True, parents=True)
    if not (work / "records.cost").exists():
        books, program = dict(stored_books(home)), annif.install(work)
        options = {"cwd": work, "env": os.environ | {"NLTK_DATA": str(work / "nltk")}, "stdout": sys.stderr}
        for part, is_classed in (("train", True), ("test", False)):
            with (work / f"{part}.csv").open("w", newline="", encoding="utf-8") as file:
                rows = (
                    [key, _as_text(b), " ".join(f"<lcc:{subclass_letters(c)}>" for c in b.classes)]
                    for key, b in books.items()
                    if bool(b.classes) == is_classed
                )
                csv.writer(file).writerows([["document_id", "text", "subject_uris"], *rows])
        seen = sorted({subclass_letters(c) for book in books.values() for c in book.classes})
        (work / "lcc.tsv").write_text("".join(f"<lcc:{letters}>\t{letters}\n" for letters in seen))
        (work / "projects.cfg").write_text(_PROJECT)
        measure(program, "load-vocab", "lcc", "lcc.tsv", "--language", "en", "--force", **options)
        train = measure(program, "train", "svc", "train.csv", **options)
        suggest = measure(
            program, "index", "svc", "test.csv", "--no-include-doc", "--force", "--output", "svc.jsonl", **options
        )
        (work / "records.cost").write_text(json.dumps([train.cpu_seconds, suggest.cpu_seconds]))
    ranked = {
        line["document_id"]: [hit["label"] for hit in line["results"]] for line in corpus.read_lines(work / "svc.jsonl")
    }
    training, suggesting = json.loads((work / "records.cost").read_text())
    return ranked, training, len(ranked) / suggesting


def nightly_rate(home: Home) -> float:
    """Return the records that the first run classified in a core second."""
    ((predicted,),) = home.sql("SELECT COUNT(*) FROM packed_predictions")
    return predicted / home.stage_seconds()["classify records"]


def run(bench: Bench) -> None:
    answers = {line["edition"]: corpus.subclasses(line["lcc"]) for line in corpus.read_lines(bench.answers)}
    rows: list[list[Any]] = []
    for model in ("linear", "ensemble"):
        home = bench.trained_on_records(model)
        ranked = {p["edition"]: [subclass["code"] for subclass in p["subclasses"]] for p in home.json("predictions")}
        costs = home.training_seconds(), nightly_rate(home)
        rows.append([f"olclassify {model}", *score(ranked, answers), *map(round, costs)])
    ranked, *costs_of_annif = _annif(home, bench.work / "annif")
    rows.append(["Annif svc", *score(ranked, answers), *map(round, costs_of_annif)])
    print_table(
        [
            "System",
            "Main class",
            "Subclass",
            "Among three",
            "Mean recall",
            "Core seconds to train",
            "Records a core second",
        ],
        rows,
    )
