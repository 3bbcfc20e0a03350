"""Complete each book's likeliest class number to a call number.

Its first Cutter is made from one of the book's own entries, or is one that its precedents have. Which it is depends on
the class number, so the precedents vote, and a reranker weighs their votes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lcc_mapping import WholeCallNumber, parse_whole
from lcc_mapping.cutters import cutter_for, cutter_for_criticism
from olclassify.book import Book
from olclassify.features.entries import Entries, entries_of
from olclassify.features.identity import author_key
from olclassify.kernels import NONE, Flags, Floats, Ints, Lists, Ranking, ShortKeys, insert, kernel
from olclassify.model.labels import NUMBERS
from olclassify.model.parts import Catalogue
from olclassify.model.precedents import Shelves, lines_for_numbers
from olclassify.model.probabilities import MIN_NUMBER

CUTTERS = "cutters"  # the name of that reranker

# What a first Cutter stands for. The first five are the places of the entries.
SURNAME, EARLIER_SURNAME, REST_OF_SURNAME, TITLE, NAMED_IN_TITLE, TOPIC, NO_CUTTER = range(7)
_PRECEDENTS = 3  # whose Cutters are candidates, after the five entries
_CANDIDATES = TOPIC + _PRECEDENTS
# The signals of a candidate. Those from _KIND on say what kind it is.
_SHARE, _IN_SUBCLASS, _COUNT, _SAME_AUTHOR, _NEAREST, _OF_AUTHORS, _OF_TOPICS, _HAS_SECOND = range(8)
_NUMBER, _DECIMALS, _SHELVED, _TOPICAL, _IS_KNOWN, _HAS_AUTHOR, _KIND = range(8, 15)


def meaning_of_cutter(call_number: WholeCallNumber, entries: Entries) -> int:
    """Return what the first Cutter of a catalogued book seems to stand for."""
    if not call_number.cutters:
        return NO_CUTTER
    first, *later = (cutter[0].lower() for cutter in call_number.cutters)
    is_literature = call_number.number.startswith("P")
    order = [SURNAME, EARLIER_SURNAME, TITLE]
    if is_literature:
        order.insert(1, REST_OF_SURNAME)
    elif later and entries.main.startswith(later[0]):
        order = []
    return next((entry for entry in [*order, NAMED_IN_TITLE] if entries[entry].startswith(first)), TOPIC)


class Candidates(NamedTuple):
    """The first Cutters that some books may have."""

    entries: list[Entries]
    number_lines: Ints  # by book, a line that has its class number
    number_scores: Floats
    lines: Ints  # by book and candidate, the line of the precedent that has it
    signals: Floats
    present: Flags

    @staticmethod
    def find(books: Sequence[Book], numbers: Ranking, voters: Ranking, catalogue: Catalogue) -> "Candidates":
        """Return the candidates for the first of each book's `numbers`."""
        best = numbers.first(1)
        given = catalogue.labels[NUMBERS]
        number_lines = lines_for_numbers(best.ids, voters, given, catalogue.shelves)[:, 0, 0].copy()
        authors = np.array(list(map(author_key, books)), np.uint32)
        entries = list(map(entries_of, books))
        subclasses = catalogue.given.subclasses.items
        lines, signals = _count_votes(number_lines, authors, voters, given, subclasses, catalogue.shelves)
        signals[:, :, _NUMBER] = np.log(best.scores + np.float32(1e-3))
        present = lines != NONE
        present[:, :TOPIC] = np.array(entries, object).reshape(-1, TOPIC) != ""
        of_precedents = signals[:, TOPIC:]
        is_by_the_author = of_precedents[:, :, _SAME_AUTHOR] > 0
        # The only Cutter of one book by somebody else marks that book, and no topic.
        is_shared = np.expm1(of_precedents[:, :, _COUNT]).round() > 1
        present[:, TOPIC:] &= is_shared | is_by_the_author | (of_precedents[:, :, _HAS_SECOND] > 0)
        has_own_cutter = (is_by_the_author & (of_precedents[:, :, _OF_AUTHORS] > 0)).any(axis=1)
        present[has_own_cutter, :TITLE] = False  # an author keeps one Cutter, whatever the table says
        present &= (
            (best.scores[:, 0] >= MIN_NUMBER)
            & (number_lines != NONE)
            & (has_own_cutter | present[:, SURNAME] | present[:, TITLE])
        )[:, None]
        return Candidates(entries, number_lines, best.scores[:, 0], lines, signals, present)

    def are_right(self, catalogued: Sequence[Sequence[WholeCallNumber]], catalogue: Catalogue) -> Flags:
        """Tell which candidates the cataloguers bear out. The table is right in its letter, unless a precedent is."""
        right = np.zeros(self.present.shape, bool)
        for n in np.flatnonzero(self.present.any(axis=1)).tolist():
            places = TOPIC + np.flatnonzero(self.present[n, TOPIC:])
            own, *precedents = _call_numbers(catalogue, np.append(self.number_lines[n], self.lines[n, places]))
            cutters = [given.cutters[0] for given in catalogued[n] if given.cutters and given.number == own.number]
            right[n, places] = [precedent.cutters[0] in cutters for precedent in precedents]
            if not right[n].any():
                letters = [cutter[0] for cutter in cutters]
                right[n, :TOPIC] = [bool(entry) and cutter_for(entry)[0] in letters for entry in self.entries[n]]
        return right

    def call_numbers(
        self, books: Sequence[Book], scores: Floats, catalogue: Catalogue
    ) -> list[tuple[str, float] | None]:
        """Return each book's call number by its likeliest candidate, and its score. No catalogued book has it."""
        rows = np.flatnonzero(self.present.any(axis=1))
        best = scores[rows].argmax(axis=1)
        models = _call_numbers(catalogue, np.where(best < TOPIC, self.number_lines[rows], self.lines[rows, best]))
        made = []
        for n, place, model, signals in zip(
            rows.tolist(), best.tolist(), models, self.signals[rows, best].tolist(), strict=True
        ):
            cutters = _cutters(place, model, self.entries[n], signals)
            made.append(WholeCallNumber(model.number, cutters, str(books[n].year or "")))
        found: list[tuple[str, float] | None] = [None] * len(books)
        rounded = np.minimum(scores[rows, best], self.number_scores[rows]).astype(float).round(4).tolist()
        for n, call_number, score in zip(rows.tolist(), catalogue.holdings.made_new(made), rounded, strict=True):
            found[n] = call_number, score
        return found


