import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcc_mapping import OutlineError, builtin_outline, read_outline
from lcc_mapping.pdf import read_page
from lcc_mapping.ranges import parse_range
from lcc_mapping.tables import outline_of

TABLE = "code\tcaption\nQK1-989\tBotany\nQK504-(638)\tCryptogams\nQK520-532\tFérns\nQK1-474.5\tGeneral\n"


def codes(text, outline=None):
    return [node.code for node in (outline or builtin_outline()).lookup(text).path]


def test_captions():
    path = builtin_outline().lookup("BF885").path
    assert [node.caption for node in path] == [
        "Philosophy, Psychology, Religion",
        "Psychology",
        "Physiognomy, Phrenology",
    ]


@pytest.mark.parametrize(
    ("call_number", "path"),
    [
        ("F68", ["F", "F1-975", "F61-75"]),
        ("KFM2430", ["K", "KF", "KFM", "KFM2401-2999"]),
        ("BF885.2", ["B", "BF", "BF839.8-885"]),
        ("BF886", ["B", "BF"]),
        ("Q11", ["Q", "Q1-390"]),
        ("QK504-638", ["Q", "QK", "QK504-638"]),
        ("DAW1001", ["D", "DAW"]),
    ],
)
def test_paths(call_number, path):
    assert codes(call_number) == path


def test_every_state_has_its_history_and_its_law():
    outline = builtin_outline()
    law = {node.caption for node in outline if node.span and len(node.subclass) == 3 and node.code.startswith("KF")}
    assert len(law) == 51
    assert law <= {node.caption for node in outline if node.subclass in ("F", "DU")}


def test_cutter_ranges():
    outline = outline_of([("DT365-469", "East"), ("DT469.M21-.M38", "Madagascar"), ("DT1-2", "Other")])
    assert codes("DT469.M287 1990", outline)[-1] == "DT469.M21-.M38"
    assert codes("DT469.M39", outline)[-1] == "DT365-469"


@pytest.mark.parametrize(
    "text",
    [TABLE, "\ufeff" + TABLE.replace("\n", "\r\n"), "Outline\n\n" + TABLE.replace("\t", ";").replace("code", "Code ")],
)
def test_a_file_nests_by_containment_and_keeps_the_builtin_rest(tmp_path, text):
    (tmp_path / "outline.tsv").write_text(text, encoding="utf-8")
    outline = read_outline(tmp_path / "outline.tsv")
    assert codes("QK524", outline) == ["Q", "QK", "QK504-638", "QK520-532"]
    assert outline["QK520-532"].caption == "Férns"
    assert codes("KFM2430", outline)[-1] == "KFM2401-2999"


@pytest.mark.parametrize(("text", "cause"), [("", "no header"), ("code\tcaption\nx\ty", "no ranges")])
def test_a_bad_file_names_its_fault(tmp_path, text, cause):
    (tmp_path / "outline.tsv").write_text(text)
    with pytest.raises(OutlineError, match=cause):
        read_outline(tmp_path / "outline.tsv")


def test_a_page_joins_wrapped_captions_and_drops_notes():
    page = [
        "OUTLINE",
        "Botany - Continued",
        "QK1-(989) Plants of",
        "Kentucky",
        "Including weeds",
        "and trees",
        "QK5 Moss",
        "xi",
    ]
    assert list(read_page(page)) == [("QK1-989", "Plants of Kentucky"), ("QK5", "Moss")]


@given(
    st.lists(
        st.from_regex(r"Q[K]?\(?\d{1,3}(\.\d)?(\.[A-C]\d?)?(-\d{0,3}(\.[A-C]\d?)?)?\)?", fullmatch=True), max_size=12
    )
)
def test_every_range_lies_within_its_parent(written):
    outline = outline_of([(code, "x") for code in [*written, "QK1"]])
    for node in outline:
        if node.parent and node.parent.span:
            assert node.parent.span.covers(parse_range(node.code))


def test_rows_as_people_type_them_are_read_or_named(tmp_path):
    rows = "code,caption\nQK100-400,Floras\nQK520-32,Ferns\nQK534\u2013549,Mosses\nqk600 to 635,Fungi\n"
    (tmp_path / "typed.csv").write_text(rows)
    outline = read_outline(tmp_path / "typed.csv")
    assert [outline.lookup(f"QK{n}").caption for n in (530, 540, 610)] == ["Ferns", "Mosses", "Fungi"]
    (tmp_path / "typed.csv").write_text(f"{rows}QK700 and on,Physiology\n")
    with pytest.raises(OutlineError, match="line 6"):
        read_outline(tmp_path / "typed.csv")
