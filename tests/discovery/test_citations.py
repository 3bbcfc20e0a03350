import pytest
from hypothesis import given
from hypothesis import strategies as st

from olclassify.arrays import load_arrays
from olclassify.discovery.citations import Titles
from olclassify.discovery.titles import index_titles
from olclassify.records import Author, Edition
from olclassify.settings import Settings
from olclassify.store import catalogue, open_database

WORKS = {
    1: ("Charles Darwin", "On the Origin of Species by Means of Natural Selection"),
    2: ("Milton, John, 1608-1674", "Paradise Lost"),
    3: ("Milton, John, 1608-1674", "Paradise Lost, Volume 2"),
    4: ("Goethe", "Faust: A Tragedy"),
    5: ("Émile Zola", "Thérèse Raquin"),
    6: ("United States. Patent Office", "Annual Report"),
    8: ("Karel Čapek Esq.", "The Part of Robots"),
    7: ("David Hume", "The History of England"),
}


@pytest.fixture(scope="module")
def titles(tmp_path_factory):
    home = tmp_path_factory.mktemp("titles")
    db = open_database(Settings(home=home), create=True)
    catalogue.save(db, [Author(n, 1, "", name) for n, (name, _) in WORKS.items()])
    catalogue.save(db, [Edition(n, 1, "", n, title=title, authors=str(n)) for n, (_, title) in WORKS.items()])
    index_titles(db, home / "titles.npz")
    return Titles(db, load_arrays(home / "titles.npz"))


@pytest.mark.parametrize(
    ("line", "works"),
    [
        ("As we read in Mr. Darwin's _Origin of Species_, p. 60", [1]),
        ("DARWIN, Charles. On the Origin of\nSpecies by Means of Natural Selection. London, 1859.", [1]),
        ("[3] Milton, “Paradise Lost,” book ii.", [2]),
        ("The Paradise Lost, by John Milton, is long", [2]),
        ("Goethe in his great _Faust_ says", [4]),
        ("See ZOLA’S Therese Raquin; Hume, History of England, i. 5", [5, 7]),
        ("Goethe's Faust is a play", [4]),
        ("The History of England. By David Hume. 6 vols. 1762.", [7]),
        ("He read Hume. The History of England was never the same", []),
        ("12. Paradise Lost. By John Milton. With eight coloured plates.", []),
        ("Darwin's Origin of Species set the price of fame in the 1860s. See example.net", [1]),
        ("Darwin, C. (1859). On the Origin of Species. London.", [1]),
        ("Darwin, Charles. 1859. On the Origin of Species.", [1]),
        ("Hume, History of England\n\nMilton, Paradise Lost\n\nČapek, The Part of Robots", [7, 2, 8]),
        ("36. The History of England by David Hume\n37. Paradise Lost by John Milton", []),
        ("Hobbes's Leviathan, 691\n\n" * 6 + "Milton's Paradise Lost, 384\n\nSpyri's Heidi, 431", []),
        ("Darwin thought about the origin of species", []),
        ("Milton went blind before he wrote a word. Paradise Lost came later", []),
        ("Then came Goethe, Faust, and the others", []),
        ("Hume's History of England and Wales", []),
        ("Macaulay's History of England is not Hume's", []),
        ("Patent Office, Annual Report, 1880", []),
        ("PARADISE LOST. By John Milton. Crown 8vo, cloth, 3s. 6d.", []),
    ],
)
def test_ways_of_citing(titles, line, works):
    assert list(titles.cited_in(line)) == works


def test_the_evidence_is_the_first_line_that_cites(titles):
    text = "A heading\n\nSee Milton's _Paradise\nLost_ for this.\n\nAnd again Milton's Paradise Lost."
    assert titles.cited_in(text) == {2: "See Milton's Paradise Lost for this."}


def test_a_title_page_cites_nothing(titles):
    assert not titles.cited_in("Paradise Lost, by John Milton", Edition(9, 1, "", 9, authors="2"))


AROUND = st.lists(st.sampled_from(["Milton", "'s ", "Paradise", " Lost", "by ", " ", ", ", "_", "\n\n", "J. ", "İ"]))


@given(AROUND, st.sampled_from(["Milton's Paradise Lost", "Milton's _Paradise\nLost_"]), AROUND)
def test_evidence_always_has_the_title_and_the_name(titles, before, citation, after):
    (line,) = titles.cited_in("".join([*before, ".\n\nSee ", citation, " for this.\n\n", *after])).values()
    assert "Milton" in line
    assert "Paradise" in line
