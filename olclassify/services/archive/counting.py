"""Turn kept texts into stored n-grams."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from olclassify.analysis.document import Document
from olclassify.analysis.reading import analyser_version, read_text
from olclassify.progress import Progress
from olclassify.services.archive import cache
from olclassify.store import Database, runs, scans
from olclassify.store.database import batches
from olclassify.store.scans import COUNTED, FETCHED

MAX_PACKED_BYTES = 7_000_000  # escaped for sending, it must fit MariaDB's 16 MB packet


def count(db: Database, home: Path, wanted: Sequence[str]) -> Counter[str]:
    from olclassify.analysis.quality import flaw_of

    counts: Counter[str] = Counter()
    progress = Progress("Counting n-grams", len(wanted), "books")
    for batch in batches(wanted, 50):
        states, values = [], []
        for scan in scans.find(db, batch).values():
            if scan.state not in (FETCHED, COUNTED) or scan.analyser == analyser_version():
                continue
            data = cache.read(home, scan.id)
            if data is None:
                states.append(scan._replace(state="lost", retry=runs.AT_ONCE))
            elif len(packed := (document := read_text(data.decode(errors="replace"))).pack()) > MAX_PACKED_BYTES:
                states.append(scan._replace(state="too large", retry=runs.NEVER))
            else:
                counted = scan._replace(state=COUNTED, analyser=analyser_version())
                states.append(counted._replace(flaw=flaw_of(document), language=document.language))
                values.append((scan.id, packed))
        scans.save(db, states, values)
        counts.update("books" if scan.state == COUNTED else f"skipped: {scan.state}" for scan in states)
        progress.advance(len(batch))
    return counts


def documents(db: Database, wanted: Sequence[str]) -> Iterator[Document]:
    """Yield the stored n-grams of these scans."""
    return (Document.unpack(packed or b"") for packed in scans.packed_ngrams(db, wanted))
