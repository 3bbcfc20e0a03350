"""The review queue. Its token travels in a header, which no other site can make a browser send."""

import os
import secrets
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, HTTPException, Request
from pydantic import BaseModel, Field

from olclassify.books import edition_key
from olclassify.errors import NotFound
from olclassify.export.queue import decision, queue
from olclassify.settings import Settings
from olclassify.store import catalogue, reviews
from olclassify.web.library import Current

_AT_A_TIME = 200


def token_file(settings: Settings) -> Path:
    return settings.home / "review-token"


def load_token(settings: Settings) -> str:
    """The setting or else one made on first use, in a file that only its owner can read."""
    if settings.review_token:
        return settings.review_token.get_secret_value()
    path = token_file(settings)
    if not path.exists() or not path.read_text().strip():
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            file.write(secrets.token_urlsafe(24) + "\n")
    return path.read_text().strip()


async def _check(request: Request, authorization: Annotated[str, Header()] = "") -> None:
    if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        raise HTTPException(403, "Review cannot be used from another site")
    if not secrets.compare_digest(authorization.encode(), f"Bearer {request.app.state.token}".encode()):
        raise HTTPException(401, "That is not the review token", {"WWW-Authenticate": "Bearer"})


router = APIRouter(prefix="/review", tags=["Review"], dependencies=[Depends(_check)])


class Decision(BaseModel):
    id: str = Field(max_length=40)
    approve: bool | None = Field(None, description="With neither this nor a correction, the decision is taken back")
    correction: str = Field("", max_length=1_000)


@router.get("/queue")
def questions(library: Current) -> list[dict[str, Any]]:
    """What waits for a person, the most useful first. Needs `Authorization: Bearer TOKEN`."""
    found = queue(library.db, library.settings, _AT_A_TIME)
    authors = catalogue.author_names(library.db, [question.edition for question in found])
    return [
        {"id": q.review.id, "kind": q.review.kind, "proposal": q.review.value, "caption": q.caption, "score": q.score}
        | {"edition": edition_key(q.edition.id), "title": q.edition.full_title, "authors": authors[q.edition.id]}
        | {"evidence": q.evidence}
        for q in found
    ]


@router.post("/decisions")
def decide(given: Decision, library: Current) -> dict[str, Any]:
    """Approve, reject or correct one. Needs the token too."""
    asked = reviews.find(library.db, [given.id]).get(given.id)
    if not asked:
        raise NotFound("There is no such question")
    decided = decision(asked, given.approve, given.correction.strip(), library.folder.labels.outline)
    reviews.save(library.db, decided or [asked._replace(verdict=reviews.ASKED)])
    return {"decided": [review.id for review in decided]}
