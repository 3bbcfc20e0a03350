"""A trained model, loaded and ready to classify."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from msgspec import structs

from olclassify.analysis.document import Document
from olclassify.analysis.identifiers import dewey_number
from olclassify.analysis.quality import MIN_STEMS, MIN_WORDS_TO_ACCEPT, flaw_of
from olclassify.analysis.reading import read_text
from olclassify.arrays import Array, Matrix, load_arrays
from olclassify.book import Book
from olclassify.curator import Curator
from olclassify.estimators import Estimator
from olclassify.features import Batch, FieldValues, View
from olclassify.features.encoder import Encoder
from olclassify.features.top_terms import WeightedTerm, top_terms
from olclassify.files import atomic
from olclassify.headings import heading_key
from olclassify.model.candidates import Candidates, features
from olclassify.model.explain import by_votes, by_weights, evidence
from olclassify.model.labels import HEADINGS, LABEL_TYPES, SUBCLASSES
from olclassify.model.persistence import ModelFiles
from olclassify.model.precedents import Precedents
from olclassify.model.probabilities import LabelProbabilities, predict_proba
from olclassify.model.scores import MemberScores, TrainingBooks, context_views
from olclassify.model.spec import BOOK, PHRASES, RECORD, STEMS, TEXT_ALONE, TITLE_WORDS, Scorer
from olclassify.model.stacking import Stacker
from olclassify.model.thresholds import to_prediction
from olclassify.prediction import ClassNumber, Prediction
from olclassify.slurs import Blocklist

T = TypeVar("T")

_BATCH = {RECORD: 2_000, BOOK: 100, TEXT_ALONE: 100}
_EVIDENCE, _SUBJECT_EVIDENCE = 10, 4


class Model:
    """Its parts are loaded when they are first needed. Several threads may predict at once."""

    def __init__(self, files: ModelFiles) -> None:
        files.check()
        self.files, self.spec, self.version = files, files.spec, files.spec.version
        self._loaded: dict[Any, Any] = {}
        self._loading = threading.RLock()

    def save(self, path: str | Path) -> None:
        """Write the model as one file, which `olclassify.load` reads."""
        with atomic(Path(path)) as file:
            self.files.export(file)

    def predict(self, books: Iterable[Book]) -> list[Prediction]:
        """Return a prediction for each book. One that can get no class has a `reason`."""
        return list(map(self.curator.curate, self.predict_uncurated(books)))

    def predict_uncurated(self, books: Iterable[Book]) -> list[Prediction]:
        """Return predictions that a `Curator` has yet to check for former headings, slurs and what may be written."""
        return [prediction for prediction, _ in self.predict_with_probabilities(books)]

    def predict_with_probabilities(self, books: Iterable[Book]) -> list[tuple[Prediction, LabelProbabilities]]:
        """Return each uncurated prediction, with the longer lists of labels that it was cut from."""
        results: list[Any] = []
        waiting: dict[str, dict[int, Book]] = defaultdict(dict)

        def flush(basis: str) -> None:
            batch = waiting.pop(basis)
            for n, result in zip(batch, self._predict(basis, list(batch.values())), strict=True):
                results[n] = result

        for n, book in enumerate(books):
            book = structs.replace(book, text=read_text(book.text)) if isinstance(book.text, str) else book
            basis, reason = self._basis_of(book)
            results.append(
                reason and (Prediction(self.version, basis, reason=reason), LabelProbabilities([], [], [], []))
            )
            if not reason:
                waiting[basis][n] = book
                if len(waiting[basis]) == _BATCH[basis]:
                    flush(basis)
        for basis in list(waiting):
            flush(basis)
        return results

    @cached_property
    def curator(self) -> Curator:
        """A curator with what the authority said of the model's headings when it was trained."""
        return Curator(self.spec.authority, Blocklist(), self.spec.labels.outline, self.spec.config.subjects_per_work)

    def rejection_reason(self, text: Document) -> str | None:
        """Return why a text gets no class, or None."""
        if TEXT_ALONE not in self.spec.bases:
            return "the model has learned from no texts"
        stems: Any = self.views[STEMS]
        is_known = len(stems.vocabulary.find(text.stem_keys)[0]) >= MIN_STEMS
        return flaw_of(text) or (None if is_known else "the text has too few words that the model knows")

    def top_terms(self, text: Document, count: int) -> list[WeightedTerm]:
        """Return a text's heaviest n-grams by tf-idf. A model with no texts goes by how rare they are in titles."""
        views: Any = self.views
        names = dict.fromkeys(range(2, self.spec.config.ngram_order + 1), PHRASES) | {1: STEMS}
        names = names if self.spec.texts else dict.fromkeys((1, 2), TITLE_WORDS)
        return top_terms(text, {order: views[name].vocabulary for order, name in names.items()}, count)

    def heading_rarity(self, heading: str) -> float:
        """Return a heading's inverse document frequency among the training books."""
        column = self.spec.labels.heading_columns.get(heading_key(heading))
        count = 1 if column is None else self._counts[HEADINGS][0][0, column]
        return float(np.log((self.spec.texts + self.spec.records + 1) / count))

    def _once(self, key: Any, load: Callable[[], T]) -> T:
        with self._loading:
            if key not in self._loaded:
                self._loaded[key] = load()
            return self._loaded[key]

    @property
    def views(self) -> dict[str, View]:
        return self._once("views", lambda: self.spec.load_views(self.files))

    def batch(self, books: Sequence[Book]) -> Batch:
        """Return books as the model's views see them: `model.batch(books)["title_words"]`."""
        return Batch(
            books,
            self.views,
            lambda texts: self._once("encoder", lambda: Encoder(self.files / "encoder")).encode(texts),
        )

    @property
    def _books(self) -> dict[str, Matrix]:
        return self._once("books", lambda: load_arrays(self.files / "books.npz"))

    @cached_property
    def _training(self) -> TrainingBooks:
        return TrainingBooks(self.spec, {kind: self._books[kind] for kind in LABEL_TYPES}, self._books["number_ranges"])

    @cached_property
    def _counts(self) -> dict[str, list[Array]]:
        sources = self._training.counts(), self._training.counts(np.ones(self.spec.texts, bool))
        return {kind: [counts[kind][None] for counts in sources] for kind in LABEL_TYPES}

    def _estimators(self, member: str) -> list[Estimator]:
        def load() -> list[Estimator]:
            parts = enumerate(self.spec.parts(self.spec.member(member)))
            return [part.load(self.files / f"members/{member}.{n}.npz") for n, part in parts]

        return self._once(("member", member), load)

    def _basis_of(self, book: Book) -> tuple[str, str | None]:
        """Return the basis, and the rejection reason or None."""
        bases = self.spec.bases
        if book.text is not None and TEXT_ALONE in bases:
            return BOOK if book.title and BOOK in bases else TEXT_ALONE, self.rejection_reason(book.text)
        has_more = bool(book.subjects) or any(map(dewey_number, book.dewey))
        if not book.title and not has_more:
            return (RECORD, "it has no title") if book.text is None else (TEXT_ALONE, self.rejection_reason(book.text))
        if RECORD not in bases:
            return RECORD, "the model has learned from no records"
        return RECORD, None if has_more or any(
            map(str.isalpha, book.title + book.description)
        ) else "its record has no words"

    def _outputs(self, batch: Batch, scorers: Iterable[Scorer]) -> dict[Scorer, Matrix]:
        parts = {s: [part.decision_function(batch[s.view]) for part in self._estimators(s.member)] for s in scorers}
        return {scorer: sum(own[1:], own[0]) for scorer, own in parts.items()}

    def _weigh(self, tier: str, scores: MemberScores) -> list[tuple[LabelProbabilities, list[ClassNumber]]]:
        stackers = self._once(("stackers", tier), lambda: Stacker.load_all(self.files / f"stackers/{tier}.npz"))
        scorers = self.spec.scorers(tier)

        def weigh(scores: MemberScores, candidates: Candidates, priors: Sequence[Array]) -> Array:
            if candidates.kind not in stackers or not len(candidates.books):
                return np.zeros(len(candidates.books))
            own = [scorer for scorer in scorers if scorer in scores.of(candidates.kind)]
            return stackers[candidates.kind].predict_proba(features(scores, candidates, own, priors), candidates.groups)

        found = predict_proba(scores, weigh)
        precedents = self._once("precedents", lambda: Precedents(self._books, self.spec.labels))
        return list(zip(found, precedents.numbers(scores, [own.numbers for own in found]), strict=True))

    def _predict(self, basis: str, books: list[Book]) -> list[tuple[Prediction, LabelProbabilities]]:
        batch, (quick, *slow) = self.batch(books), self.spec.tiers(basis)
        context = {
            kind: batch[view] if view else np.empty((len(books), 0)) for kind, view in context_views(basis).items()
        }
        counts = {kind: sources[: 1 if basis == RECORD else 2] for kind, sources in self._counts.items()}
        outputs = self._outputs(batch, self.spec.scorers(quick))
        scores = MemberScores(self._training, outputs, context, counts, np.zeros(len(books), np.intp))
        weighed = self._weigh(quick, scores)
        # A classed book is here for its subjects, on which the encoder always has something to say.
        doubtful = np.flatnonzero(
            [found.is_doubtful or bool(book.classes) for book, (found, _) in zip(books, weighed, strict=True)]
        )
        for tier in slow if len(doubtful) else ():
            more = self._outputs(batch.subset(doubtful), (s for s in self.spec.scorers(tier) if s not in outputs))
            for n, again in zip(doubtful.tolist(), self._weigh(tier, scores.subset(doubtful, more)), strict=True):
                weighed[n] = again

        thresholds = self._once(("thresholds", basis), lambda: self.files.thresholds(basis))
        predictions = [to_prediction(self.spec, basis, found, thresholds) for found, _ in weighed]
        for book, prediction, (_, numbers) in zip(books, predictions, weighed, strict=True):
            prediction.numbers, prediction.given_classes = numbers, book.classes
            if basis != RECORD and len(book.text.sequence) < MIN_WORDS_TO_ACCEPT:
                prediction.accepted = None
                prediction.subjects = [structs.replace(subject, unattended=False) for subject in prediction.subjects]
        self._explain(batch, scores, predictions)
        return [(prediction, found) for prediction, (found, _) in zip(predictions, weighed, strict=True)]

    def _explain(self, batch: Batch, scores: MemberScores, predictions: list[Prediction]) -> None:
        """Give each prediction, and each of its subjects, its evidence."""
        labels = self.spec.labels
        subclasses = {letters: column for column, letters in enumerate(labels.names[SUBCLASSES])}
        classes = [(n, subclasses[s.code], p) for n, p in enumerate(predictions) for s in islice(p.subclasses, 1)]
        subjects = [
            (n, labels.heading_columns[heading_key(s.heading)], s)
            for n, p in enumerate(predictions)
            for s in p.subjects
        ]
        wanted: list[tuple[str, list[Any], int]] = [
            (SUBCLASSES, classes, _EVIDENCE),
            (HEADINGS, subjects, _SUBJECT_EVIDENCE),
        ]
        for kind, items, count in wanted:
            own = [scorer for scorer in scores.scorers(kind) if self.spec.member(scorer.member).label_types[0] == kind]
            readers = [(s.view, by_weights(part)) for s in own for part in self._estimators(s.member)]
            voting = (s for s in scores.scorers(kind, knn_only=True) if isinstance(self.views[s.view], FieldValues))
            readers += [(s.view, by_votes(scores.of(kind)[s])) for s in voting]
            books, columns = np.array([item[:2] for item in items], np.intp).reshape(-1, 2).T
            for (*_, explained), phrases in zip(items, evidence(batch, readers, books, columns, count), strict=True):
                explained.evidence = phrases
