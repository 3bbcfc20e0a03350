"""What a running server knows: the store, and whichever model is current."""

import io
import threading
from collections import Counter
from itertools import islice
from typing import Annotated, Any

import msgspec
from fastapi import Depends, Request

from lcc_mapping import Node, Outline
from olclassify.book import Book
from olclassify.browse.backlogs import classify_items, result_of
from olclassify.browse.similar import like_edition
from olclassify.browse.texts import classify_book, curator_for
from olclassify.curation.lists import load_blocklist, load_curator
from olclassify.curator import Curator
from olclassify.discovery.folder import LABELS, DiscoveryFolder
from olclassify.discovery.folder import current_folder as discovery_folder
from olclassify.discovery.literature import of_draft
from olclassify.errors import InputError, NotFound, TooBig
from olclassify.formats.detection import open_records
from olclassify.formats.fields import column_names
from olclassify.formats.record_file import Answered, RecordFile
from olclassify.formats.texts import extract_text
from olclassify.jobs import registry
from olclassify.jobs.shelves import nodes_of, shelf_outline
from olclassify.model.classifier import Model
from olclassify.records import Author, Edition, edition_key, parse_key, work_key
from olclassify.settings import Settings
from olclassify.similar import site
from olclassify.similar.books import LIMIT, PER_AUTHOR, SimilarBook
from olclassify.similar.describing import describe
from olclassify.slurs import Blocklist
from olclassify.store import Database, catalogue, discovery, listings
from olclassify.store.listings import CATALOGUED, SOURCES

MAX_UPLOADED_RECORDS = 10_000
_EXTRACTIONS = 2  # at once, each in a process with its own limit of memory


class Library:
    def __init__(self, settings: Settings, db: Database | None) -> None:
        self.settings, self.store, self.home = settings, db, settings.home
        self._embedding = threading.Lock()  # gensim infers with one random state
        self._extracting = threading.BoundedSemaphore(_EXTRACTIONS)
        self._checked: Blocklist | None = None

    @property
    def db(self) -> Database:
        if not self.store:
            raise NotFound("This server has a model but no collection of books, so it can only classify")
        return self.store

    @property
    def model(self) -> Model:
        """The current model. It is asked for at each request, so that a new one is taken up with no restart."""
        return registry.current_model(self.store, self.settings)

    @property
    def curator(self) -> Curator:
        return curator_for(self.model, self.settings) if self.settings.model_file else load_curator(self.settings)

    @property
    def outline(self) -> Outline:
        return shelf_outline(self.store, self.settings.load_outline()) if self.store else self.model.spec.labels.outline

    @property
    def has_current_lists(self) -> bool:
        """Whether the stored lists of neighbours may be served: they hold no word that has been blocked since."""
        blocklist = load_blocklist(self.settings)
        if blocklist is not self._checked and site.is_current(self.db, blocklist):
            self._checked = blocklist
        return blocklist is self._checked

    @property
    def has_map(self) -> bool:
        return any((self.home / "discovery").glob(f"*/{LABELS}"))

    @property
    def discovered(self) -> DiscoveryFolder:
        return discovery_folder(self.db, self.home)

    def text_of(self, data: bytes, name: str = "The file") -> str:
        """Return the text in the bytes of a file."""
        with self._extracting:
            return extract_text(data, name)

    def literature(self, text: str) -> dict[str, Any]:
        with self._embedding:
            return msgspec.to_builtins(of_draft(self.db, self.discovered, text))

    def is_discovered(self, id: int) -> bool:
        return bool(discovery.values(self.db, discovery.current(self.db) or "", "cell", [id]))

    def classify(self, book: Book, limit: int = LIMIT) -> dict[str, Any]:
        return classify_book(self.store, self.settings, book, limit)

    def classify_file(self, data: bytes, limit: int) -> dict[str, Any]:
        """Classify the text in a file, or each of its records."""
        if records := open_records(io.BytesIO(data), "The file", column_names()):
            return {"results": self.results_of(records)}
        return self.classify(Book(text=self.text_of(data)), limit)

    def answers(self, records: RecordFile) -> Answered:
        """Yield each part of an uploaded file with its prediction."""
        items = list(islice(records.items(), 2 * MAX_UPLOADED_RECORDS + 30))
        if (count := sum(bool(item.book or item.problem) for item in items)) > MAX_UPLOADED_RECORDS or len(
            items
        ) == 2 * MAX_UPLOADED_RECORDS + 30:
            raise TooBig(
                f"{records.name} has more than {MAX_UPLOADED_RECORDS:,} records; 'olclassify classify' takes any number"
            )
        if not count:
            raise InputError(f"{records.name} holds no record")
        return classify_items(self.model, self.curator, items, Counter())

    def results_of(self, records: RecordFile) -> list[dict[str, Any]]:
        return [result for item, said in self.answers(records) if (result := result_of(item, said))]

    def similar(
        self, id: int, limit: int = LIMIT, per_author: int = PER_AUTHOR, readable: bool = False
    ) -> list[SimilarBook]:
        return like_edition(self.db, self.settings, id, limit, per_author, readable)

    def author(self, key: str) -> Author:
        id = parse_key(key, "A")
        if not (found := catalogue.find(self.db, Author, [id]).get(id)):
            raise NotFound(f"OL{id}A is not among the stored authors")
        return found

    def node(self, code: str) -> Node:
        if not (node := self.outline.node(code)):
            raise NotFound(f"'{code[:40]}' is no class of the outline")
        return node

    def book(self, id: int) -> dict[str, Any]:
        edition = catalogue.find(self.db, Edition, [id]).get(id)
        if not edition or not (edition.title or edition.scan):
            raise NotFound(f"{edition_key(id)} is not among the stored editions")
        (described,) = describe(self.db, self.curator, [edition])
        return self._cards([edition])[0] | {
            "work": work_key(edition.work),
            "description": edition.description,
            "scan": edition.scan,
            "classes": [
                [{"code": step.code, "caption": step.caption} for step in node.path] for node in described.nodes
            ],
            "subjects": list(described.known.catalogued_subjects),
            "written_subjects": described.known.our_subjects,
            "prediction": msgspec.to_builtins(described.prediction),
        }

    def _cards(self, editions: list[Edition]) -> list[dict[str, Any]]:
        authors = catalogue.find(self.db, Author, {int(a) for edition in editions for a in edition.authors.split()})
        return [
            {
                "edition": edition_key(edition.id),
                "title": edition.title,
                "subtitle": edition.subtitle,
                "year": edition.year,
                "authors": [
                    {"key": f"/authors/OL{a}A", "name": authors[a].name}
                    for a in map(int, edition.authors.split())
                    if a in authors
                ],
            }
            for edition in editions
        ]

    def cards(self, ids: list[int]) -> list[dict[str, Any]]:
        """Return books as a list shows them."""
        found, outline = listings.find(self.db, ids), self.outline
        cards = self._cards([edition for edition, _ in found])
        for card, (_, listing) in zip(cards, found, strict=True):
            node, source = next(iter(nodes_of(listing.source, listing.classes, outline)), None), SOURCES[listing.source]
            card |= {"class": node and node.code, "caption": node.caption if node else "", "source": source}
            card["call_numbers"] = listing.classes.split() if source == CATALOGUED else []
        return cards


async def _library(request: Request) -> Library:
    return request.app.state.library


Current = Annotated[Library, Depends(_library)]
