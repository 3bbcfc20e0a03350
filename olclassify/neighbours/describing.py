"""A book's class and subjects: the catalogue's where it has them, and otherwise the model's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import msgspec
import numpy as np

from lcc_mapping import Node
from olclassify.books import Edition, Work
from olclassify.features.arrays import load_arrays
from olclassify.features.document import Document
from olclassify.features.views import Telling
from olclassify.headings import heading_key
from olclassify.models.folder import ModelFolder
from olclassify.models.labels import nodes_of
from olclassify.neighbours.profile import Profile, profile_of
from olclassify.prediction import Prediction
from olclassify.store import Database, catalogue, predictions, reviews


@dataclass
class Description:
    nodes: list[Node]  # as catalogued
    headings: list[str]
    prediction: Prediction | None

    def profile(self, document: Document, folder: ModelFolder, telling: Sequence[Telling] = ()) -> Profile:
        """`telling` is the text's most telling n-grams, if the caller has them already."""
        said, outline = self.prediction or Prediction("", ""), folder.labels.outline
        chances = dict.fromkeys(self.headings, 1.0) or {subject.heading: subject.score for subject in said.subjects}
        rarities, rarest = _rarities(folder)
        headings = {name: (chance, rarities.get(heading_key(name), rarest)) for name, chance in chances.items()}
        nodes = {step: 1.0 for node in self.nodes for step in node.path}
        if not nodes:
            nodes = {outline.subclass(other.code): other.score for other in said.subclasses}
            nodes |= {outline[step.code]: step.score for step in said.path if step.code in outline}
        # A narrower class says more.
        classes = {node.caption: chance * len(node.path) ** 0.5 for node, chance in nodes.items()}
        return profile_of(document, folder.views, headings, classes, telling)


@lru_cache(maxsize=1)
def _rarities(folder: ModelFolder) -> tuple[dict[str, float], float]:
    """Each heading's inverse document frequency, and that of one too rare to be learned."""
    works, counts = folder.plan.texts + folder.plan.records, load_arrays(folder / "learned.npz")["counts"][-1, -1]
    rarities = {
        key: float(np.log((works + 1) / counts[column])) for key, column in folder.labels.heading_columns.items()
    }
    return rarities, float(np.log(works))


def describe(db: Database, folder: ModelFolder, editions: Sequence[Edition]) -> list[Description]:
    works = catalogue.find(db, Work, {edition.work for edition in editions})
    classes: dict[int, list[str]] = defaultdict(list)
    for edition in catalogue.editions_of(db, {edition.work for edition in editions}):
        classes[edition.work] += (edition.classes or "").split()
    for work in works.values():
        classes[work.id] += (work.classes or "").split()
    stored, decided = predictions.find(db, (e.id for e in editions)), reviews.of_works(db, classes)
    said = {id: msgspec.json.decode(body, type=Prediction) for id, (body, _) in stored.items()}
    return [
        Description(
            list(dict.fromkeys(node for node, _ in nodes_of(classes[e.work], folder.labels.outline))),
            works[e.work].headings if e.work in works else [],
            reviews.without_refused(said[e.id], decided[e.work]) if e.id in said else None,
        )
        for e in editions
    ]
