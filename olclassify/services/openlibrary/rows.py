"""A dump file as blocks of whole lines, and a block as rows, in constant memory."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from isal import isal_zlib

from olclassify.errors import DumpError
from olclassify.progress import Progress

BLOCK = 1 << 21
MAX_LINE = 8_000_000  # bytes; the longest real rows are a fiftieth of this
MAX_INFLATION = 200  # real dumps unpack to about six times their size
_SHOWN_BAD_LINES = 10

Row = tuple[int, int, int, str, bytes]  # line within its block, id, revision, day modified, JSON


@dataclass
class ParseStats:
    lines: int = 0
    rows: int = 0
    bad: int = 0
    bad_lines: list[int] = field(default_factory=list)
    bad_ids: list[int] = field(default_factory=list)  # an unreadable record is not a deleted one
    newest: str = ""

    def reject(self, line: int, id: int | None) -> None:
        """Count a row that was taken for good as bad after all."""
        self.rows -= 1
        self.bad += 1
        self.bad_ids += [id] if id else []
        if len(self.bad_lines) < _SHOWN_BAD_LINES:
            self.bad_lines.append(line)

    def add(self, block: "ParseStats", name: str) -> None:
        self.bad_lines = [*self.bad_lines, *(self.lines + line for line in block.bad_lines)][:_SHOWN_BAD_LINES]
        self.lines += block.lines
        self.rows += block.rows
        self.bad += block.bad
        self.bad_ids += block.bad_ids
        self.newest = max(self.newest, block.newest)
        if self.bad > 1_000:
            self.check(name)

    def check(self, name: str) -> None:
        if self.bad > self.rows:
            raise DumpError(f"{name} is no Open Library dump: line {self.bad_lines[0]} and most others are unreadable")
        if not self.rows:
            raise DumpError(f"{name} is empty")


def file_blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        progress = Progress(f"Reading {path.name}", path.stat().st_size, "bytes")

        def chunks() -> Iterator[bytes]:
            while chunk := file.read(BLOCK // 4):
                progress.advance(len(chunk))
                yield chunk

        yield from blocks(chunks(), path.name)


def blocks(chunks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Yield blocks that end with a newline. An overlong line is cut short, which makes it one bad row."""
    rest = b""
    for n, chunk in enumerate(_inflate(chunks, name) if name.lower().endswith(".gz") else chunks):
        chunk = chunk.removeprefix(codecs.BOM_UTF8) if n == 0 else chunk
        if end := chunk.rfind(b"\n") + 1:
            yield (rest if len(rest) <= MAX_LINE else b"too long") + memoryview(chunk)[:end]
            rest = chunk[end:]
        elif len(rest) <= MAX_LINE:
            rest += chunk
    if rest.strip():
        if not rest.rstrip().endswith(b"}"):
            raise DumpError(f"{name} is cut off in the middle of a line")
        yield rest + b"\n"


def _inflate(chunks: Iterable[bytes], name: str) -> Iterator[bytes]:
    inflater = isal_zlib.decompressobj(31)
    packed = 0
    unpacked = 0
    try:
        for chunk in chunks:
            packed += len(chunk)
            while True:
                if inflater.eof:  # a gzip file may have several members
                    chunk = inflater.unused_data + chunk
                    inflater = isal_zlib.decompressobj(31)
                data = inflater.decompress(chunk, 2 * BLOCK)
                unpacked += len(data)
                if unpacked > MAX_INFLATION * packed + 50 * BLOCK:
                    raise DumpError(f"{name} unpacks to more than {MAX_INFLATION} times its size")
                yield data
                chunk = b"" if inflater.eof else inflater.unconsumed_tail
                if not (inflater.unused_data if inflater.eof else chunk or data):
                    break
    except isal_zlib.error as error:  # type: ignore[misc]
        raise DumpError(f"{name} is damaged: {error}") from error
    if packed and not inflater.eof:
        raise DumpError(f"{name} is cut off before its end")


def split_rows(block: bytes, kind: bytes, stats: ParseStats) -> Iterator[Row]:
    """Yield the rows of one type. The JSON has no second layer of quoting, so a line is split and no more."""
    number = 0
    for number, line in enumerate(io.BytesIO(block), 1):
        try:
            row_kind, key, revision, modified, data = line.split(b"\t", 4)
            if row_kind != kind and row_kind.startswith(b"/type/"):
                continue
            row = number, int(key.partition(b"/OL")[2][:-1]), int(revision), modified[:10].decode("ascii"), data
            if not (0 < row[1] < 10**15 and 0 <= row[2] < 2**31 and len(data) <= MAX_LINE):
                raise ValueError
        except ValueError:
            if line.strip():
                stats.rows += 1
                key_seen = re.search(rb"/OL(\d{1,15})[MWA]", line[:100])
                stats.reject(number, int(key_seen[1]) if key_seen else None)
            continue
        stats.rows += 1
        if row[3] > stats.newest:
            stats.newest = row[3]
        yield row
    stats.lines += number
