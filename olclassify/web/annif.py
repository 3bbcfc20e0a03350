"""Annif's REST API, so that cataloguing tools built for it work unchanged."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from olclassify import __version__
from olclassify.book import Book
from olclassify.errors import NotFound
from olclassify.formats.fields import book_of_object
from olclassify.headings.authority import Authority
from olclassify.model.labels import HEADINGS, SUBCLASSES
from olclassify.prediction import Prediction, Subject
from olclassify.web.library import Current, Library
from olclassify.web.middleware import MAX_BODY

router = APIRouter(prefix="/v1", tags=["Annif"])
_TITLE_WORDS = 20
PROJECTS = {"lcc": "Library of Congress subclasses", "subjects": "Library of Congress subject headings"}


class SuggestOptions(BaseModel):
    limit: int = Field(10, ge=0)
    threshold: float = Field(0, ge=0, le=1)


class SuggestForm(SuggestOptions):
    text: str
    metadata_title: str = Field("", description="Any other field of a record goes the same way, as metadata_subjects")


class SuggestDocument(BaseModel):
    text: str
    document_id: str | None = None
    metadata: dict[str, str] = {}


class Batch(BaseModel):
    documents: list[SuggestDocument] = Field(max_length=32)


def _concepts(library: Library, project: str, names: Iterable[str] | None = None) -> list[dict[str, Any]]:
    """Return all of a project's concepts, or those named."""
    if project not in PROJECTS:
        raise NotFound(f"Project '{project[:40]}' not found")
    labels = library.model.spec.labels
    authority = library.curator.authority
    if project == "lcc":
        uri = "http://id.loc.gov/authorities/classification/"
        codes = labels.names[SUBCLASSES] if names is None else names
        return [{"uri": uri + code, "label": labels.outline.subclass(code).caption, "notation": code} for code in codes]
    uris = {heading: _uri_of(heading, authority) for heading in (labels.names[HEADINGS] if names is None else names)}
    return [{"uri": uri, "label": heading, "notation": None} for heading, uri in uris.items() if uri]


def _uri_of(heading: str, authority: Authority) -> str | None:
    """Return the Library's URI, which a mere part of a heading lacks. With no authority, Open Library's stands in."""
    if not authority.terms:
        return "https://openlibrary.org/subjects/" + quote(heading.lower().replace(" ", "_"), safe="")
    return term.uri if (term := authority.find(heading)) else None


def _vocabulary(library: Library, project: str) -> dict[str, Any]:
    return {
        "vocab_id": project,
        "languages": ["en"],
        "size": len(_concepts(library, project)),
        "loaded": True,
    }


@router.get("/")
def about() -> dict[str, str]:
    """The service's name and version."""
    return {"title": "olclassify", "version": __version__}


@router.get("/projects")
def projects(library: Current) -> dict[str, Any]:
    """There are two: `lcc` and `subjects`."""
    return {"projects": [project(name, library) for name in PROJECTS]}


@router.get("/projects/{project_id}")
def project(project_id: str, library: Current) -> dict[str, Any]:
    """One project."""
    return {
        "vocab": _vocabulary(library, project_id),
        "project_id": project_id,
        "name": PROJECTS[project_id],
        "language": "en",
        "backend": {"backend_id": "olclassify"},
        "vocab_language": "en",
        "is_trained": True,
        "modification_time": library.model.files.modified.isoformat(),
    }


@router.get("/vocabs")
def vocabularies(library: Current) -> dict[str, Any]:
    """One for each project."""
    return {"vocabs": [_vocabulary(library, name) for name in PROJECTS]}


@router.get("/vocabs/{vocab_id}.tsv", response_class=PlainTextResponse)
def vocabulary_file(vocab_id: str, library: Current) -> str:
    """A vocabulary for `annif load-vocab`, which its `http` backend needs. Annif itself has no such call."""
    return "".join(f"<{c['uri']}>\t{c['label']}\t{c['notation'] or ''}\n" for c in _concepts(library, vocab_id))


def _book(document: SuggestDocument) -> Book:
    """Return a document as a book. A few words are its title, and a few sentences beside a record its description."""
    book = book_of_object(document.metadata)
    if not book.title and len(document.text.split()) <= _TITLE_WORDS:
        book.title = " ".join(document.text.split())
    elif (book.subjects or book.dewey or (book.title and not document.text.strip())) and len(document.text) < 2_000:
        book.description = book.description or document.text
    else:
        book.text = document.text
    return book


def _suggest(
    library: Library, project: str, documents: Sequence[SuggestDocument], options: SuggestOptions
) -> list[list[dict[str, Any]]]:
    model = library.model
    _concepts(library, project, [])
    results = []
    for said, found in model.predict_with_probabilities(map(_book, documents)):
        subjects = [Subject(heading, score, False) for heading, score in found.headings]
        curated = library.curator.curate(Prediction("", "", subjects=subjects)).subjects
        is_copied = said.call_number_status == "copied"
        subclasses = [(said.subclasses[0].code, 1.0)] if is_copied else found.subclasses
        ranked = subclasses if project == "lcc" else [(subject.heading, subject.score) for subject in curated]
        scores = {name: score for name, score in ranked if score >= options.threshold and score > 0}
        concepts = _concepts(library, project, scores)[: options.limit]
        results.append([own | {"score": scores[own["notation"] or own["label"]]} for own in concepts])
    return results


_FORM = {"requestBody": {"content": {"application/x-www-form-urlencoded": {"schema": SuggestForm.model_json_schema()}}}}


@router.post("/projects/{project_id}/suggest", openapi_extra=_FORM)
async def suggest(project_id: str, request: Request, library: Current) -> dict[str, Any]:
    """Up to ten suggestions for one text, sent as a form."""
    given = dict(await request.form(max_part_size=MAX_BODY))  # FastAPI's own stops at 1 MB
    metadata = {
        name.removeprefix("metadata_"): str(value) for name, value in given.items() if name.startswith("metadata_")
    }
    form = SuggestForm.model_validate(given)
    document = SuggestDocument(text=form.text, metadata=metadata)
    return {"results": (await run_in_threadpool(_suggest, library, project_id, [document], form))[0]}


@router.post("/projects/{project_id}/suggest-batch")
def suggest_batch(
    project_id: str, batch: Batch, options: Annotated[SuggestOptions, Query()], library: Current
) -> list[Any]:
    """The same for up to 32 texts."""
    found = _suggest(library, project_id, batch.documents, options)
    return [
        {"results": results, "document_id": d.document_id} for d, results in zip(batch.documents, found, strict=True)
    ]
