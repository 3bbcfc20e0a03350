"""Sentence pairs and word analogies, from the files that a user gives."""

import csv
import io
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

from olclassify.errors import InputError
from olclassify.formats.texts import read_file
from olclassify.progress import log

MAX_QUESTIONS = 50_000
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d{1,2})?", re.ASCII)

Pair = tuple[str, str, float]


def read_pairs(path: Path) -> list[Pair]:
    """Read pairs of sentences.

    A row's two longest cells are its sentences. The last column of numbers says how alike they are.
    """
    text = unicodedata.normalize("NFKC", read_file(path))
    rows = max((_rows(text, separator) for separator in "\t;,|"), key=lambda rows: len(_pairs(rows)))
    pairs = _pairs(rows)
    if len({score for *_, score in pairs}) < 2:
        raise InputError(f"{path} needs rows of two sentences and a score, and more than one score")
    if len(rows) - len(pairs) > 1:  # a header is one
        log.warning("%s: passed over %d rows that lack a sentence or a score", path, len(rows) - len(pairs))
    return _bounded(pairs, path)


def _rows(text: str, separator: str) -> list[list[str]]:
    # Files of tabs are seldom quoted, and their sentences may open with a quotation mark.
    quoting: Any = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, quoting=quoting, skipinitialspace=True)
    try:
        return [[cell.strip().strip('"') for cell in row] for row in reader if "".join(row).strip()]
    except csv.Error:
        return []


def _pairs(rows: list[list[str]]) -> list[Pair]:
    numeric = Counter(n for row in rows for n, cell in enumerate(row) if _NUMBER.fullmatch(cell))
    column = max((n for n in numeric if 2 * numeric[n] >= max(numeric.values())), default=0)
    pairs = []
    for row in (row for row in rows if len(row) > column and _NUMBER.fullmatch(row[column])):
        sentences = sorted((cell for cell in row if cell and not _NUMBER.fullmatch(cell)), key=len)[-2:]
        if len(sentences) == 2:
            pairs.append((sentences[0], sentences[1], float(row[column].replace(",", "."))))
    return pairs


def read_analogies(path: Path) -> list[list[str]]:
    """Read lines of four words, as in word2vec's questions-words.txt."""
    lines = (re.findall(r"[^\s,;|\"]+", line) for line in read_file(path).splitlines() if not line.startswith(":"))
    if not (questions := [words for words in lines if len(words) == 4]):
        raise InputError(f"{path} has no line of four words, such as: Athens Greece Rome Italy")
    return _bounded(questions, path)


def _bounded(questions: list[Any], path: Path) -> list[Any]:
    if len(questions) > MAX_QUESTIONS:
        raise InputError(f"{path} has more than {MAX_QUESTIONS:,} rows")
    return questions
