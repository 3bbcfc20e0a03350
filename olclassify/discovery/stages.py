"""A night's discovery: settle on an embedding, read the new books with it, and publish them."""

import re
import shutil
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import msgspec

from olclassify.analysis import cleaning
from olclassify.analysis.analyser import MAX_CHARACTERS
from olclassify.analysis.reading import analyser_version
from olclassify.arrays import save_arrays
from olclassify.discovery import passages, som, suggestions
from olclassify.discovery.citations import Titles
from olclassify.discovery.embeddings import DEFAULT, new_embedding, parse_name
from olclassify.discovery.folder import EMBEDDING, TITLES, TRAINED, DiscoveryFolder, DiscoverySpec
from olclassify.discovery.words import Words, documents_of
from olclassify.errors import ModelError
from olclassify.files import fingerprint, write_json
from olclassify.progress import Progress, log
from olclassify.records import Edition
from olclassify.services.archive import cache
from olclassify.settings import Settings
from olclassify.store import Database, catalogue, discovery, profiles, state
from olclassify.store.database import batches

MAX_TRAINING_BOOKS = 20_000
_MIN_BOOKS = 10
_VERSION = re.compile(r"[a-z0-9]+-\d+-[0-9a-f]{10}")


def plan(db: Database, settings: Settings) -> DiscoveryFolder:
    """Return the current version, until the settings change or the collection has doubled."""
    name = (state.EMBEDDING.get(db) or DEFAULT) if settings.embedding == "best" else settings.embedding
    wanted = "{}-{}".format(*parse_name(name)), settings.passages_per_book, analyser_version()
    books = discovery.readable_count(db)
    for version in filter(None, (discovery.current(db), state.DISCOVERY_PLANNED.get(db))):
        folder = DiscoveryFolder(settings.home, version)
        is_there = (folder / "plan.json").exists()
        if is_there and msgspec.structs.astuple(folder.plan)[:3] == wanted and books < 2 * folder.plan.books:
            return folder
    if books < _MIN_BOOKS:
        raise ModelError(f"Too few books to discover anything: {books} have a text, and it takes {_MIN_BOOKS}")
    new = DiscoverySpec(
        *wanted, books, [str(edition.scan) for edition in discovery.fair_sample(db, MAX_TRAINING_BOOKS)]
    )
    folder = DiscoveryFolder(settings.home, f"{new.embedding}-{fingerprint(new)[:10]}")
    discovery.forget(db, folder.version)  # in case its folder was deleted
    write_json(folder / "plan.json", new)
    state.DISCOVERY_PLANNED.put(db, folder.version)
    return folder


def train(db: Database, folder: DiscoveryFolder) -> None:
    log.info("Training %s on %s texts", folder.version, f"{len(folder.plan.scans):,}")
    embedding = new_embedding(folder.plan.embedding, Words.learn(db, folder.plan.scans))
    save_arrays(folder / TRAINED, {"books": embedding.fit(documents_of(db, folder.plan.scans))})
    embedding.save(folder / EMBEDDING)


def read_books(db: Database, folder: DiscoveryFolder, wanted: Sequence[int], deadline: float) -> Counter[str]:
    """Give each its vector and its cell, and find its passages and its citations."""
    titles = Titles(db, folder.arrays(TITLES))
    counts = Counter[str]()
    progress = Progress("Discovering", len(wanted), "books")
    for batch in batches(wanted, 50):
        if time.time() > deadline:
            break
        editions = list(catalogue.find(db, Edition, batch).values())
        vectors = folder.embedding.vectors(documents_of(db, [str(edition.scan) for edition in editions]))
        rows, texts, cited = [], [], []
        for edition, vector, cell in zip(editions, vectors, som.place(folder.map, vectors), strict=True):
            text = text_of(folder.home, str(edition.scan))
            counts["skipped: text lost"] += not text
            own = passages.choose(text, folder.plan.passages_per_book)
            packed = vector.astype("<f2").tobytes(), passages.vectors(folder, own, vector).astype("<f2").tobytes()
            rows.append(
                discovery.BookVectors(folder.version, edition.id, str(edition.scan), cell, profiles.NEW, *packed)
            )
            texts += [(edition.id, number, passage) for number, passage in enumerate(own)]
            cited += [(edition.id, work, line) for work, line in titles.cited_in(text, edition).items()]
        discovery.save(db, folder.version, rows, texts, cited)
        counts.update(books=len(rows), passages=len(texts), citations=len(cited))
        progress.advance(len(batch))
    return counts


def text_of(home: Path, scan: str) -> str:
    return cleaning.clean((cache.read(home, scan) or b"").decode(errors="replace")[:MAX_CHARACTERS])


def publish(db: Database, folder: DiscoveryFolder) -> None:
    """Publish what has been discovered. Each step may be done twice. The books count as new until the last."""
    books = discovery.cells(db, folder.version)
    current = DiscoveryFolder(folder.home, discovery.current(db) or folder.version)
    if current != folder and current.is_published and len(books) < len(discovery.cells(db, current.version)):
        log.info(
            "%s has read %s books so far; %s serves until it has caught up",
            folder.version,
            f"{len(books):,}",
            current.version,
        )
        return
    new = [book.edition for book in books if book.stage == profiles.NEW]
    passages.update_index(db, folder, [book.edition for book in books], new)
    som.label(db, folder, books)
    suggestions.index_citing(db, folder)
    discovery.adopt(db, folder.version)
    profiles.set_stage(db, profiles.listing_any_of(db, new).union(new), profiles.INDEXED)  # vectors change the lists
    discovery.mark_done(db, folder.version)
    for other in (folder.home / "discovery").iterdir():
        if other.name != folder.version and _VERSION.fullmatch(other.name):  # a backup there is not ours to delete
            (other / "plan.json").unlink(missing_ok=True)
            shutil.rmtree(other, ignore_errors=True)
