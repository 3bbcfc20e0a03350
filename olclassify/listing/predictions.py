"""The stored predictions in bulk, as people have since corrected them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from olclassify.curation.curator import Curator
from olclassify.errors import InputError
from olclassify.formats.predictions import Predicted
from olclassify.store import Database, catalogue, labels, predictions
from olclassify.store.database import batches


@dataclass(frozen=True)
class Selection:
    classed_too: bool = False
    model: str | None = None
    since: date | None = None
    code: str | None = None  # of a node that the likeliest class lies under; with `accepted_only`, the accepted class
    accepted_only: bool = False
    by_work: bool = False  # give the accepted classes of whole works, in that order


def stored(db: Database, curator: Curator, only: Selection = Selection()) -> Iterator[Predicted]:
    """Return the selected predictions. They are read as they are needed."""
    within = curator.outline.node(only.code) if only.code else None
    if only.code and not within:
        raise InputError(f"'{only.code[:40]}' is no class of the outline")
    if only.model and only.model not in (known := predictions.by_model(db)):
        raise InputError(f"No prediction is by '{only.model[:60]}'; the models are: {', '.join(known) or 'none yet'}")

    def curated() -> Iterator[Predicted]:
        for batch in batches(predictions.current(db, only.classed_too, only.model, only.since, only.by_work)):
            known = labels.of_works(db, (edition.work for edition, _ in batch))
            names = catalogue.author_names(db, [edition for edition, _ in batch])
            yield from (Predicted(e, names[e.id], curator.curate(said, known[e.work])) for e, said in batch)

    def is_within(row: Predicted) -> bool:
        node = curator.outline.node((row.prediction.accepted if needs_accepted else row.prediction.best) or "")
        return not within or bool(node and within in node.path)

    needs_accepted = only.accepted_only or only.by_work
    rows = (row for row in curated() if row.prediction.accepted or not needs_accepted)
    if not only.by_work:
        return filter(is_within, rows)
    works = (list(own) for _, own in groupby(rows, lambda row: row.edition.work))
    return (row for own in works if all(map(is_within, own)) for row in own)
