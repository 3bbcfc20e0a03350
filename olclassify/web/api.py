"""The JSON API. Nothing here changes anything."""

from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from olclassify.book import Book
from olclassify.browse import finding
from olclassify.browse.backlogs import classify_books
from olclassify.formats.fields import book_of_object
from olclassify.records import edition_key, parse_key
from olclassify.similar.finder import LIMIT, MAX_LIMIT, PER_AUTHOR
from olclassify.similar.index import site_list
from olclassify.similar.site import WIDGET
from olclassify.web.library import Current, Library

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
@router.get("/similar/{edition}.json")
async def stored_similar(edition: str, request: Request) -> Response:
    """The ten books most like an edition, as the last run listed them. The quickest way to ask."""
    library, id = request.app.state.library, parse_key(edition)
    try:
        if library.has_current_lists and (stored := site_list(library.home, id).read_bytes()):
            return _json(stored)
    except FileNotFoundError:
        pass
    return await run_in_threadpool(_similar, library, id, LIMIT, PER_AUTHOR)


def _similar(library: Library, id: int, limit: int, per_author: int) -> Response:
    return _json(msgspec.json.encode({"edition": edition_key(id), "similar": library.similar(id, limit, per_author)}))


@router.get("/api/books/{edition}/similar")
async def similar(
    edition: str, request: Request, limit: Limit = LIMIT, per_author: Annotated[int, Query(ge=0)] = PER_AUTHOR
) -> Response:
    """Books like an edition, each with what the two have in common. A `per_author` of 0 lifts the cap."""
    if (limit, per_author) == (LIMIT, PER_AUTHOR):
        return await stored_similar(edition, request)
    return await run_in_threadpool(_similar, request.app.state.library, parse_key(edition), limit, per_author)


@router.get("/api/books/{edition}")
def book(edition: str, library: Current) -> dict[str, Any]:
    """An edition, such as OL123M: its catalogued classes and subjects, and the model's prediction."""
    return library.book(parse_key(edition))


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
    """A prediction for each of up to 1,000 records, which may have a `title`, `authors`, `subjects`, `dewey` and more."""
    found = classify_books(library.model, library.curator, list(map(book_of_object, body.records)))
    return _json(msgspec.json.encode({"results": found}))


@router.post("/api/classify-file", openapi_extra={"requestBody": {"content": {"application/octet-stream": {}}}})
async def classify_file(request: Request, library: Current, limit: Limit = LIMIT) -> dict[str, Any]:
    """The same for a file, sent as the whole body: a text as plain text, HTML, PDF or EPUB.

    A MARC file or a table gives `results`, one for each record.
    """
    return await run_in_threadpool(library.classify_file, await request.body(), limit)


@router.get("/widget.js", include_in_schema=False)
async def widget() -> Response:
    return Response(WIDGET.read_bytes(), media_type="text/javascript", headers={"Cache-Control": "max-age=3600"})
