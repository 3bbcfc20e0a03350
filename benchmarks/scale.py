"""Ten times the texts, with the default model.

Each new book is windows of the books of one class, among OCR-like rare words. Records with no text are not added to.
"""

import random
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from benchmarks import corpus
from benchmarks.bench import Bench, Home
from benchmarks.timing import print_table
from olclassify.demo import write_dump
from olclassify.services.openlibrary.dumps import in_folder

TIMES = 10
_WINDOW = 2_000  # bytes
_RARE_WORDS = 3  # in a window: about one word in a hundred
_FIRST_ID = 10**9


def _recombine(sources: list[bytes], size: int, rng: random.Random) -> bytes:
    parts = []
    for source in rng.choices(sources, k=size // _WINDOW + 1):
        start = rng.randrange(max(len(source) - _WINDOW, 1))
        window = source[start : start + _WINDOW].partition(b" ")[2].rpartition(b" ")[0]
        for word in re.findall(rb"[a-z]{5,}", window[:300])[:_RARE_WORDS]:
            at = rng.randrange(len(word) - 1)
            parts.append(word[:at] + bytes(rng.choices(b"abcdefghilmnorstu", k=2)) + word[at + 2 :])
        parts.append(window)
    return b" ".join(parts)


def make(source: Path, folder: Path) -> None:
    rng, dump, editions = random.Random(0), in_folder(source)[0], list(corpus.editions(source))
    by_class: dict[str, list[tuple[dict[str, Any], Path]]] = defaultdict(list)
    scanned = [(edition, path) for edition in editions if (path := corpus.text_path(source, edition))]
    for edition, path in scanned:
        (folder / "texts").mkdir(parents=True, exist_ok=True)
        (folder / "texts" / edition["ocaid"]).symlink_to(path.parent)
        for subclass in corpus.subclasses(edition.get("lc_classifications", []))[:1]:
            by_class[subclass].append((edition, path))
    classed = sum(map(len, by_class.values()))
    for books in by_class.values():
        texts = [path.read_bytes() for _, path in books]
        for n in range(round((TIMES - 1) * len(books) * len(scanned) / classed)):
            id, (like, path) = _FIRST_ID + len(editions), books[n % len(books)]
            keys = {"works": [{"key": f"/works/OL{id}W"}], "authors": [{"key": f"/authors/OL{id}A"}]}
            edition = like | keys | {"key": f"/books/OL{id}M", "ocaid": f"made{id}"}
            if rng.random() > classed / len(scanned):
                del edition["lc_classifications"]
            editions.append(edition)
            (folder / f"texts/made{id}").mkdir()
            (folder / f"texts/made{id}/made{id}_djvu.txt").write_bytes(_recombine(texts, path.stat().st_size, rng))
    for path in (path for kind, path in dump.files.items() if kind != "editions"):
        (folder / path.name).symlink_to(path)
    write_dump(folder, "editions", dump.date, editions)


def run(bench: Bench) -> None:
    folder = bench.work / "tenfold-corpus"
    if not folder.exists():
        make(bench.folder, folder)
    homes = [bench.trained(), Home(bench.work / "tenfold", folder, ("max_books=1000000",))]
    costs, rows = [home.first_run() for home in homes], []
    for home, cost in zip(homes, costs, strict=True):
        ((texts, size),) = home.sql("SELECT COUNT(*), SUM(size) FROM scans")
        rows.append(
            [
                texts,
                size // 10**6,
                round(cost.cpu_seconds),
                cost.cpu_seconds / costs[0].cpu_seconds,
                round(cost.megabytes),
            ]
        )
    print_table(["Texts", "MB of text", "Core seconds", "Times as many", "Peak MB"], rows)
    stages = [
        dict(home.sql("SELECT stage, ROUND(SUM(seconds)) FROM steps GROUP BY 1 ORDER BY 2 DESC")) for home in homes
    ]
    print_table(
        ["Stage", "Seconds", "Tenfold"], [[s, int(stages[0].get(s, 0)), int(n)] for s, n in stages[1].items() if n]
    )
