"""The Library of Congress's outline PDFs as (code, caption) rows."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pypdfium2

from lcc_mapping.call_numbers import subclasses
from lcc_mapping.ranges import parse_range, plain_code
from lcc_mapping.tables import OutlineError

_ENTRY = re.compile(r"(?P<code>[A-Z]{1,3} ?\(?\d[\d.()A-Z-]*) +(?P<caption>\S.*)")
_NOTE = re.compile(r"(Including|For|Class|Cf\.|See|Subclass)\b")
_UNFINISHED = re.compile(r"(\b(and|of|the|in|to|or|for|by|with|on)|[,-])$")


def read_pdf(source: Path | bytes) -> list[tuple[str, str]]:
    try:
        with pypdfium2.PdfDocument(source) as document:
            pages = [page.get_textpage().get_text_bounded() for page in document]
    except (pypdfium2.PdfiumError, OSError) as error:
        raise OutlineError(f"it is no readable PDF ({error})") from error
    return [row for page in pages for row in read_page(page.splitlines())]


def read_page(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Return the entries of one page, with wrapped captions joined and notes left out."""
    code = caption = ""
    for line in (" ".join(line.replace("\u2013", "-").split()) for line in [*lines, ""]):
        entry = _ENTRY.fullmatch(line)
        span = entry and parse_range(entry["code"])
        if code and not span and _continues(caption, line):
            caption += " " + line
            continue
        if code:
            yield code, caption
        code = ""
        if entry and span and span.subclass in subclasses():
            code = plain_code(entry["code"])
            caption = entry["caption"]


def _continues(caption: str, line: str) -> bool:
    if not line or _NOTE.match(line) or re.fullmatch(r"[ivxl]+", line):
        return False
    return line[0].islower() or bool(_UNFINISHED.search(caption)) or caption.count("(") > caption.count(")")
