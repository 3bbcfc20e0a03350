"""Sentence pairs and word analogies, from the files that a user gives."""

import csv
import io
import re
from pathlib import Path
from typing import Any

from olclassify.errors import InputError
from olclassify.text.files import read_file

MAX_QUESTIONS = 50_000
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?", re.ASCII)

Pair = tuple[str, str, float]


def read_pairs(path: Path) -> list[Pair]:
    """A row's two longest cells are its sentences, and its last number is how alike they are."""
    text, readings = read_file(path), []
    for separator in "\t;,|":
        # Files of tabs are seldom quoted, and their sentences may open with a quotation mark.
        quoting: Any = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
        try:
            rows = list(
                csv.reader(io.StringIO(text, newline=""), delimiter=separator, quoting=quoting, skipinitialspace=True)
            )
        except csv.Error:
            continue
        readings.append([pair for row in rows if (pair := _pair([cell.strip().strip('"') for cell in row]))])
    pairs = max(readings, key=len, default=[])
    if len({score for *_, score in pairs}) < 2:
        raise InputError(f"{path} needs rows of two sentences and a score, and more than one score")
    return _bounded(pairs, path)


def _pair(cells: list[str]) -> Pair | None:
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    sentences = sorted((cell for cell in cells if cell and cell not in numbers), key=len)[-2:]
    return (
        (sentences[0], sentences[1], float(numbers[-1].replace(",", "."))) if numbers and len(sentences) == 2 else None
    )


def read_analogies(path: Path) -> list[list[str]]:
    """Lines of four words, as in word2vec's questions-words.txt."""
    lines = (re.findall(r"[^\s,;|\"]+", line) for line in read_file(path).splitlines() if not line.startswith(":"))
    if not (questions := [words for words in lines if len(words) == 4]):
        raise InputError(f"{path} has no line of four words, such as: Athens Greece Rome Italy")
    return _bounded(questions, path)


def _bounded(questions: list[Any], path: Path) -> list[Any]:
    if len(questions) > MAX_QUESTIONS:
        raise InputError(f"{path} has more than {MAX_QUESTIONS:,} rows")
    return questions
