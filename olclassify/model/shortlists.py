"""Each book's candidate labels, with all that the members and the precedents say of them.

Held-out books and new ones take this same path, so the reranker and the thresholds hold for both.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lcc_mapping import parse
from olclassify.analysis.identifiers import dewey_number
from olclassify.arrays import Array, Sparse
from olclassify.book import Book
from olclassify.estimators.embeddings import best_cosines, cosines
from olclassify.features.bags import Described, bags_of
from olclassify.features.fields import Cells, Source, read_cells
from olclassify.features.hashing import Field
from olclassify.features.identity import title_key
from olclassify.kernels import FULL_WEIGHT, NONE, Bags, Flags, Floats, Ints, Ranking, scores_of, top_columns
from olclassify.model import inputs
from olclassify.model.ballot import CONTEXT, FIRST_GUESS, Ballot, Shortlist, Signals, log_of
from olclassify.model.labels import HEADINGS, NUMBERS, RANGES, SUBCLASSES, Kind
from olclassify.model.parts import FEATURES, OF_RECORDS, OF_TEXTS, TERMS, Catalogue, Members
from olclassify.model.persistence import ModelFiles
from olclassify.model.precedents import supporters
from olclassify.model.spec import (
    EMBEDDINGS,
    FOR_HEADINGS,
    FORM,
    HEADING_RIDGE,
    MENTIONS,
    NETWORK,
    OF_FIELDS,
    STEMS,
    SUBJECT_EMBEDDINGS,
    TEXTS,
    VECTORS,
    Design,
    ModelSpec,
)

# A book's classes are no evidence for its class, nor its subjects for its subjects.
HIDDEN_FOR_CLASSES: tuple[Source, ...] = ("classes",)
HIDDEN_FOR_HEADINGS: tuple[Source, ...] = ("subjects", "first_subject")
_RIDGE_SCALE = 10  # from a ridge regression's score to a logit
_LEAST_EXPANDED = 0.02  # of the likeliest parent's score; a parent with less is not worth the time
_RANGES_EXPANDED = 10
_HEADINGS_A_BOOK = np.float32(3)  # so that a ridge regression's scores add up to about one, as a network's do


class Reading(NamedTuple):
    """What the networks made of some books, with some sources hidden."""

    rows: list[int]  # of those books in their batch
    cells: Cells
    fields: list[Field]
    described: Described
    vectors: dict[str, Floats]
    embeddings: NDArray[np.int8]  # of no dimensions, in a model with no encoder


class Findings(NamedTuple):
    shortlists: dict[Kind, Shortlist]
    ballot: Ballot
    is_literary: Flags  # known to be fiction, drama or poetry
    reading: Reading
    rereading: Reading  # for their headings, of the books that have subjects or classes


@dataclass(frozen=True)
class Shortlister:
    files: ModelFiles
    catalogue: Catalogue
    members: Members
    barred: Flags | None = None  # the training books that are held out

    @property
    def spec(self) -> ModelSpec:
        return self.files.spec

    def find(self, books: Sequence[Book], texts: dict[str, Sparse], leaning: Floats | None = None) -> Findings:
        """Return the candidates of some books. If they have texts, they have keywords, and `texts` has rows by view.

        `leaning` is added to what the members say of each book's subclasses.
        """
        if texts:
            leaning = self.leaning_by_form(texts[FORM].toarray(), self.spec.design.form_weight)
        cells = read_cells(books)
        is_literary = np.array([is_literature(book, self.spec.design) for book in books], bool)
        encoded = inputs.encode(books, self.spec.design, self.files.encoder)
        reading = self._read(list(range(len(books))), cells, encoded, HIDDEN_FOR_CLASSES)
        again = [n for n, book in enumerate(books) if book.subjects or book.classes]
        rereading = self._read(again, read_cells([books[n] for n in again]), encoded[again], HIDDEN_FOR_HEADINGS)
        logits = self._subclass_scores(reading, texts, is_literary, leaning)
        likely = self._likely_subclasses(logits)
        ranges = self._descend(
            RANGES, reading.vectors, dict.fromkeys(reading.vectors, _likeliest(likely, self.spec.design.expanded))
        )
        numbers = self._descend(
            NUMBERS, reading.vectors, {name: _likeliest(own, _RANGES_EXPANDED) for name, own in ranges.items()}
        )
        neighbours = self._neighbours(reading, rereading, texts, likely, numbers[NETWORK], is_literary)
        ballot = Ballot(self.spec, self.catalogue.labels, self.members.tree.counts, cells, neighbours)

        subclasses = ballot.candidates(SUBCLASSES, [likely])
        signals = [(name, np.take_along_axis(own, subclasses.ids, 1)) for name, own in logits]
        signals += self._by_family(logits, subclasses)
        signals += self._by_embedding(SUBCLASSES, reading.embeddings, subclasses.ids)
        found = {SUBCLASSES: ballot.shortlist(SUBCLASSES, subclasses, signals)}
        for kind, said in ((RANGES, ranges), (NUMBERS, numbers)):
            ranked = ballot.candidates(kind, list(said.values()))
            signals = [(FIRST_GUESS, log_of(scores_of(self.spec.labels.subclass_of[kind][ranked.ids], subclasses)))]
            if kind == NUMBERS or self.spec.design.network_says_classes:
                signals += [(name, log_of(scores_of(ranked.ids, own))) for name, own in said.items()]
            if kind == RANGES and (forests := self._forest_scores(RANGES, reading, texts, ranked.ids)) is not None:
                signals.append(("forests", log_of(forests)))
            signals += self._by_embedding(kind, reading.embeddings, ranked.ids)
            found[kind] = ballot.shortlist(kind, ranked, signals)

        parents = self._known_or_likely(books, _likeliest(subclasses, self.spec.design.expanded))
        found[HEADINGS] = self._headings(books, reading, rereading, texts, parents, ballot)
        return Findings(found, ballot, is_literary, reading, rereading)

    def _likely_subclasses(self, logits: Signals) -> Ranking:
        mean = np.exp([own for _, own in logits]).mean(axis=0)
        return top_columns(mean, self.spec.design.candidates[SUBCLASSES])

    def _by_family(self, logits: Signals, subclasses: Ranking) -> Signals:
        """Return what is said of each candidate's main class, and of literature if the candidate is in it or not."""
        main_classes = self.spec.labels.ancestors[SUBCLASSES][subclasses.ids, 0].astype(np.int32)
        literature = self.literature().astype(np.float32)
        signals = [
            (FIRST_GUESS, log_of(scores_of(main_classes, Ranking(main_classes, subclasses.scores)))),
            (CONTEXT, literature[subclasses.ids]),
        ]
        for name, own in logits:
            share = (np.exp(own) @ literature).clip(max=1)[:, None]
            signals.append((name, log_of(np.where(literature[subclasses.ids], share, 1 - share))))
        return signals

    def _headings(
        self,
        books: Sequence[Book],
        reading: Reading,
        rereading: Reading,
        texts: dict[str, Sparse],
        parents: Ranking,
        ballot: Ballot,
    ) -> Shortlist:
        vectors = {
            name: _overlaid(own, rereading.vectors[name], rereading.rows) for name, own in reading.vectors.items()
        }
        said = self._descend(HEADINGS, vectors, dict.fromkeys(vectors, parents))
        if texts and (ridge := self.members.ridges.get(HEADING_RIDGE)):
            said[HEADING_RIDGE] = top_columns(
                ridge.scores(texts[STEMS]) / _HEADINGS_A_BOOK, self.spec.design.candidates[HEADINGS] * 2
            )
        mentions = self._mentions(reading.cells)
        ranked = ballot.candidates(
            HEADINGS, [*said.values(), Ranking(mentions.ids, mentions.scores**4 / np.float32(10))]
        )
        is_english = np.array([not book.is_foreign for book in books], bool)
        ranked.ids[np.isin(ranked.ids, self.spec.foreign_headings) & is_english[:, None]] = NONE
        signals = [(name, log_of(scores_of(ranked.ids, own))) for name, own in said.items()]
        signals += [(name, np.exp(own / 2)) for name, own in signals]
        mentioned = scores_of(ranked.ids, mentions)
        signals += [(MENTIONS, mentioned), (MENTIONS, mentioned**8), (CONTEXT, parents.scores[:, :1])]
        signals.append((CONTEXT, (ranked.ids < self.spec.design.ridge_headings).astype(np.float32)))
        signals += self._by_embedding(
            HEADINGS, _overlaid(reading.embeddings, rereading.embeddings, rereading.rows), ranked.ids
        )
        return ballot.shortlist(HEADINGS, ranked, signals)

    def supporters(self, books: Sequence[Book], findings: Findings, headings: Ints, wanted: Flags) -> Ints:
        """Return for each wanted heading the nearest books that have it: by different authors, and none a copy."""
        titles = np.array(
            [title_key(b) if own else 0 for b, own in zip(books, np.asarray(wanted.any(axis=1)), strict=True)],
            np.uint32,
        )
        voters = findings.ballot.votes(HEADINGS).ids
        return supporters(headings, wanted, titles, voters, self.catalogue.labels[HEADINGS], self.catalogue.shelves)

    def _read(self, rows: list[int], cells: Cells, encoded: Floats, hidden: Sequence[Source]) -> Reading:
        design = self.spec.design
        embeddings = self.catalogue.embeddings
        fields = inputs.without(design.fields, hidden)
        described = bags_of(cells, fields, self.catalogue.vocabularies[FEATURES])
        shown = inputs.hiding(encoded, design, hidden)
        flat = shown.reshape(cells.books, shown.shape[1] * shown.shape[2])
        vectors = {name: network.vectors(described.bags, flat) for name, network in self.members.networks.items()}
        short = np.empty((cells.books, 0), np.int8)
        if embeddings:
            short = embeddings.projection.apply(inputs.book_embeddings(shown, design))
        return Reading(rows, cells, fields, described, vectors, short)

    def _by_embedding(self, kind: Kind, queries: NDArray[np.int8], labels: Ints) -> Signals:
        """Return how near each book's embedding is to its labels' names, and to the centroids of their books."""
        if not self.catalogue.embeddings or self.members.centroids is None:
            return []
        signals = []
        first_row = self.spec.labels.first_row
        for name, table in (("names", self.catalogue.embeddings.names), ("centroids", self.members.centroids)):
            signals.append((name, cosines(queries, labels, table[first_row(kind) :])))
            if kind == SUBCLASSES:
                ranges = self.members.tree.children[RANGES]
                signals.append((name, best_cosines(queries, labels, ranges, table[first_row(RANGES) :])))
        return signals

    def _search(self, name: str, queries: Bags) -> Ranking:
        search = self.spec.design.searches[name]
        barred = None if name == MENTIONS else self.barred
        return self.catalogue.indexes[name].search(queries, search.neighbours, search.postings, barred)

    def _query(self, name: str, cells: Cells) -> Bags:
        hidden = HIDDEN_FOR_HEADINGS if name in FOR_HEADINGS else HIDDEN_FOR_CLASSES
        fields = inputs.without(self.spec.design.searches[name].fields, hidden)
        query = bags_of(cells, fields, self.catalogue.vocabularies[TERMS], unit_length=True).bags
        needed = self.spec.design.searches[name].asked_for
        return query.only(cells.sizes(needed) > 0) if needed else query

    def _neighbours(
        self,
        reading: Reading,
        rereading: Reading,
        texts: dict[str, Sparse],
        subclasses: Ranking,
        numbers: Ranking,
        is_literary: Flags,
    ) -> dict[str, Ranking]:
        found = {name: self._search(name, self._query(name, reading.cells)) for name in OF_FIELDS}
        for name, exemplars in self.members.exemplars.items():
            search = self.spec.design.searches[VECTORS]
            likely = _likeliest(subclasses, 4).ids
            cells = np.hstack([numbers.ids, np.where(likely == NONE, NONE, likely + self.spec.labels.size(NUMBERS))])
            found[VECTORS] = exemplars.search(reading.vectors[name], cells, search.neighbours, search.postings)
        if embeddings := self.catalogue.embeddings:
            count = self.spec.design.searches[EMBEDDINGS].neighbours
            found[EMBEDDINGS] = embeddings.search(reading.embeddings, count, self.barred)
            anew = embeddings.search(rereading.embeddings, count, self.barred)
            found[SUBJECT_EMBEDDINGS] = Ranking(
                *(_overlaid(*pair, rereading.rows) for pair in zip(found[EMBEDDINGS], anew, strict=True))
            )
        if texts:
            found[TEXTS] = self._search(TEXTS, inputs.text_bags(texts))
        if is_literary.any() and (literature := self.literature()).any():
            given = self.catalogue.labels[SUBCLASSES]
            for ids, scores in found.values():
                is_other = is_literary[:, None] & ~literature[given.items[given.starts[:-1][ids]]]
                ids[is_other] = NONE
                scores[is_other] = 0
        return found

    def _mentions(self, cells: Cells) -> Ranking:
        """Rank the headings by the share of their words that each book's title and keywords have."""
        query = self._query(MENTIONS, cells)
        return self._search(MENTIONS, query._replace(weights=np.full_like(query.weights, FULL_WEIGHT)))

    def literature(self) -> Flags:
        """Return which of the subclasses hold fiction, drama and poetry."""
        return np.isin(self.spec.label_names[SUBCLASSES], self.spec.design.literature)

    def leaning_by_form(self, forms: Floats, weight: float) -> Floats:
        """Return what the looks of some texts add to the logits of the subclasses. `weight` is that of their odds."""
        design = self.spec.design
        holds_verse = np.isin(self.spec.label_names[SUBCLASSES], design.verse)
        return forms @ np.array([weight * self.literature(), design.verse_weight * holds_verse], np.float32)

    def _subclass_scores(
        self, reading: Reading, texts: dict[str, Sparse], is_literary: Flags, leaning: Floats | None
    ) -> Signals:
        """Return each member's log probabilities of all the subclasses. A known novel has only those of literature."""
        size = self.spec.labels.size(SUBCLASSES)
        logits = []
        if self.spec.design.network_says_classes:
            logits += [(name, own.logits(reading.vectors[name], size)) for name, own in self.members.networks.items()]
        if texts:
            ridges = self.members.ridges
            logits += [(view, _RIDGE_SCALE * ridges[view].scores(texts[view])) for view in self.spec.design.ridges]
        every = np.tile(np.arange(size, dtype=np.int32), (len(is_literary), 1))
        if (forests := self._forest_scores(SUBCLASSES, reading, texts, every)) is not None:
            logits.append(("forests", np.log(forests + np.float32(1e-9))))
        is_barred = is_literary[:, None] & ~self.literature()
        for _, own in logits:
            if leaning is not None:
                own += leaning
            if self.literature().any():
                own[is_barred] = -1e9
            own -= own.max(axis=1, keepdims=True)
            own -= np.log(np.exp(own.clip(-30)).sum(axis=1, keepdims=True))
            own.clip(-14, out=own)
        return logits

    def _forest_scores(self, kind: Kind, reading: Reading, texts: dict[str, Sparse], labels: Ints) -> Floats | None:
        if not (forests := self.members.forests.get(OF_TEXTS if texts else OF_RECORDS)):
            return None
        width = len(self.catalogue.vocabularies[FEATURES])
        rows = inputs.ngram_rows(texts) if texts else inputs.as_rows(reading.described.bags, width)
        return forests[kind].scores(rows, labels)

    def _descend(self, kind: Kind, vectors: dict[str, Floats], parents: dict[str, Ranking]) -> dict[str, Ranking]:
        design = self.spec.design
        width = design.cells if kind == NUMBERS and self.members.exemplars else design.candidates[kind] * 3 // 2
        branch = self.members.tree.children[kind], self.spec.labels.first_row(kind), width
        return {name: own.descend(vectors[name], parents[name], *branch) for name, own in self.members.networks.items()}

    def _known_or_likely(self, books: Sequence[Book], likely: Ranking) -> Ranking:
        """Return the subclasses among whose headings to look. A book's own subclass replaces the likely ones."""
        numbers = {letters: number for number, letters in enumerate(self.spec.label_names[SUBCLASSES])}
        for n, book in enumerate(books):
            known = [numbers[own.subclass] for own in map(parse, book.classes) if own and own.subclass in numbers]
            if known:
                likely.ids[n] = NONE
                likely.scores[n] = 0
                likely.ids[n, 0] = known[0]
                likely.scores[n, 0] = 1
        return likely


def is_literature(book: Book, design: Design) -> bool:
    """Tell whether a book is known to be fiction, drama or poetry."""
    return any(map(design.is_literary, book.genres)) or "Fic" in map(dewey_number, book.dewey)


def _overlaid(every: Array, some: Array, rows: list[int]) -> Array:
    """Return a copy of an array, with some of its rows replaced."""
    found = every.copy()
    found[rows] = some
    return found


def _likeliest(ranking: Ranking, count: int) -> Ranking:
    """Return the first of a ranking, less those far behind the best."""
    ids, scores = ranking.first(count)
    ids[scores < _LEAST_EXPANDED * scores[:, :1]] = NONE
    return Ranking(ids, scores)
