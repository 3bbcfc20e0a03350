"""What a running server knows: the store, and whichever model is current."""

import io
import re
import threading
from typing import Annotated, Any

import msgspec
from fastapi import Depends, Request

from lcc_mapping import Node, Outline
from olclassify.book import Book
from olclassify.classify.books import classify_book, curator_for
from olclassify.curation.curator import Curator
from olclassify.curation.slurs import Blocklist
from olclassify.discovery.folder import LABELS, DiscoveryFolder
from olclassify.discovery.folder import current_folder as discovery_folder
from olclassify.discovery.literature import of_draft
from olclassify.errors import NotFound
from olclassify.formats.detection import open_records
from olclassify.formats.record_file import Options
from olclassify.formats.texts import extract_text
from olclassify.listing.shelves import nodes_of_listing, shelf_outline
from olclassify.model.classifier import Model
from olclassify.prediction import numbers_to_show
from olclassify.records import Author, Edition, edition_key, parse_key, work_key
from olclassify.registry import home_models
from olclassify.services.lists import load_blocklist, load_curator
from olclassify.settings import Settings
from olclassify.similar import site
from olclassify.similar.books import LIMIT, PER_AUTHOR, SimilarBook
from olclassify.similar.describing import descriptions_of
from olclassify.similar.editions import like_edition
from olclassify.store import Database, catalogue, discovery, listings
from olclassify.store.listings import CATALOGUED, SOURCES
from olclassify.web.uploads import Upload

_EXTRACTIONS = 2  # at once, each in a process with its own limit of memory


class Library:
    def __init__(self, settings: Settings, db: Database | None) -> None:
        self.settings = settings
        self.store = db
        self.home = settings.home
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
        return home_models.current_model(self.store, self.settings)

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

    def upload_in(self, data: bytes, name: str) -> Upload | None:
        """Classify the records in the bytes of a file. Return None if it holds one text."""
        with self._extracting:
            records = open_records(io.BytesIO(data), name, Options())
            return Upload.classified(records, self.model, self.curator) if records else None

    def shown(self, upload: Upload) -> dict[str, Any]:
        with self._extracting:
            return upload.shown()

    def classify_file(self, data: bytes, name: str, limit: int) -> dict[str, Any]:
        """Classify the text in a file, or each of its records."""
        if upload := self.upload_in(data, name):
            return {"results": upload.results(), "remarks": upload.records.remarks}
        return self.classify(Book(text=self.text_of(data, name)), limit)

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
        (described,) = descriptions_of(self.db, self.curator, [edition])
        return self._cards([edition])[0] | {
            "work": work_key(edition.work),
            "description": edition.description,
            "scan": edition.scan,
            "classes": [
                [{"code": step.code, "caption": step.caption} for step in node.path] for node in described.nodes
            ],
            "call_numbers": described.known.catalogued_classes,
            "subjects": list(described.known.catalogued_subjects),
            "written_subjects": described.known.our_subjects,
            "prediction": described.prediction.to_dict() if described.prediction else None,
        }

    def link_to(self, key: str) -> str | None:
        """Return the address of a book's page: here if it is stored, or else on Open Library if it is theirs."""
        if not re.fullmatch(r"/books/OL\d{1,15}M", key):
            return None
        is_stored = self.store and any(own.title for own in catalogue.find(self.db, Edition, [parse_key(key)]).values())
        return key if is_stored else f"https://openlibrary.org{key}"

    numbers_to_show = staticmethod(numbers_to_show)  # for the templates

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
        found = listings.find(self.db, ids)
        outline = self.outline
        cards = self._cards([edition for edition, _ in found])
        for card, (_, listing) in zip(cards, found, strict=True):
            node = next(iter(nodes_of_listing(listing.source, listing.classes, outline)), None)
            source = SOURCES[listing.source]
            card |= {"class": node and node.code, "caption": node.caption if node else "", "source": source}
            card["call_numbers"] = listing.classes.split() if source == CATALOGUED else []
        return cards


async def _library(request: Request) -> Library:
    return request.app.state.library


Current = Annotated[Library, Depends(_library)]