def _call_numbers(catalogue: Catalogue, lines: Ints) -> list[WholeCallNumber]:
    return [parse_whole(line.call_number) or WholeCallNumber("") for line in catalogue.lines.read(lines)]


def _cutters(place: int, precedent: WholeCallNumber, entries: Entries, signals: list[float]) -> tuple[str, ...]:
    """Return the Cutters of one candidate. A second one tells apart the books that share the first."""
    first = cutter_for(entries[place]) if place < TOPIC else precedent.cutters[0]
    has_second = signals[_HAS_SECOND] > 0.5 or place in (REST_OF_SURNAME, NAMED_IN_TITLE)
    is_own_author = place < TITLE or (signals[_SAME_AUTHOR] > 0 and signals[_OF_AUTHORS] > 0)
    if not has_second or place == TITLE:
        return (first,)
    if is_own_author:
        return (first, cutter_for(entries.title)) if entries.title else (first,)
    is_about_an_author = precedent.number.startswith("P") and (
        signals[_OF_AUTHORS] > 0 or precedent.cutters[1:2] >= ("Z",)
    )
    return first, cutter_for_criticism(entries.main) if is_about_an_author else cutter_for(entries.main)


@kernel
def _count_votes(
    number_lines: Ints, authors: ShortKeys, voters: Ranking, numbers: Lists, subclasses: Ints, shelves: Shelves
) -> tuple[Ints, Floats]:
    """Return the lines of the precedents whose first Cutters have most votes, and the signals of all candidates."""
    lines = np.full((len(authors), _CANDIDATES), NONE, np.int32)
    signals = np.zeros((len(authors), _CANDIDATES, _KIND + TOPIC + 1), np.float32)
    shelved = np.empty(voters.ids.shape[1], np.int32)
    is_same_author = np.empty(voters.ids.shape[1], np.bool_)
    votes = np.empty(voters.ids.shape[1], np.float32)
    for row, wanted in enumerate(number_lines):
        own = signals[row]
        count = 0
        in_number = 1e-6
        in_subclass = 1e-6
        for rank, book in enumerate(voters.ids[row]):
            if book == NONE or wanted == NONE:
                continue
            line = numbers.starts[book]
            vote = voters.scores[row, rank]
            if subclasses[line] == subclasses[wanted]:
                in_subclass += vote
                if shelves.meanings[line] < TOPIC:
                    own[shelves.meanings[line], _IN_SUBCLASS] += vote
            if numbers.items[line] == numbers.items[wanted]:
                in_number += vote
            if shelves.decimals[line] == shelves.decimals[wanted]:
                shelved[count], votes[count] = line, vote
                is_same_author[count] = authors[row] != 0 and shelves.authors[book] == authors[row]
                count += 1
        _rank_cutters(shelved[:count], votes, is_same_author, shelves, lines[row, TOPIC:])
        _describe(shelved[:count], votes, is_same_author, shelves, lines[row], own)
        own[:, _IN_SUBCLASS] /= in_subclass
        own[:, _DECIMALS], own[:, _HAS_AUTHOR] = votes[:count].sum() / in_number, authors[row] != 0
    return lines, signals


