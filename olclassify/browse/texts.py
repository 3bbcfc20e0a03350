"""Results about a single text: its n-grams, its class, and books like it."""

from typing import Any

import msgspec
import numpy as np

from olclassify.analysis.document import Document
from olclassify.curation.curator import Curator
from olclassify.errors import InputError
from olclassify.features.views import STEMS
from olclassify.jobs.counting import read_text
from olclassify.models.classifier import Book, Classifier, Reading
from olclassify.models.learners.neighbours import Neighbours
from olclassify.prediction import Prediction
from olclassify.records import Edition, edition_key
from olclassify.similar.describing import Description
from olclassify.similar.finder import LIMIT, PER_AUTHOR, Finder, SimilarBook
from olclassify.store import Database, catalogue, scans
from olclassify.store.labels import WorkLabels

_NEAREST = 5


def document_of(db: Database, id: int) -> Document:
    edition = catalogue.find(db, Edition, [id]).get(id)
    if not edition or not edition.scan:
        raise InputError(f"{edition_key(id)} is not among the stored English editions that have a scan")
    if packed := next(scans.packed_ngrams(db, [edition.scan])):
        return Document.unpack(packed)
    scan = scans.find(db, [edition.scan]).get(edition.scan)
    raise InputError(
        f"{edition_key(id)} has no n-grams: its scan {edition.scan} is {scan.state if scan else 'not fetched yet'}"
    )


def commonest_ngrams(document: Document, order: int, limit: int | None) -> list[tuple[str, str, int]]:
    """As stems, as words, and how often."""
    _, counts, places = document.ngrams(order)
    best = np.argsort(-counts, kind="stable")[:limit]
    return [(document.term(places[n], order), document.phrase(places[n], order), int(counts[n])) for n in best]


def classify_text(db: Database, classifier: Classifier, curator: Curator, text: str, title: str = "") -> dict[str, Any]:
    (reading,) = classifier.read([Book(title, text=read_text(text))])
    return msgspec.to_builtins(curator.curate(reading.prediction)) | {
        "nearest": _nearest_catalogued(db, classifier, reading)
    }


def _nearest_catalogued(db: Database, classifier: Classifier, reading: Reading) -> list[dict[str, Any]]:
    if STEMS not in reading.views:
        return []
    (learner,) = classifier.learners("near-texts")
    assert isinstance(learner, Neighbours)
    (rows,), (cosines,) = learner.nearest(reading.views[STEMS], _NEAREST)
    ids = classifier.learned["editions"][rows].tolist()
    editions, subclasses = catalogue.find(db, Edition, ids), classifier.folder.labels.subclasses
    return [
        {
            "edition": edition_key(ids[n]),
            "title": editions[ids[n]].title,
            "classes": [subclasses[c] for c in learner.arrays["targets"][[rows[n]]].indices if c < len(subclasses)],
            "score": round(float(cosines[n]), 4),
        }
        for n in np.argsort(-cosines, kind="stable")
        if ids[n] in editions and cosines[n] > 0
    ]


def classify_and_match(
    db: Database,
    classifier: Classifier,
    curator: Curator,
    text: str,
    title: str = "",
    limit: int = LIMIT,
    per_author: int = PER_AUTHOR,
) -> tuple[Prediction, list[SimilarBook]]:
    document = read_text(text)
    (said,) = map(curator.curate, classifier.classify([Book(title, text=document)]))
    if said.reason:
        return said, []
    query = Description([], WorkLabels(), said).profile(document, classifier.folder)
    return said, Finder(db, classifier.folder.home, curator).like(query, limit, per_author)
