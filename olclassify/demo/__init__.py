"""A small model-written library, laid out as Open Library's dumps and the Archive's texts."""

import gzip
import json
import random
import tomllib
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

DATE = "2026-01-31"
AUTHORITY = "headings.tsv"
_UNCLASSED = 2  # of each shelf

Record = dict[str, Any]


def books() -> Iterator[tuple[Record, Record, Record, str]]:
    """Yield each book's edition, work, author and text."""
    library = tomllib.loads(files(__package__).joinpath("library.toml").read_text(encoding="utf-8"))
    rng = random.Random(0)
    titles = ((shelf, title) for shelf in library["shelf"] for title in shelf["titles"])
    for n, (shelf, title) in enumerate(titles, 1):
        sentences = rng.sample(shelf["sentences"], 7)
        sentences += [rng.choice(rng.choice(library["shelf"])["sentences"]), rng.choice(library["general"])]
        paragraphs = [" ".join(sentences[start : start + 3]) for start in (0, 3, 6)]
        first = n - shelf["titles"].index(title)  # a shelf's first three books are cited by the rest
        cited = [(first + k, shelf["titles"][k]) for k in range(3) if n - first > 2 and k != n % 3]
        paragraphs += [f'See "{other}", by Demo author {number}.' for number, other in cited]
        author = {"key": f"/authors/OL{n}A", "name": f"Demo author {n}"}
        work = {"key": f"/works/OL{n}W", "title": title, "authors": [{"author": {"key": author["key"]}}]}
        edition = {
            "key": f"/books/OL{n}M",
            "title": title,
            "works": [{"key": work["key"]}],
            "authors": [{"key": author["key"]}],
            "languages": [{"key": "/languages/eng"}],
            "publish_date": str(rng.randrange(1850, 1925)),
            "ocaid": f"demobook{n:03}",
        }
        if title not in shelf["titles"][-_UNCLASSED:]:
            edition["lc_classifications"] = [shelf["class"]]
            work["subjects"] = shelf["subjects"]
        yield edition, work, author, "\n\n".join([title.upper(), *paragraphs]) + "\n"


def write_dump(folder: Path, kind: str, date: str, records: Iterable[Record]) -> Path:
    rows = (
        f"/type/{kind[:-1]}\t{r['key']}\t{r.get('revision', 1)}\t"
        f"{r.get('last_modified', {}).get('value', '2026-01-01T00:00:00')}\t{json.dumps(r)}\n"
        for r in records
    )
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"ol_dump_{kind}_{date}.txt.gz"
    path.write_bytes(gzip.compress("".join(rows).encode(), mtime=0))
    return path


def lay_out(folder: Path) -> None:
    *records, texts = zip(*books(), strict=True)
    for kind, rows in zip(("editions", "works", "authors"), records, strict=True):
        write_dump(folder, kind, DATE, rows)
    headings = sorted({heading for work in records[1] for heading in work.get("subjects", [])})
    (folder / AUTHORITY).write_text("\n".join(["heading", *headings, ""]), encoding="utf-8")
    for edition, text in zip(records[0], texts, strict=True):
        path = folder / "texts" / edition["ocaid"] / f"{edition['ocaid']}_djvu.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
