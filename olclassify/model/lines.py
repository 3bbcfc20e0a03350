"""What a model shows of its training books: a line for each call number, packed so that any one is quick to read."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import zstandard

from olclassify.kernels import Bytes, Ints, Offsets, are_offsets, offsets, require

_MAX_TITLE, _MAX_ID = 60, 200  # characters
_BLOCK = 8  # lines, which are compressed together
_MAX_BLOCK_BYTES = 20_000
_DICTIONARY_BYTES, _BLOCKS_FOR_A_DICTIONARY = 100_000, 2_000


class Line(NamedTuple):
    call_number: str
    id: str
    title: str

    @staticmethod
    def of(call_number: str, id: str, title: str) -> "Line":
        if len(title) > _MAX_TITLE:
            title = title[:_MAX_TITLE].rsplit(" ", 1)[0] + "…"
        return Line(call_number, " ".join(id[:_MAX_ID].split()), " ".join(title.split()))


class Lines(NamedTuple):
    dictionary: Bytes  # that the blocks are compressed with
    blocks: Bytes
    starts: Offsets  # of each block

    @staticmethod
    def pack(lines: Iterable[Line]) -> "Lines":
        blocks = _blocks(iter(lines))
        first = list(islice(blocks, _BLOCKS_FOR_A_DICTIONARY))
        dictionary = zstandard.ZstdCompressionDict(b"")
        if len(first) == _BLOCKS_FOR_A_DICTIONARY:
            dictionary = zstandard.train_dictionary(_DICTIONARY_BYTES, list(first), k=200, d=6, steps=1, dict_id=1)
        compress = zstandard.ZstdCompressor(dict_data=dictionary, write_dict_id=False).compress
        packed = bytearray()
        lengths = []
        for block in map(compress, chain(first, blocks)):
            packed += block
            lengths.append(len(block))
        return Lines(np.frombuffer(dictionary.as_bytes(), np.uint8), np.frombuffer(packed, np.uint8), offsets(lengths))

    def check(self, lines: int) -> None:
        require(self.blocks.ndim == 1 and are_offsets(self.starts, len(self.starts) - 1, len(self.blocks)), "its lines")
        require(lines <= self.room, "its lines and its books")

    @property
    def room(self) -> int:
        """The most lines that its blocks can hold."""
        return (len(self.starts) - 1) * _BLOCK

    def read(self, lines: Ints) -> list[Line]:
        """Return these lines."""
        decompress = zstandard.ZstdDecompressor(zstandard.ZstdCompressionDict(self.dictionary.tobytes())).decompress
        blocks, places = np.divmod(lines, _BLOCK)
        packed = self.blocks.data
        starts = self.starts[blocks]
        ends = self.starts[blocks + 1]
        found = []
        for start, end, place in zip(starts.tolist(), ends.tolist(), places.tolist(), strict=True):
            block = packed[start:end]
            require(0 < zstandard.frame_content_size(block) <= _MAX_BLOCK_BYTES, "its lines")
            found.append(Line._make(decompress(block).split(b"\n")[place].decode().split("\t")))
        return found


def _blocks(lines: Iterator[Line]) -> Iterator[bytes]:
    while block := list(islice(lines, _BLOCK)):
        yield "\n".join(map("\t".join, block)).encode(errors="replace")
