import json
import shutil

import pytest

from olclassify import demo
from olclassify.settings import Settings
from olclassify.store import discovery, open_database
from tests.program import Program

FERNS = {f"/books/OL{n}M" for n in range(1, 11)}


def test_a_plain_night_imports_none_of_it(trained, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    _, imported = trained.start("run").communicate()
    monkeypatch.undo()
    assert "olclassify.similar" in imported
    assert not any(name in imported for name in ("olclassify.discovery", "gensim", "minisom"))
    assert "run --discover" in trained.fails("words", "frond")


@pytest.mark.parametrize("database", ["sqlite", "mariadb"])
def test_a_later_night_reads_only_the_new_books(request, database, trained, services):
    if database == "mariadb":
        url = request.getfixturevalue("mariadb").new_database()
        trained = Program(trained.home.with_name("other"), services.url, database=url, model="linear", workers=2)
    trained("run", "--discover")
    assert trained.last_run()["stages"]["discover"]["counts"]["books"] == 100
    (found,) = trained.json("cited", "OL4M")
    assert [work["title"] for work in found["cites"]] == ["Ferns of the Limestone Hills", "Spores and Fronds"]
    assert found["suggested"][0]["title"] == "A Pocket Guide to Ferns"
    (listed,) = trained.json("similar", "OL4M")
    assert json.loads((trained.home / "site/similar/04/OL4M.json").read_text()) == listed
    assert {book["edition"] for book in listed["similar"][:5]} < FERNS

    services.edit(
        "/books/OL101M", **{k: services.records["/books/OL9M"][k] for k in ("title", "languages")}, ocaid="new"
    )
    services.add_text("new", "The fronds of this fern bear the spores, as we read in Demo's 'Spores and Fronds'.")
    services.save({"key": "/books/OL4M", "type": {"key": "/type/delete"}})
    trained("run", "--discover")
    stages = trained.last_run()["stages"]
    assert stages["discover"]["counts"] == {"books": 1, "citations": 1}
    assert not {"embed", "map"} & set(stages)
    citing = {quote["edition"] for quote in trained.json("cited", "OL3M")[0]["cited_by"]}
    assert {"/books/OL101M", "/books/OL4M"} & citing == {"/books/OL101M"}

    trained("run", "--discover")
    assert not {"discover", "titles", "refine neighbours"} & set(trained.last_run()["stages"])


def test_a_work_is_suggested_sooner_to_a_draft_that_names_its_author(trained, services, tmp_path):
    citing, ferns, *_ = (text for *_, text in demo.books())
    services.edit("/authors/OL1A", name="Linnaeus")
    services.edit("/books/OL101M", title="Fern Notes", language="eng", ocaid="new")
    services.add_text("new", f'{citing} See "Ferns of the Limestone Hills", by Linnaeus.')
    trained("run", "--discover")

    def place(draft):
        (tmp_path / "draft.txt").write_text(draft)
        (found,) = trained.json("cited", "--file", tmp_path / "draft.txt")
        return [work["title"] for work in found["suggested"]].index("Ferns of the Limestone Hills")

    assert place(ferns) > place(f"{ferns} {'So Linnaeus thought. ' * 5}")


def test_the_best_embedding_serves_the_next_night(trained, tmp_path):
    (tmp_path / "pairs.tsv").write_text("A fern\tits frond\t5\nA fern\tthe comet\t0\nA planet\tits orbit\t4\n")
    rows = trained.json("embeddings", "word2vec-32", "--pairs", tmp_path / "pairs.tsv", "--word", "frond")
    (best,) = [row for row in rows if row["verdict"] == "best"]
    assert (len(rows), best["own_text"] >= 0.95, best["subjects"] > 0.5, best["pairs"] > 0) == (3, True, True, True)
    trained("run", "--discover")
    assert [folder.name[:-11] for folder in (trained.home / "discovery").iterdir()] == [best["name"]]

    everywhere, botany = trained.json("words", "Fronds") + trained.json("words", "frond", "--class", "qk")
    assert {"fern", "ferns", "fertile"} & {near["word"] for near in everywhere["nearest"]}
    assert botany["books"] == "QK Botany"
    assert "QB: 'frond' is not a word" in trained.fails("words", "frond", "--class", "QB")
    assert "is no embedding" in trained.fails("embeddings", "bert")


def test_the_old_version_serves_whole_until_the_new_has_caught_up(trained):
    def kept():
        db = open_database(Settings(home=trained.home))
        return discovery.passages_of(db, discovery.current(db), list(range(101)))

    trained("run", "--discover")
    before = kept()
    trained.settings |= {"passages_per_book": 1, "max_books": 6}
    trained("run", "--discover")
    assert kept() == before
    trained("run", "--discover")
    assert len(before) > len(kept()) == 100

    shutil.rmtree(trained.home / "discovery")
    assert "run --discover" in trained.fails("cited", "OL4M")
    trained("run", "--discover")
    assert trained.json("cited", "OL4M")[0]["cites"]
