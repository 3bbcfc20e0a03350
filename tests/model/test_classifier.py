import random
import re
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import olclassify
from lcc_mapping import builtin_outline
from olclassify import Book, TrainingConfig
from olclassify.analysis.reading import read_text
from olclassify.arrays import dense
from olclassify.errors import ModelError
from olclassify.estimators import Centroid, Ridge
from olclassify.headings.authority import Authority
from olclassify.model import masking, members
from olclassify.model.preparing import prepare
from olclassify.model.spec import Member
from olclassify.model.stages import stages_of
from olclassify.model.workspace import Workspace
from tests.books import demo_examples, records

FERNS = "The spore cases of this fern ripen under each fertile frond, and the rootstock creeps in the shade."
LINEAR = TrainingConfig(model="linear")


@pytest.fixture(scope="module")
def model(first_night):
    return olclassify.load(*(first_night / "home/models").iterdir())


@pytest.fixture(scope="module")
def of_records():
    return olclassify.train(records(800), LINEAR)


@pytest.mark.parametrize("book", [Book("Ferns", FERNS), Book(text=FERNS), Book("A Guide to Ferns")])
def test_a_prediction_agrees_along_the_tree(model, book):
    (said,) = model.predict([book])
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
def test_what_is_no_english_text_gets_no_class(model, text, reason):
    (said,) = model.predict([Book("Ferns", text)])
    assert (said.subclasses, said.best, said.accepted, said.subjects) == ([], None, None, [])
    assert reason in said.reason


def test_a_text_about_nothing_is_not_accepted(model):
    bland = (
        "The present volume grew out of notes, and the reader is invited to return to this point in a later chapter."
    )
    assert model.predict([Book(text=bland * 4)])[0].accepted is None


def test_a_sentence_is_too_short_to_be_accepted(model):
    short, long = model.predict([Book(text=FERNS), Book(text=FERNS * 3)])
    assert (short.best, short.accepted, long.accepted) == ("QK504-638", None, "QK504-638")


def test_a_model_file_runs_no_code_and_writes_nothing_outside_its_folder(model, tmp_path):
    model.save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        assert {Path(name).suffix for name in archive.namelist()} == {".json", ".npz", ".zst"}
        for name in (name for name in archive.namelist() if name.endswith(".npz")):
            assert all(array.dtype != object for array in np.load(archive.open(name), allow_pickle=False).values())
        for name in archive.namelist():
            bad.writestr(name.replace("ngrams.json", "../x"), archive.read(name).replace(b'"ngrams.json"', b'"../x"'))
    with pytest.raises(ModelError, match="outside itself"):
        olclassify.load(tmp_path / "bad").files.copy_to(tmp_path / "copy")
    with pytest.raises(ModelError, match="is no model file"):
        olclassify.load(__file__)


def test_the_documented_example_runs_with_no_store(tmp_path):
    code = "\n".join(
        re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/python.md").read_text(), re.S)
    )
    code += "\nimport sys\nassert not {'sqlalchemy', 'luigi', 'olclassify.settings'} & set(sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (printed.returncode, printed.stdout.split()[:1]) == (0, ["QK"]), printed.stderr


def test_a_prediction_depends_on_no_other_book_or_thread(of_records):
    books = [*records(40, seed=1), Book(), Book("1984 \udc80")]
    together = of_records.predict(iter(books))
    with ThreadPoolExecutor(8) as pool:
        alone = [said for (said,) in pool.map(of_records.predict, ([book] for book in books))]
    assert [(p.best, p.evidence, p.reason) for p in alone] == [(p.best, p.evidence, p.reason) for p in together]
    assert of_records.predict([]) == []


@pytest.mark.parametrize(
    ("book", "evidence"),
    [
        (Book("Fields and forms", dewey=["759.4/092"], subjects=["Painting, French"]), "subject: Painting, French"),
        (Book(dewey=["759/.4"]), "Dewey 759.4"),
        (Book("Essays", authors=[records(3)[2].authors[0]]), f"other books by {records(3)[2].authors[0]}"),
    ],
)
def test_every_field_is_evidence(of_records, book, evidence):
    (said,) = of_records.predict([book])
    assert said.subclasses[0].code == "ND"
    assert evidence in said.evidence


