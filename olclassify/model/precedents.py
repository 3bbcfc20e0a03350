"""The catalogued books behind each class number that a model gives."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from olclassify.arrays import Array, Matrix, cells, indicator, row_of_values
from olclassify.book import Example
from olclassify.model.labels import NUMBERS, Labels, whole_number
from olclassify.model.scores import MemberScores
from olclassify.prediction import ClassNumber, Precedent

_SHOWN = 2  # for each number
_MAX_TITLE = 120
_MIN_SCORE = 0.005


class Precedents:
    """Each training book's call numbers. A shelving is one call number of one book."""

    def __init__(self, arrays: Mapping[str, Matrix], labels: Labels) -> None:
        self._arrays, self._labels, self._lines = arrays, labels, arrays["lines"].tobytes()

    @staticmethod
    def pack(examples: Sequence[Example], labels: Labels) -> dict[str, Matrix]:
        """Return the arrays that `Precedents` is made from."""
        columns = {number: column for column, number in enumerate(labels.names[NUMBERS])}
        decimals: dict[str, int] = {}
        lines, ends, wholes, fulls = [], [0], [], []
        for example in examples:
            for call_number in example.classes:
                if whole := whole_number(call_number):
                    number, dot, cutter = call_number.rpartition(".")
                    number, cutter = (number, f" .{cutter}") if dot and cutter[0].isalpha() else (call_number, "")
                    parts = number, cutter, " ".join(example.id.split()), " ".join(example.title[:_MAX_TITLE].split())
                    lines.append("\t".join(parts).encode(errors="replace"))
                    wholes.append(columns[whole])
                    fulls.append(decimals.setdefault(number, len(decimals)))
            ends.append(len(lines))
        return {
            "lines": np.frombuffer(b"".join(lines), np.uint8),
            "line_ends": np.cumsum([0, *map(len, lines)]),
            "shelvings": indicator([range(*pair) for pair in pairwise(ends)], len(lines)),
            "whole": np.array(wholes, np.int32),
            "full": np.array(fulls, np.int32),
        }

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {number: column for column, number in enumerate(self._labels.names[NUMBERS])}

    @cached_property
    def _spare(self) -> Matrix:
        """Numbers by shelvings: the faintest of votes for each one's first book, in case no near book has it."""
        _, first = np.unique(self._arrays["whole"], return_index=True)
        return indicator(first[:, None].tolist(), len(self._arrays["whole"])) * np.float32(1e-20)

    def numbers(self, scores: MemberScores, likeliest: Sequence[list[tuple[str, float]]]) -> list[list[ClassNumber]]:
        """Give each book's whole numbers the decimals that its nearest books favour, and the nearest that have them."""
        wanted = [[self._columns[number] for number, p in own if p >= _MIN_SCORE] for own in likeliest]
        voters = [scores.voters(scorer, NUMBERS)[0] for scorer in scores.scorers(NUMBERS, knn_only=True)]
        if not voters or not any(wanted):
            return [[] for _ in likeliest]
        chosen = indicator(wanted, len(self._columns))
        votes = sum(voters[1:], voters[0]) @ self._arrays["shelvings"] + chosen @ self._spare
        books, wholes = row_of_values(votes), self._arrays["whole"][votes.indices]
        kept = cells(chosen, books, wholes) > 0
        books, wholes, shelvings, weights = books[kept], wholes[kept], votes.indices[kept], votes.data[kept]
        _, choice = np.unique(books.astype(np.int64) << 32 | self._arrays["full"][shelvings], return_inverse=True)
        order = np.lexsort((shelvings, -weights, choice, -np.bincount(choice, weights)[choice], wholes, books))
        starts = np.flatnonzero(np.diff((books.astype(np.int64) << 32 | wholes)[order], prepend=-1))
        first = np.repeat(starts, np.diff(starts, append=len(order)))
        shown = order[(choice[order] == choice[order[first]]) & (np.arange(len(order)) - first < _SHOWN)]

        found: dict[tuple[int, int], ClassNumber] = {}
        for key, line in zip(
            zip(books[shown].tolist(), wholes[shown].tolist(), strict=True), self._read(shelvings[shown]), strict=True
        ):
            number, cutter, id, title = line.split("\t")
            if key not in found:
                found[key] = ClassNumber(number, 0.0, [])
            if all(title != other.title for other in found[key].precedents):  # an unmerged copy adds nothing
                found[key].precedents.append(Precedent(id, title, number + cutter))
        for book, own in enumerate(wanted):
            for column, (_, p) in zip(own, likeliest[book], strict=False):
                found[book, column].score = p
        return [[found[book, column] for column in own] for book, own in enumerate(wanted)]

    def _read(self, shelvings: Array) -> list[str]:
        ends = self._arrays["line_ends"]
        return [
            self._lines[a:b].decode()
            for a, b in zip(ends[shelvings].tolist(), ends[shelvings + 1].tolist(), strict=True)
        ]
