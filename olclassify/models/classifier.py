"""A trained model, loaded and ready to classify."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from olclassify.analysis.document import Document
from olclassify.analysis.quality import MIN_WORDS_TO_ACCEPT, rejection_reason
from olclassify.arrays import Array, Matrix, load_arrays, top_k
from olclassify.features import entries, views
from olclassify.features.views import ENCODED, GIST, KEYWORDS, MEANING, NGRAMS, PHRASES, STEMS, TERMS, TITLE
from olclassify.headings import SUBJECTS, heading_key
from olclassify.models.blend import Blend
from olclassify.models.candidates import Opinions
from olclassify.models.evaluation import MAX_SUBJECTS
from olclassify.models.evidence import evidence
from olclassify.models.folder import ModelFolder, Thresholds
from olclassify.models.labels import KINDS
from olclassify.models.learners import Learner
from olclassify.models.recipe import BOOK, CASES, RECORD, TEXT
from olclassify.models.training import member_path
from olclassify.models.verdicts import Verdict, accepted_node, decide
from olclassify.prediction import PathNode, Prediction, Subclass, Subject

_TYPICAL_TERMS, _SUBJECT_EVIDENCE = 60, 5


@dataclass
class Book:
    title: str = ""
    description: str = ""
    text: Document | None = None
    year: int | None = None
    languages: str = ""
    names: str = ""


class Reading(NamedTuple):
    """What the model made of one book, and from what."""

    prediction: Prediction
    verdict: Verdict
    views: dict[str, Matrix]  # its row in each


class Classifier:
    def __init__(self, folder: ModelFolder) -> None:
        folder.check()
        self.folder, self.version, self.cases = folder, folder.version, folder.plan.cases
        self._learners: dict[str, list[Learner]] = {}
        self._blends: dict[str, tuple[dict[str, Blend], Thresholds]] = {}
        self._typical: dict[tuple[str, str], tuple[Array, Array]] = {}  # by member and heading: columns and weights

    def learners(self, member: str) -> list[Learner]:
        if member not in self._learners:
            parts = {part: self.folder.learner(member, part) for part in self.folder.parts(member)}
            for part, learner in parts.items():
                learner.arrays = load_arrays(member_path(self.folder, member, part))
            self._learners[member] = list(parts.values())
        return self._learners[member]

    def _calibration(self, case: str) -> tuple[dict[str, Blend], Thresholds]:
        if case not in self._blends:
            arrays = load_arrays(self.folder / f"cases/{case}.npz")
            kinds = (kind for kind in KINDS if f"{kind}.mean" in arrays)
            blends = {k: Blend(arrays[f"{k}.mean"], arrays[f"{k}.scale"], arrays[f"{k}.weights"]) for k in kinds}
            self._blends[case] = blends, self.folder.thresholds(case)
        return self._blends[case]

    @cached_property
    def learned(self) -> dict[str, Array]:
        return load_arrays(self.folder / "learned.npz")

    def classify(self, books: Sequence[Book]) -> list[Prediction]:
        return [reading.prediction for reading in self.read(books)]

    def read(self, books: Sequence[Book]) -> list[Reading]:
        readings: dict[int, Reading] = {}
        by_case = defaultdict(list)
        for n, book in enumerate(books):
            case, reason = self._case_of(book)
            if reason:
                readings[n] = Reading(Prediction(self.version, case, reason=reason), Verdict([], [], []), {})
            else:
                by_case[case].append(n)
        for case, rows in by_case.items():
            readings.update(zip(rows, self._read(case, [books[n] for n in rows]), strict=True))
        return [readings[n] for n in range(len(books))]

    def _case_of(self, book: Book) -> tuple[str, str | None]:
        """And why the book gets no class, if it gets none."""
        if book.text is not None and TEXT in self.cases:
            return BOOK if book.title and BOOK in self.cases else TEXT, rejection_reason(
                book.text, self.folder.views.stems
            )
        if not book.title:
            return (RECORD, "it has no title") if book.text is None else (TEXT, "the model has learned from no texts")
        if RECORD not in self.cases:
            return RECORD, "the model has learned from no records"
        return RECORD, None if any(map(str.isalpha, book.title + book.description)) else "its record has no words"

    def _read(self, case: str, books: list[Book]) -> list[Reading]:
        folder, (blends, thresholds) = self.folder, self._calibration(case)
        seen = self._views(books, {view for _, view in folder.opinions(case)})
        scores = {}
        for name, view in folder.opinions(case):
            parts = [learner.scores(seen[view]) for learner in self.learners(name)]
            scores[f"{name}/{view}"] = sum(parts[1:], parts[0]).sorted_indices()
        counts = self.learned["counts"][-1:]
        opinions = Opinions(
            folder.labels, scores, folder.speaking(case), counts, np.zeros(len(books), np.intp), case != RECORD
        )
        readings = []
        for n, verdict in enumerate(decide(opinions, blends)):
            rows = {view: matrix[n : n + 1] for view, matrix in seen.items()}
            prediction = to_prediction(folder, case, verdict, thresholds)
            if case != RECORD and (text := books[n].text) and len(text.sequence) < MIN_WORDS_TO_ACCEPT:
                prediction.accepted = None
                prediction.subjects = [replace(subject, unattended=False) for subject in prediction.subjects]
            record = views.read_record(books[n].title, books[n].description) if case != TEXT else None
            documents = [d for d in (books[n].text if case != RECORD else None, record) if d is not None]
            prediction.evidence = self._evidence(case, documents, rows, verdict)
            for subject in prediction.subjects:
                subject.evidence = self._subject_evidence(documents, rows, subject.heading)
            readings.append(Reading(prediction, verdict, rows))
        return readings

    def _views(self, books: list[Book], wanted: set[str]) -> dict[str, Matrix]:
        seen: dict[str, Matrix] = {}
        keywords: list[str] = []
        if wanted.difference(CASES[RECORD]):
            seen, keywords = self.folder.views.of_texts(book.text for book in books if book.text is not None)
        if NGRAMS in wanted:
            seen[NGRAMS] = sparse.hstack([seen[STEMS], seen[PHRASES]], format="csr")
        wanted = wanted.union(*(entries.MADE_OF.get(view, ()) for view in wanted))
        for view in wanted.intersection(views.OF_RECORDS):
            records = map(views.OF_RECORDS[view], books)
            seen[view] = views.terms_matrix(records, self.folder.views.vocabulary(view))
        sentences = {
            MEANING: [views.record_sentence(book.title, book.description) for book in books],
            GIST: list(map(views.gist_sentence, (book.title for book in books), keywords)),
            TITLE: views.title_sentences(books),
            KEYWORDS: keywords,
        }
        for view in wanted.intersection(ENCODED):
            from olclassify.features.encoder import load_encoder

            seen[view] = load_encoder(self.folder / "encoder").encode(sentences[view])
        for view in wanted.intersection(entries.MADE_OF):
            seen[view] = entries.compose(view, books, seen.__getitem__)
        seen.pop(TITLE, None)  # it lacks a row for some books
        return seen

    def _evidence(self, case: str, documents: list[Document], rows: dict[str, Matrix], verdict: Verdict) -> list[str]:
        label = self.folder.labels.subclasses.index(verdict.subclasses[0][0])
        pushes = []
        for name, view in self.folder.opinions(case):
            if view in (STEMS, PHRASES, NGRAMS, TERMS):
                columns = rows[view].indices
                for weights in (learner.weights(label) for learner in self.learners(name)):
                    if weights is not None:
                        pushes.append((self.folder.views.keys(view)[columns], rows[view].data * weights[columns]))
        return evidence(pushes, documents, max(self.folder.views.order, 2))

    def _subject_evidence(self, documents: list[Document], rows: dict[str, Matrix], heading: str) -> list[str]:
        """Return the book's words that are most typical of the books with a heading, and the heading's own."""
        member, view = ("near-texts", STEMS) if STEMS in rows else ("near-titles", TERMS)
        if (member, heading) not in self._typical:
            (learner,) = self.learners(member)
            column = self.folder.labels.heading_columns[heading_key(heading)]
            having = learner.arrays["targets"][:, [column]].toarray()[:, 0]
            mean, keys = learner.arrays["books"] @ having / max(having.sum(), 1), self.folder.views.keys(view)
            mean += np.isin(keys, views.read_record(heading).stem_keys) * (mean.max(initial=0) or 1)
            best = top_k(mean, _TYPICAL_TERMS)
            self._typical[member, heading] = best, mean[best]
        columns, weights = self._typical[member, heading]
        _, own, typical = np.intersect1d(rows[view].indices, columns, return_indices=True)
        pushes = self.folder.views.keys(view)[columns[typical]], rows[view].data[own] * weights[typical]
        return evidence([pushes], documents, 1 if view == STEMS else 2)[:_SUBJECT_EVIDENCE]


def to_prediction(folder: ModelFolder, case: str, verdict: Verdict, thresholds: Thresholds) -> Prediction:
    """Apply a model's thresholds. A subject that is marked as unattended must still pass the curator."""
    outline = folder.labels.outline
    headings = [(heading, p) for heading, p in verdict.headings[:MAX_SUBJECTS] if p >= thresholds.heading]
    return Prediction(
        folder.version,
        case,
        [Subclass(code, round(p, 4)) for code, p in verdict.subclasses[:5]],
        verdict.path[-1][0] if verdict.path else None,
        accepted_node(verdict.path, thresholds.levels, outline),
        path=[PathNode(code, outline[code].caption, round(p, 4)) for code, p in verdict.path],
        subjects=[
            Subject(heading, round(p, 4), p >= thresholds.unattended, folder.plan.fields.get(heading, SUBJECTS))
            for heading, p in headings
        ],
    )
