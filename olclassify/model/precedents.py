"""The catalogued books behind each class number and each heading that a model gives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from olclassify.kernels import NONE, Bytes, Flags, Ints, Lists, Ranking, ShortKeys, is_within, kernel, require

SHOWN = 2  # for each class number
_KEPT_AUTHORS = 6  # a few more are named, in case some have lost it by then


class Shelves(NamedTuple):
    """What precedents are chosen by. A line is one call number of one training book."""

    decimals: Ints  # a hash of each line's class number with its decimals
    cutters: Ints  # and of its first Cutter
    meanings: Bytes  # of that Cutter
    has_second: Flags  # Cutter
    first_lines: Ints  # of each whole number
    # By book:
    authors: ShortKeys  # of the first author; 0 if there is none
    titles: ShortKeys  # of the title without its subtitle

    def check(self, books: int, lines: int, numbers: int) -> None:
        by_line = self.decimals, self.cutters, self.meanings, self.has_second
        require(all(own.shape == (lines,) for own in by_line), "its call numbers")
        require(self.authors.shape == self.titles.shape == (books,), "its books")
        require(self.first_lines.shape == (numbers,) and is_within(self.first_lines, lines), "its shelves")


def side_by_side(rankings: Sequence[Ranking]) -> Ranking:
    return Ranking(np.hstack([own.ids for own in rankings]), np.hstack([own.scores for own in rankings]))


@kernel
def lines_for_numbers(numbers: Ints, voters: Ranking, given: Lists, shelves: Shelves) -> Ints:
    """Return for each whole number the lines of its nearest books, among those with the decimals that they favour."""
    found = np.full((*numbers.shape, SHOWN), NONE, np.int32)
    room = 4 * voters.ids.shape[1]
    lines = np.empty(room, np.int32)
    books = np.empty(room, np.int32)
    places = np.empty(room, np.int32)
    votes = np.empty(room)
    for row, wanted in enumerate(numbers):
        count = 0
        for rank, book in enumerate(voters.ids[row]):
            for line in range(given.starts[book], given.starts[book + 1] if book != NONE else 0):
                for place, number in enumerate(wanted):
                    if number == given.items[line] and number != NONE and count < room:
                        lines[count] = line
                        books[count] = book
                        places[count] = place
                        votes[count] = voters.scores[row, rank]
                        count += 1
        for place, number in enumerate(wanted):
            favoured = NONE
            most = -1.0
            for one in range(count):
                if places[one] == place:
                    decimals = shelves.decimals[lines[one]]
                    total = 0.0
                    for other in range(count):
                        total += votes[other] * (shelves.decimals[lines[other]] == decimals)
                    if total > most:
                        favoured, most = decimals, total
            shown = NONE
            for slot in range(SHOWN):
                nearest = NONE
                for one in range(count):
                    is_new = shown == NONE or shelves.titles[books[one]] != shelves.titles[shown]
                    fits = places[one] == place and shelves.decimals[lines[one]] == favoured and is_new
                    if fits and (nearest == NONE or votes[one] > votes[nearest]):
                        nearest = one
                if nearest != NONE:
                    found[row, place, slot] = lines[nearest]
                    shown = books[nearest]
            if shown == NONE and number != NONE:  # no near book has it
                found[row, place, 0] = shelves.first_lines[number]
    return found


@kernel
def supporters(headings: Ints, wanted: Flags, titles: ShortKeys, voters: Ints, given: Lists, shelves: Shelves) -> Ints:
    """Return for each wanted heading the nearest books that have it: each by another author, and none of this title."""
    found = np.full((*headings.shape, _KEPT_AUTHORS), NONE, np.int32)
    for row, place in np.argwhere(wanted):
        own = found[row, place]
        count = 0
        for book in voters[row]:
            if book == NONE or count == len(own) or not shelves.authors[book] or shelves.titles[book] == titles[row]:
                continue
            is_new = True
            for other in own[:count]:
                is_new &= (
                    shelves.authors[other] != shelves.authors[book] and shelves.titles[other] != shelves.titles[book]
                )
            if is_new and headings[row, place] in given.items[given.starts[book] : given.starts[book + 1]]:
                own[count] = book
                count += 1
    return found
