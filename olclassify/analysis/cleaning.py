"""Take out of OCR text what the scanner, the printer and the library put in."""

import html
import re
from collections import Counter
from difflib import get_close_matches

from lcc_mapping import parse
from olclassify.analysis.advertisements import without_price_lists
from olclassify.analysis.english import mend_long_s

VERSION = 2  # raise it with any change of output, and stored books are counted again

_FRONT_CHARACTERS = 8_000  # where notices and library marks stand, and as much again at the back
_SHORT_LINE = 80
_MIN_HEADS = 4
_MAX_COMPARISONS = 300

# Notices have OCR errors of their own, so any one of several phrases will do.
_GOOGLE_START = re.compile(r"digital\s+copy\s+of\s+a\s+book|preserved\s+for\s+generations\s+on\s+library", re.I)
_GOOGLE_END = re.compile(r"books\s*\.\s*google\s*\.\s*com.*|full\s+text\s+of\s+this\s+book\s+on\s+the\s+web", re.I)
_JSTOR = re.compile(r"Early\s+Journal\s+Content\s+on\s+JSTOR.{0,3000}support\s*@\s*jstor\s*\.\s*org", re.I | re.S)
_CREDIT = re.compile(
    r"""Digiti[sz]ed\s+(?:by|for)\s+(?:the\s+)?Internet\s+Archive (?:\s+in\s+\d{4})?
        (?: \s+with\s+funding\s+from (?: [\s\S]{0,200}?(?=\n.{0,30}archive\s*\.\s*org) | \s+.* ) )?
      | ^.{0,30}archive\s*\.\s*org\s*/\s*details.*
      | ^Deacidified\s+using.* | ^Neutralizing\s+agent.* | ^Treatment\s+Date.*""",
    re.I | re.M | re.X,
)
_STAMP = re.compile(r"(?:D[il1]g[il1]t[il1][zs]ed|Hosted)\s+by(?:\s+(\S+(?:\s+\S+)?))?")
_STAMP_MARK = re.compile(r"\S{0,4}(?:[O0]{2}Q\s?[IlL1]C|[GC]oog[lkI][ec]?)\W*|Microsoft\W*")
_HYPHEN = re.compile(r"-(?<=[^\W\d_]-)[ \t]*\n\s*(?=[a-zß-ÿ])")
_SOFT_LINE_END = re.compile(r"\u00ad(?=[ \t]*\n)")
_INVISIBLE = re.compile(r"[\u00ad\u200b-\u200d\u2060\ufeff]")  # they say where a word may break
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_SHELF_MARK = re.compile(r"\b[A-Z]{1,3} ?[A-Z]?\d{1,4}(?:\.\d+)? ?(?:\. ?[A-Z]{1,2}\d*|[A-Z]\d+)\b.{0,12}")


def clean(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\f", "\n")
    if "&" in text:
        text = re.sub(r"&#?\w{2,8};", lambda entity: html.unescape(entity[0]), text)
    if not text.isascii():
        text = _INVISIBLE.sub("", _SOFT_LINE_END.sub("-", text))
    front, rest = _split(_without_notice(text), _FRONT_CHARACTERS)
    middle, back = _split(rest, len(rest) - _FRONT_CHARACTERS)
    text = _without_call_number(_without_credits(front)) + middle + _without_credits(back)
    text = "\n".join(_without_page_furniture(text.split("\n")))
    return mend_long_s(without_price_lists(_HYPHEN.sub("", text.replace("¬", "-"))))


def _split(text: str, near: int) -> tuple[str, str]:
    """Cut at a blank line or, failing one close by, at `near`."""
    near = max(near, 0)
    at = text.find("\n\n\n", near, near + 2_000)
    at = at if near and at >= 0 else near
    return text[:at], text[at:]


def _without_notice(text: str) -> str:
    front, rest = text[:_FRONT_CHARACTERS], text[_FRONT_CHARACTERS:]
    if "oogle" not in front and "JSTOR" not in front:
        return text
    start = _GOOGLE_START.search(front)
    ends = list(_GOOGLE_END.finditer(front))
    if start and ends and start.start() < ends[-1].start():
        front = front[: front.rfind("\n", 0, start.start()) + 1] + front[ends[-1].end() :]
    return _JSTOR.sub("", front) + rest


def _without_credits(text: str) -> str:
    lowered = text.lower()  # the pattern is slow, and most texts have no need of it
    return _CREDIT.sub("", text) if "archive" in lowered or "deacidified" in lowered else text


def _without_call_number(front: str) -> str:
    """Remove call numbers from the front matter.

    A shelf label or a catalogue card in the front matter would give the answer away.
    """
    lines = _SHELF_MARK.sub(lambda mark: "" if _is_call_number(mark[0]) else mark[0], front).split("\n")
    filled = [n for n, line in enumerate(lines) if line.strip()]
    for n, below in zip(filled, [*filled[1:], None], strict=False):
        line = re.sub(r"^\W*(?:Class|Call No|LCC?)\b\W*", "", lines[n]).strip()
        if below and len(line) <= 3 and lines[below].strip()[:1].isdigit():
            line += lines[below].strip()  # a spine label: letters, then the number below them
        if len(line) < 30 and not re.search(r"[^\W\d_]{4}", line) and _is_call_number(line):
            lines[n] = ""
    return "\n".join(lines)


def _is_call_number(text: str) -> bool:
    call_number = parse(re.sub(r"^([A-Z]{1,3}) [A-Z](?=\d{2})", r"\1 4", text))  # OCR reads a 4 as an A
    return text[:1].isupper() and call_number is not None and call_number.number is not None


def _without_page_furniture(lines: list[str]) -> list[str]:
    """Drop stamps, and running heads: short lines that recur, with page numbers or in capitals."""
    heads: dict[int, str] = {}
    numbered: set[int] = set()
    odd = [  # one quick look at every line; few need a second
        (n, line)
        for n, line in enumerate(map(str.strip, lines))
        if line
        and (len(line) < 32 or line[0] <= "9" or line[-1].isdigit() or line.isupper())
        and len(line) <= _SHORT_LINE
    ]
    for n, line in odd:
        if line[0].isdigit() or line[-1].isdigit():
            numbered.add(n)
        elif line.count(" ") < 4 and _is_stamp(line):
            lines[n] = ""
            continue
        elif not line.isupper():
            continue
        heads[n] = _NOT_LETTERS.sub("", line).lower()

    recurring = {head for head, count in Counter(heads.values()).items() if count >= _MIN_HEADS and len(head) > 3}
    with_numbers = Counter(heads[n] for n in numbered if heads[n] in recurring)
    commonest = [head for head, _ in with_numbers.most_common(6)]
    misread = [
        head
        for head in dict.fromkeys(heads[n] for n in sorted(numbered) if lines[n].isupper())
        if head not in recurring
    ]
    running = set(with_numbers) | {h for h in misread[:_MAX_COMPARISONS] if get_close_matches(h, commonest, 1, 0.8)}
    for n, head in heads.items():
        # Capitals with no page number may be the speakers of a play; a head has a number beside it.
        if head in running or (n in numbered and not head) or (head in recurring and _beside_page_number(heads, n)):
            lines[n] = ""
    return lines


def _is_stamp(line: str) -> bool:
    stamp = _STAMP.fullmatch(line)
    return bool(stamp and not (stamp[1] or "").islower()) or bool(_STAMP_MARK.fullmatch(line))


def _beside_page_number(heads: dict[int, str], n: int) -> bool:
    return any(heads.get(near) == "" for near in range(n - 4, n + 5))
