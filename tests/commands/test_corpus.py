"""Many texts at once: classified from a folder, and learned from a table."""

import csv

import pytest

from olclassify import demo
from tests.record_files import as_csv

TEXTS = [text for _, _, _, text in demo.books()]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "texts/deeper").mkdir(parents=True)
    for n, text in enumerate(TEXTS[:20]):
        (tmp_path / f"texts/{n:02}.txt").write_text(text)
    (tmp_path / "texts/deeper/=broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    (tmp_path / "texts/.hidden").write_text("x")
    return tmp_path / "texts"


def test_a_folder_gives_a_row_for_each_text_on_any_number_of_cores(trained, folder, tmp_path):
    for workers in (1, 2):
        trained("--set", f"workers={workers}", "classify", folder, "--output", tmp_path / f"{workers}.csv")
    *read, broken = csv.DictReader((tmp_path / "1.csv").open())
    assert [(row["language"], row["subclass"]) for row in read[:10]] == [("eng", "QK")] * 10
    assert (len(read), broken["olclassify_status"][:8]) == (20, "not read")
    assert (tmp_path / "1.csv").read_bytes() == (tmp_path / "2.csv").read_bytes()


@pytest.mark.parametrize("column", ["File", "Text"])
def test_a_table_of_texts_is_learned_from_and_evaluated(program, tmp_path, column):
    rows = []
    for n, (edition, _, _, text) in enumerate(demo.books()):
        (tmp_path / f"{n}.txt").write_text(text)
        if classes := edition.get("lc_classifications"):
            rows.append([f"{n}.txt" if column == "File" else text, classes[0]])
    (tmp_path / "a.csv").write_text(as_csv([[column, "Call number"], *(row for n, row in enumerate(rows) if n % 8)]))
    (tmp_path / "b.csv").write_text(as_csv([[column, "Call number"], *rows[::8]]))
    (card,) = program.json("train", "a.csv", "--output", "a.model", "--model", "linear")
    (found,) = program.json("--set", "model_file=a.model", "evaluate", "b.csv")
    assert (card["texts"], found["editions"]) == (70, 10)
    assert found["subclass_top1"] >= 0.9
