"""Sift a dump's blocks on every core."""

import mmap
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing import get_context

from olclassify.processes import die_with_parent
from olclassify.services.openlibrary.filtering import EditionFilter, FilteredBlock
from olclassify.services.openlibrary.rows import BLOCK

_BUFFERS = 4  # for each helper, so that it never waits
_BUFFER_SIZE = 3 * BLOCK

_filter: EditionFilter
_buffers: list[mmap.mmap]


def filter_blocks(
    edition_filter: EditionFilter, blocks: Iterable[bytes], seen: dict[str, int], workers: int
) -> Iterator[FilteredBlock]:
    """Filter blocks in worker processes, and yield the results in order. The caller adds to `seen`."""
    if workers == 1:
        yield from (edition_filter.apply(block, seen) for block in blocks)
        return
    buffers = [
        mmap.mmap(-1, _BUFFER_SIZE) for _ in range(_BUFFERS * (workers - 1))
    ]  # shared, which is cheaper than a pipe
    users: dict[int, Future[FilteredBlock]] = {}
    waiting: deque[Future[FilteredBlock] | FilteredBlock] = deque()
    with ProcessPoolExecutor(workers - 1, get_context("fork"), _adopt, (edition_filter, buffers)) as helpers:
        for block in blocks:
            free = next((n for n in range(len(buffers)) if n not in users or users[n].done()), None)
            if free is None or len(block) > _BUFFER_SIZE:
                waiting.append(edition_filter.apply(block, seen))
            else:
                buffers[free][: len(block)] = block
                users[free] = helpers.submit(_apply, free, len(block), dict(seen))
                waiting.append(users[free])
            while waiting and (not isinstance(waiting[0], Future) or waiting[0].done() or len(waiting) > 20 * workers):
                yield _result(waiting.popleft())
        yield from map(_result, waiting)


def _adopt(edition_filter: EditionFilter, buffers: list[mmap.mmap]) -> None:
    global _filter, _buffers
    _filter, _buffers = edition_filter, buffers
    die_with_parent()


def _apply(buffer: int, size: int, seen: dict[str, int]) -> FilteredBlock:
    return _filter.apply(_buffers[buffer][:size], seen)


def _result(filtered: Future[FilteredBlock] | FilteredBlock) -> FilteredBlock:
    return filtered.result() if isinstance(filtered, Future) else filtered