def test_a_class_number_comes_with_its_precedents_and_no_cutter(of_records):
    painting, birds = of_records.predict([Book("The painter and the salon"), Book("Warbler migration")])
    assert [said.numbers[0].number for said in (painting, birds)] == ["ND553", "QL676.2"]
    by_id = {book.id: book for book in records(800)}
    for precedent in painting.numbers[0].precedents:
        assert (precedent.title, precedent.call_number) == (by_id[precedent.edition].title, "ND553 .M7")
    assert painting.numbers[0].precedents


def test_a_known_class_is_evidence_for_subjects_and_never_for_the_class(of_records):
    unclassed, classed = of_records.predict([Book("Essays"), Book("Essays", classes=["TX715"])])
    assert classed.subclasses == unclassed.subclasses
    assert (classed.subjects[0].heading, classed.subjects[0].evidence[0]) == ("Cooking", "class TX715")


def test_a_stored_model_keeps_its_members_when_the_code_changes(monkeypatch, tmp_path):
    usual, trial = members.members_for, Member("trial", Centroid(kept=3), "title_words", ["subclasses"])
    with monkeypatch.context() as patch:
        patch.setattr(members, "members_for", lambda *given: [*usual(*given), trial])
        trained = olclassify.train(records(100), LINEAR)
        trained.save(tmp_path / "model")
        patch.setattr(members, "members_for", lambda *_: [Member("cheat", Ridge(), "classes", ["subclasses"])])
        with pytest.raises(ModelError, match="reads the classes"):
            olclassify.train(records(100), LINEAR)
    loaded = olclassify.load(tmp_path / "model")
    assert loaded.spec.member("trial") == trial
    assert loaded.predict(records(5)) == trained.predict(records(5))


def test_with_the_default_encoder_training_and_serving_build_the_same_features(tmp_path):
    books = [
        replace(book, id=str(n), text=read_text(book.text), text_key=str(n), year=1900)
        for n, book in enumerate(demo_examples())
    ]
    prepare(
        tmp_path,
        [replace(book, text=None) for book in books],
        records(200),
        TrainingConfig(),
        builtin_outline(),
        Authority(),
    )
    workspace = Workspace(tmp_path, lambda keys: (books[int(key)].text for key in keys))
    *stages, finish = stages_of(workspace).values()
    for stage in stages:
        stage.run(workspace)
    rows, bare = np.array([3, 41]), np.full(2, masking.BARE_TITLE)
    views = {view for member in workspace.spec.members for view in (member.view, *member.also_reads)}
    trained = {view: [dense(workspace.matrix(view, rows, masks)) for masks in (None, bare)] for view in views}
    finish.run(workspace)

    model = olclassify.load(tmp_path)
    assert {"title_embedding", "keyword_embedding"} < views
    for n, book in enumerate(books[row] for row in rows):
        for view in views:
            served = dense(model.batch([book, Book(book.title, book.text)])[view])
            assert served == pytest.approx(np.array([matrix[n] for matrix in trained[view]]), abs=1e-6), view
    assert model.predict([Book("Seabirds and songbirds")])[0].subclasses[0].code == "QL", (
        "in no word that it has learned"
    )


def test_a_number_is_no_likelier_than_its_subclass():
    """Only the books on cooking have a number here, which once made it likely for any book."""
    examples = [replace(e, classes=[c if c[:2] == "TX" else c[:2] for c in e.classes]) for e in records(400, noise=0.3)]
    model = olclassify.train(examples, TrainingConfig(encoder=None))
    (birds,) = model.predict([Book("Warbler migration", subjects=["Birds"])])
    assert birds.subclasses[0].code == "QL"
    assert sum(number.score for number in birds.numbers) < 1 - birds.subclasses[0].score


def test_a_book_takes_fields_as_a_data_frame_holds_them():
    nan = float("nan")
    assert olclassify.Book("Ferns", text=" ").text is None
    book = olclassify.Book("Ferns", nan, None, "A. Roux", 1990.0, subjects=("Ferns",), dewey=587.3, series=nan)
    assert book == olclassify.Book("Ferns", authors=["A. Roux"], year=1990, subjects=["Ferns"], dewey=["587.3"])
