"""Each book's neighbours as static JSON, beside the widget, for sites that have no server of ours."""

import time
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import msgspec

from olclassify.books import edition_key
from olclassify.files import atomic
from olclassify.neighbours.index import site_list
from olclassify.neighbours.similar import Finder
from olclassify.progress import Progress
from olclassify.store import Database, listings
from olclassify.store.database import batches

WIDGET = files(__package__) / "widget.js"


def write_lists(db: Database, home: Path, wanted: Sequence[int], deadline: float) -> Counter[str]:
    finder, counts = Finder(db, home), Counter[str]()
    progress = Progress("Finding neighbours", len(wanted), "books")
    for batch in batches(wanted, 200):
        if time.time() > deadline:
            break
        lists = {id: (query, finder.nearest(query)) for id, query in finder.profiles(batch).items()}
        for id, similar in zip(lists, finder.explain(list(lists.values())), strict=True):
            with atomic(site_list(home, id), durable=False) as file:
                file.write(msgspec.json.encode({"edition": edition_key(id), "similar": similar}))
        listings.save_neighbours(db, {id: [other for other, _ in nearest] for id, (_, nearest) in lists.items()})
        counts["books"] += len(lists)
        progress.advance(len(batch))
    return counts


def write_widget(home: Path) -> None:
    with atomic(home / "site" / "widget.js") as file:
        file.write(WIDGET.read_bytes())
