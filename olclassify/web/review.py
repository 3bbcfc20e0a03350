"""The review queue. Its token travels in a header, which no other site can make a browser send."""

import os
import secrets
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import unquote

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi import Path as PathParameter
from pydantic import BaseModel, Field

from olclassify.errors import NotFound
from olclassify.files import locked
from olclassify.records import edition_key
from olclassify.registry.home_models import known_headings
from olclassify.review import deciding
from olclassify.review.corrections import CorrectionReader
from olclassify.review.queue import Filter, Position, WaitingBook, waiting
from olclassify.settings import Settings
from olclassify.store import catalogue, reviews
from olclassify.web.library import Current

_BOOKS_AT_A_TIME = 50
_DECISIONS_AT_A_TIME = 50


def token_file(settings: Settings) -> Path:
    return settings.home / "review-token"


def load_token(settings: Settings) -> str:
    """Return the setting, or else a token made on first use, in a file that only its owner can read."""
    if settings.review_token:
        return settings.review_token.get_secret_value()
    path = token_file(settings)
    if not path.exists() or not path.read_text().strip():
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            file.write(secrets.token_urlsafe(24) + "\n")
    return path.read_text().strip()


def has_token(request: Request) -> bool:
    given = request.headers.get("authorization", "")
    wanted = f"Bearer {request.app.state.token}".encode()
    # The page sends it percent-encoded, since a header cannot hold every character that can be pasted.
    return any(secrets.compare_digest(form.encode(), wanted) for form in (given, unquote(given)))


async def _check(request: Request) -> None:
    if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        raise HTTPException(403, "Review cannot be used from another site")
    if not has_token(request):
        raise HTTPException(401, "That is not the review token", {"WWW-Authenticate": "Bearer"})


router = APIRouter(prefix="/review", tags=["Review"], dependencies=[Depends(_check)])


class Reviewer(BaseModel, extra="forbid"):
    reviewer: str = Field("", max_length=deciding.MAX_NAME, description="The name to record")


class PostedDecision(Reviewer):
    id: str = Field(max_length=40)
    approve: bool | None = Field(None, description="With neither this nor a correction, your answer is taken back")
    correction: str = Field("", max_length=1_000)
    seen: int | None = Field(None, description="As the queue gave it. If somebody has answered since, the reply is 409")


@router.get("/queue")
def questions(
    library: Current,
    request: Request,
    response: Response,
    reviewer: Annotated[str, Query(max_length=deciding.MAX_NAME)] = "",
    kind: Literal["", "subject", "class"] = "",
    code: Annotated[str, Query(alias="class", max_length=40)] = "",
    heading: Annotated[str, Query(max_length=200)] = "",
    after: Annotated[str, Query(pattern=r"^(\d{1,5}_-?\d{1,15})?$")] = "",
) -> list[dict[str, Any]]:
    """The questions about 50 books, book by book, the most useful first. Needs `Authorization: Bearer TOKEN`.

    Give the last `position` as `after` for the next books. The header `X-Total-Count` says how many books wait; with a
    filter, it stops at 10,000. A `reviewer` gets books that no other has in hand, or else ones marked `shared`.
    """
    place, _, work = after.partition("_")
    start = (int(place), int(work)) if after else None
    seen = reviews.latest_id(library.db)
    only = Filter(kind, code, heading.strip())

    def page_after(position: Position | None) -> list[WaitingBook]:
        books, total = waiting(library.db, library.curator, _BOOKS_AT_A_TIME, only, position)
        response.headers["X-Total-Count"] = str(total)
        return books

    if reviewer:
        cards, is_shared = request.app.state.desks.hand_out(reviewer, start, page_after)
    else:
        cards = page_after(start)
        is_shared = False
    authors = catalogue.author_names(library.db, [card.edition for card in cards])
    return [
        {
            "id": question.review.id,
            "kind": question.review.kind,
            "proposal": question.review.value,
            "caption": question.caption,
            "score": question.score,
            "evidence": question.evidence,
            "alternatives": [{"code": c, "caption": caption, "score": p} for c, caption, p in question.alternatives],
            "edition": edition_key(card.edition.id),
            "title": card.edition.full_title,
            "authors": authors[card.edition.id],
            "subjects": card.subjects,
            "position": "{}_{}".format(*card.position),
            "seen": seen,
            "shared": is_shared,
        }
        for card in cards
        for question in card.questions
    ]


@router.post("/decisions")
def decide(answer: PostedDecision, library: Current) -> dict[str, Any]:
    """Approve, reject or correct one proposal. Needs the token too."""
    db, curator = library.db, library.curator
    asked = reviews.find(db, [answer.id]).get(answer.id)
    if not asked:
        raise NotFound("There is no such question")
    with locked(library.home, "review"):
        if answer.approve is None and not answer.correction:
            deciding.withdraw_answer(db, curator, asked, answer.reviewer)
            return {"decided": []}
        reader = CorrectionReader(curator, known_headings(library.db, library.settings))
        decision = reader.decision(asked, answer.approve, answer.correction, answer.reviewer)
        deciding.check_unanswered(db, decision, answer.seen)
        (id,) = deciding.decide(db, curator, [decision])
    return {"decided": [r.id for r in decision.reviews], "decision": id, "summary": deciding.summary(decision)}


@router.get("/history")
def history(library: Current, before: Annotated[int, Query(ge=0, lt=2**62)] = 0) -> list[dict[str, Any]]:
    """The latest 50 decisions, or those `before` one. Needs the token too."""
    return deciding.history(library.db, _DECISIONS_AT_A_TIME, before)


@router.post("/history/{decision}/take-back")
def take_back(
    decision: Annotated[int, PathParameter(ge=1, lt=2**62)], by: Reviewer, library: Current
) -> dict[str, Any]:
    """Take one decision back, so that whatever it replaced stands again. Needs the token too."""
    with locked(library.home, "review"):
        return {"summary": deciding.summary(deciding.take_back(library.db, library.curator, decision, by.reviewer))}
