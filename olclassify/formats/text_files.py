"""Open a file of any length as text, in the encoding that it was saved in."""

import io
from functools import partial
from itertools import islice
from typing import IO, Any

from lcc_mapping.delimited import encoding_of
from olclassify.errors import InputError
from olclassify.formats.record_file import MAX_RECORD_BYTES


class _Borrowed(io.TextIOWrapper):
    def close(self) -> None:
        """Leave the file to its owner."""


def open_text(file: IO[bytes], name: str) -> io.TextIOWrapper:
    """Return the file as text that can be written back unchanged, line endings and stray bytes too."""
    start = file.read(4_096)
    file.seek(0)
    lines = iter(partial(file.readline, MAX_RECORD_BYTES), b"")
    sample = start if b"\0" in start else b"".join(islice((line for line in lines if not line.isascii()), 50))
    file.seek(0)
    try:
        opened: Any = file
        return _Borrowed(opened, encoding_of(sample), "surrogateescape", newline="")
    except ValueError as error:
        raise InputError(f"Cannot read {name}: {error}") from error
