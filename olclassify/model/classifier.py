"""A trained model, loaded and ready to classify."""

import gc
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
from msgspec import structs

from lcc_mapping import subclass_letters
from olclassify.analysis.document import Document
from olclassify.analysis.languages import name_of
from olclassify.analysis.quality import MIN_STEMS, flaw_of
from olclassify.analysis.reading import read_text
from olclassify.book import Book
from olclassify.curation.curator import Curator
from olclassify.curation.slurs import Blocklist
from olclassify.estimators.reranker import Reranker
from olclassify.features.texts import WeightedTerm, top_terms
from olclassify.files import atomic
from olclassify.headings import heading_key
from olclassify.kernels import NONE, Floats, Ints, Ranking
from olclassify.model import inputs
from olclassify.model.cutters import CUTTERS, Candidates
from olclassify.model.grounds import EVIDENCE, add_evidence, add_numbers, add_support
from olclassify.model.holdings import copy_class
from olclassify.model.keywords import KeywordReader
from olclassify.model.labels import HEADINGS, KINDS, NUMBERS, SUBCLASSES, Kind
from olclassify.model.likeness import likeness, precedents_of
from olclassify.model.lines import Line
from olclassify.model.parts import Catalogue, Members
from olclassify.model.persistence import ModelFiles
from olclassify.model.probabilities import LabelProbabilities, named, rerank
from olclassify.model.routes import Route, has_record, route_of
from olclassify.model.shortlists import Findings, Shortlister, is_literature
from olclassify.model.spec import (
    KEYWORDS,
    PHRASES,
    RECORD,
    STEMS,
    reranker_of,
)
from olclassify.model.strings import strings_of
from olclassify.model.thresholds import to_prediction
from olclassify.prediction import Prediction

_BATCH, _TEXT_SIZE = 1_000, 10  # in records

Answer = tuple[Prediction, LabelProbabilities]  # with the longer lists of labels that it was cut from


def load(path: str | Path, encoder: str | None = None) -> "Model":
    """Load a model from the file that `Model.save` or `olclassify models export` wrote, or from its folder.

    If it was trained with another encoder than the default, `encoder` must name that one too.
    """
    files = ModelFiles.open(Path(path))
    files.check()
    files.check_encoder(encoder)
    return Model(files)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Stop the search for cycles of garbage. Predictions make many objects and no cycles, so it doubles their time."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _batches(books: Iterable[Book]) -> Iterator[list[Book]]:
    """Yield the books a batch at a time, with their texts analysed."""
    batch = []
    size = 0
    for book in books:
        batch.append(structs.replace(book, text=read_text(book.text)) if isinstance(book.text, str) else book)
        size += 1 if book.text is None else _TEXT_SIZE
        if size >= _BATCH:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


