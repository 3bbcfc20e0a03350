"""The pages."""

from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from starlette.datastructures import UploadFile

from olclassify.curation.lists import authority_version
from olclassify.errors import NotFound
from olclassify.evaluation.figures import evaluation_of
from olclassify.evaluation.report import render_report
from olclassify.jobs.status import status_of, without_details
from olclassify.model.classifier import Model
from olclassify.records import Author, parse_key
from olclassify.similar.finder import Finder
from olclassify.similar.listing import author_word
from olclassify.store import catalogue, listings
from olclassify.templating import environment
from olclassify.web.library import Current, Library
from olclassify.web.middleware import MAX_BODY
from olclassify.web.review import has_token

router = APIRouter(include_in_schema=False)
PAGE = 30
Page = Annotated[int, Query(ge=1, le=100_000)]


def render(template: str, status_code: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(environment("olclassify.web").get_template(f"{template}.html").render(values), status_code)


def _paged(books: list[Any], page: int, **query: Any) -> dict[str, Any]:
    """`books` has one more than a page, if there is a next."""
    return {
        "books": books[:PAGE],
        "page": page,
        "more": len(books) > PAGE,
        "query": {k: v for k, v in query.items() if v},
    }


@router.get("/")
def home(library: Current) -> HTMLResponse:
    if not library.store:
        return classify_form()
    counts = library.shelf_counts()
    shelves = [(node, counts[node.code]) for node in library.outline if not node.parent and counts[node.code]]
    return render("home", total=counts[""], shelves=shelves)


@router.get("/shelves/{code}")
def shelf(
    code: str, library: Current, page: Page = 1, source: Literal["catalogued", "reviewed", "predicted"] | None = None
) -> HTMLResponse:
    outline, counts = library.outline, library.shelf_counts()
    node = outline[code] if code in outline else outline.lookup(code)
    if not node:
        raise NotFound(f"'{code[:40]}' is no class of the outline")
    below = sorted(
        (n for n in outline if n.parent is node and counts[n.code]), key=lambda n: (n.subclass, n.span or ())
    )
    found = listings.on_shelf(
        library.db, listings.shelf_of(n.code for n in node.path), source, PAGE + 1, (page - 1) * PAGE
    )
    values = {
        "node": node,
        "total": counts[node.code],
        "shelves": [(n, counts[n.code]) for n in below],
        "source": source,
    }
    return render("shelf", 200, **values, **_paged(library.cards(found), page, source=source))


@router.get("/search")
def search(library: Current, q: Annotated[str, Query(max_length=500)] = "", page: Page = 1) -> HTMLResponse:
    return render("search", q=q, **_paged(library.search(q, PAGE + 1, (page - 1) * PAGE), page, q=q))


@router.get("/books/{edition}")
def book(edition: str, library: Current) -> HTMLResponse:
    id = parse_key(edition)
    return render(
        "book",
        book=library.book(id),
        similar=msgspec.to_builtins(library.similar(id)),
        discovered=library.is_discovered(id),
    )


@router.get("/authors/{author}")
def author(author: str, library: Current, page: Page = 1) -> HTMLResponse:
    id = parse_key(author, "A")
    known = catalogue.find(library.db, Author, [id]).get(id)
    if not known:
        raise NotFound(f"OL{id}A is not among the stored authors")
    found = listings.search(library.db, [author_word(id)], PAGE + 1, (page - 1) * PAGE)
    similar = Finder(library.db, library.home, library.curator).like_author(id, [edition.id for edition, *_ in found])
    return render("author", author=known, similar=msgspec.to_builtins(similar), **_paged(library.cards(found), page))


@router.get("/classify")
def classify_form() -> HTMLResponse:
    return render("classify", said=None)


@router.post("/classify")
async def classify(request: Request, library: Current) -> HTMLResponse:
    async with request.form(max_files=1, max_part_size=MAX_BODY) as form:
        file, title = form.get("file"), str(form.get("title", ""))[:1_000]
        text = await file.read() if isinstance(file, UploadFile) and file.filename else str(form.get("text", ""))
    return await run_in_threadpool(_classified, library, text, title)


def _classified(library: Library, text: str | bytes, title: str) -> HTMLResponse:
    text = library.text_of(text)
    said, literature = library.classify(text, title), None
    with suppress(NotFound):  # where nothing has been discovered
        literature = library.literature(text)
    return render("classify", said=said, literature=literature)


@router.get("/status")
def status(request: Request, library: Current) -> HTMLResponse:
    found = status_of(library.db, library.settings)
    return render("status", status=found if has_token(request) else without_details(found))


@lru_cache(maxsize=1)
def _report(model: Model, library: Library, _authority_version: str) -> str:
    return render_report(evaluation_of(model.files, library.curator))


@router.get("/report")
def report(library: Current) -> HTMLResponse:
    return HTMLResponse(_report(library.model, library, authority_version(library.settings)))


@router.get("/review")
def review() -> HTMLResponse:
    return render("review")


@router.get("/docs")
def docs(request: Request) -> HTMLResponse:
    """FastAPI's own page would load its scripts from a third party."""
    return render("docs", api=request.app.openapi(), base=str(request.base_url))
