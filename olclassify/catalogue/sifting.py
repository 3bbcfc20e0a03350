"""Sift a dump's blocks on every core."""

import mmap
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing import get_context

from olclassify.catalogue.rows import BLOCK
from olclassify.catalogue.sieve import Sieve, Sifted
from olclassify.processes import die_with_parent

_TRAYS = 4  # for each helper, so that it never waits
_TRAY_SIZE = 3 * BLOCK

_sieve: Sieve
_trays: list[mmap.mmap]


def sift_all(sieve: Sieve, blocks: Iterable[bytes], seen: dict[str, int], workers: int) -> Iterator[Sifted]:
    """In order. The caller adds to `seen`. This process unpacks, and sifts too when its helpers' hands are full."""
    if workers == 1:
        yield from (sieve.sift(block, seen) for block in blocks)
        return
    trays = [mmap.mmap(-1, _TRAY_SIZE) for _ in range(_TRAYS * (workers - 1))]  # shared, which is cheaper than a pipe
    users: dict[int, Future[Sifted]] = {}
    waiting: deque[Future[Sifted] | Sifted] = deque()
    with ProcessPoolExecutor(workers - 1, get_context("fork"), _adopt, (sieve, trays)) as helpers:
        for block in blocks:
            free = next((n for n in range(len(trays)) if n not in users or users[n].done()), None)
            if free is None or len(block) > _TRAY_SIZE:
                waiting.append(sieve.sift(block, seen))
            else:
                trays[free][: len(block)] = block
                users[free] = helpers.submit(_sift, free, len(block), dict(seen))
                waiting.append(users[free])
            while waiting and (not isinstance(waiting[0], Future) or waiting[0].done() or len(waiting) > 20 * workers):
                yield _result(waiting.popleft())
        yield from map(_result, waiting)


def _adopt(sieve: Sieve, trays: list[mmap.mmap]) -> None:
    global _sieve, _trays
    _sieve, _trays = sieve, trays
    die_with_parent()


def _sift(tray: int, size: int, seen: dict[str, int]) -> Sifted:
    return _sieve.sift(_trays[tray][:size], seen)


def _result(sifted: Future[Sifted] | Sifted) -> Sifted:
    return sifted.result() if isinstance(sifted, Future) else sifted
