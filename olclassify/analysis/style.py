"""How a text looks, whatever it is about. Verse, drama and fiction look much the same in every language."""

import re
from typing import NamedTuple

_MIN_WORDS = 300  # fewer show no style
_OPENING = 2_500  # characters, which hold the title page
_FORM = re.compile(
    r"""\b(poems?|poetical|verses|sonnets|ballads|lyrics|novel|romance|tales?|stories|tragedy|comedy|drama|play|acts
      | dramatis\ person\w+ | roman|romanzo|novela|novelle\w*|nouvelles|contes|cuentos|contos|racconti|erzählung\w*
      | gedichte\w*|po[eéè]sies?|poesías|poesias|po[eè]mes?|poemas?|versos|comédie|com[m]?edia|trag[eé]di[ea]|drame
      | trauerspiel|lustspiel|schauspiel|personnages|personen|personajes|personaggi|romaani|runoja|näytelmä)\b""",
    re.I | re.X,
)
_SPEAKER = re.compile(
    r"_?(?:[A-ZÀ-Þ][A-ZÀ-Þ .']{2,24}(?:[.:,]|$)|_?[A-ZÀ-Þ]\w{1,14}\._?(?: |--|$)|[A-ZÀ-Þ]\w{1,14}_?:)"
)
_OPENS_SPEECH = tuple("\"'“‘«»„—–-")


class Style(NamedTuple):
    """Each grows with a rate, in such a way that their weighted sum tells literature from the rest."""

    verse: float = 0  # of its lines: short ones that start with a capital
    speakers: float = 0  # of its lines: those that start with a name, as in a play
    speeches: float = 0  # of its paragraphs: those that start with a quotation mark or a dash
    exclamations: float = 0  # and questions, among its words
    numbers: float = 0  # among its words
    form_words: float = 0  # such as "Poems" or "Roman", in its opening
    first_form_word: float = 0  # how near to the start the first of those is


def sample_of(text: str, count: int, length: int) -> list[str]:
    """Return some passages from all over a text, short of its two ends."""
    if len(text) <= (count + 1) * length:
        return [text]
    step = len(text) // (count + 1)
    return [text[start : start + length] for start in range(step, step * count + 1, step)]


def style_of(text: str) -> Style | None:
    passages = sample_of(text, 10, 1_500)
    cut = slice(1, -1) if len(passages) > 1 else slice(None)  # a passage starts and ends within a line
    lines = [" ".join(line.split()) for passage in passages for line in passage.split("\n")[cut]]
    filled = [line for line in lines if line]
    paragraphs = [line for before, line in zip(["", *lines], lines, strict=False) if line and not before]
    sample = " ".join(filled)
    words = sample.split()
    forms = list(_FORM.finditer(text, 0, _OPENING))
    if len(words) < _MIN_WORDS:
        return None
    verse = sum(line[0].isupper() and 15 < len(line) < 58 and not line.isupper() and line[-1] != "." for line in filled)
    return Style(
        (verse / (len(filled) + 5)) ** 2,  # narrow pages of prose have some such lines too
        sum(bool(_SPEAKER.match(line)) for line in filled) / (len(filled) + 5),
        sum(line.startswith(_OPENS_SPEECH) for line in paragraphs) / (len(paragraphs) + 3),
        ((sample.count("!") + sample.count("?")) / (len(words) + 50)) ** 0.5,
        (len(re.findall(r"\d+", sample)) / (len(words) + 50)) ** 0.5,
        min(len(forms), 4) / 4,
        1 / (1 + forms[0].start() / 200) if forms else 0,
    )
