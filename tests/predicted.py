"""Predictions made to order."""

from lcc_mapping import builtin_outline
from olclassify.prediction import PathNode, Prediction, Subclass, Subject
from olclassify.records import Edition, Work
from olclassify.store import catalogue, models, predictions
from olclassify.store.predictions import Stored

PRECEDENTS = [f"/books/OL{id}M" for id in (901, 902, 903)]


def predict(db, edition, *sure, unsure=(), code="QK", accepted=True):
    """Store a prediction of a subclass, with headings that the model is sure of and others."""
    path = [PathNode(node.code, node.caption, 0.7) for node in builtin_outline()[code].path]
    subjects = [Subject(heading, 0.95, True, precedents=PRECEDENTS) for heading in sure]
    subjects += [Subject(heading, 0.5, False) for heading in unsure]
    _give_precedents(db, sure)
    subclasses = [Subclass(code, 0.7), Subclass("SB", 0.15)]
    said = Prediction(models.current(db), "book", subclasses, code, code if accepted else None)
    said.path, said.subjects = path, subjects
    stored = catalogue.find(db, Edition, [edition])[edition]
    predictions.save(db, [Stored(stored, stored.scan, said)])


def _give_precedents(db, headings):
    """Store three catalogued books, by different authors, that have these headings."""
    for id in (901, 902, 903):
        had = catalogue.find(db, Work, [id]).get(id, Work(id, 1, "2026-01-01")).headings
        catalogue.save(db, [Work(id, 1, "2026-01-01", subjects="\n".join([*had, *headings]) or "Ferns")])
        catalogue.save(db, [Edition(id, 1, "2026-01-01", id, "AC1", f"Precedent {id}", authors=str(id))])
