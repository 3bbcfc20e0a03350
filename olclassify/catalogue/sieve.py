"""Sort the rows of an editions dump into those to keep, and those that may yet be wanted."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import get_context
from typing import NamedTuple

from msgspec import Struct, msgpack
from pyroaring import BitMap64

from olclassify.books import RANKS, Edition, first_subclass, rank
from olclassify.catalogue import records
from olclassify.catalogue.rows import Tally, split_rows
from olclassify.processes import die_with_parent


class Classed(Struct, array_like=True, gc=False):
    """An edition that matters only if its work turns out to be wanted."""

    id: int
    revision: int
    modified: str
    work: int
    classes: str


class Sifted(NamedTuple):
    """One block. Its lists of editions are packed, so that they pass cheaply to another process and to disk."""

    tally: Tally
    seen: Counter[str]
    position: int  # one of its ids; they are close together
    kept: bytes
    candidates: bytes  # for the sample of catalogued records
    classed: bytes  # the other classed editions, in case their work has a scan


def in_sample(work: int, seen: int, per_class: int) -> bool:
    """True for about `per_class` of a subclass's `seen` records, and so for all of a rare one's.

    As `seen` grows it only ever turns false, so a first pass can say what a second may still want.
    """
    return seen <= per_class or rank(work) * seen < per_class * RANKS


@dataclass
class Sieve:
    per_class: int
    records: bool = False  # keep editions that can be classified from their record alone
    without_subjects: BitMap64 = field(default_factory=BitMap64)  # works
    seen: dict[str, int] = field(default_factory=dict)

    def sift(self, block: bytes) -> Sifted:
        tally, seen, before, id = Tally(), self.seen, Counter(self.seen), 0
        kept: list[Edition] = []
        candidates: list[Edition] = []
        classed: list[Classed] = []
        for line, id, revision, modified, data in split_rows(block, b"/type/edition", tally):
            try:
                fields = records.decode(data)
            except (ValueError, RecursionError):
                tally.reject(line, id)
                continue
            if self.records or (fields.ocaid and "eng" in records.languages_of(fields)):
                edition = records.to_edition(id, revision, modified, fields)
                if edition.scan or (
                    self.records and (not edition.classes or max(edition.work, 0) in self.without_subjects)
                ):
                    kept.append(edition)
                    continue
            if fields.lc_classifications and (classes := records.classes_of(fields.lc_classifications)):
                work, subclass = records.work_of(id, fields.works), first_subclass(classes)
                seen[subclass] = count = seen.get(subclass, 0) + 1
                if in_sample(work, count, self.per_class):
                    candidates.append(records.to_edition(id, revision, modified, fields))
                else:
                    classed.append(Classed(id, revision, modified, work, classes))
        return Sifted(tally, Counter(seen) - before, id, *map(msgpack.encode, (kept, candidates, classed)))


def sift_all(sieve: Sieve, blocks: Iterable[bytes], workers: int) -> Iterator[Sifted]:
    """In order. This process unpacks, and sifts too whenever its helpers have their hands full."""
    if workers == 1:
        yield from map(sieve.sift, blocks)
        return
    waiting: deque[Future[Sifted] | Sifted] = deque()
    with ProcessPoolExecutor(workers - 1, get_context("fork"), _adopt, (sieve,)) as helpers:
        for block in blocks:
            busy = sum(isinstance(result, Future) and not result.done() for result in waiting)
            waiting.append(helpers.submit(_sift, block) if busy < 3 * (workers - 1) else sieve.sift(block))
            while waiting and (not isinstance(waiting[0], Future) or waiting[0].done() or len(waiting) > 20 * workers):
                yield _result(waiting.popleft())
        yield from map(_result, waiting)


_helpers_sieve: Sieve


def _adopt(sieve: Sieve) -> None:
    global _helpers_sieve
    _helpers_sieve = sieve
    die_with_parent()


def _sift(block: bytes) -> Sifted:
    return _helpers_sieve.sift(block)


def _result(sifted: Future[Sifted] | Sifted) -> Sifted:
    return sifted.result() if isinstance(sifted, Future) else sifted
