"""Made-up dumps of any size, with Open Library's shares of fields, and a vocabulary that grows as real titles' does."""

import json
import random
from contextlib import ExitStack
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from isal import igzip

from lcc_mapping.call_numbers import subclasses

_SYLLABLES = [first + second for first in "bcdfgklmnprstvz" for second in "aeiou"]
_WITH = {"dewey": 0.18, "description": 0.04, "isbn": 0.55, "another edition": 0.27}

_WITH_SUBJECTS = {True: 0.9, False: 0.3}  # of classed works and of the others, which makes 58% in all


@lru_cache(maxsize=500_000)
def word(number: int) -> str:
    return (word(number // 75 - 1) if number >= 75 else "") + _SYLLABLES[number % 75]


def _class_shares(counts: Path | None) -> dict[str, float]:
    if not counts:
        return {letters: 1 / n for n, letters in enumerate(sorted(code for code in subclasses() if len(code) == 2), 2)}
    rows = (line.split("\t") for line in counts.read_text().splitlines())
    return {row[0]: int(row[-1]) for row in rows if row[0] in subclasses() and (len(row[0]) > 1 or row[0] in "EF")}


def write_dumps(
    folder: Path, date: str, editions: int, counts: Path | None, changed: float = 0, classed: float = 0.47
) -> None:
    """Write editions, works and authors. The same call with a share `changed` gives next month's dump."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, edits, shares = random.Random(0), random.Random(1), _class_shares(counts)
    letters, weights = list(shares), list(accumulate(shares.values()))

    def words(topic: int, count: int) -> str:
        """Two fifths are the topic's own. Ranks follow Zipf's law, whose tail never ends."""
        ranks = (int(rng.paretovariate(0.22)) % 20_000_000 for _ in range(count))
        return " ".join(word(6_000 + topic * 7 + rank % 400 if rng.random() < 0.4 else 75 + rank) for rank in ranks)

    with ExitStack() as stack:
        files = {
            kind: stack.enter_context(igzip.open(folder / f"ol_dump_{kind}s_{date}.txt.gz", "wt"))
            for kind in ("edition", "work", "author")
        }

        def write(kind: str, key: str, record: dict[str, Any]) -> None:
            is_edited = kind == "edition" and edits.random() < changed
            record, stamp = record | ({"subtitle": "revised"} if is_edited else {}), date if is_edited else "2025-01-01"
            files[kind].write(f"/type/{kind}\t{key}\t{1 + is_edited}\t{stamp}T00:00:00\t{json.dumps(record)}\n")

        def has(field: str) -> bool:
            return rng.random() < _WITH[field]

        work, authors = 0, editions // 4
        for id in range(1, authors + 1):
            write("author", f"/authors/OL{id}A", {"name": f"{word(75 + id % 900)} {word(9_000 + id)}".title()})
        for id in range(1, editions + 1):
            if not work or rng.random() > _WITH["another edition"]:
                work, place = work + 1, rng.choices(range(len(letters)), cum_weights=weights)[0]
                number = int(rng.paretovariate(0.35) * 37) % 3_000 + 1
                topic, is_classed = place * 80 + number // 40, rng.random() < classed
                title, author = (
                    words(topic, rng.randint(2, 9)).capitalize(),
                    [{"key": f"/authors/OL{(place * 997 + int(rng.random() ** 2 * authors)) % authors + 1}A"}],
                )
                fields = (
                    {"subjects": [words(topic, rng.randint(1, 2)).capitalize() for _ in range(3)]}
                    if rng.random() < _WITH_SUBJECTS[is_classed]
                    else {}
                )
                fields |= {"description": words(topic, 60)} if has("description") else {}
                write("work", f"/works/OL{work}W", {"title": title, "authors": [{"author": author[0]}], **fields})
            fields = {"dewey_decimal_class": [f"{place * 37 % 1000:03}.{number // 40}"]} if has("dewey") else {}
            fields |= {"isbn_13": [_isbn(id)]} if has("isbn") else {}
            fields |= {"lc_classifications": [f"{letters[place]}{number} .G{id % 99 + 1} 1990"]} if is_classed else {}
            fields |= {"publishers": [f"{words(place, 1).title()} Press"], "publish_date": str(rng.randint(1880, 2025))}
            language = [{"key": f"/languages/{rng.choice(['eng', 'eng', 'ger'])}"}]
            write(
                "edition",
                f"/books/OL{id}M",
                {
                    "title": title,
                    "works": [{"key": f"/works/OL{work}W"}],
                    "authors": author,
                    "languages": language,
                    **fields,
                },
            )


def _isbn(number: int) -> str:
    digits = f"978{number * 7919 % 10**9:09}"
    return f"{digits}{-sum(int(digit) * (3 if n % 2 else 1) for n, digit in enumerate(digits)) % 10}"
