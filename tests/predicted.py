"""Predictions made to order."""

from lcc_mapping import builtin_outline
from olclassify.prediction import PathNode, Prediction, Subclass, Subject
from olclassify.records import Edition
from olclassify.store import catalogue, models, predictions
from olclassify.store.predictions import Stored


def predict(db, edition, *sure, unsure=(), code="QK", accepted=True):
    """Store a prediction of a subclass, with headings that the model is sure of and others."""
    path = [PathNode(node.code, node.caption, 0.7) for node in builtin_outline()[code].path]
    subjects = [Subject(heading, 0.95, True) for heading in sure] + [Subject(h, 0.5, False) for h in unsure]
    subclasses = [Subclass(code, 0.7), Subclass("SB", 0.15)]
    said = Prediction(models.current(db), "book", subclasses, code, code if accepted else None)
    said.path, said.subjects = path, subjects
    stored = catalogue.find(db, Edition, [edition])[edition]
    predictions.save(db, [Stored(stored, stored.scan, said)])
