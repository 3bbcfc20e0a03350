import random
from itertools import pairwise

import numpy as np
import pytest
from olclassify.models.classifier import Book, Classifier
from olclassify.models.folder import ModelFolder

from olclassify.analysis.reading import read_text

FERNS = "The spore cases of this fern ripen under each fertile frond, and the rootstock creeps in the shade."


@pytest.fixture(scope="module")
def classifier(first_night):
    (version,) = (first_night / "home/models").iterdir()
    return Classifier(ModelFolder(first_night / "home", version.name))


@pytest.mark.parametrize(
    "book", [Book("Ferns", text=read_text(FERNS)), Book(text=read_text(FERNS)), Book("A Guide to Ferns")]
)
def test_a_prediction_agrees_along_the_tree(classifier, book):
    (said,) = classifier.classify([book])
    assert [step.code for step in said.path] == ["Q", "QK", "QK504-638"]
    assert all(1 >= above.score >= below.score for above, below in pairwise(said.path))
    assert sum(subclass.score for subclass in said.subclasses) <= 1.001
    assert len(said.subclasses) == 5
    assert said.evidence
    assert all(phrase in f"{book.title} {FERNS}".lower() for phrase in said.evidence)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" \n 12 ;", "empty"),
        ("the of and the", "too short"),
        (" ".join("".join(random.Random(n).choices("qwxzkjv^~", k=6)) for n in range(300)), "noise"),
        (
            "Les fougères sont des plantes sans fleurs qui se reproduisent par des spores sous la fronde.",
            "not in English",
        ),
    ],
    ids=lambda value: value[:9],
)
def test_what_is_no_english_text_gets_no_class(classifier, text, reason):
    (said,) = classifier.classify([Book("Ferns", text=read_text(text))])
    assert (said.subclasses, said.best, said.accepted, said.subjects) == ([], None, None, [])
    assert reason in said.reason


def test_a_text_about_nothing_is_not_accepted(classifier):
    bland = (
        "The present volume grew out of notes, and the reader is invited to return to this point in a later chapter."
    )
    assert classifier.classify([Book(text=read_text(bland))])[0].accepted is None


def test_a_model_runs_no_code_when_it_is_loaded(classifier):
    files = [path for path in (classifier.folder / "").rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".npz"}
    for path in (path for path in files if path.suffix == ".npz"):
        assert all(array.dtype != object for array in np.load(path, allow_pickle=False).values())


def test_a_sentence_is_too_short_to_be_accepted(classifier):
    short, long = classifier.classify([Book(text=read_text(text)) for text in (FERNS, FERNS * 3)])
    assert (short.best, short.accepted, long.accepted) == ("QK504-638", None, "QK504-638")
