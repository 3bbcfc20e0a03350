"""The application, and the server that runs it."""

import secrets
import socket
from contextlib import suppress
from functools import partial

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser

from olclassify import __version__
from olclassify.book import Book
from olclassify.errors import (
    BadSetting,
    Conflict,
    DatabaseError,
    Error,
    InputError,
    ModelError,
    NotFound,
    TooBig,
    describe,
)
from olclassify.progress import log
from olclassify.review.desks import Desks
from olclassify.settings import Settings
from olclassify.store import Database
from olclassify.web import annif, api, discovery, metrics, pages, review
from olclassify.web.connections import MAX_CONNECTIONS, ImpatientProtocol
from olclassify.web.library import Library
from olclassify.web.middleware import MAX_BODY, Limits, Origins, problem, wants_page

_STATUSES: dict[type, int] = {NotFound: 404, Conflict: 409, TooBig: 413}
_UNAVAILABLE: dict[type, str] = {
    DatabaseError: "The database cannot be reached",
    ModelError: "No model is ready; the operator can make one with 'olclassify upgrade' or 'olclassify run'",
}


def create_app(settings: Settings, db: Database | None) -> FastAPI:
    MultiPartParser.spool_max_size = MAX_BODY  # an upload never reaches the disk
    app = FastAPI(title="olclassify", version=__version__, docs_url=None, redoc_url=None)
    app.state.library = Library(settings, db)
    app.state.token = review.load_token(settings) if db else secrets.token_hex()
    app.state.desks = Desks()
    for module in (api, discovery, annif, review, metrics, pages):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(packages=[("olclassify.web", "static")]))
    app.add_middleware(Limits, per_minute=settings.texts_per_minute, as_page=partial(pages.problem, app.state.library))
    app.add_middleware(Origins)
    for kind in (Error, OSError, MemoryError, HTTPException, RequestValidationError, ValidationError):
        app.add_exception_handler(kind, _refuse)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    headers: dict[str, str] = {}
    if isinstance(error, HTTPException):
        status = error.status_code
        detail = error.detail
        headers = dict(error.headers or {})
    elif isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        status = 400
        detail = f"The value for '{(first['loc'] or ['body'])[-1]}' will not do. {first['msg']}."
    elif isinstance(error, InputError) and not isinstance(error, BadSetting):
        status = _STATUSES.get(type(error), 400)
        detail = describe(error)
    else:
        log.warning("%s", describe(error))  # addresses and paths are not for visitors
        status = 503
        detail = _UNAVAILABLE.get(type(error), "The server cannot do that just now")
    if wants_page(request.scope):
        return pages.problem(request.app.state.library, status, detail)
    return problem(status, detail, **headers)


def serve(settings: Settings, db: Database | None, host: str, port: int) -> None:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {str(error.strerror).partition(' (')[0]}") from error
    app = create_app(settings, db)
    with suppress(ModelError):  # load the model now, not in the first visitor's time
        app.state.library.classify(
            Book("History", "The history of the people, and the world in which they lived and worked.")
        )
    log.info("Serving http://%s:%d", f"[{host}]" if ":" in host else host, listener.getsockname()[1])
    if db and not settings.review_token:
        log.info("The token for /review is in %s", review.token_file(settings))
    # No access log: what people search for is their own business.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="error",
        server_header=False,
        http=ImpatientProtocol,
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
        forwarded_allow_ips=settings.trusted_proxies,
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run([listener])
