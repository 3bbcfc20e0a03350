"""Records set aside on disk, so that nothing is stored before a whole dump has proved sound."""

import os
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import msgpack

Record = TypeVar("Record")


class Spool(Generic[Record]):
    def __init__(self, kind: type[Record], folder: Path) -> None:
        self._decoder = msgpack.Decoder(list[kind])  # type: ignore[valid-type]
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115  # nameless, so a crash leaves nothing
        self._parts: list[tuple[int, int, int]] = []  # position, offset and size

    def add(self, records: list[Record] | bytes, position: int = 0) -> None:
        offset = self._file.seek(0, os.SEEK_END)
        size = self._file.write(records if isinstance(records, bytes) else msgpack.encode(records))
        self._parts.append((position, offset, size))

    def parts(self) -> Iterator[list[Record]]:
        """Yield the parts by position.

        A dump runs through the ids 256 times, and in that order each row would cost a page.
        """
        for _, offset, size in sorted(self._parts):
            self._file.seek(offset)
            yield self._decoder.decode(self._file.read(size))

    def __iter__(self) -> Iterator[Record]:
        return chain.from_iterable(self.parts())