@kernel
def _rank_cutters(shelved: Ints, votes: Floats, is_same_author: Flags, shelves: Shelves, best: Ints) -> None:
    """Write to `best` a line for each of the leading first Cutters. The author's own and a topic's lead."""
    scores, is_counted = np.zeros(len(best), np.float32), np.zeros(len(shelved), np.bool_)
    for one, line in enumerate(shelved):
        if is_counted[one] or shelves.meanings[line] == NO_CUTTER:
            continue
        total = 1e-6
        for other in range(one, len(shelved)):
            if shelves.cutters[shelved[other]] == shelves.cutters[line]:
                is_counted[other] = True
                total += votes[other] * (4 if is_same_author[other] else 1 if shelves.has_second[line] else 0.3)
        if total > scores[-1]:
            insert(best, scores, line, total)


@kernel
def _describe(shelved: Ints, votes: Floats, is_same_author: Flags, shelves: Shelves, lines: Ints, out: Floats) -> None:
    """Write the signals of one book's candidates, from the precedents that have its class number."""
    total = votes[: len(shelved)].sum() + 1e-6
    topical = 0.0
    for n, line in enumerate(shelved):
        meaning = shelves.meanings[line]
        topical += votes[n] * (meaning == TOPIC)
        for place, own in enumerate(out):
            if place < TOPIC:
                is_for_it = meaning == place
            else:
                is_for_it = lines[place] != NONE and shelves.cutters[line] == shelves.cutters[lines[place]]
            if is_for_it:
                own[_SHARE] += votes[n]
                own[_COUNT] += 1
                own[_NEAREST] = max(own[_NEAREST], votes[n])
                own[_SAME_AUTHOR] += is_same_author[n]
                own[_OF_AUTHORS] += meaning < TITLE
                own[_OF_TOPICS] += meaning >= NAMED_IN_TITLE
                own[_HAS_SECOND] += shelves.has_second[line]
    is_known = out[:, _SAME_AUTHOR].sum() > 0
    for place, own in enumerate(out):
        for signal in (_SAME_AUTHOR, _OF_AUTHORS, _OF_TOPICS, _HAS_SECOND):
            own[signal] /= max(own[_COUNT], 1)
        own[_SHARE], own[_COUNT] = np.log(own[_SHARE] / total + 0.02), np.log1p(own[_COUNT])
        own[_SHELVED], own[_TOPICAL], own[_IS_KNOWN] = np.log1p(len(shelved)), topical / total, is_known
        own[_KIND + min(place, TOPIC)] = 1
