"""How many works stand under each node of the outline."""

from collections import Counter, defaultdict

from lcc_mapping import Outline
from olclassify.jobs.counting import analyser_version
from olclassify.models.labels import nodes_of
from olclassify.store import Database, labels, predictions, reviews
from olclassify.store.reviews import APPROVED, CLASS, REJECTED

CATALOGUED, PREDICTED, WITH_TEXT = "catalogued", "predicted", "with_text"


def count_works(db: Database, outline: Outline) -> dict[str, Counter[str]]:
    """By code. A work counts once under every node above it, and a prediction only as far as it is accepted."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for rows, known in labels.classed_works(db, analyser_version(), with_text_only=False):
        for code in {step.code for node, _ in nodes_of(known.classes, outline) for step in node.path}:
            counts[code][CATALOGUED] += 1
            counts[code][WITH_TEXT] += any(row.size for row in rows)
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
