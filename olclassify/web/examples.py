"""A working example of each call, for the page /docs."""

import json
import shlex
from typing import Any, NamedTuple

from olclassify.store import listings, profiles
from olclassify.web.library import Library

_TEXT = "The spore cases of this fern ripen under each fertile frond, and its rootstock creeps in the shade."
_QUERIES = {"/api/search": "q=history&limit=2", "/api/map/books": "cell=0", "/api/map/places": "q=history"}
_BODIES: dict[str, Any] = {
    "/api/classify": {"text": _TEXT, "limit": 1},
    "/api/classify-records": {"records": [{"title": "Woodland ferns", "subjects": ["Ferns"], "dewey": "587.3"}]},
    "/api/classify-file": _TEXT,
    "/api/citations": {"text": _TEXT},
    "/v1/projects/{project_id}/suggest": f"limit=2&text={_TEXT}",
    "/v1/projects/{project_id}/suggest-batch": {"documents": [{"text": _TEXT}]},
    "/review/decisions": {"id": "ID_FROM_THE_QUEUE", "approve": True, "reviewer": "YOUR_NAME"},
    "/review/history/{decision}/take-back": {"reviewer": "YOUR_NAME"},
}
# These need the token, and two of them change something, so the page shows the form of a reply and does not ask.
_REPLIES = {
    "/review/queue": [
        {"id": "s-…", "kind": "subject", "proposal": "Ferns", "score": 0.71, "edition": "/books/OL9M", "…": "…"}
    ],
    "/review/decisions": {"decided": ["s-…"], "decision": 1, "summary": "approved “Ferns”"},
    "/review/history": [{"id": 1, "work": "/works/OL9W", "summary": "approved “Ferns”", "…": "…"}],
    "/review/history/{decision}/take-back": {"summary": "approved “Ferns”"},
}


class CallExample(NamedTuple):
    command: str
    address: str
    body: str
    content_type: str
    reply: str  # if the page is not to ask for it


def examples_for(library: Library, paths: list[str], base: str) -> dict[str, CallExample]:
    """Return an example by path, about a book that this server has."""
    ids = library.store and (
        profiles.some(library.db) or [id for _, id in listings.on_shelf(library.db, "A", "~", listings.SOURCES[:3], 1)]
    )
    edition = ids[0] if ids else 1
    authors = [card["authors"][0]["key"][9:] for card in library.cards([edition]) if card["authors"]] if ids else []
    values = {
        "edition": f"OL{edition}M",
        "author": [*authors, "OL1A"][0],
        "code": "Q",
        "number": 0,
        "decision": "DECISION_ID",
        "project_id": "lcc",
        "vocab_id": "lcc",
    }
    found = {}
    for path in paths:
        address = "?".join(filter(None, [path.format(**values), _QUERIES.get(path)]))
        given = _BODIES.get(path, "")
        command = ["curl", base.rstrip("/") + address]
        body = json.dumps(given) if isinstance(given, dict) else given
        kind = "application/json" if isinstance(given, dict) else "application/x-www-form-urlencoded"
        command += ["-H", "Authorization: Bearer TOKEN"] if path in _REPLIES else []
        command += ["--json" if isinstance(given, dict) else "--data-binary", body] if body else []
        reply = json.dumps(_REPLIES[path], ensure_ascii=False, indent=1) if path in _REPLIES else ""
        found[path] = CallExample(shlex.join(command), address, body, kind, reply)
    return found
