"""What every request passes first: limits on size and rate, and which paths other sites may use."""

import time

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 20_000_000
MAX_WAITING = 64  # texts, from all clients together
_MAX_CLIENTS = 10_000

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
    """In the form of RFC 9457, which Annif's clients expect too."""
    return JSONResponse({"status": status, "detail": detail}, status, headers, "application/problem+json")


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
    def __init__(self, app: ASGIApp, per_minute: int) -> None:
        self._app, self._per_minute = app, per_minute
        self._allowances: dict[str, tuple[float, float]] = {}  # by address: requests left, and as of when
        self._waiting = 0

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
        too_big = problem(413, f"The body is larger than {MAX_BODY // 10**6} MB")
        if int(Headers(scope=scope).get("content-length", 0)) > MAX_BODY:
            return await too_big(scope, receive, send)
        if self._waiting >= MAX_WAITING or not self._may_ask((scope.get("client") or [""])[0]):
            busy = f"Too many requests: one address may send {self._per_minute} a minute, and {MAX_WAITING} may wait"
            return await problem(429, busy, **{"Retry-After": "1"})(scope, receive, send)

        body, more = bytearray(), True
        while more:
            message = await receive()
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > MAX_BODY:
                return await too_big(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        self._waiting += 1
        try:
            await self._app(scope, replay, send)
        finally:
            self._waiting -= 1
        return None
