"""Sort the rows of an editions dump into those to keep, and those that may yet be wanted."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import msgpack

from olclassify.books import RANKS, Edition, first_subclass, rank
from olclassify.catalogue import records
from olclassify.catalogue.rows import Tally, split_rows


class Sifted(NamedTuple):
    """One block. Its lists of editions are packed, so that they pass cheaply to another process and to disk."""

    tally: Tally
    seen: Counter[str]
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
    without_subjects: Container[int] = ()  # works
    seen: Counter[str] = field(default_factory=Counter)

    def sift(self, block: bytes) -> Sifted:
        tally, before = Tally(), self.seen.copy()
        kept: list[Edition] = []
        candidates: list[Edition] = []
        classed: list[Edition] = []
        for line, id, revision, modified, data in split_rows(block, b"/type/edition", tally):
            try:
                fields = records.decode(data)
            except (ValueError, RecursionError):
                tally.reject(line, id)
                continue
            if fields.ocaid or self.records:
                edition = records.to_edition(id, revision, modified, fields)
                if edition.scan or (self.records and (not edition.classes or edition.work in self.without_subjects)):
                    kept.append(edition)
                    continue
            if fields.lc_classifications and (classes := records.classes_of(fields.lc_classifications)):
                work, subclass = records.work_of(id, fields.works), first_subclass(classes)
                self.seen[subclass] += 1
                if in_sample(work, self.seen[subclass], self.per_class):
                    candidates.append(records.to_edition(id, revision, modified, fields))
                else:
                    classed.append(Edition(id, revision, modified, work, classes))
        return Sifted(tally, self.seen - before, *map(msgpack.encode, (kept, candidates, classed)))
