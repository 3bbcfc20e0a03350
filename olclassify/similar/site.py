"""Each book's neighbours as static JSON, beside the widget, for sites that have no server of ours."""

import time
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import msgspec

from olclassify.curation.curator import Curator
from olclassify.curation.slurs import Blocklist
from olclassify.files import atomic
from olclassify.progress import Progress
from olclassify.records import edition_key, parse_key
from olclassify.similar.finder import Finder
from olclassify.similar.index import site_list
from olclassify.store import Database, profiles, state
from olclassify.store.database import batches

WIDGET = files(__package__) / "widget.js"


def plan(db: Database, home: Path, blocklist: Blocklist) -> list[int]:
    """Return the books whose lists are to be written: those changed, or all if the blocklist has changed or
    none is there.
    """
    for flat in (home / "site" / "similar").glob("OL*M.json"):  # as the first release laid them out
        (target := site_list(home, parse_key(flat.name))).parent.mkdir(exist_ok=True)
        flat.replace(target)
    if state.BLOCKLIST_PLANNED.get(db) != blocklist.fingerprint or not (home / "site" / "similar").exists():
        profiles.set_stage(db, profiles.all_editions(db), profiles.INDEXED)
        state.BLOCKLIST_PLANNED.put(db, blocklist.fingerprint)
    return profiles.at_stage(db, profiles.INDEXED)


def is_current(db: Database, blocklist: Blocklist) -> bool:
    """Tell whether all the lists were written under this blocklist."""
    return state.BLOCKLIST.get(db) == blocklist.fingerprint


def write_lists(db: Database, home: Path, curator: Curator, wanted: Sequence[int], deadline: float) -> Counter[str]:
    finder = Finder(db, home, curator)
    counts = Counter[str]()
    progress = Progress("Finding neighbours", len(wanted), "books")
    for batch in batches(wanted, 200):
        if time.time() > deadline:
            break
        lists = {id: (query, finder.nearest(query)) for id, query in finder.profiles(batch).items()}
        for id, similar in zip(lists, finder.explain(list(lists.values())), strict=True):
            with atomic(site_list(home, id), durable=False) as file:
                file.write(msgspec.json.encode({"edition": edition_key(id), "similar": similar}))
        profiles.save_neighbours(db, {id: [other for other, _ in nearest] for id, (_, nearest) in lists.items()})
        counts["books"] += len(lists)
        progress.advance(len(batch))
    return counts


def publish(db: Database, home: Path) -> None:
    """Put the widget beside the lists, and note whether they are all written."""
    if not profiles.at_stage(db, profiles.INDEXED):
        state.BLOCKLIST.put(db, state.BLOCKLIST_PLANNED.get(db))
    with atomic(home / "site" / "widget.js") as file:
        file.write(WIDGET.read_bytes())
