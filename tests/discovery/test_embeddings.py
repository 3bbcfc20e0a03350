import json
import subprocess
import sys

import numpy as np
import pytest

from olclassify.analysis.analyser import analyse
from olclassify.discovery import eval_sets
from olclassify.discovery.comparison import Marks, best
from olclassify.discovery.embeddings import KINDS, load_embedding, new_embedding
from olclassify.discovery.words import Words, documents_of
from olclassify.errors import InputError
from olclassify.settings import Settings
from olclassify.store import open_database

SCANS = [f"demobook{n:03}" for n in range(1, 101)]


@pytest.mark.parametrize("kind", KINDS)
def test_every_embedding_keeps_the_contract(kind, first_night, tmp_path):
    db = open_database(Settings(home=first_night / "home"))
    embedding = new_embedding(f"{kind}-24", Words.learn(db, SCANS))
    books = embedding.fit(documents_of(db, SCANS))
    embedding.save(tmp_path / "embedding.npz")
    loaded = load_embedding(tmp_path / "embedding.npz")

    again = loaded.vectors(documents_of(db, SCANS))
    assert np.linalg.norm(again, axis=1) == pytest.approx(1, abs=1e-4)
    assert ((again @ books.T).argmax(axis=1) // 10 == np.arange(100) // 10).mean() > 0.95, "ten books to a shelf"
    assert not loaded.vectors([analyse("zzyzx qqq")]).any()


@pytest.mark.parametrize(
    "text",
    [
        'A fern, unrolling.\t"Ferns" unroll in the spring\t4.5\nA ship\tA long loaf\t0\n',
        "Scores\n\nid;a;b;score\n"
        '1;A fern, unrolling.;"""Ferns"" unroll in the spring";4,5\n2;A ship;A long loaf;0\n3;No;score;',
        '4.5,"A fern, unrolling.","""Ferns"" unroll in the spring"\r\n0,A ship,A long loaf\r\n,,\r\n',
    ],
)
def test_sentence_pairs_as_people_save_them(text, tmp_path):
    (tmp_path / "pairs").write_text(text, encoding="utf-16")
    found = [
        (len(analyse(a).sequence), len(analyse(b).sequence), n) for a, b, n in eval_sets.read_pairs(tmp_path / "pairs")
    ]
    assert found == [(2, 3, 4.5), (1, 2, 0)]


@pytest.mark.parametrize("read", [eval_sets.read_pairs, eval_sets.read_analogies])
def test_a_file_of_something_else_is_refused(read, tmp_path):
    (tmp_path / "other").write_text("Nothing of use")
    with pytest.raises(InputError, match="other"):
        read(tmp_path / "other")


def test_one_that_loses_its_own_books_is_never_the_best():
    marks = [Marks("lossy", 0.94, 1, 0.9, None), Marks("sound", 0.95, 1, 0.2, None), Marks("poor", 1, 1, 0.1, None)]
    assert (best(marks).name, best(marks[:1])) == ("sound", None)


def test_a_vector_is_the_same_in_every_process(first_night, tmp_path):
    db = open_database(Settings(home=first_night / "home"))
    embedding = new_embedding("dbow-8", Words.learn(db, SCANS))
    embedding.fit(documents_of(db, SCANS[:5]))
    embedding.save(tmp_path / "embedding.npz")
    script = "from olclassify.discovery import embeddings as e, words; import sys, pathlib;"
    script += "print(e.load_embedding(pathlib.Path(sys.argv[1]))"
    script += ".vectors([words.analyse('fern frond spore')]).tolist())"
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "embedding.npz"])
    assert json.loads(printed) == embedding.vectors([analyse("fern frond spore")]).tolist()
