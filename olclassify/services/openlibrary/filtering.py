"""Sort the rows of an editions dump into those to keep, and those that may yet be wanted."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Raw, Struct, msgpack
from pyroaring import BitMap64

from lcc_mapping import subclass_letters
from olclassify.records import HASH_RANGE, Edition, sample_hash
from olclassify.services.openlibrary import parsing
from olclassify.services.openlibrary.budget import Budget
from olclassify.services.openlibrary.rows import ParseStats, split_rows

_EDITION = msgpack.Decoder(Edition)


class Classed(Struct, array_like=True, gc=False):
    """An edition that matters only if its work turns out to be wanted."""

    id: int
    revision: int
    modified: str
    work: int
    classes: str


class Candidate(Struct, array_like=True, gc=False):
    """For the sample of catalogued records. Most will drop out of it, so the record stays packed."""

    subclass: str
    sample_hash: int
    work: int
    packed: Raw

    def edition(self) -> Edition:
        return _EDITION.decode(self.packed)


class FilteredBlock(NamedTuple):
    """One block. Its lists of editions are packed, so that they pass cheaply to another process and to disk."""

    stats: ParseStats
    having: Counter[str]  # editions with "scans" and with "classes"
    seen: Counter[str]
    position: int  # one of its ids; they are close together
    kept: bytes
    candidates: bytes
    classed: bytes  # the other classed editions, in case their work has a scan


def in_sample(work_hash: int, seen: int, per_class: int) -> bool:
    """Tell whether a work is among about `per_class` of a subclass's `seen` records. All of a rare one's are.

    As `seen` grows and `per_class` shrinks, it only turns false, so a first pass can say what a second may want.
    """
    return work_hash * seen < per_class * HASH_RANGE


@dataclass
class EditionFilter:
    budget: Budget
    languages: tuple[str, ...]  # whose scans are read
    records: bool = False  # keep editions that can be classified from their record alone
    without_subjects: BitMap64 = field(default_factory=BitMap64)  # works

    def apply(self, block: bytes, before: dict[str, int]) -> FilteredBlock:
        """Sort one block's rows. `before` is how many records of each subclass earlier blocks are known to have had."""
        stats = ParseStats()
        seen = dict(before)
        id = 0
        per_class = self.budget.cap(before.values())
        kept: list[Edition] = []
        candidates: list[Candidate] = []
        classed: list[Classed] = []
        for line, id, revision, modified, data in split_rows(block, b"/type/edition", stats):
            try:
                fields = parsing.decode(data)
            except (ValueError, RecursionError):
                stats.reject(line, id)
                continue
            if self.records or (fields.ocaid and any(own in self.languages for own in parsing.languages_of(fields))):
                edition = parsing.to_edition(id, revision, modified, fields, self.languages)
                if edition.scan or (
                    self.records and (not edition.classes or max(edition.work, 0) in self.without_subjects)
                ):
                    kept.append(edition)
                    continue
            if fields.lc_classifications and (classes := parsing.classes_of(fields.lc_classifications)):
                work = parsing.work_of(id, fields.works)
                subclass = subclass_letters(classes)
                seen[subclass] = count = seen.get(subclass, 0) + 1
                if in_sample(place := sample_hash(work), count, per_class):
                    packed = msgpack.encode(
                        parsing.to_edition(id, revision, modified, fields, self.languages, (work, classes))
                    )
                    candidates.append(Candidate(subclass, place, work, Raw(packed)))
                else:
                    classed.append(Classed(id, revision, modified, work, classes))
        having = Counter(scans=sum(bool(edition.scan) for edition in kept))
        having["classes"] = sum(bool(edition.classes) for edition in kept) + len(candidates) + len(classed)
        return FilteredBlock(
            stats, having, Counter(seen) - Counter(before), id, *map(msgpack.encode, (kept, candidates, classed))
        )
