"""Texts in any language, read by a model that has learned from records alone. All are model-written."""

import random

import pytest
from msgspec.structs import replace

import olclassify
from olclassify import Book, Example
from olclassify.analysis.document import Document
from olclassify.analysis.reading import read_text
from olclassify.analysis.style import style_of
from olclassify.model.inputs import literary_odds
from tests.books import LINEAR, demo_examples, records

FRENCH = {
    "QK524": "fougères spores frondes mousses rhizomes plantes",
    "QL676": "oiseaux nids plumage hérons migration fauvettes",
}
BIRDS = (
    "Les oiseaux de nos marais bâtissent leurs nids dans les roseaux. Le plumage des hérons change avant la migration, "
    "et les fauvettes ne quittent leurs nids que lorsque les jeunes oiseaux ont tout leur plumage. "
) * 8
FERNS = "The spore of the fern ripens under a frond, and the rhizome of bracken creeps below the moss. " * 8
VERSE = "And the heron in the rushes\nHeard the warbler in the morning,\nSaw the nest among the willows!\n" * 60


@pytest.fixture(scope="module")
def model():
    rng = random.Random(0)
    french = [
        Example(" ".join([*rng.sample(words.split(), 2), f"t{n}x"]), languages=["fre"], classes=[number])
        for n in range(150)
        for number, words in FRENCH.items()
    ]
    return olclassify.train([*records(600), *french], LINEAR)


@pytest.mark.parametrize(("text", "subclass", "language"), [(BIRDS, "QL", "French"), (FERNS, "QK", "English")], ids=len)
def test_a_text_is_read_through_what_is_known_of_records(model, text, subclass, language):
    (said,) = model.predict([Book(text=text)])
    assert (said.basis, said.subclasses[0].code) == ("keywords", subclass)
    assert f"no texts in {language}" in said.note
    assert said.evidence and all(word in text.lower() for word in said.evidence)


def test_such_a_text_earns_no_acceptance(model):
    alone, vague = model.predict([Book(text=FERNS), Book("Essays", FERNS)])
    assert (alone.accepted, vague.accepted, vague.subclasses[0].code) == (None, None, "QK")
    assert not any(subject.unattended for subject in [*alone.subjects, *vague.subjects])


@pytest.mark.parametrize("text", [FERNS, BIRDS], ids=["agreeing", "disagreeing"])
def test_a_record_keeps_what_it_earns_alone(model, text):
    record, with_text = model.predict([Book("Fern and frond"), Book("Fern and frond", text)])
    assert with_text.accepted == record.accepted == "QK504-638"


def test_a_stamp_on_the_cover_is_no_title(model):
    record = model.as_record(Book(text=read_text(f"Kitchen Pastry Library zzq\n\n{FERNS}")))
    assert record.title.startswith("spore fern")


def test_stems_and_stop_words_follow_the_language():
    document = read_text(BIRDS)
    stems = {document.term(place, 1) for place in document.ngrams(1)[2]}
    assert document.language == "fre"
    assert {"oiseau", "plumag"} <= stems and not {"le", "les", "leur"} & stems


def test_packing_keeps_a_texts_language_and_style():
    document = read_text(BIRDS * 3)
    unpacked = Document.unpack(document.pack())
    assert document.style and (unpacked.language, unpacked.style) == ("fre", document.style)


def test_verse_looks_like_literature_and_a_treatise_does_not(model):
    assert style_of("A few words.") is None
    verse, prose = (literary_odds(read_text(text), model.spec.design) for text in (VERSE, FERNS * 9))
    assert verse > 0 > prose


def test_verse_on_a_topic_of_history_is_not_classed_as_history():
    examples = [replace(own, classes=["PS2267"]) if own.classes[0][:2] == "MT" else own for own in demo_examples()]
    learned = olclassify.train(examples, LINEAR)
    lines = ["And the settlers of the colony", "Met in Boston at the town meeting,", "Sang in harmony at Salem"] * 60
    as_prose, as_verse = learned.predict([Book(text=" ".join(lines)), Book(text="\n".join(lines))])
    assert (as_prose.subclasses[0].code, as_verse.subclasses[0].code) == ("F", "PS")


def test_a_language_is_learned_from_once_it_has_enough_texts(monkeypatch):
    def texts(text, number, count):
        return [Example(f"Book {number} v{n}x", f"{text} mot{n}", classes=[number]) for n in range(count)]

    examples = [*records(100), *texts(FERNS, "QK524", 20), *texts(VERSE, "PS2267", 20), *texts(BIRDS, "QL676", 10)]
    assert olclassify.train(examples, LINEAR).spec.text_languages == ["eng"]
    monkeypatch.setattr("olclassify.training.preparing.MIN_TEXTS_OF_A_LANGUAGE", 10)
    assert sorted(olclassify.train(examples, LINEAR).spec.text_languages) == ["eng", "fre"]


def test_texts_of_one_subclass_among_many_records_count_as_records():
    ferns = [Example(f"Fern v{n}y", f"{FERNS} mot{n}", classes=["QK524"]) for n in range(40)]
    spec = olclassify.train([*records(100), *ferns], LINEAR).spec
    assert (spec.texts, spec.records) == (0, 140)
