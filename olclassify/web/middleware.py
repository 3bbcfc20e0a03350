"""What every request passes first: limits on size and rate, and which paths other sites may use."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 20_000_000
MAX_WAITING = 64  # bodies that are arriving or being answered, from all clients together
MAX_ARRIVING = 16  # from one address
MAX_HELD_BYTES = 200_000_000  # of all those bodies
MAX_SILENCE, MAX_UPLOAD_SECONDS = 10, 120
AT_ONCE = 4  # bodies that are worked on; the rest wait without taking the threads that pages need
_MAX_CLIENTS = 10_000
_LOOPBACK = ("127.0.0.1", "::1")

_OPEN = ("/api/", "/v1", "/similar/", "/health", "/widget.js", "/openapi.json")
_POLICY = (
    b"default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_PAGE_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


def problem(status: int, detail: str, **headers: str) -> JSONResponse:
    """Return an error in the form of RFC 9457, which Annif's clients expect too."""
    return JSONResponse({"status": status, "detail": detail}, status, headers, "application/problem+json")


def wants_page(scope: Scope) -> bool:
    """Tell whether a request is a person's, so that its error should be a page."""
    is_api = scope["path"].startswith((*_OPEN, "/review/", "/metrics"))
    return not is_api or "text/html" in Headers(scope=scope).get("accept", "")


class Origins:
    """The open endpoints change nothing, and any site may call them. No other site may call the rest."""

    def __init__(self, app: ASGIApp) -> None:
        self._closed = app
        self._open = CORSMiddleware(app, allow_origins=["*"], allow_methods=["GET", "POST"], allow_headers=["*"])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_as_page(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_PAGE_HEADERS]
            await send(message)

        if scope["type"] != "http" or scope["path"].startswith(_OPEN):
            await self._open(scope, receive, send)
        else:
            await self._closed(scope, receive, send_as_page)


class Limits:
    def __init__(self, app: ASGIApp, per_minute: int, as_page: Callable[[int, str], Response]) -> None:
        self._app, self._per_minute, self._as_page = app, per_minute, as_page
        self._allowances: dict[str, tuple[float, float]] = {}  # by address: requests left, and as of when
        self._arriving: Counter[str] = Counter()
        self._waiting = self._held = 0
        self._turn = asyncio.Semaphore(AT_ONCE)

    def _may_ask(self, address: str) -> bool:
        now = time.monotonic()
        left, then = self._allowances.pop(address, (self._per_minute, now))
        left = min(left + (now - then) * self._per_minute / 60, self._per_minute)
        self._allowances[address] = (left - (left >= 1), now)
        if len(self._allowances) > _MAX_CLIENTS:
            del self._allowances[next(iter(self._allowances))]
        return left >= 1

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self._app(scope, receive, send)
        address = (scope.get("client") or [""])[0]
        body = bytearray()

        async def refuse(refusal: JSONResponse) -> None:
            page = wants_page(scope) and self._as_page(refusal.status_code, json.loads(bytes(refusal.body))["detail"])
            await (page or refusal)(scope, receive, send)

        if refusal := self._refusal(scope, address):
            return await refuse(refusal)

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        self._waiting += 1
        try:
            if refusal := await self._read(receive, address, body):
                return await refuse(refusal)
            unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]
            async with nullcontext() if scope["path"].startswith("/review/") else self._turn:
                return await self._app(scope, replay, send)
        finally:
            self._waiting -= 1
            self._held -= len(body)

    def _refusal(self, scope: Scope, address: str) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if int(headers.get("content-length", 0)) > MAX_BODY:
            return _too_big()
        if self._waiting >= MAX_WAITING or self._arriving[address] >= MAX_ARRIVING:
            return _overloaded()
        # Annif's http backend drops a suggestion that is refused, and asks as fast as it is answered.
        is_own_annif = scope["path"].startswith("/v1/") and address in _LOOPBACK and "x-forwarded-for" not in headers
        if not is_own_annif and not self._may_ask(address):
            return problem(429, f"One address may send {self._per_minute} requests a minute", **{"Retry-After": "1"})
        return None

    async def _read(self, receive: Receive, address: str, body: bytearray) -> JSONResponse | None:
        """Read a whole body, or return why not."""
        self._arriving[address] += 1
        try:
            async with asyncio.timeout(MAX_UPLOAD_SECONDS):
                while True:
                    async with asyncio.timeout(MAX_SILENCE):
                        message = await receive()
                    if message["type"] == "http.disconnect":
                        return problem(400, "The upload was cut off")
                    body += message.get("body", b"")
                    self._held += len(message.get("body", b""))
                    if len(body) > MAX_BODY or self._held > MAX_HELD_BYTES:
                        return _too_big() if len(body) > MAX_BODY else _overloaded()
                    if not message.get("more_body"):
                        return None
        except TimeoutError:
            return problem(408, "The upload took too long", Connection="close")
        finally:
            self._arriving -= Counter([address])


def _too_big() -> JSONResponse:
    return problem(413, f"The body is larger than {MAX_BODY // 10**6} MB")


def _overloaded() -> JSONResponse:
    return problem(503, "The server has too much to do; try again in a moment", **{"Retry-After": "1"})
