"""A library trains on its own catalogue, with no home."""

import csv

import pytest
from msgspec.structs import replace

import olclassify
from olclassify.errors import ModelError
from tests.books import LINEAR, records
from tests.program import Program
from tests.record_files import as_csv, as_marc, catalogue, field, record

BOOKS = records(600)
BOOKS[0].isbns = ["9780306406157"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """The program, once it has trained our.model."""
    folder = tmp_path_factory.mktemp("library")
    others = [record(field("245", "aA gift")), record(field("245", "aA map"), kind="em")]
    (folder / "catalogue.mrc").write_bytes(catalogue([*BOOKS, BOOKS[1]]) + as_marc(others))
    program = Program(folder / "home", workers=2)
    program.printed = program("train", "catalogue.mrc", "--output", "our.model", "--model", "linear")
    program.settings["model_file"] = "our.model"
    return program


def test_it_says_what_it_used_and_needs_no_home(library):
    assert "Used 600 records, and left out 3." in library.printed
    assert all(why in library.printed for why in ("a copy of another", "no call number", "the record of a map"))
    assert not library.home.exists()


def test_a_model_file_has_a_card(library):
    card = library("models", "show", "our.model")
    assert all(part in card for part in ("600 records", "catalogue.mrc", "was trained on 20", "titles", "held out"))


def test_python_reads_the_same_examples(library):
    examples = olclassify.read(library.home.parent / "catalogue.mrc")
    assert [replace(own, marc_headings=[]) for own in examples][:600] == BOOKS
    assert examples.skipped.total() == 2


@pytest.mark.parametrize("header", ["ISBN\n", ""])
def test_a_sheet_of_nothing_but_isbns_gets_call_numbers(library, tmp_path, header):
    (tmp_path / "a.csv").write_text(f"{header}306406152\n9780439023481\n")
    library("classify", tmp_path / "a.csv", "--output", tmp_path / "b.csv")
    held, other = csv.DictReader((tmp_path / "b.csv").open())
    assert (held["olclassify_call_number"], held["olclassify_status"]) == ("QK524 .F4", "copied")
    assert other["olclassify_status"] == "no class: its ISBN is not among the model's records"


def test_evaluate_leaves_out_the_books_that_were_learned_from(library, tmp_path):
    (tmp_path / "a.mrc").write_bytes(catalogue([*BOOKS[:7], *records(700, seed=1)[600:]]))
    (found,) = library.json("evaluate", tmp_path / "a.mrc", "--output", tmp_path / "a.html")
    assert (found["editions"], found["learned_from"], found["counts"]["subclass_top1"]) == (100, 7, 100)
    assert found["subclass_top1"] > 0.9
    assert "7 were left out" in " ".join((tmp_path / "a.html").read_text().split())
    model = olclassify.load(library.home.parent / "our.model")
    assert olclassify.evaluate(model, olclassify.read(tmp_path / "a.mrc"))["number_top1"] == found["number_top1"]


def test_evaluate_hides_the_classes(library, tmp_path):
    wrong = [replace(own, classes=["HB171 .A1"]) for own in records(640, seed=1)[600:]]
    (tmp_path / "a.mrc").write_bytes(catalogue(wrong))
    (found,) = library.json("evaluate", tmp_path / "a.mrc", "--output", tmp_path / "a.html")
    assert (found["subclass_top1"], found["confusions"][0]["true"]) == (0, "HB")


def test_thresholds_that_miss_the_target_are_refitted(library, tmp_path):
    (tmp_path / "a.mrc").write_bytes(catalogue(records(1_000, seed=1, noise=0.4)[600:]))
    evaluating = "evaluate", tmp_path / "a.mrc", "--output", tmp_path / "a.html"
    printed = library(*evaluating)
    assert all(part in printed for part in ("misses the target", "--refit", "By language", "By form", "confusions"))
    library(*evaluating, "--refit", tmp_path / "refitted.model")
    before, after = (olclassify.load(own) for own in (library.home.parent / "our.model", tmp_path / "refitted.model"))
    said = [model.predict([olclassify.Book("fern frond")])[0] for model in (before, after)]
    assert (said[0].accepted, said[1].accepted, said[1].subclasses) == ("QK504-638", None, said[0].subclasses)
    assert before.version != after.version


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["Title", "Call number"]], "holds no book"),
        ([["Title", "Shelf"], ["Ferns", "QK524"]], "has a call number"),
        ([["Title", "Call number"], ["Ferns", "587.3 ROE"]], "such as '587.3', are no Library of Congress classes"),
        ([["Title", "Call number"], ["Ferns", "QK524"]], "Too few books"),
    ],
)
def test_learning_from_nothing_names_the_cause(program, tmp_path, rows, cause):
    (tmp_path / "a.csv").write_text(as_csv(rows))
    assert cause in program.fails("train", "a.csv", "--output", "a.model")
    assert not (tmp_path / "a.model").exists()


def test_python_cannot_train_on_no_books():
    with pytest.raises(ModelError, match="nothing to learn from"):
        olclassify.train([], LINEAR)
    with pytest.raises(ModelError, match="such as 'FIC ROE'"):
        olclassify.train([replace(own, classes=["FIC ROE"]) for own in BOOKS], LINEAR)


def test_training_replaces_no_file_but_a_model(library):
    assert "is not replaced" in library.fails("train", "catalogue.mrc", "--output", "catalogue.mrc")


def test_an_option_names_another_place_for_call_numbers(tmp_path):
    (tmp_path / "a.mrc").write_bytes(as_marc([record(field("245", "aFerns"), field("949", "cQK524", "iX1"))]))
    assert [own.classes for own in olclassify.read(tmp_path / "a.mrc", call_number_field="949$c")] == [["QK524"]]


def test_a_folder_of_dumps_is_a_source(program, first_night):
    (card,) = program.json("train", first_night / "library", "--output", "a.model", "--model", "linear")
    assert (card["used"], card["skipped"], program.home.exists()) == (80, {"it has no call number": 20}, False)
