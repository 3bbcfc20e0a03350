"""Give each book its shelf, the words that find it and, if it has a text, its profile and its top n-grams."""

import re
import time
import unicodedata
from collections import Counter
from collections.abc import Sequence

from olclassify.analysis.document import Document
from olclassify.curator import Curator
from olclassify.jobs.registry import home_model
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
    """Strip accents and casefold."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return text.casefold()


def search_words(text: str) -> list[str]:
    return list(dict.fromkeys(word[:30] for word in re.findall(r"[^\W_]+", without_accents(text))))[:_MAX_WORDS]


def author_word(author: int) -> str:
    """Finds one author's books, and cannot be typed in a search."""
    return f"#{author}#"


def plan(db: Database, settings: Settings) -> list[int]:
    listings.remove_gone(db)
    return listings.pending(db, home_model(db, settings).version, 2 * settings.max_records)


def list_books(
    db: Database, settings: Settings, curator: Curator, wanted: Sequence[int], deadline: float
) -> Counter[str]:
    model, counts = home_model(db, settings), Counter[str]()
    progress = Progress("Listing", len(wanted), "books")
    for batch in batches(wanted, 1_000):
        if time.time() > deadline:
            break
        stamps = listings.stamps(db, model.version, batch)
        editions = list(catalogue.find(db, Edition, batch).values())
        names, texts = catalogue.author_names(db, editions), scans.packed_ngrams(db, (e.scan for e in editions))
        rows, top_terms = [], {}
        for edition, known, packed in zip(editions, describe(db, curator, editions), texts, strict=True):
            authors = list(map(int, edition.authors.split()))
            words = search_words(" ".join([*names[edition.id], edition.full_title])) + list(map(author_word, authors))
            profile = None
            if packed:
                document = Document.unpack(packed)
                top = model.top_terms(document, TERMS)
                top_terms[edition.id] = [(document.term(t.place, t.order), t.occurrences) for t in top[:_TOP_NGRAMS]]
                if not model.rejection_reason(document):
                    own = known.profile(document, model, top)
                    own.work, own.authors = edition.work, authors
                    profile = own.pack()
            stage = listings.NEW if profile else listings.DONE
            rows.append(Listing(edition.id, stamps[edition.id], *known.shelf, " " + " ".join(words), stage, profile))
        listings.save(db, rows, top_terms)
        counts["books"] += len(rows)
        progress.advance(len(batch))
    return counts
