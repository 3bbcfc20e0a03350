"""A book's class and subjects: people's where they have given any, and otherwise the model's."""

from collections.abc import Sequence
from dataclasses import dataclass

from lcc_mapping import Node
from olclassify.analysis.document import Document
from olclassify.curation.curator import Curator
from olclassify.features.texts import WeightedTerm
from olclassify.model.classifier import Model
from olclassify.prediction import Prediction
from olclassify.records import Edition
from olclassify.similar.profile import TERMS, Profile, profile_of
from olclassify.store import Database, labels, predictions
from olclassify.work_labels import WorkLabels


@dataclass
class Description:
    nodes: list[Node]  # as catalogued
    known: WorkLabels
    prediction: Prediction | None

    def profile(self, document: Document, model: Model, terms: Sequence[WeightedTerm] = ()) -> Profile:
        """Return what the book is compared by. `terms` are its top terms, if the caller has them already."""
        said = self.prediction or Prediction("", "")
        outline = model.spec.labels.outline
        predicted = {name: p for name, p in said.unlisted.items() if name not in self.known.refused_subjects}
        predicted |= {subject.heading: subject.score for subject in said.subjects}
        probabilities = dict.fromkeys(self.known.subjects, 1.0) or predicted
        headings = {name: (probability, model.heading_rarity(name)) for name, probability in probabilities.items()}
        nodes = {step: 1.0 for node in self.nodes for step in node.path}
        if not nodes:
            nodes = {outline.subclass(other.code): other.score for other in said.subclasses}
            nodes |= {outline[step.code]: step.score for step in said.path if step.code in outline}
        # A narrower class says more.
        classes = {node.caption: probability * len(node.path) ** 0.5 for node, probability in nodes.items()}
        return profile_of(document, terms or model.top_terms(document, TERMS), headings, classes)


def record_document(title: str, description: str) -> Document:
    """Return a record as if it were a short text, in which the title counts most."""
    from olclassify.analysis.analyser import analyse

    return analyse(f"{title}. {title}. {title}. {description[:800]}" if description else title)


def descriptions_of(db: Database, curator: Curator, editions: Sequence[Edition]) -> list[Description]:
    known = labels.of_works(db, (e.work for e in editions))
    stored = predictions.find(db, (e.id for e in editions))

    def description(edition: Edition) -> Description:
        own = known[edition.work]
        prediction = None
        if edition.id in stored:
            prediction = curator.curate(stored[edition.id], own)
        elif own.approved_classes or own.approved_subjects:  # for another edition of its work
            prediction = curator.curate(Prediction("none", "record"), own)
        return Description(curator.nodes(own.catalogued_classes), own, prediction)

    return list(map(description, editions))