class Model:
    """Its arrays are mapped from its files, and never change. Several threads may predict at once."""

    def __init__(self, files: ModelFiles) -> None:
        files.check()
        self.files = files
        self.spec = files.spec
        self.version = files.version
        with files.reading():
            self.catalogue = files.part("catalogue", Catalogue)
            self.members = files.part("members", Members)
            self.catalogue.check(self.spec)
            self.members.check(self.spec, self.catalogue)
            self._rerankers = files.part("rerankers", dict[str, dict[str, Reranker]])
            for basis in self.spec.bases:
                for kind in (*KINDS, CUTTERS):
                    self._rerankers[reranker_of(basis)][kind].check()
        self._thresholds = {basis: files.thresholds(basis) for basis in self.spec.bases}
        self._reader = KeywordReader(self.spec, self.catalogue, self.members)
        self._shortlister = Shortlister(files, self.catalogue, self.members)

    def save(self, path: str | Path) -> None:
        """Write the model as one file, which `olclassify.load` reads."""
        with atomic(Path(path)) as file:
            self.files.export(file)

    @_collector_paused()
    def predict(self, books: Iterable[Book]) -> list[Prediction]:
        """Return a prediction for each book. One that can get no class has a `reason`."""
        return [self.curator.curate(prediction) for prediction, _ in self.predict_with_probabilities(books)]

    @_collector_paused()
    def predict_uncurated(self, books: Iterable[Book]) -> list[Prediction]:
        """Return predictions that a `Curator` has yet to check for former headings, slurs and what may be written."""
        return [prediction for prediction, _ in self.predict_with_probabilities(books)]

    def predict_with_probabilities(self, books: Iterable[Book]) -> Iterator[Answer]:
        """Yield each uncurated prediction, with the longer lists of labels that it was cut from."""
        for batch in _batches(books):
            with self.files.reading():
                results = self._predict_batch(batch)
            yield from results

    def _predict_batch(self, books: list[Book]) -> list[Answer]:
        held = self.catalogue.holdings.find(books, self.catalogue.lines)
        copied = {n: match.line for n, match in held.items() if match.is_certain and not books[n].classes}
        for n, line in copied.items():
            books[n] = structs.replace(books[n], title=books[n].title or line.title)
        routes = [route_of(book, self.spec, self.rejection_reason) for book in books]
        answers = self._answer(books, routes)
        # A text whose scores were never calibrated earns nothing, and must not cost the record what that earns.
        doubtful = [n for n, route in enumerate(routes) if not route.is_calibrated and has_record(books[n])]
        by_record = self._answer([books[n] for n in doubtful], [Route(RECORD)] * len(doubtful))
        for n, (said, found) in zip(doubtful, by_record, strict=True):
            said.note = "from the record, which is sure of another class than the text suggests"
            answers[n] = (said, found) if answers[n][0].held_to(said) is said else answers[n]
        literature = self.spec.design.literature
        for n, line in copied.items():
            if not is_literature(books[n], self.spec.design) or subclass_letters(line.call_number) in literature:
                copy_class(answers[n][0], line, self.spec.labels.outline)
        return answers

    def _answer(self, books: list[Book], routes: list[Route]) -> list[Answer]:
        answers: dict[int, Answer] = {}
        by_basis: dict[str, list[int]] = defaultdict(list)
        for n, route in enumerate(routes):
            if route.reason:
                answers[n] = (
                    Prediction(self.version, route.basis, reason=route.reason),
                    LabelProbabilities([], [], [], []),
                )
            else:
                by_basis[route.basis].append(n)
        for basis, rows in by_basis.items():
            answers.update(zip(rows, self._predict(basis, [books[n] for n in rows]), strict=True))
        for n, route in enumerate(routes):
            answers[n][0].note = route.note
            if not route.is_calibrated:
                answers[n][0].accept_nothing()
        return [answers[n] for n in range(len(books))]

    def has_learned_from(self, books: Sequence[Book]) -> list[bool]:
        """Tell of each book whether one with its ISBN, or with its title and author, is among the training books."""
        held = self.catalogue.holdings.find(books, self.catalogue.lines)
        return [n in held for n in range(len(books))]

    @cached_property
    def curator(self) -> Curator:
        """A curator with what the authority said of the model's headings when it was trained."""
        spec = self.spec
        return Curator(
            spec.authority,
            Blocklist(),
            spec.labels.outline,
            spec.config.subjects_per_work,
            spec.config.subject_precision,
        )

    def rejection_reason(self, text: Document) -> str | None:
        """Return why a text gets no class, or None."""
        if flaw := flaw_of(text):
            return flaw
        if text.language in self.spec.text_languages:
            known = int((self.catalogue.vocabularies[STEMS].find(text.stem_keys) != NONE).sum())
        else:
            share, known = self._reader.share_known(text)
            if share < self.spec.design.reading.least_known:
                return f"the text is in {name_of(text.language)}, of which the model knows too little"
        return None if known >= MIN_STEMS else "the text has too few words that the model knows"

    def top_terms(self, text: Document, count: int) -> list[WeightedTerm]:
        """Return a text's heaviest n-grams by tf-idf. A model that has learned from no texts knows none."""
        views = ((name, self.spec.design.text_views.get(name)) for name in (STEMS, PHRASES))
        vocabularies = {
            order: self.catalogue.vocabularies[name] for name, view in views if view for order in view.orders
        }
        return top_terms(text, vocabularies, count)

    def heading_rarity(self, heading: str) -> float:
        """Return a heading's inverse document frequency among the training books."""
        count = self.members.tree.counts[HEADINGS][self.spec.labels.heading_numbers.get(heading_key(heading), NONE)]
        return float(np.log((self.spec.texts + self.spec.records + 1) / max(count, 1)))

    def as_record(self, book: Book) -> Book:
        """Return a book with the keywords of its text, if that is of use, in place of the text."""
        if book.text is not None and not self.rejection_reason(book.text) and self._reader.share_known(book.text)[1]:
            book = self._reader.as_record(book, self._reader.leaning_of(book))
        return structs.replace(book, text=None)

    def precedents_of(self, record: Book, said: Prediction | None) -> list[Line]:
        """Return the training books that may be most like a record. Its prediction stands in for a missing class."""
        with self.files.reading():
            return precedents_of(self._shortlister, record, said)

    def likeness(self, record: Book, said: Prediction | None, others: Sequence[Book]) -> Floats:
        """Return how alike a record is to each of some others, from 0 to 1."""
        return likeness(self._shortlister, record, said, others)

    def _predict(self, basis: str, books: list[Book]) -> list[Answer]:
        if basis == KEYWORDS:
            return self._predict_by_keywords(books)
        texts = {}
        if basis != RECORD:
            design, vocabularies = self.spec.design, self.catalogue.vocabularies
            books = [inputs.with_keywords(book, book.text, design, vocabularies[STEMS]) for book in books]
            texts = inputs.text_views([book.text for book in books], design, vocabularies)
        return self._conclude(basis, books, self._shortlister.find(books, texts))

    def _predict_by_keywords(self, books: list[Book]) -> list[Answer]:
        """Classify books as records that hold their texts' keywords, and that lean as their texts do."""
        design = self.spec.design
        leanings = list(map(self._reader.leaning_of, books))
        forms = inputs.forms_of([book.text for book in books], design)
        logits = self._shortlister.leaning_by_form(forms, design.reading.of_form) + np.stack(
            [own.logits for own in leanings]
        )
        records = list(map(self._reader.as_record, books, leanings))
        answers = self._conclude(
            RECORD, records, self._shortlister.find(records, {}, logits), design.reading.temperature
        )
        for (prediction, _), leaning in zip(answers, leanings, strict=True):
            subclass = self.spec.label_names[SUBCLASSES].index(prediction.subclasses[0].code)
            prediction.basis = KEYWORDS
            prediction.evidence = leaning.evidence(subclass, EVIDENCE)
        return answers

    def _conclude(self, basis: str, books: list[Book], findings: Findings, temperature: float = 1) -> list[Answer]:
        """Rerank what the members found, and apply the thresholds. `temperature` flattens the subclasses' scores."""
        rerankers = self._rerankers[reranker_of(basis)]

        def weigh(kind: Kind, ids: Ints, signals: Floats) -> Floats:
            own = temperature if kind == SUBCLASSES else 1
            return rerankers[kind].probabilities(signals, ids != NONE, kind != HEADINGS, own)

        ranked = rerank(findings.shortlists, self.spec.labels, self.members.tree.range_of_number, weigh)
        found = named(ranked, self.spec.labels)
        voters = findings.ballot.votes(NUMBERS)
        self._add_call_numbers(found, books, ranked[NUMBERS], voters, rerankers[CUTTERS])
        predictions = [to_prediction(self.spec, self.version, basis, own, self._thresholds[basis]) for own in found]
        add_numbers(predictions, found, ranked[NUMBERS], voters, self.catalogue)
        add_support(predictions, books, ranked[HEADINGS], findings, self._shortlister)
        add_evidence(predictions, books, ranked[SUBCLASSES], findings, self._shortlister)
        for book, prediction, is_literary in zip(books, predictions, findings.is_literary.tolist(), strict=True):
            prediction.given_classes = book.classes
            if self.spec.strings:
                numbers = [self.spec.labels.heading_numbers[heading_key(own.heading)] for own in prediction.subjects]
                prediction.headings = strings_of(numbers, self.spec.strings)
            if is_literary and prediction.subclasses[0].code not in self.spec.design.literature:
                prediction.accept_nothing()
        return list(zip(predictions, found, strict=True))

    def _add_call_numbers(
        self,
        found: list[LabelProbabilities],
        books: list[Book],
        numbers: Ranking,
        voters: Ranking,
        reranker: Reranker,
    ) -> None:
        """Complete the likeliest class number of each book that has none yet."""
        candidates = Candidates.find(books, numbers, voters, self.catalogue)
        candidates.present[[bool(book.classes) for book in books]] = False
        scores = reranker.probabilities(candidates.signals, candidates.present, exclusive=False)
        for own, call_number in zip(found, candidates.call_numbers(books, scores, self.catalogue), strict=True):
            own.call_number = call_number
