"""Give predictions their grounds: the precedents of their class numbers and headings, and the evidence."""

from collections.abc import Sequence

import numpy as np

from lcc_mapping import class_number
from olclassify.book import Book
from olclassify.headings import heading_key
from olclassify.headings.unattended import MIN_AUTHORS
from olclassify.kernels import NONE, Ranking
from olclassify.model.evidence import evidence_for
from olclassify.model.labels import HEADINGS, NUMBERS
from olclassify.model.parts import Catalogue
from olclassify.model.precedents import lines_for_numbers
from olclassify.model.probabilities import MAX_NUMBERS, MAX_SUBJECTS, LabelProbabilities
from olclassify.model.shortlists import Findings, Shortlister
from olclassify.model.spec import NETWORK
from olclassify.prediction import ClassNumber, Precedent, Prediction

EVIDENCE, _SUBJECT_EVIDENCE = 6, 3  # phrases


def add_numbers(
    predictions: list[Prediction],
    found: list[LabelProbabilities],
    numbers: Ranking,
    voters: Ranking,
    catalogue: Catalogue,
) -> None:
    """Give each whole number the decimals that its nearest books favour, and those books."""
    wanted = numbers.first(MAX_NUMBERS).ids
    wanted[np.arange(wanted.shape[1]) >= np.array([len(own.numbers) for own in found])[:, None]] = NONE
    lines = lines_for_numbers(wanted, voters, catalogue.labels[NUMBERS], catalogue.shelves)
    read = iter(catalogue.lines.read(lines[lines != NONE]))
    for prediction, own, counts in zip(predictions, found, (lines != NONE).sum(axis=2).tolist(), strict=True):
        for (_, score), count in zip(own.numbers, counts, strict=False):
            shelved = [next(read) for _ in range(count)]
            precedents = [Precedent(line.id, line.title, line.call_number) for line in shelved]
            prediction.numbers.append(ClassNumber(class_number(shelved[0].call_number), score, precedents))


def add_support(
    predictions: list[Prediction],
    books: Sequence[Book],
    headings: Ranking,
    findings: Findings,
    shortlister: Shortlister,
) -> None:
    """Name the precedents of each heading that could be written with no review. It needs several."""
    ids = headings.first(MAX_SUBJECTS).ids
    wanted = np.zeros((len(books), MAX_SUBJECTS), bool)
    # The sure ones come first in both lists.
    sure = [(n, k, s) for n, own in enumerate(predictions) for k, s in enumerate(own.subjects) if s.unattended]
    for n, place, _ in sure:
        wanted[n, place] = True
    supporters = shortlister.supporters(books, findings, ids, wanted[:, : ids.shape[1]].copy())
    for n, place, subject in sure:
        rows = supporters[n, place][supporters[n, place] != NONE]
        subject.unattended = len(rows) >= MIN_AUTHORS
        if subject.unattended:
            subject.precedents = [line.id for line in shortlister.catalogue.first_lines_of(rows)]


def add_evidence(
    predictions: list[Prediction],
    books: Sequence[Book],
    subclasses: Ranking,
    findings: Findings,
    shortlister: Shortlister,
) -> None:
    """Give each prediction, and each of its subjects, its evidence."""
    labels = shortlister.spec.labels
    network = shortlister.members.networks[NETWORK]
    best = subclasses.ids[:, 0].tolist()
    found = evidence_for(network, findings.reading, books, list(enumerate(best)), EVIDENCE)
    for prediction, phrases in zip(predictions, found, strict=True):
        prediction.evidence = phrases
    first_row = labels.first_row(HEADINGS)
    reread = set(findings.rereading.rows)
    for reading in (findings.reading, findings.rereading):
        own = [(n, row) for n, row in enumerate(reading.rows) if reading is findings.rereading or row not in reread]
        subjects = [(n, subject) for n, row in own for subject in predictions[row].subjects]
        wanted = [
            (n, best[reading.rows[n]], first_row + labels.heading_numbers[heading_key(subject.heading)])
            for n, subject in subjects
        ]
        found = evidence_for(network, reading, books, wanted, _SUBJECT_EVIDENCE)
        for (_, subject), phrases in zip(subjects, found, strict=True):
            subject.evidence = phrases
