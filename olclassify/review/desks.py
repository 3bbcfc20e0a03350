"""Which books each reviewer has in hand, so that two of them do not work on the same ones."""

import time
from collections.abc import Callable
from typing import NamedTuple

from olclassify.review.queue import Position, WaitingBook

_HELD_SECONDS = 30 * 60
_MAX_PAGES = 20  # that are passed over because others hold them


class _Desk(NamedTuple):
    until: float
    works: set[int]


class Desks:
    def __init__(self) -> None:
        self._by_reviewer: dict[str, _Desk] = {}

    def hand_out(
        self, reviewer: str, after: Position | None, page_after: Callable[[Position | None], list[WaitingBook]]
    ) -> tuple[list[WaitingBook], bool]:
        """Return the next books that nobody else holds. If there are none, return some of theirs, and say so."""
        now = time.monotonic()
        others = {name: desk for name, desk in self._by_reviewer.items() if desk.until > now and name != reviewer}
        held = {work for desk in others.values() for work in desk.works}
        page = first_page = page_after(after)
        for _ in range(_MAX_PAGES):
            if free := [book for book in page if book.edition.work not in held]:
                self._by_reviewer = others | {reviewer: _Desk(now + _HELD_SECONDS, {b.edition.work for b in free})}
                return free, False
            if not page:
                break
            page = page_after(page[-1].position)
        return first_page, True
