"""Open a file of any length as text, in the encoding that it was saved in."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import IO, Any

from lcc_mapping.delimited import encoding_of
from olclassify.errors import InputError, TooBig
from olclassify.formats.record_file import MAX_RECORD_BYTES


class _Borrowed(io.TextIOWrapper):
    def close(self) -> None:
        """Leave the file to its owner."""


def open_text(file: IO[bytes], name: str, encoding: str | None = None) -> io.TextIOWrapper:
    """Return the file as text that can be written back unchanged: its byte order, line endings and stray bytes too."""
    start = file.read(4_096)
    file.seek(0)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf_16_le" if start.startswith(codecs.BOM_UTF16_LE) else "utf_16_be"
    try:
        opened: Any = file
        encoding = encoding or encoding_of(_sample(file, start))
        is_wide = codecs.lookup(encoding).name.startswith("utf-16")  # which has no way to write a stray byte back
        return _Borrowed(opened, encoding, "strict" if is_wide else "surrogateescape", newline="")
    except (ValueError, LookupError) as error:
        raise InputError(f"Cannot read {name}: {error}") from error


def _sample(file: IO[bytes], start: bytes) -> bytes:
    lines = iter(partial(file.readline, MAX_RECORD_BYTES), b"")
    sample = start if b"\0" in start else b"".join(islice((line for line in lines if not line.isascii()), 50))
    file.seek(0)
    return sample


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Name the file whose text cannot be read to its end."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(f"Cannot read {name}: it is cut off or damaged") from error


def lines_of(text: io.TextIOWrapper, name: str) -> Iterator[str]:
    """Yield the lines of a text, unless one is longer than any record."""
    with decoding(name):
        for number, line in enumerate(iter(partial(text.readline, MAX_RECORD_BYTES + 1), ""), 1):
            if len(line) > MAX_RECORD_BYTES:
                raise TooBig(f"{name} has a record of more than {MAX_RECORD_BYTES // 10**6} MB, at line {number}")
            yield line
