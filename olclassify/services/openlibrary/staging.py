"""Read a dump's files into spools. Memory holds only sets of ids, at about a bit each."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from pyroaring import BitMap64

from olclassify.progress import log
from olclassify.records import Author, Edition, Work, is_work
from olclassify.services.openlibrary import parsing
from olclassify.services.openlibrary.budget import Budget
from olclassify.services.openlibrary.filtering import Candidate, Classed, FilteredBlock, in_sample
from olclassify.services.openlibrary.rows import ParseStats, file_blocks, split_rows
from olclassify.services.openlibrary.spool import Spool
from olclassify.store.catalogue import MAX_MERGES
from olclassify.store.database import batches


class StagedDump:
    """What one dump has for us."""

    def __init__(self, folder: Path, budget: Budget) -> None:
        self.stats: dict[str, ParseStats] = {}
        self.kept = Spool(Edition, folder)
        self.candidates, self.classed = Spool(Candidate, folder), Spool(Classed, folder)
        self.works, self.authors = Spool(Work, folder), Spool(Author, folder)
        self.work_ids, self.author_ids = BitMap64(), BitMap64()
        self.seen: Counter[str] = Counter()  # records without a scan, by subclass
        self.having: Counter[str] = Counter()  # editions with scans and classes; wanted works, and those with subjects
        self._budget = budget

    def add(self, filtered: FilteredBlock, name: str) -> None:
        self.stats.setdefault(name, ParseStats()).add(filtered.stats, name)
        self.seen.update(filtered.seen)
        self.having.update(filtered.having)
        self.kept.add(filtered.kept, filtered.position)
        self.candidates.add(filtered.candidates, filtered.position)
        self.classed.add(filtered.classed, filtered.position)

    def check(self, name: str) -> None:
        self.stats.setdefault(name, ParseStats()).check(name)

    def counts(self) -> Counter[str]:
        """Return rows read and passed over. Where the bad ones are goes to the log."""
        counts: Counter[str] = Counter()
        for name, stats in self.stats.items():
            counts.update({"rows": stats.rows, "skipped: bad row": stats.bad})
            if stats.bad:
                log.warning(
                    "%s: passed over %d bad rows, from line %s", name, stats.bad, ", ".join(map(str, stats.bad_lines))
                )
        return counts

    def census(self) -> dict[str, float]:
        """Return the editions with a scan and with a class, and the share of works with subjects if any were read."""
        found: dict[str, float] = {name: self.having[name] for name in ("scans", "classes")}
        return found | ({"subjects": self.having["subjects"] / self.having["works"]} if self.having["works"] else {})

    def sample(self) -> Iterator[Edition]:
        """Return the catalogued records to learn from."""
        return (candidate.edition() for candidate in self.candidates if self._is_sampled(candidate))

    @cached_property
    def _per_class(self) -> int:
        """The cap on a subclass's records. It is asked for only once all the editions have been seen."""
        return self._budget.cap(self.seen.values())

    def _is_sampled(self, candidate: Candidate) -> bool:
        return in_sample(candidate.sample_hash, self.seen[candidate.subclass], self._per_class)

    def want(self, editions: Iterable[Edition]) -> None:
        """Note the works and authors that these need."""
        for batch in batches(editions):
            self.work_ids.update([edition.work for edition in batch if is_work(edition.work)])
            self.author_ids.update(list(map(int, " ".join([edition.authors for edition in batch]).split())))

    def editions(self, kept_too: bool = True) -> Iterator[Edition]:
        """Return the kept, the sample, and the classes that other editions bring to a wanted work; nearly in
        order of id.
        """
        works = self.work_ids
        for kept, candidates, classed in zip(
            self.kept.parts(), self.candidates.parts(), self.classed.parts(), strict=True
        ):
            yield from kept if kept_too else ()
            lenders: list[Classed | Edition] = [e for e in classed if is_work(e.work) and e.work in works]
            for candidate in candidates:
                if self._is_sampled(candidate):
                    yield candidate.edition()
                elif is_work(candidate.work) and candidate.work in works:
                    lenders.append(candidate.edition())
            yield from [Edition(e.id, e.revision, e.modified, e.work, e.classes) for e in lenders]

    def read_companions(self, files: dict[str, Path]) -> None:
        """Read whichever other files there are. Each adds to what is wanted of the next."""
        for kind, read in (
            ("redirects", self._read_merges),
            ("works", self._read_works),
            ("authors", self._read_authors),
        ):
            if kind in files:
                read(files[kind])

    def _read_merges(self, path: Path) -> None:
        """Follow the wanted works' redirects, one link of each chain per pass."""
        wanted = self.work_ids.copy()
        for _ in range(MAX_MERGES):
            merged = [w for works in self._read(path, b"/type/redirect", wanted, _to_merged) for w in works if w]
            self.works.add(merged)
            wanted = BitMap64([work.merged_into for work in merged]) - self.work_ids
            self.work_ids |= wanted
            if not wanted:
                return

    def _read_works(self, path: Path) -> None:
        for works in self._read(path, b"/type/work", self.work_ids, parsing.to_work):
            self.works.add(works, works[-1].id if works else 0)
            self.having.update(works=len(works), subjects=sum(bool(work.subjects) for work in works))
            self.author_ids.update([int(author) for work in works for author in work.authors.split()])

    def _read_authors(self, path: Path) -> None:
        for authors in self._read(path, b"/type/author", self.author_ids, parsing.to_author):
            self.authors.add(authors, authors[-1].id if authors else 0)

    def works_without_subjects(self, path: Path) -> BitMap64:
        bare = BitMap64()
        for works in self._read(path, b"/type/work", None, parsing.to_work):
            bare.update([work.id for work in works if not work.subjects])
        return bare

    def _read(
        self, path: Path, kind: bytes, wanted: BitMap64 | None, convert: Callable[..., Any]
    ) -> Iterator[list[Any]]:
        total = self.stats[path.name] = ParseStats()
        for block in file_blocks(path):
            stats = ParseStats()
            found = []
            for line, id, revision, modified, data in split_rows(block, kind, stats):
                if wanted is None or id in wanted:
                    try:
                        found.append(convert(id, revision, modified, parsing.decode(data)))
                    except (ValueError, RecursionError):
                        stats.reject(line, id)
            total.add(stats, path.name)
            yield found
        if kind != b"/type/redirect":
            total.check(path.name)


def _to_merged(id: int, revision: int, modified: str, fields: parsing.Fields) -> Work | None:
    """Return a merged work. The redirects file holds editions and authors too."""
    target = parsing.id_of(fields.location) if str(fields.location).endswith("W") else None
    return Work(id, revision, modified, merged_into=target) if target else None
