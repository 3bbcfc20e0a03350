"""Simulated OCR damage."""

import random
import string
import textwrap

WRONG_LETTERS = 0.03
_WIDTH, _LINES_ON_A_PAGE = 62, 38


def misread(text: str, rng: random.Random) -> str:
    letters = list(text)
    for place in rng.sample(range(len(letters)), round(WRONG_LETTERS * len(letters))):
        if letters[place].isalpha():
            wrong = rng.choice(string.ascii_lowercase.replace(letters[place].lower(), ""))
            letters[place] = wrong.upper() if letters[place].isupper() else wrong
    return "".join(letters)


def as_scanned(text: str, title: str) -> str:
    """Set in narrow lines with hyphens at their ends, under running heads, and then misread."""
    lines, line = [], ""
    for word in text.split():
        room = _WIDTH - len(line)
        if len(word) > room:
            cut = room if 2 <= room <= len(word) - 3 and word[:-1].isalpha() else 0
            lines.append(f"{line}{word[:cut]}- " if cut else line)
            line, word = "", word[cut:]
        line += f"{word} "
    lines.append(line)
    head = textwrap.shorten(title, 40, placeholder="").upper()
    pages = [
        "\n".join([f"{page} {head}." if page % 2 else f"{head}. {page}", "", *lines[start : start + _LINES_ON_A_PAGE]])
        for page, start in enumerate(range(0, len(lines), _LINES_ON_A_PAGE), 1)
    ]
    return misread("\n\n\n".join(pages), random.Random(title))
