"""Give each book that has a text its profile and its top n-grams."""

import time
from collections import Counter
from collections.abc import Sequence

from olclassify.analysis.document import Document
from olclassify.progress import Progress
from olclassify.records import Edition
from olclassify.registry.home_models import home_model
from olclassify.services.lists import load_curator
from olclassify.settings import Settings
from olclassify.similar.describing import descriptions_of
from olclassify.similar.profile import TERMS
from olclassify.store import Database, catalogue, profiles, scans
from olclassify.store.database import batches

_TOP_NGRAMS = 100


def plan(db: Database, settings: Settings) -> list[int]:
    return profiles.pending(db, home_model(db, settings).version, 10 * settings.max_books)


def make_profiles(db: Database, settings: Settings, wanted: Sequence[int], deadline: float) -> Counter[str]:
    """Make profiles until the deadline; the rest waits for another night."""
    model = home_model(db, settings)
    curator = load_curator(settings)
    counts = Counter[str]()
    progress = Progress("Profiling texts", len(wanted))
    for batch in batches(wanted, 500):
        if time.time() > deadline:
            break
        editions = list(catalogue.find(db, Edition, batch).values())
        texts = scans.packed_ngrams(db, (edition.scan for edition in editions))
        made: dict[int, bytes | None] = dict.fromkeys(batch)
        terms = {}
        for edition, known, packed in zip(editions, descriptions_of(db, curator, editions), texts, strict=True):
            if packed:
                document = Document.unpack(packed)
                top = model.top_terms(document, TERMS)
                terms[edition.id] = [(document.term(t.place, t.order), t.occurrences) for t in top[:_TOP_NGRAMS]]
                if document.language in model.spec.text_languages and not model.rejection_reason(document):
                    own = known.profile(document, model, top)
                    own.work = edition.work
                    own.authors = list(map(int, edition.authors.split()))
                    made[edition.id] = own.pack()
        profiles.save(db, model.version, made, terms)
        counts["books"] += len(batch)
        progress.advance(len(batch))
    return counts
