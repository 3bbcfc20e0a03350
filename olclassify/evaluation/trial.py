"""Try a model on classed books that it did not learn from, with their classes hidden."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

from msgspec import structs

from lcc_mapping import parse_whole
from olclassify.book import Example
from olclassify.curation.curator import Curator
from olclassify.errors import InputError
from olclassify.evaluation.figures import evaluation_of
from olclassify.model.classifier import Model
from olclassify.model.held_out import HeldOut
from olclassify.model.thresholds import NEVER
from olclassify.progress import Progress

_AT_ONCE = 200  # books; they may have texts


class Trial(NamedTuple):
    by_basis: dict[str, list[HeldOut]]
    learned_from: int  # the books that were left out

    def figures(self, model: Model, curator: Curator) -> dict[str, Any]:
        return evaluation_of(model.files, curator, self.by_basis) | {"learned_from": self.learned_from}


def evaluate(model: Model, examples: Iterable[Example]) -> dict[str, Any]:
    """Return a model's figures on some classed books. Those that it learned from are left out, and counted."""
    return try_model(model, examples).figures(model, model.curator)


def try_model(model: Model, examples: Iterable[Example]) -> Trial:
    by_basis: dict[str, list[HeldOut]] = defaultdict(list)
    learned_from = 0
    progress = Progress("Classifying", unit="books")
    classed = (own for example in examples if (own := _with_whole_classes(example)).classes)
    while batch := list(islice(classed, _AT_ONCE)):
        new = [book for book, is_known in zip(batch, model.has_learned_from(batch), strict=True) if not is_known]
        learned_from += len(batch) - len(new)
        hidden = [structs.replace(example, classes=[]) for example in new]
        for example, (said, predicted) in zip(new, model.predict_with_probabilities(hidden), strict=True):
            book = HeldOut.of(model.spec, example, example, predicted)
            # The prediction has applied the thresholds already.
            book.accepted = said.accepted
            book.call_number_from = 0 if said.call_number_status == "accepted" else NEVER
            book.supported = [subject.heading for subject in said.subjects if subject.unattended]
            book.unattended_from = 0
            by_basis[said.basis].append(book)
        progress.advance(len(batch))
    if not by_basis:
        cause = f"the model learned from all {learned_from:,} of these" if learned_from else "none has an LC class"
        raise InputError(f"There is no book to score: {cause}")
    return Trial(dict(by_basis), learned_from)


def _with_whole_classes(example: Example) -> Example:
    return structs.replace(example, classes=[str(own) for own in map(parse_whole, example.classes) if own])
