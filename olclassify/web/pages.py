"""The pages."""

from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from starlette.datastructures import UploadFile

from lcc_mapping import Node, subclass_letters
from lcc_mapping.sorting import first_key, key_range, shelf_key
from olclassify.errors import NotFound
from olclassify.evaluation.figures import evaluation_of
from olclassify.evaluation.report import render_report
from olclassify.formats.fields import book_of_object
from olclassify.listing import finding
from olclassify.listing.shelves import book_counts
from olclassify.listing.status import status_of, without_details
from olclassify.model.classifier import Model
from olclassify.model.spec import BOOK, TEXT_ALONE
from olclassify.services.lists import authority_version
from olclassify.similar.editions import like_author
from olclassify.store import listings
from olclassify.templating import environment
from olclassify.web.examples import examples_for
from olclassify.web.keys import EditionId
from olclassify.web.library import Current, Library
from olclassify.web.middleware import MAX_BODY
from olclassify.web.review import has_token

router = APIRouter(include_in_schema=False)
PAGE, MAX_PAGES = 30, 200
Page = Annotated[int, Query(ge=1, le=MAX_PAGES)]


def render(library: Library, template: str, status_code: int = 200, **values: Any) -> HTMLResponse:
    page = environment("olclassify.web").get_template(f"{template}.html")
    return HTMLResponse(
        page.render(values, has_books=bool(library.store), has_map=library.has_map, library=library), status_code
    )


def problem(library: Library, status_code: int, detail: str) -> HTMLResponse:
    return render(library, "problem", status_code, detail=detail)


def _paged(library: Library, editions: list[int], page: int, **query: Any) -> dict[str, Any]:
    """Return one page of a list. `editions` runs from the start of the list to beyond this page, if there is a next."""
    query = {name: value for name, value in query.items() if value}
    return {
        "books": library.cards(editions[(page - 1) * PAGE : page * PAGE]),
        "page": page,
        "next_query": query | {"page": page + 1} if len(editions) > page * PAGE else None,
        "query": query,
    }


def _shelves(library: Library, parent: Node | None) -> dict[str, Any]:
    """Return the books under a node, and under each of its children that has any."""
    children = sorted((node for node in library.outline if node.parent is parent), key=first_key)
    counts = book_counts(library.db, [parent.code if parent else "", *(node.code for node in children)])
    return {
        "total": counts[parent.code if parent else ""],
        "shelves": [(n, counts[n.code]) for n in children if counts[n.code]],
    }


@router.get("/")
def home(library: Current) -> HTMLResponse:
    return render(library, "home", **_shelves(library, None)) if library.store else classify_form(library)


@router.get("/shelves/{code}")
def shelf(
    code: str,
    library: Current,
    page: Page = 1,
    source: Literal["catalogued", "reviewed", "predicted"] | None = None,
    start: Annotated[str, Query(alias="from", max_length=60)] = "",
    after: Annotated[str, Query(pattern=r"^(\d{1,15}_[ -~]{0,200})?$")] = "",
) -> HTMLResponse:
    node = library.node(code)
    start = start.strip()
    sources = [source] if source else listings.SOURCES[:3]
    places = finding.on_shelf(library.db, node, library.outline, sources, start, 2 * (page + 1) * PAGE, after)
    paged = _paged(library, list(places), page, source=source, after=after, **{"from": start})
    if page == MAX_PAGES and len(places) > page * PAGE:  # the pages are numbered anew from here
        paged["next_query"] = paged["query"] | {"after": list(places.values())[page * PAGE - 1]}
    note = _note_on_jump(library, node, start, paged["books"]) if start and page == 1 and not after else None
    shelves = _shelves(library, node)
    return render(library, "shelf", node=node, source=source, start=start, note=note, **shelves, **paged)


