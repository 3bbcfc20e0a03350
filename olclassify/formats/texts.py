"""The text of a file that a user brings: plain text, HTML, PDF or EPUB."""

import re
import subprocess
import sys
from pathlib import Path

from lcc_mapping.delimited import decode
from olclassify.errors import InputError, TooBig
from olclassify.formats import extraction

MAX_FILE_BYTES = 64_000_000
MAX_MEMORY = 700_000_000  # bytes, for the process that extracts a text
MAX_SECONDS, MAX_SECONDS_PER_MB = 10, 2

_TAGS = (
    "html|head|body|title|style|script|meta|link|base|p|div|span|h[1-6]|table|ul|ol|main|article|section|header|center"
)
_HTML = re.compile(rf"\s*(<\?xml[^>]*>\s*)?(<!--|<!doctype html|<({_TAGS})[\s>])".encode(), re.I)


def read_file(path: Path) -> str:
    """Return a file's text. A path of - is standard input."""
    with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
        return extract_text(file.read(MAX_FILE_BYTES + 1), str(path))


def extract_text(data: bytes, name: str) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise TooBig(f"{name} is larger than {MAX_FILE_BYTES // 10**6} MB")
    if re.search(rb"(?m)(^|\xbf)\s*%PDF-\d", data[:1024]):
        return _extract("pdf", data, name)
    if data.startswith(b"PK\3\4"):
        return _extract("epub", data, name)
    opening = data[:2_000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")  # as it is in any encoding
    if _HTML.match(opening) or name.lower().endswith((".html", ".htm", ".xhtml")):
        return _extract("html", data, name)
    try:
        return decode(data)
    except ValueError as error:
        raise InputError(f"Cannot read {name}: {error}") from error


def _extract(kind: str, data: bytes, name: str) -> str:
    """Run the parser in a process of its own, which may run out of memory or time without harm."""
    seconds = MAX_SECONDS + MAX_SECONDS_PER_MB * len(data) // 10**6
    command = [sys.executable, "-P", extraction.__file__, kind, str(MAX_MEMORY), str(seconds)]
    too_big = TooBig(f"{name} takes more than {MAX_MEMORY // 10**6} MB of memory or {seconds} seconds to read")
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise too_big from None
    text = done.stdout.decode(errors="replace")
    if done.returncode in (extraction.UNREADABLE, extraction.TOO_BIG):
        raise (TooBig if done.returncode == extraction.TOO_BIG else InputError)(f"{name} {text}")
    if done.returncode:
        raise too_big
    return text
