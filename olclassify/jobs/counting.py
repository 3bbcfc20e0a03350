"""Turn kept texts into stored n-grams."""

import functools
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from olclassify.analysis import cleaning
from olclassify.archive import cache
from olclassify.progress import Progress
from olclassify.store import Database, scans
from olclassify.store.database import batches
from olclassify.store.scans import COUNTED, FETCHED

if TYPE_CHECKING:
    from olclassify.analysis.document import Document

MAX_PACKED_BYTES = 7_000_000  # escaped for sending, it must fit MariaDB's 16 MB packet


@functools.cache
def analyser_version() -> str:
    """Stored with every count. Stemmers differ from each other; raise the first number with any change of ours."""
    return f"2/clean-{cleaning.VERSION}/nltk-{version('nltk').split('.')[0]}-snowball"


def read_text(text: str) -> "Document":
    from olclassify.analysis.analyser import MAX_CHARACTERS, analyse  # NLTK takes a second to import

    return analyse(cleaning.clean(text[:MAX_CHARACTERS]))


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
                states.append(scan._replace(state="lost", retry="0"))  # due at once
            elif len(packed := (document := read_text(data.decode(errors="replace"))).pack()) > MAX_PACKED_BYTES:
                states.append(scan._replace(state="too large", retry="9"))  # never due
            else:
                states.append(scan._replace(state=COUNTED, analyser=analyser_version(), flaw=flaw_of(document)))
                values.append((scan.id, packed))
        scans.save(db, states, values)
        counts.update("books" if scan.state == COUNTED else f"skipped: {scan.state}" for scan in states)
        progress.advance(len(batch))
    return counts
