"""A model file holds all that prediction reads, and one from a stranger is only data."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import zstandard
from msgspec.structs import replace

import olclassify
from lcc_mapping import Outline, builtin_outline
from olclassify import Book, TrainingConfig
from olclassify.errors import ModelError
from olclassify.features.encoder import MODEL, TOKENIZER
from olclassify.headings.authority import build_authority
from olclassify.training import design
from olclassify.training.records import read_records
from tests.books import LINEAR, demo_examples, records
from tests.program import Program
from tests.released import Released

STORED = Path(__file__).with_name("stored")
BOOKS = [
    Book("Fern and bracken", authors=["Writer aka"], year=1880, languages=["eng"], publishers=["A Press"]),
    Book("Études des oiseaux: heron", year=1999, languages=["fre"], subjects=["place:France -- Birds"]),
    Book(dewey=["759/.4"]),
    Book("Essays", classes=["TX715 .B4"], series=["Kitchen notes"], description="Recipes for supper."),
    Book("Notes", "The spore cases of this fern ripen under each fertile frond, and the rootstock creeps. " * 4),
]


def summary(said):
    scored = [*((s.code, s.score) for s in said.subclasses[:2]), *((n.number, n.score) for n in said.numbers[:1])]
    return {
        "best": said.best,
        "evidence": said.evidence,
        "scores": dict([*scored, *((s.heading, s.score) for s in said.subjects)]),
    }


def test_a_stored_model_says_what_it_always_said():
    """If this fails, the code reads stored models differently. Raise the format, and do not make these files anew."""
    expected = json.loads((STORED / "format-3.json").read_text())
    for said, wanted in zip(
        map(summary, olclassify.load(STORED / "format-3.model").predict(BOOKS)), expected, strict=True
    ):
        assert said == wanted | {"scores": pytest.approx(wanted["scores"], abs=0.002)}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "a.model"
    config = TrainingConfig(encoder=None, ensemble_forests=True, trees=2)
    olclassify.train([*demo_examples(), *records(60)], config).save(path)
    return path


def altered(saved, path, changes, compression=zipfile.ZIP_STORED):
    """Write a model file with some entries changed by functions of their bytes, and a manifest that agrees."""
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w", compression) as new:
        entries = {name: old.read(name) for name in old.namelist()}
        manifest = json.loads(entries.pop("manifest.json"))
        entries |= {name: change(entries.get(name)) for name, change in changes.items() if name != "manifest"}
        manifest |= {"files": {name: len(data) for name, data in entries.items()}} | changes.get("manifest", {})
        for name, data in {**entries, "manifest.json": json.dumps(manifest)}.items():
            new.writestr(name, data)
    return path


def arrays_of(saved):
    with zipfile.ZipFile(saved) as archive:
        return {name: np.load(archive.open(name)) for name in archive.namelist() if name.endswith(".npy")}


def of_array(change):
    def changed(data):
        np.save(file := io.BytesIO(), change(np.load(io.BytesIO(data))))
        return file.getvalue()

    return changed


def test_a_change_of_design_leaves_a_stored_model_as_it_is(saved, monkeypatch):
    before = olclassify.load(saved).predict(BOOKS)
    monkeypatch.setattr(design, "_NETWORK_FIELDS", [])
    monkeypatch.setattr(design, "_LITERATURE", [])
    assert olclassify.load(saved).predict(BOOKS) == before


def test_the_version_changes_with_the_data_the_options_the_outline_and_the_authority():
    books, outline = records(20), builtin_outline()
    trainings = [
        (books, LINEAR, {}),
        ([replace(books[0], description="More"), *books[1:]], LINEAR, {}),
        (books, replace(LINEAR, precision=0.9), {}),
        (books, LINEAR, {"outline": Outline(outline.classes, {})}),
        (books, LINEAR, {"authority": build_authority([("sh1", "Ferns")])}),
    ]
    assert len({olclassify.train(own, config, **more).version for own, config, more in trainings}) == len(trainings)


def test_a_model_keeps_its_training_records_whole():
    books = [replace(book, classes=["QK524.F4 A1 1900" if n % 2 else "QL676"]) for n, book in enumerate(records(30))]
    model = olclassify.train([*books, replace(books[0], id="a copy")], LINEAR)
    kept = [book for folder in ("records", "copies") for shard in read_records(model.files, folder) for book in shard]
    assert sorted(kept, key=lambda book: book.id)[:-1] == sorted(books, key=lambda book: book.id)


def test_a_model_file_holds_only_json_and_plain_arrays(saved):
    assert {Path(name).suffix for name in zipfile.ZipFile(saved).namelist()} == {".json", ".npy", ".zst"}
    with pytest.raises(ModelError, match="is no model file"):
        olclassify.load(__file__)


@pytest.mark.parametrize(
    "damage",
    [lambda a: a + a.dtype.type(2**30), lambda a: a - a.dtype.type(2**30), lambda a: a[:-1], lambda a: a.astype(float)],
    ids=["too high", "too low", "too short", "of another type"],
)
def test_no_bad_index_reaches_compiled_code(saved, tmp_path, damage):
    """Every array of numbers is refused when damaged, except those that are never used as an index."""
    loaded = []
    for name in (
        name for name, array in arrays_of(saved).items() if array.dtype in (np.int32, np.int64) and array.size
    ):
        try:
            olclassify.load(altered(saved, tmp_path / "bad", {name: of_array(damage)}))
            loaded.append(name)
        except ModelError:
            pass
    assert [
        name
        for name in loaded
        if not any(part in name for part in ("doc_freq", "total", "counts", "decimals", "cutters"))
    ] == []


def test_no_array_of_weights_may_have_another_shape(saved, tmp_path):
    for name, array in arrays_of(saved).items():
        if name.startswith(("members/", "rerankers/")) and array.size:
            with pytest.raises(ModelError, match="damaged"):
                olclassify.load(altered(saved, tmp_path / "bad", {name: of_array(lambda a: a[..., :-1])}))


def test_a_small_file_cannot_ask_for_much_memory(saved, tmp_path):
    def greedy(spec):
        return spec.replace(b'"neighbours":', b'"neighbours":99999')

    with pytest.raises(ModelError, match="compressed"):
        olclassify.load(altered(saved, tmp_path / "zipped", {}, zipfile.ZIP_DEFLATED))
    with pytest.raises(ModelError, match="damaged"):
        olclassify.load(altered(saved, tmp_path / "greedy", {"spec.json": greedy}))
    bomb = altered(saved, tmp_path / "bomb", {"held-out/book.json.zst": lambda _: zstandard.compress(b" " * 10**8)})
    with pytest.raises(ModelError, match="too large"):
        olclassify.load(bomb).files.held_out("book")


def test_an_encoder_from_a_stranger_is_run_only_if_it_is_named(tmp_path, program):
    olclassify.train(records(30)).save(tmp_path / "default.model")
    assert olclassify.load(tmp_path / "default.model").predict(BOOKS[:1])[0].subclasses[0].code == "QK"
    other = altered(tmp_path / "default.model", tmp_path / "other.model", {TOKENIZER: lambda data: data + b" "})
    with pytest.raises(ModelError, match="encoder of its own"):
        olclassify.load(other)
    assert "encoder of its own" in program.fails("models", "import", other)
    assert "encoder of its own" in program.fails("classify", "--title", "Ferns", "--model-file", other)
    zipfile.ZipFile(other).extractall(tmp_path, [MODEL, TOKENIZER])
    assert olclassify.load(other, encoder=str(tmp_path / "encoder")).predict(BOOKS[:1])[0].subclasses[0].code == "QK"


def test_a_model_file_names_no_file_outside_its_own(saved, tmp_path, program):
    (tmp_path / "victim.html").write_text("mine")
    altered(saved, tmp_path / "version.model", {"manifest": {"version": "../../victim"}})
    assert "version" in program.fails("evaluate", "--model-file", "version.model")
    altered(saved, tmp_path / "files.model", {"../../../victim.html": lambda _: b"theirs"})
    assert "outside itself" in program.fails("models", "import", "files.model")
    assert (tmp_path / "victim.html").read_text() == "mine"


def test_an_import_uses_the_file_even_if_it_claims_the_version_of_another_model(trained, tmp_path):
    (current,) = trained.json("models")
    olclassify.train(records(60), LINEAR).save(tmp_path / "other")
    altered(tmp_path / "other", tmp_path / "claiming", {"manifest": {"version": current["version"]}})
    trained("models", "import", "claiming")
    assert trained.json("classify", "--title", "Theorem of algebra rings")[0]["subclasses"][0]["code"] == "QA"
    assert [model["texts"] for model in trained.json("models")] == [0, current["texts"]]


def test_a_model_file_of_0_2_is_rebuilt_from_the_records_that_it_holds(tmp_path, first_night):
    old = Released("0.2.0", tmp_path / "old", "http://127.0.0.1:9", model="linear")
    old("run", "--records", "--dumps", first_night / "library", "--texts", tmp_path)
    old("models", "export", "old.model")
    new = Program(tmp_path / "new")
    assert "olclassify models upgrade old.model NEW" in new.fails(
        "classify", "--title", "A", "--model-file", "old.model"
    )
    printed = new("models", "upgrade", "old.model", "new.model")
    assert all(part in printed for part in ("old.model", "new.model", "Subclass right"))
    model = olclassify.load(tmp_path / "new.model")
    (said,) = model.predict([Book("Ferns of the hills")])
    assert (model.spec.records, said.subclasses[0].code, said.subjects[0].heading in ("Ferns", "Botany")) == (
        80,
        "QK",
        True,
    )
    new("models", "upgrade", "new.model", "newer.model")
    assert olclassify.load(tmp_path / "newer.model").predict([Book("Ferns of the hills")])[0].path == said.path
