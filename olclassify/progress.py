"""Progress of long work, as log lines that read as well in a journal as on a terminal."""

import logging
import time

log = logging.getLogger("olclassify")

_QUIET_SECONDS = 10


def amount(number: int, things: str) -> str:
    """Return "1 book" or "2,000 books"."""
    return f"{number:,} {things.removesuffix('s') if number == 1 and ' ' not in things else things}"


class Progress:
    """Logs lines such as "Fetching texts 340/500, 2 min left", at most one in ten seconds."""

    def __init__(self, doing: str, total: int | None = None, unit: str = "") -> None:
        self._doing = doing
        self._total = total
        self._unit = unit
        self._done = 0
        self._started = self._last = time.monotonic()

    def advance(self, done: int = 1) -> None:
        self._done += done
        if done and (now := time.monotonic()) - self._last > _QUIET_SECONDS:
            self._last = now
            log.info("%s", self.line(now - self._started))

    def line(self, seconds: float) -> str:
        count = f"{self._done:,}/{self._total:,}" if self._total else f"{self._done:,}"
        line = f"{self._doing} {count} {self._unit}".rstrip()
        if not self._total or not self._done:
            return line
        left = max(seconds * (self._total / self._done - 1), 0)
        return f"{line}, {left / 60:.0f} min left" if left > 90 else f"{line}, {left:.0f} s left"
