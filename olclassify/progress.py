"""Progress of long work, as log lines that read as well in a journal as on a terminal."""

import logging
import time

log = logging.getLogger("olclassify")

_QUIET_SECONDS = 10


class Progress:
    def __init__(self, doing: str, total: int | None = None, unit: str = "") -> None:
        self._doing, self._done = doing, 0
        self._suffix = (f" of {total:,}" if total else "") + (f" {unit}" if unit else "")
        self._last = time.monotonic()

    def advance(self, amount: int = 1) -> None:
        self._done += amount
        if time.monotonic() - self._last > _QUIET_SECONDS:
            self._last = time.monotonic()
            log.info("%s: %s%s", self._doing, f"{self._done:,}", self._suffix)
