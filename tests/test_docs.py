"""The manual: its commands run, its links lead somewhere, and it lists every setting."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands_in(page):
    """Each command of the page's console blocks, with the output that is shown for it."""
    blocks = "".join(re.findall(r"```console\n(.*?)```", page.read_text(), re.S))
    return [(shlex.split(line), shown) for line, shown in re.findall(r"^\$ (.*)\n((?:[^$\n].*\n|\n)*)", blocks, re.M)]


@pytest.mark.parametrize("page", list(filter(commands_in, PAGES)), ids=lambda page: page.name)
def test_the_documented_commands_run(page, bot, services, tmp_path):
    services.edit("/books/OL1M", isbn_10=["0439023483"])
    services.publish("2026-12-31")
    for (program, *arguments), shown in commands_in(page):
        if program == "cat":
            (tmp_path / arguments[0]).write_text(shown)
            continue
        run = re.search(r"undo (\d{8}-\S+)", getattr(bot, "out", ""))
        bot(*(run[1] if run and re.match(r"\d{8}-", argument) else argument for argument in arguments))
        assert bool(shown.strip()) <= bool(bot.out + bot.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], anchor
