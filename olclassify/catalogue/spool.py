"""Records set aside on disk, so that nothing is stored before a whole dump has proved sound."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import msgpack

Record = TypeVar("Record")


class Spool(Generic[Record]):
    def __init__(self, kind: type[Record], folder: Path) -> None:
        self._decoder = msgpack.Decoder(list[kind])  # type: ignore[valid-type]
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115  # nameless, so a crash leaves nothing
        self._sizes: list[int] = []

    def add(self, records: list[Record] | bytes) -> None:
        self._sizes.append(self._file.write(records if isinstance(records, bytes) else msgpack.encode(records)))

    def __iter__(self) -> Iterator[Record]:
        self._file.seek(0)
        for size in self._sizes:
            yield from self._decoder.decode(self._file.read(size))
