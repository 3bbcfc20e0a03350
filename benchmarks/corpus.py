"""A folder of ol_dump_KIND_DATE.txt.gz files and texts/ID/*_djvu.txt, read plainly, for the baselines."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lcc_mapping import parse
from olclassify.services.openlibrary.dumps import in_folder


def editions(folder: Path) -> Iterator[dict[str, Any]]:
    path = in_folder(folder)[0].files["editions"]
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from (json.loads(line.split("\t", 4)[4]) for line in lines)


def text_path(folder: Path, edition: dict[str, Any]) -> Path | None:
    return min((folder / "texts" / edition["ocaid"]).glob("*_djvu.txt"), default=None) if "ocaid" in edition else None


def subclasses(call_numbers: list[str]) -> list[str]:
    return [found.subclass for found in map(parse, call_numbers) if found]


def read_lines(path: Path) -> list[Any]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
