"""The arrays that compiled loops share, and the decorator that compiles them."""

from collections.abc import Callable, Collection, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Offsets = NDArray[np.int64]
Keys = NDArray[np.uint64]
ShortKeys = NDArray[np.uint32]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]

F = TypeVar("F", bound=Callable[..., object])

NONE = -1  # in place of a row, a book or a label
AHEAD = 8  # how many steps before its use a loop prefetches
FULL_WEIGHT = 255  # a stored weight of 1


def kernel(function: F) -> F:
    """Compile a function when it is first called, and keep the result on disk if there is a place for it."""
    try:
        return cast(F, numba.njit(function, cache=True, nogil=True, fastmath=True, error_model="numpy"))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written to
        return cast(F, numba.njit(function, nogil=True, fastmath=True, error_model="numpy"))


def _prefetch(_: object, array: Any, place: Any) -> tuple[Any, Callable[..., None]]:
    """Ask the processor to start fetching the line of memory at a place in an array. It cannot fail.

    A large model's time goes mostly on waiting for memory, and this lets the waits overlap.
    """

    def generate(context: Any, builder: Any, _: object, arguments: Any) -> None:
        byte = ir.IntType(8).as_pointer()
        number = ir.IntType(32)
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, [context.cast(builder, arguments[1], place, numba.intp)]), byte)
        signature = ir.FunctionType(ir.VoidType(), [byte, number, number, number])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [byte], signature)
        builder.call(hint, [address, number(0), number(3), number(1)])  # for reading, to be kept, as data

    return numba.void(array, place), generate


prefetch = cast(Callable[[NDArray[Any], int], None], intrinsic(_prefetch))


@kernel
def prefetch_row(table: NDArray[Any], row: int) -> None:
    for place in range(0, table.shape[1], 64 // table.itemsize):
        prefetch(table, row * table.shape[1] + place)


def require(condition: bool | np.bool_, what: str) -> None:
    """Raise ValueError about a stored array. Compiled loops check no index, so a model's are checked on loading."""
    if not condition:
        raise ValueError(f"{what} do not fit")


def is_within(indices: Ints, stop: int, start: int = 0) -> bool:
    return indices.size == 0 or bool(start <= indices.min() and indices.max() < stop)


def are_offsets(starts: Offsets | Ints, count: int, total: int) -> bool:
    """Tell whether offsets cut `total` items into `count` runs."""
    return (
        starts.shape == (count + 1,)
        and starts[0] == 0
        and starts[-1] == total
        and bool(np.all(starts[1:] >= starts[:-1]))
    )


def offsets(lengths: Sequence[int] | NDArray[np.integer]) -> Offsets:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


class Lists(NamedTuple):
    """A list of numbers for each row: those of row n are `items[starts[n] : starts[n + 1]]`."""

    starts: Ints
    items: Ints

    @staticmethod
    def cut(items: Ints, lengths: Sequence[int] | NDArray[np.integer]) -> "Lists":
        return Lists(offsets(lengths).astype(np.int32), items)

    @staticmethod
    def of(rows: Sequence[Collection[int]]) -> "Lists":
        return Lists.cut(np.fromiter(chain.from_iterable(rows), np.int32), [len(row) for row in rows])

    @staticmethod
    def joined(parts: Sequence["Lists"]) -> "Lists":
        lengths = np.concatenate([np.diff(part.starts) for part in parts])
        return Lists.cut(np.concatenate([part.items for part in parts]), lengths)

    def rows_of_items(self) -> Ints:
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))

    def fits(self, rows: int, stop: int, start: int = 0) -> bool:
        """Tell whether it has so many rows, and only items in a range."""
        is_cut = self.items.ndim == 1 and are_offsets(self.starts, rows, len(self.items))
        return is_cut and is_within(self.items, stop, start)


class Bags(NamedTuple):
    """A bag of weighted features for each book, laid out as in `Lists`."""

    starts: Offsets
    features: Ints
    weights: Bytes  # of FULL_WEIGHT

    def only(self, rows: Flags) -> "Bags":
        """Return the bags with those of all other rows emptied."""
        lengths = np.diff(self.starts)
        kept = np.repeat(rows, lengths)
        return Bags(offsets(lengths * rows), self.features[kept], self.weights[kept])


class Ranking(NamedTuple):
    """A row of labels or books for each book, the best first, padded with NONE."""

    ids: Ints
    scores: Floats

    def first(self, count: int) -> "Ranking":
        return Ranking(self.ids[:, :count].copy(), self.scores[:, :count].copy())


@kernel
def new_ranking(rows: int, width: int) -> Ranking:
    return Ranking(np.full((rows, width), NONE, np.int32), np.zeros((rows, width), np.float32))


@kernel
def insert(ids: Ints, scores: Floats, id: int, score: float | np.floating) -> None:
    """Put an id in its place in one row of a ranking. The caller has checked that it beats the last."""
    place = len(ids) - 1
    while place > 0 and scores[place - 1] < score:
        ids[place] = ids[place - 1]
        scores[place] = scores[place - 1]
        place -= 1
    ids[place], scores[place] = id, score


@kernel
def top_columns(scores: Floats, width: int) -> Ranking:
    """Rank the columns of each row."""
    best = new_ranking(len(scores), width)
    for row in range(len(scores)):
        for column, score in enumerate(scores[row]):
            if score > best.scores[row, -1]:
                insert(best.ids[row], best.scores[row], column, score)
    return best


@kernel
def top_sums(ids: Ints, scores: Floats, size: int, width: int) -> Ranking:
    """Add up the scores of equal ids in each row, and rank them. Ids are below `size`."""
    best = new_ranking(len(ids), width)
    sums = np.zeros(size, np.float32)
    for row in range(len(ids)):
        for place in range(ids.shape[1]):
            if ids[row, place] != NONE:
                sums[ids[row, place]] += scores[row, place]
        for id in ids[row]:
            if id != NONE:
                if sums[id] > best.scores[row, -1]:
                    insert(best.ids[row], best.scores[row], id, sums[id])
                sums[id] = 0
    return best


@kernel
def scores_of(ids: Ints, ranking: Ranking) -> Floats:
    """Return the score that each row of a ranking gives to that row's ids, or 0."""
    found = np.zeros(ids.shape, np.float32)
    for row in range(len(ids)):
        for place in range(ids.shape[1]):
            total = np.float32(0)
            for other in range(ranking.ids.shape[1]):
                total += ranking.scores[row, other] * (ranking.ids[row, other] == ids[row, place])
            found[row, place] = total
    return found
