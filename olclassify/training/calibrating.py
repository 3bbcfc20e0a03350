"""Fit the rerankers to the held-out cases, and choose the thresholds."""

import msgspec
import numpy as np
import zstandard

from lcc_mapping import parse_whole
from olclassify.book import Example
from olclassify.estimators.reranker import Reranker
from olclassify.files import atomic, write_json
from olclassify.kernels import NONE, Flags, Floats, Ints
from olclassify.model.ballot import CONTEXT, FIRST_GUESS, Shortlist
from olclassify.model.cutters import CUTTERS, Candidates
from olclassify.model.held_out import HeldOut, part_of
from olclassify.model.labels import HEADINGS, NUMBERS, SUBCLASSES, Kind, Tree
from olclassify.model.persistence import save_part
from olclassify.model.probabilities import named, rerank
from olclassify.model.spec import reranker_of
from olclassify.training.cases import Cases
from olclassify.training.masking import case_of
from olclassify.training.passes import padded
from olclassify.training.thresholds import choose_thresholds
from olclassify.training.workspace import Workspace

SPLITS = 3  # each case is judged by a reranker that did not learn from it

MIN_BOOKS_TO_JUDGE_MEMBERS = 1_000  # with fewer, chance moves the share more than any member does


class CrossValidation:
    """Fits a reranker without each split of some cases, and says what it makes of that split."""

    def __init__(self, workspace: Workspace, rows: Ints, parts: Ints) -> None:
        self._given = {kind: padded(own, rows) for kind, own in workspace.catalogue.labels.items()}
        self._splits = parts % SPLITS
        self.rerankers: dict[str, Reranker] = {}

    def is_right(self, kind: Kind, ids: Ints) -> Flags:
        return (ids[:, :, None] == self._given[kind][:, None]).any(axis=2) & (ids != NONE)

    def is_labelled(self, kind: Kind) -> Flags:
        return (self._given[kind] != NONE).any(axis=1)

    def weigh(self, kind: Kind, ids: Ints, signals: Floats) -> Floats:
        # A book with no subjects is not taken to deserve none, nor one with no class number.
        return self.fit(kind, signals, ids != NONE, self.is_right(kind, ids), self.is_labelled(kind), kind != HEADINGS)

    def fit(self, name: str, signals: Floats, present: Flags, right: Flags, teaches: Flags, exclusive: bool) -> Floats:
        """Fit a reranker to the cases that teach, and return each case's probabilities by one that did not see it."""
        found = np.zeros(present.shape, np.float32)
        fitted = []
        for split in range(SPLITS):
            own = self._splits == split
            others = (self._splits != split) & teaches
            fitted.append(Reranker.fit(signals[others], present[others], right[others], exclusive, split))
            found[own] = fitted[-1].probabilities(signals[own], present[own], exclusive)
        self.rerankers[name] = Reranker.mean_of(fitted)
        return found


def calibrate(workspace: Workspace, name: str) -> None:
    """Write one set of rerankers, and the held-out books and the thresholds of each basis that uses it."""
    spec = workspace.spec
    by_basis = {basis: Cases.load(workspace, basis) for basis in spec.bases if reranker_of(basis) == name}
    cases = Cases.joined(list(by_basis.values()))
    held_out = workspace.folds.held_out
    examples = dict(zip(held_out.tolist(), workspace.examples(held_out), strict=True))
    books = [examples[row] for row in cases.rows.tolist()]
    parts = np.array(list(map(part_of, books)), np.int32)

    validation = CrossValidation(workspace, cases.rows, parts)
    found = rerank(
        cases.shortlists, spec.labels, workspace.part("members/tree", Tree).range_of_number, validation.weigh
    )
    bases = [basis for basis, own in by_basis.items() for _ in own.rows]
    shown = list(map(case_of, books, bases))
    predictions = named(found, spec.labels)
    candidates = Candidates.find(shown, found[NUMBERS], cases.voters, workspace.catalogue)
    scores = _weigh_cutters(workspace, validation, candidates, books)
    for predicted, call_number in zip(
        predictions, candidates.call_numbers(shown, scores, workspace.catalogue), strict=True
    ):
        predicted.call_number = call_number
    save_part(workspace.root, f"rerankers/{name}", validation.rerankers)
    write_json(workspace / f"members-{name}.json", _worth_of_members(validation, cases.shortlists[SUBCLASSES]))

    supported = np.where(cases.is_supported, cases.shortlists[HEADINGS].ids, NONE)
    judged: dict[str, list[HeldOut]] = {basis: [] for basis in by_basis}
    for n, (book, basis, predicted) in enumerate(zip(books, bases, predictions, strict=True)):
        judged[basis].append(HeldOut.of(spec, book, shown[n], predicted))
        judged[basis][-1].kinds.append("Known author" if cases.has_known_author[n] else "New author")
        judged[basis][-1].supported = [
            spec.label_names[HEADINGS][heading] for heading in supported[n].tolist() if heading != NONE
        ]
    for basis, held in judged.items():
        write_json(workspace / f"thresholds/{basis}.json", choose_thresholds(held, spec))
        with atomic(workspace / f"held-out/{basis}.json.zst") as file:
            file.write(zstandard.compress(msgspec.json.encode(held)))


def _weigh_cutters(
    workspace: Workspace, validation: CrossValidation, candidates: Candidates, books: list[Example]
) -> Floats:
    catalogued = [[whole for whole in map(parse_whole, book.classes) if whole and whole.cutters] for book in books]
    right = candidates.are_right(catalogued, workspace.catalogue)
    teaches = np.array(list(map(bool, catalogued)), bool)
    return validation.fit(CUTTERS, candidates.signals, candidates.present, right, teaches, exclusive=False)


def _worth_of_members(validation: CrossValidation, subclasses: Shortlist) -> list[dict[str, object]]:
    """Return for each member the share of right subclasses when the reranker is fitted without its signals."""
    ids, signals, members = subclasses
    if len(ids) < MIN_BOOKS_TO_JUDGE_MEMBERS:
        return []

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
