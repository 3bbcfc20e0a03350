"""How many works stand under each node of the outline."""

from collections import Counter, defaultdict

from lcc_mapping import Outline
from olclassify.analysis.reading import analyser_version
from olclassify.model.labels import nodes_of
from olclassify.store import Database, labels, predictions, reviews
from olclassify.store.database import batches
from olclassify.store.reviews import APPROVED, CLASS, REJECTED

CATALOGUED, PREDICTED, WITH_TEXT = "catalogued", "predicted", "with_text"


def count_works(db: Database, outline: Outline) -> dict[str, Counter[str]]:
    """By code. A work counts once under every node above it, and a prediction only as far as it is accepted."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with_text = labels.usable_scans(db, analyser_version())
    for batch in batches(labels.classed_works(db)):
        for work, known in labels.of_works(db, batch).items():
            for code in {step.code for node, _ in nodes_of(known.classes, outline) for step in node.path}:
                counts[code].update({CATALOGUED: 1, WITH_TEXT: work in with_text})
    seen: set[str] = set()
    last = None
    decided = {work for verdict in (APPROVED, REJECTED) for work in reviews.works_with(db, CLASS, verdict)}
    for work, accepted, scan in (row for row in predictions.accepted_by_work(db) if row.work not in decided):
        seen, last = seen if work == last else set(), work
        node = outline.lookup(accepted) if accepted not in outline else outline[accepted]
        for code in {step.code for step in (node.path if node else ())} - seen:
            counts[code].update({PREDICTED: 1, WITH_TEXT: bool(scan)})
            seen.add(code)
    return counts
