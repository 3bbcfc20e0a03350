"""The training records, taken from a stream of any length and kept on disk in shards.

They are put in the order of a hash of title and author. So any run of them is a fair sample, copies of one book lie
side by side, and the order in which they came makes no difference.
"""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO, NamedTuple

import zstandard
from msgspec import Raw, msgpack

from lcc_mapping import subclass_letters
from olclassify.book import Example
from olclassify.features.identity import copy_key, key_of
from olclassify.files import atomic
from olclassify.model.persistence import ModelFiles, inflate

SHARD = 50_000  # books
_LEVEL = 7  # of compression
_BUCKET_BITS = 7
_WAITING = 1_000  # books of a bucket, before they are written

_Row = tuple[int, bool, str, str, Raw]  # sorts by key, and among copies puts one with a text first
_DECODER = msgpack.Decoder(list[Example])


class Census(NamedTuple):
    texts: int
    records: int  # with no text
    copies: int
    digest: bytes  # of all that they say


def write_records(examples: Iterable[Example], folder: Path) -> Census:
    """Write shards to `records`, and to `copies` those that repeat a book in the same subclass."""
    digest = hashlib.sha256()
    counts = {"texts": 0, "records": 0, "copies": 0}
    waiting: dict[str, list[Raw]] = {"records": [], "copies": []}
    written = dict.fromkeys(waiting, 0)

    def flush(name: str) -> None:
        with atomic(folder / shard_name(written[name], name)) as file:
            file.write(zstandard.compress(msgpack.encode(waiting[name]), _LEVEL))
        waiting[name] = []
        written[name] = written[name] + 1

    for _, same in groupby(_sorted(examples, folder), itemgetter(0)):
        subclasses = set()
        for _, lacks_text, subclass, _, packed in same:
            name = "copies" if subclass in subclasses else "records"
            counts["texts" if name == "records" and not lacks_text else name] += 1
            subclasses.add(subclass)
            digest.update(packed)
            waiting[name].append(packed)
            if len(waiting[name]) == SHARD:
                flush(name)
    for name in [name for name, own in waiting.items() if own]:
        flush(name)
    return Census(**counts, digest=digest.digest())


def _sorted(examples: Iterable[Example], folder: Path) -> Iterator[_Row]:
    """Scatter the examples into buckets on disk by the first bits of their keys, and sort one bucket at a time."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile(dir=folder))
        buckets: list[list[_Row]] = [[] for _ in range(1 << _BUCKET_BITS)]
        blocks: list[list[tuple[int, int]]] = [[] for _ in buckets]
        for example in examples:
            key = copy_key(example) or key_of(example.id)
            number = key >> (64 - _BUCKET_BITS)
            packed = Raw(msgpack.encode(example))
            buckets[number].append(
                (key, not example.text_key, subclass_letters(example.classes[0]), example.id, packed)
            )
            if len(buckets[number]) == _WAITING:
                blocks[number].append((file.tell(), file.write(msgpack.encode(buckets[number]))))
                buckets[number] = []
        for rows, own in zip(buckets, blocks, strict=True):
            stored = [row for start, size in own for row in _read_block(file, start, size)]
            yield from sorted(rows + stored, key=itemgetter(0, 1, 2, 3))


def _read_block(file: IO[bytes], start: int, size: int) -> list[_Row]:
    file.seek(start)
    return msgpack.decode(file.read(size), type=list[_Row])


def shard_name(number: int, folder: str = "records") -> str:
    return f"{folder}/{number:05}.msgpack.zst"


def read_records(model: ModelFiles, folder: str = "records") -> Iterator[list[Example]]:
    """Yield the shards of a model's training records, or of their `copies`."""
    for name in model.names():
        if name.startswith(f"{folder}/"):
            yield _DECODER.decode(inflate(model.read(name)))


def read_rows(model: ModelFiles, shard: int, rows: Iterable[int]) -> list[Example]:
    """Return some of a shard's records, without the cost of decoding the rest."""
    packed = msgpack.decode(inflate(model.read(shard_name(shard))), type=list[Raw])
    return _DECODER.decode(msgpack.encode([packed[row] for row in rows]))
