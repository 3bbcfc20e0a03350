"""Close the connections that send no request. Uvicorn's own timeout covers only the silence after a reply."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_IDLE_SECONDS = 10
MAX_CONNECTIONS = 500  # past these, a request gets 503


class ImpatientProtocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watchdog = self.loop.call_later(MAX_IDLE_SECONDS, self._close_if_idle)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._watchdog.cancel()
        self._watchdog = self.loop.call_later(MAX_IDLE_SECONDS, self._close_if_idle)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watchdog.cancel()
        super().connection_lost(exc)

    def _close_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()
