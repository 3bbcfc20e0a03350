"""The text of a file that a user brings: plain text, HTML, PDF or EPUB."""

import re
import sys
from pathlib import Path

from lcc_mapping.delimited import decode
from olclassify.errors import InputError, TooBig
from olclassify.formats import confined, extraction

MAX_FILE_BYTES = 64_000_000

_TAGS = (
    "html|head|body|title|style|script|meta|link|base|p|div|span|h[1-6]|table|ul|ol|main|article|section|header|center"
)
_HTML = re.compile(rf"\s*(<\?xml[^>]*>\s*)?(<!--|<!doctype html|<({_TAGS})[\s>])".encode(), re.I)


def opening_of(data: bytes) -> bytes:
    """Return the start of a file with its ASCII as ASCII, whatever its encoding."""
    return data.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")


def is_pdf(data: bytes) -> bool:
    return bool(re.search(rb"(?m)(^|\xbf)\s*%PDF-\d", data[:1024]))


def is_html(data: bytes, name: str) -> bool:
    return bool(_HTML.match(opening_of(data[:2_000]))) or name.lower().endswith((".html", ".htm", ".xhtml"))


def read_file(path: Path) -> str:
    """Return a file's text. A path of - is standard input."""
    with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
        return extract_text(file.read(MAX_FILE_BYTES + 1), str(path))


def extract_text(data: bytes, name: str) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise TooBig(f"{name} is larger than {MAX_FILE_BYTES // 10**6} MB")
    kind = "pdf" if is_pdf(data) else "epub" if data.startswith(b"PK\3\4") else "html" if is_html(data, name) else None
    if kind:
        return confined.run(extraction.__name__, kind, data, name).decode()
    try:
        return decode(data)
    except ValueError as error:
        raise InputError(f"Cannot read {name}: {error}") from error
