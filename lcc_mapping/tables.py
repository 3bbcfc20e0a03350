"""Outlines as tables: the built-in one, and tab-separated files."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import IO

from lcc_mapping.builtin import captions
from lcc_mapping.call_numbers import subclasses
from lcc_mapping.delimited import decode, read_table
from lcc_mapping.outline import Outline
from lcc_mapping.ranges import Range, parse_range, plain_code

MAX_BYTES = 20_000_000
MAX_RANGES_PER_SUBCLASS = 5_000
MAX_DEPTH = 30
_LETTERED = re.compile(r"[A-Z]{0,3}|([A-Z]{1,3})\d*-(?!\1\d)[A-Z]{1,3}\d*|KWX-.*")


class OutlineError(ValueError):
    """A file is no usable outline."""


@cache
def builtin_outline() -> Outline:
    return Outline(captions("classes"), captions("divisions"))


def outline_of(rows: Iterable[tuple[str, str]]) -> Outline:
    """Return an outline from (code, caption) rows. The built-in table fills in the subclasses that they leave out."""
    lettered: dict[str, str] = {}
    ranges: dict[str, dict[Range, tuple[str, str]]] = defaultdict(dict)
    for code, caption in rows:
        if span := parse_range(code):
            ranges[span.subclass].setdefault(span, (plain_code(code), caption))
        elif caption:
            lettered.setdefault(plain_code(code), caption)
    if not ranges:
        raise OutlineError("it holds no ranges such as QK504-638")
    kept = {code: caption for code, caption in captions("divisions").items() if _subclass_of(code) not in ranges}
    for subclass, spans in ranges.items():
        if len(spans) > MAX_RANGES_PER_SUBCLASS:
            raise OutlineError(f"subclass {subclass} has more than {MAX_RANGES_PER_SUBCLASS:,} ranges")
        widest = max(spans, key=lambda span: span.width)
        if len(spans) > 1 and all(widest.covers(span) for span in spans):
            del spans[widest]  # it only restates its subclass
        kept.update(spans.values())
    outline = Outline({code: lettered.get(code, caption) for code, caption in captions("classes").items()}, kept)
    if any(len(node.path) > MAX_DEPTH for node in outline):
        raise OutlineError(f"its ranges nest more than {MAX_DEPTH} deep")
    return outline


def _subclass_of(code: str) -> str:
    return code.rstrip("0123456789.-")


def read_outline(path: Path) -> Outline:
    """Read a table that has `code` and `caption` columns. Nesting follows from the codes."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise OutlineError(f"it is larger than {MAX_BYTES // 10**6} MB")
        rows = read_table(decode(path.read_bytes()), ("code", "caption"))
        return outline_of((_checked(row["code"], line), row["caption"].replace("\n", " ")) for line, row in rows)
    except (OSError, ValueError) as error:
        raise OutlineError(f"Cannot read the outline {path}: {getattr(error, 'strerror', None) or error}") from error


def _checked(code: str, line: int) -> str:
    """Return a code, unless its row would be lost. One such as KEA1-KEY599 only groups subclasses."""
    span = parse_range(code)
    if span.subclass not in subclasses() if span else not _LETTERED.fullmatch(plain_code(code)):
        raise OutlineError(f"line {line}: '{code[:40]}' is no class, and no range such as QK504-638")
    return code


def write_outline(rows: Iterable[tuple[str, str]], file: IO[str]) -> None:
    """Write (code, caption) rows as a table that `read_outline` reads."""
    csv.writer(file, delimiter="\t", lineterminator="\n").writerows([("code", "caption"), *rows])
