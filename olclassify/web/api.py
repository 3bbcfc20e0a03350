"""The JSON API. Nothing here changes anything."""

import zlib
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from olclassify.book import Book
from olclassify.classify.files import classify_books
from olclassify.errors import InputError
from olclassify.formats.fields import book_of_object
from olclassify.listing import finding
from olclassify.records import edition_key, parse_key
from olclassify.similar.books import LIMIT, MAX_LIMIT, PER_AUTHOR
from olclassify.similar.index import site_list
from olclassify.similar.site import WIDGET
from olclassify.store.listings import SOURCES
from olclassify.web.keys import EditionId
from olclassify.web.library import Current

router = APIRouter(tags=["Books"])
MAX_RECORDS = 1_000
Limit = Annotated[int, Query(ge=1, le=MAX_LIMIT)]


class Text(BaseModel):
    text: str
    title: str = Field("", max_length=1_000)
    limit: int = Field(LIMIT, ge=1, le=MAX_LIMIT)


class Records(BaseModel):
    records: list[dict[str, Any]] = Field(max_length=MAX_RECORDS, description="Fields go by their usual names")


def _json(body: bytes) -> Response:
    return Response(body, media_type="application/json")


@router.get("/health")
async def health() -> Response:
    """Answers as long as the server is up."""
    return _json(b'{"status":"ok"}')


@router.get("/similar/{folder:int}/{edition}.json", include_in_schema=False)  # as on a static site
@router.get("/similar/{edition:key}.json")
async def stored_similar(edition: str, request: Request, readable: bool = False) -> Response:
    """The ten books most like an edition, a work or an ISBN. For a book with a text, the last run has listed them."""
    library = request.app.state.library
    with suppress(InputError, FileNotFoundError):
        if library.has_current_lists and (stored := site_list(library.home, parse_key(edition)).read_bytes()):
            return _cacheable(stored, request)
    return await run_in_threadpool(_similar, request, edition, LIMIT, PER_AUTHOR, readable)


def _similar(request: Request, name: str, limit: int, per_author: int, readable: bool) -> Response:
    library = request.app.state.library
    id = finding.edition_of(library.db, name)
    found = {"edition": edition_key(id), "similar": library.similar(id, limit, per_author, readable)}
    return _cacheable(msgspec.json.encode(found), request)


def _cacheable(body: bytes, request: Request, media_type: str = "application/json") -> Response:
    headers = {"Cache-Control": "public, max-age=3600", "ETag": f'"{zlib.crc32(body):x}"'}
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(body, headers=headers, media_type=media_type)


@router.get("/api/books/{edition:key}/similar")
async def similar(
    edition: str,
    request: Request,
    limit: Limit = LIMIT,
    per_author: Annotated[int, Query(ge=0)] = PER_AUTHOR,
    readable: bool = False,
) -> Response:
    """Books like an edition, each with what the two have in common. A `per_author` of 0 lifts the cap."""
    if (limit, per_author) == (LIMIT, PER_AUTHOR):
        return await stored_similar(edition, request, readable)
    return await run_in_threadpool(_similar, request, edition, limit, per_author, readable)


@router.get("/api/books/{edition:key}")
def book(id: EditionId, library: Current) -> dict[str, Any]:
    """An edition, by its key, its work's or its ISBN: its catalogued classes and subjects, and the model's
    prediction.
    """
    return library.book(id)


@router.get("/api/authors/{author:key}")
def author(author: str, library: Current, limit: Limit = 20) -> dict[str, Any]:
    """An author's name and books."""
    known = library.author(author)
    return {"name": known.name, "books": library.cards(finding.by_author(library.db, known.id)[:limit])}


@router.get("/api/shelves/{code}")
def shelf(
    code: str, library: Current, limit: Limit = 20, start: Annotated[str, Query(alias="from", max_length=60)] = ""
) -> dict[str, Any]:
    """The books in a class, in call-number order, perhaps `from` a call number on."""
    node = library.node(code)
    editions = list(finding.on_shelf(library.db, node, library.outline, SOURCES[:3], start, 2 * limit))
    return {"code": node.code, "caption": node.caption, "books": library.cards(editions[:limit])}


@router.get("/api/search")
def search(q: Annotated[str, Query(max_length=500)], library: Current, limit: Limit = 20) -> dict[str, Any]:
    """Books whose title and authors have a word that begins with each word of `q`, the best first.

    The `count` stops at 1,000, and then `more` is true.
    """
    found = finding.by_words(library.db, q)
    return {"books": library.cards(found.editions[:limit]), "count": len(found.editions), "more": not found.is_complete}


@router.post("/api/classify")
def classify(body: Text, library: Current) -> dict[str, Any]:
    """The class and subjects of any text, and books like it. The text is neither stored nor logged."""
    return library.classify(Book(body.title, body.text), body.limit)


@router.post("/api/classify-records")
def classify_records(body: Records, library: Current) -> Response:
    """A prediction for each of up to 1,000 records, which may have a `title`, `authors`, `subjects`, `dewey`
    and more.
    """
    found = classify_books(library.model, library.curator, list(map(book_of_object, body.records)))
    return _json(msgspec.json.encode({"results": found}))


@router.post("/api/classify-file", openapi_extra={"requestBody": {"content": {"application/octet-stream": {}}}})
async def classify_file(
    request: Request, library: Current, limit: Limit = LIMIT, name: Annotated[str, Query(max_length=200)] = "The file"
) -> dict[str, Any]:
    """The same for a file, sent as the whole body: a text as plain text, HTML, PDF or EPUB.

    A MARC file or a table gives `results`, one for each record. A table of one column is known only by its `name`.
    """
    return await run_in_threadpool(library.classify_file, await request.body(), name, limit)


@router.get("/widget.js", include_in_schema=False)
async def widget(request: Request) -> Response:
    return _cacheable(WIDGET.read_bytes(), request, "text/javascript")
