"""Fit the rerankers to the held-out cases, and choose the thresholds."""

import msgspec
import numpy as np
import zstandard

from lcc_mapping import subclass_letters
from olclassify.book import Book, Example
from olclassify.estimators.reranker import Reranker
from olclassify.features.identity import copy_key
from olclassify.files import atomic, write_json
from olclassify.kernels import NONE, Flags, Floats, Ints
from olclassify.model.ballot import CONTEXT, FIRST_GUESS, Shortlist
from olclassify.model.held_out import HeldOut
from olclassify.model.labels import HEADINGS, SUBCLASSES, Kind, Tree, headings_of
from olclassify.model.persistence import save_part
from olclassify.model.probabilities import named, rerank
from olclassify.model.spec import ModelSpec, reranker_of
from olclassify.training.cases import Cases
from olclassify.training.masking import case_of
from olclassify.training.passes import padded
from olclassify.training.thresholds import choose_thresholds
from olclassify.training.workspace import Workspace

SPLITS = 3  # each case is judged by a reranker that did not learn from it
PARTS = 15  # of the cases, by which both the rerankers and the thresholds are cross-validated


class CrossValidation:
    """Fits a reranker without each split of some cases, and says what it makes of that split."""

    def __init__(self, workspace: Workspace, rows: Ints, parts: Ints) -> None:
        self._given = {kind: padded(own, rows) for kind, own in workspace.catalogue.labels.items()}
        self._splits = parts % SPLITS
        self.rerankers: dict[Kind, Reranker] = {}

    def is_right(self, kind: Kind, ids: Ints) -> Flags:
        return (ids[:, :, None] == self._given[kind][:, None]).any(axis=2) & (ids != NONE)

    def is_labelled(self, kind: Kind) -> Flags:
        return (self._given[kind] != NONE).any(axis=1)

    def weigh(self, kind: Kind, ids: Ints, signals: Floats) -> Floats:
        # A book with no subjects is not taken to deserve none, nor one with no class number.
        teaches, right = self.is_labelled(kind), self.is_right(kind, ids)
        found, fitted, exclusive = np.zeros(ids.shape, np.float32), [], kind != HEADINGS
        for split in range(SPLITS):
            own, others = self._splits == split, (self._splits != split) & teaches
            fitted.append(Reranker.fit(signals[others], ids[others] != NONE, right[others], exclusive, split))
            found[own] = fitted[-1].probabilities(signals[own], ids[own] != NONE, exclusive)
        self.rerankers[kind] = Reranker.mean_of(fitted)
        return found


def calibrate(workspace: Workspace, name: str) -> None:
    """Write one set of rerankers, and the held-out books and the thresholds of each basis that uses it."""
    spec = workspace.spec
    by_basis = {basis: Cases.load(workspace, basis) for basis in spec.bases if reranker_of(basis) == name}
    cases = Cases.joined(list(by_basis.values()))
    held_out = workspace.folds.held_out
    examples = dict(zip(held_out.tolist(), workspace.examples(held_out), strict=True))
    books = [examples[row] for row in cases.rows.tolist()]
    parts = np.array(
        [(copy_key(book) or row) % PARTS for book, row in zip(books, cases.rows.tolist(), strict=True)], np.int32
    )

    validation = CrossValidation(workspace, cases.rows, parts)
    found = rerank(
        cases.shortlists, spec.labels, workspace.part("members/tree", Tree).range_of_number, validation.weigh
    )
    save_part(workspace.root, f"rerankers/{name}", validation.rerankers)
    write_json(workspace / f"members-{name}.json", _worth_of_members(validation, cases.shortlists[SUBCLASSES]))

    supported = np.where(cases.is_supported, cases.shortlists[HEADINGS].ids, NONE)
    bases = [basis for basis, own in by_basis.items() for _ in own.rows]
    judged: dict[str, list[HeldOut]] = {basis: [] for basis in by_basis}
    for n, (book, basis, predicted) in enumerate(zip(books, bases, named(found, spec.labels), strict=True)):
        kinds = _kinds(spec, book, case_of(book, basis), bool(cases.has_known_author[n]))
        headings = headings_of(book, spec.authority)
        safe = [spec.label_names[HEADINGS][heading] for heading in supported[n].tolist() if heading != NONE]
        judged[basis].append(
            HeldOut(book.id, book.title, book.classes, headings, kinds, int(parts[n]), predicted, safe)
        )
    for basis, own in judged.items():
        write_json(workspace / f"thresholds/{basis}.json", choose_thresholds(own, spec))
        with atomic(workspace / f"held-out/{basis}.json.zst") as file:
            file.write(zstandard.compress(msgspec.json.encode(own)))


def _worth_of_members(validation: CrossValidation, subclasses: Shortlist) -> list[dict[str, object]]:
    """Return for each member the share of right subclasses when the reranker is fitted without its signals."""
    ids, signals, members = subclasses

    def right_without(*dropped: str) -> float:
        scores = validation.weigh(SUBCLASSES, ids, signals[~np.isin(members, dropped)].transpose(1, 2, 0))
        best = np.take_along_axis(ids, scores.argmax(axis=1)[:, None], 1)
        return float(validation.is_right(SUBCLASSES, best).sum() / max(len(ids), 1))

    # The first guess is a mean of all the members, so it would stand in for the one that is dropped.
    with_all = right_without(FIRST_GUESS)
    judged = [member for member in dict.fromkeys(members) if member not in (FIRST_GUESS, CONTEXT)]
    shares = {member: right_without(member, FIRST_GUESS) for member in judged}
    return [
        {"member": name, "without": round(own, 4), "adds": round(with_all - own, 4)} for name, own in shares.items()
    ]


def _kinds(spec: ModelSpec, example: Example, case: Book, has_known_author: bool) -> list[str]:
    """Return the kinds of record that a case is reported under. The first says which fields it showed."""
    if case.subjects or case.dewey:
        fields = "Subjects and Dewey" if case.subjects and case.dewey else "Subjects" if case.subjects else "Dewey"
    else:
        fields = "Bare title" if case == Book(case.title) else "Neither subjects nor Dewey"
    is_literature = any(subclass_letters(own) in spec.design.literature for own in example.classes)
    return [
        fields,
        "Known author" if has_known_author else "New author",
        "Not in English" if example.is_foreign else "In English",
        "Literature" if is_literature else "Not literature",
    ]
