"""Give each book its shelf, the words that find it and, if it has a text, its profile and its top n-grams."""

import re
import time
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from olclassify.analysis.document import Document
from olclassify.analysis.quality import rejection_reason
from olclassify.curation.curator import Curator
from olclassify.files import fingerprint
from olclassify.jobs.predicting import current_folder
from olclassify.models.folder import ModelFolder
from olclassify.progress import Progress
from olclassify.records import Edition
from olclassify.settings import Settings
from olclassify.similar.describing import describe
from olclassify.similar.profile import TERMS
from olclassify.store import Database, catalogue, listings, scans
from olclassify.store.database import batches
from olclassify.store.listings import Listing

_MAX_WORDS = 60
_TOP_NGRAMS = 100


def without_accents(text: str) -> str:
    """And without case."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return text.casefold()


def search_words(text: str) -> list[str]:
    return list(dict.fromkeys(word[:30] for word in re.findall(r"[^\W_]+", without_accents(text))))[:_MAX_WORDS]


def author_word(author: int) -> str:
    """Finds one author's books, and cannot be typed in a search."""
    return f"#{author}#"


def _stamp(folder: ModelFolder) -> str:
    return fingerprint(folder.plan.recipe.outline, folder.plan.recipe.analyser)


def plan(db: Database, settings: Settings) -> list[int]:
    listings.remove_gone(db)
    return listings.pending(db, _stamp(current_folder(db, settings.home)), 2 * settings.max_records)


def list_books(db: Database, home: Path, curator: Curator, wanted: Sequence[int], deadline: float) -> Counter[str]:
    folder, counts = current_folder(db, home), Counter[str]()
    progress = Progress("Listing", len(wanted), "books")
    for batch in batches(wanted, 1_000):
        if time.time() > deadline:
            break
        stamps = listings.stamps(db, _stamp(folder), batch)
        editions = list(catalogue.find(db, Edition, batch).values())
        names, texts = catalogue.author_names(db, editions), scans.packed_ngrams(db, (e.scan for e in editions))
        rows, top_terms = [], {}
        for edition, known, packed in zip(editions, describe(db, curator, editions), texts, strict=True):
            authors = list(map(int, edition.authors.split()))
            words = search_words(" ".join([*names[edition.id], edition.full_title])) + list(map(author_word, authors))
            profile = None
            if packed:
                document = Document.unpack(packed)
                top = folder.views.top_terms(document, TERMS)
                top_terms[edition.id] = [(document.term(t.place, t.order), t.occurrences) for t in top[:_TOP_NGRAMS]]
                if not rejection_reason(document, folder.views.stems):
                    own = known.profile(document, folder, top)
                    own.work, own.authors = edition.work, authors
                    profile = own.pack()
            stage = listings.NEW if profile else listings.DONE
            rows.append(Listing(edition.id, stamps[edition.id], *known.shelf, " " + " ".join(words), stage, profile))
        listings.save(db, rows, top_terms)
        counts["books"] += len(rows)
        progress.advance(len(batch))
    return counts
