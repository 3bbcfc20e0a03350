import csv
import io
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pymarc

from olclassify.settings import Settings
from tests.documents import pdf

HOSTILE = '=HYPERLINK("x")<script>&'


def test_lcc(program):
    assert program("lcc", "BF885") == "BF885: Philosophy, Psychology, Religion / Psychology / Physiognomy, Phrenology\n"
    law, junk = program.json("lcc", "KFM2430", "LAW", code=1)
    assert (law["subclass"], law["path"][-1]["caption"]) == ("KFM", "Massachusetts")
    assert junk == {"input": "LAW", "valid": False, "subclass": None, "path": []}


def test_help_shows_flags_as_flags(program):
    assert "bool" not in program("predictions", "--help").lower()


def test_help_and_lcc_import_nothing_heavy():
    script = "import sys, pipelines.cli, olclassify.settings; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "luigi", "sqlalchemy", "requests"} & set(loaded)


def test_an_imported_outline_is_used(program, services, tmp_path):
    (tmp_path / "q.pdf").write_bytes(pdf("QK1-474.5 General", "QK504-638 Cryptogams", "QK520-532 Ferns"))
    assert "3 ranges" in program("outline", "import", "q.pdf")
    assert program("lcc", "QK524").endswith("Cryptogams / Ferns\n")
    (tmp_path / "bad.pdf").write_text("no")
    assert "bad.pdf" in program.fails("outline", "import", "q.pdf", "bad.pdf")
    program.settings["outline_url"] = services.url
    assert "404" in program.fails("outline", "import")
    for schedule in [*"abcdghjklmnpqrstuvz", "ef"]:
        services.scripts["GET", f"/lcco_{schedule}.pdf"] = 200, pdf("QK520-532 True ferns")
    program("outline", "import")
    assert program("lcc", "QK524").endswith("Botany / True ferns\n")


def test_every_format_keeps_a_title_as_text(trained, services):
    services.edit("/books/OL9M", title=HOSTILE)
    trained("run")
    said = trained.predictions()["/books/OL9M"]
    assert (said["title"], said["accepted"]) == (HOSTILE, "QK504-638")
    rows = list(csv.DictReader(io.StringIO(trained("predictions", "--format", "csv"))))
    assert (len(rows), rows[0]["title"], rows[0]["subclass"]) == (20, f"'{HOSTILE}", "QK")
    record = pymarc.parse_xml_to_array(io.StringIO(trained("predictions", "--format", "marcxml")))[0]
    assert (record["245"]["a"], record["050"]["a"], record["050"].indicator2) == (HOSTILE, "QK", "4")
    assert (record["883"].indicator1, record["883"]["8"]) == ("0", record["050"]["8"])


def test_classify_goes_on_past_a_bad_file(trained):
    text = "A small telescope shows the planets and a comet in its orbit round the sun."
    (said,) = trained.json("classify", "absent.txt", "-", input=text, code=1)
    assert said["subclasses"][0]["code"] == "QB"
    assert "Astronomy" in " ".join(said["similar"][0]["why"]["classes"])
    assert trained.err == "olclassify: No such file or directory: absent.txt\n"


def test_ngrams(trained):
    assert {"order": 2, "ngram": "fertil frond"}.items() <= next(
        row for row in trained.json("ngrams", "ol1m", "--limit", 0) if row["words"] == "fertile frond"
    ).items()
    assert "OL999M" in trained.fails("ngrams", "/books/OL999M")


def test_stats_count_catalogued_and_predicted_works(trained):
    rows = {(row["table"], row["caption"]): row for row in trained.json("stats")}
    assert (rows["state_history", "Massachusetts"]["catalogued"], rows["state_history", "Texas"]["works"]) == (8, 10)
    assert rows["sciences", "Botany"]["predicted"] == 2
    assert "Botany" in trained("stats", "q")


def test_evaluate_writes_one_self_contained_page(trained, tmp_path):
    assert "80 held-out works" in trained("evaluate", "--output", "report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(part in page for part in ("Hierarchical F1", "Reliability", "<polyline", "Botany"))
    assert not any(outside in page for outside in ("<script", "<link", "src="))


def test_settings_come_from_a_flag_then_the_environment_then_the_file(program, tmp_path):
    (tmp_path / "olclassify.toml").write_text('outline = "file.tsv"')
    assert "file.tsv" in program.fails("lcc", "Q")
    program.settings["outline"] = "environment.tsv"
    assert "environment.tsv" in program.fails("lcc", "Q")
    assert "flag.tsv" in program.fails("--set", "outline=flag.tsv", "lcc", "Q")
    assert "no such setting" in program.fails("--set", "colour=red", "lcc", "Q")


def test_the_example_file_has_every_setting_at_its_default():
    lines = (Path(__file__).parents[2] / "config/olclassify.toml").read_text().splitlines()
    example = tomllib.loads("\n".join(line[2:] for line in lines if re.match(r"# \w+ = ", line)))
    defaults = Settings().model_dump(mode="json")
    assert set(example) == set(defaults)
    assert all(example[name] == value for name, value in defaults.items() if value is not None and name != "workers")
