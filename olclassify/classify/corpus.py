"""Classify many texts, a file for each, on all cores."""

import csv
import io
import multiprocessing
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import IO, NamedTuple

from olclassify.analysis.reading import read_text
from olclassify.arrays import slices
from olclassify.book import Book
from olclassify.classify.files import classify_books
from olclassify.curation.curator import Curator
from olclassify.errors import InputError, describe
from olclassify.formats.columns import ADDED, STATUS, added_cells
from olclassify.formats.detection import open_records
from olclassify.formats.record_file import Options
from olclassify.formats.spreadsheet import safe_cell
from olclassify.formats.texts import read_file
from olclassify.model.classifier import Model
from olclassify.prediction import Prediction
from olclassify.processes import die_with_parent
from olclassify.progress import Progress

_AT_ONCE = 8  # texts, in one task
_shared: list[tuple[Model, Curator]] = []  # a forked worker finds them here, so that neither is copied


class TextResult(NamedTuple):
    file: str
    said: Prediction | None = None
    language: str = ""
    problem: str | None = None


def texts_in(paths: Iterable[Path]) -> list[Path]:
    """Return these files, and those at any depth in these folders that are not hidden."""
    found = []
    for path in paths:
        below = sorted(own for own in path.rglob("*") if own.is_file()) if path.is_dir() else []
        found += [own for own in below if "/." not in f"/{own.relative_to(path)}"] if path.is_dir() else [path]
    if not found:
        raise InputError("There is no file in that folder")
    return found


def classify_texts(model: Model, curator: Curator, paths: Sequence[Path], workers: int) -> Iterator[TextResult]:
    """Yield a result for each file, in order."""
    _shared[:] = [(model, curator)]
    first, *others = (paths[some] for some in slices(len(paths), _AT_ONCE))
    progress = Progress("Classifying texts", len(paths))
    yield from _classify(first)  # here, so that the workers start with all that it loads
    progress.advance(len(first))
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), die_with_parent) as pool:
        for results in pool.map(_classify, others) if workers > 1 else map(_classify, others):
            yield from results
            progress.advance(len(results))


def _classify(paths: Sequence[Path]) -> list[TextResult]:
    books, problems = {}, {}
    for path in paths:
        try:
            books[path] = Book(text=read_text(_text_of(path)))
        except (InputError, OSError) as error:
            problems[path] = describe(error)
    said = dict(zip(books, classify_books(*_shared[0], list(books.values())), strict=True))
    return [
        TextResult(str(path), said[path], books[path].text.language)
        if path in books
        else TextResult(str(path), problem=problems[path])
        for path in paths
    ]


def _text_of(path: Path) -> str:
    with path.open("rb") as file:
        if open_records(file, path.name, Options()):
            raise InputError(f"{path} is a file of records, and no text; classify it by itself")
    return read_file(path)


def write_table(results: Iterable[TextResult], output: IO[bytes], separator: str) -> None:
    """Write a row for each text, with its likeliest class. Its status says whether that is accepted."""
    text = io.TextIOWrapper(output, "utf-8", "backslashreplace", newline="")
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(["file", "language", "subclass", "accepted", *ADDED, "note"])
    for file, said, language, problem in results:
        if said:
            subclass = said.subclasses[0].code if said.subclasses else ""
            cells = [subclass, said.accepted, *added_cells(Book(), said, best_guess=True), said.note]
        else:
            cells = ["", "", *[""] * STATUS, f"not read: {problem}"]
        writer.writerow(map(safe_cell, [file, language, *cells]))
    text.detach()
