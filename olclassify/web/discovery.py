"""The map, passages and works cited: their API and their pages."""

from functools import lru_cache
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from olclassify.curation.slurs import Blocklist
from olclassify.discovery import literature, passages, som
from olclassify.discovery.folder import DiscoveryFolder
from olclassify.listing import finding
from olclassify.records import edition_key, parse_key
from olclassify.store import Database, discovery, listings, runs
from olclassify.web.keys import EditionId
from olclassify.web.library import Current
from olclassify.web.pages import render

router = APIRouter(tags=["Discovery"])
MAX_LIT, MAX_CELLS = 500, 200


class Draft(BaseModel):
    text: str


@lru_cache(maxsize=1)
def _overview(db: Database, folder: DiscoveryFolder, blocklist: Blocklist, _last_run: object) -> dict[str, Any]:
    return som.overview(db, folder, blocklist)


@router.get("/api/map")
def overview(library: Current) -> dict[str, Any]:
    """The map's size, and its cells, numbered row by row: their keywords, and their books by main class and year."""
    classes = {node.code: node.caption for node in library.outline if not node.parent}
    return _overview(
        library.db, library.discovered, library.curator.blocklist, tuple(runs.latest(library.db, "run"))
    ) | {"classes": classes}


@router.get("/api/map/books")
def books(
    cell: Annotated[list[Annotated[int, Query(ge=0, lt=10**6)]], Query(max_length=MAX_CELLS)], library: Current
) -> dict[int, Any]:
    """The books of each `cell`, up to 100."""
    folder = library.discovered
    return {number: som.books_in(library.db, folder, number) for number in cell}


@router.get("/api/map/places")
def places(
    library: Current,
    q: Annotated[str, Query(max_length=500)] = "",
    edition: Annotated[list[str], Query(max_length=MAX_LIT)] = [],  # noqa: B006  # FastAPI copies it
) -> dict[str, Any]:
    """The cell of each `edition`, and of the books that `q` finds by title or author. Past 500, `more` is true."""
    hits = finding.by_words(library.db, q, with_text=True).editions
    found = listings.find(library.db, [*hits[:MAX_LIT], *map(parse_key, edition)])
    cells = discovery.values(library.db, library.discovered.version, "cell", [book.id for book, *_ in found])
    return {
        "books": [
            {
                "edition": edition_key(b.id),
                "title": b.full_title,
                "year": b.year,
                "class": listed.classes[:1],
                "cell": cells[b.id],
            }
            for b, listed in found
            if b.id in cells
        ],
        "more": len(hits) > MAX_LIT,
    }


@router.get("/api/books/{edition:key}/passages")
def passages_of(id: EditionId, library: Current) -> dict[str, Any]:
    """The passages kept of a book, numbered from 0."""
    library.book(id)  # which refuses an unknown one
    return {"passages": passages.of_book(library.db, library.discovered, id)}


@router.get("/api/books/{edition:key}/passages/{number}")
def linked(id: EditionId, number: int, library: Current) -> dict[str, Any]:
    """Other books' passages on the topic of this one."""
    links = passages.linked(library.db, library.discovered, library.curator, id, number)
    return {"linked": msgspec.to_builtins(links)}


@router.get("/api/books/{edition:key}/citations")
def citations(id: EditionId, library: Current) -> dict[str, Any]:
    """What a book cites, what its nearest books cite besides, and what cites it."""
    return msgspec.to_builtins(literature.of_edition(library.db, library.discovered, id))


@router.post("/api/citations")
def citations_of_draft(body: Draft, library: Current) -> dict[str, Any]:
    """The same for a draft, which is neither stored nor logged."""
    return library.literature(body.text)


@router.get("/map", include_in_schema=False)
def map_page(library: Current, book: str = "") -> HTMLResponse:
    return render(
        library, "map", version=library.discovered.version, lit=[edition_key(parse_key(book))] if book else []
    )


@router.get("/books/{edition}/passages", include_in_schema=False)
def passages_page(id: EditionId, library: Current, n: int = 0) -> HTMLResponse:
    book = library.book(id)
    own = passages.of_book(library.db, library.discovered, id)
    return render(
        library, "passages", book=book, passages=own, n=n, links=linked(id, n, library)["linked"] if own else []
    )


@router.get("/books/{edition}/citations", include_in_schema=False)
def citations_page(id: EditionId, library: Current) -> HTMLResponse:
    return render(library, "citations", book=library.book(id), literature=citations(id, library))