def _note_on_jump(library: Library, node: Node, start: str, books: list[dict[str, Any]]) -> str | None:
    """Return what to tell a reader whose jump does not land where they asked."""
    asked = finding.call_number_on(node, start)
    first, last = key_range(node, library.outline)
    if not first.removesuffix("+") <= shelf_key(asked) <= last:
        return f"{asked} is not on this shelf."
    if not books:
        return f"No book on this shelf stands at {asked} or after it."
    found = {subclass_letters(own) for own in books[0]["call_numbers"] or [books[0]["class"] or ""]}
    if asked.subclass not in found:
        return f"No book of {asked.subclass} stands at {asked} or after it, so the list goes on with {min(found)}."
    return None


@router.get("/search")
def search(library: Current, q: Annotated[str, Query(max_length=500)] = "", page: Page = 1) -> HTMLResponse:
    found = finding.by_words(library.db, q)
    return render(library, "search", q=q, found=found, **_paged(library, found.editions, page, q=q))


@router.get("/works/{edition}")
@router.get("/books/{edition}")
def book(id: EditionId, library: Current) -> HTMLResponse:
    return render(
        library,
        "book",
        book=library.book(id),
        similar=msgspec.to_builtins(library.similar(id)),
        discovered=library.is_discovered(id),
    )


@router.get("/authors/{author}")
def author(author: str, library: Current, page: Page = 1) -> HTMLResponse:
    known = library.author(author)
    editions = finding.by_author(library.db, known.id)
    similar = like_author(library.db, library.settings, known.id, editions)
    return render(
        library, "author", author=known, similar=msgspec.to_builtins(similar), **_paged(library, editions, page)
    )


@router.get("/classify")
def classify_form(library: Current) -> HTMLResponse:
    return render(library, "classify", form={})


@router.post("/classify")
async def classify(request: Request, library: Current) -> Response:
    async with request.form(max_files=1, max_part_size=MAX_BODY) as form:
        file = form.get("file")
        fields = {name: value for name, value in form.items() if isinstance(value, str)}
        upload = (file.filename, await file.read()) if isinstance(file, UploadFile) and file.filename else None
    return await run_in_threadpool(_classified, library, fields, upload)


def _classified(library: Library, form: dict[str, str], upload: tuple[str, bytes] | None) -> Response:
    book = book_of_object({name: value.strip() for name, value in form.items()})
    literature = None
    read = "your text" if book.text else "your record"
    if upload and not book.text:  # a browser may send again a file that was chosen earlier
        read = upload[0][-100:]
        data = upload[1]
        if records := library.upload_in(data, read):
            return render(library, "classify", form=form, read=read, upload=library.shown(records))
        book.text = library.text_of(data, read)
    if book.text is None and not (book.title or book.subjects or book.dewey):
        return render(library, "classify", 400, form=form, missing="Give a title, subjects, a Dewey number or a text.")
    text = book.text
    said = library.classify(book)
    if said["basis"] in (BOOK, TEXT_ALONE) and not said["reason"]:
        with suppress(NotFound):  # where nothing has been discovered
            literature = library.literature(text)
    return render(library, "classify", form=form, read=read, said=said, literature=literature)


@router.get("/status")
def status(request: Request, library: Current) -> HTMLResponse:
    found = status_of(library.db, library.settings)
    return render(library, "status", status=found if has_token(request) else without_details(found))


@lru_cache(maxsize=1)
def _evaluation(model: Model, library: Library, _authority_version: str) -> dict[str, Any]:
    return evaluation_of(model.files, library.curator)


@router.get("/report")
def report(library: Current) -> HTMLResponse:
    evaluation = _evaluation(library.model, library, authority_version(library.settings))
    return HTMLResponse(render_report(evaluation, header=bytes(render(library, "header").body).decode()))


@router.get("/review")
def review(library: Current) -> HTMLResponse:
    return render(library, "review")


@router.get("/docs")
def docs(request: Request, library: Current) -> HTMLResponse:
    """Show the API. FastAPI's own page would load its scripts from a third party."""
    api = request.app.openapi()
    base = str(request.base_url)
    return render(library, "docs", api=api, base=base, examples=examples_for(library, list(api["paths"]), base))
