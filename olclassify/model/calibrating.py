"""The stages that fit the stackers and choose the thresholds, on the members' out-of-fold scores."""

from collections.abc import Sequence

import msgspec
import numpy as np
import zstandard

from olclassify.analysis.identifiers import dewey_number
from olclassify.arrays import Array, cells, load_arrays
from olclassify.book import Example
from olclassify.files import atomic, read_json, write_json
from olclassify.model import masking
from olclassify.model.candidates import Candidates, features
from olclassify.model.cross_validation import MIN_HELD_OUT_RECORDS
from olclassify.model.held_out import HeldOut
from olclassify.model.labels import HEADINGS, LABEL_TYPES, RANGES, SUBCLASSES, headings_of
from olclassify.model.probabilities import LabelProbabilities, predict_proba
from olclassify.model.scores import MemberScores, context_views
from olclassify.model.spec import BOOK, ENCODED_RECORD, RECORD, TEXT_ALONE
from olclassify.model.stacking import Stacker
from olclassify.model.thresholds import choose_thresholds
from olclassify.model.workspace import Workspace

_MIN_BOOKS = 10  # held out with a label of some type, before any of that type is predicted


def cases_of(workspace: Workspace, tier: str) -> Array:
    """Return the held-out cases that a tier is fitted on."""
    folds, spec = workspace.folds, workspace.spec
    is_text = folds.rows < spec.texts
    if tier in (BOOK, TEXT_ALONE):
        return np.flatnonzero(is_text & (folds.is_reported | (tier == BOOK)))
    return np.flatnonzero(~is_text | (spec.fair_records < MIN_HELD_OUT_RECORDS))


def held_out_scores(workspace: Workspace, tier: str, cases: Array) -> MemberScores:
    """Return what the members said of some cases without having learned from them."""
    spec, folds, outputs = workspace.spec, workspace.folds, {}
    basis = RECORD if tier == ENCODED_RECORD else tier
    for scorer in spec.scorers(tier):
        paths = (
            workspace / f"work/scores/{scorer.member}.{n}.npz"
            for n in range(len(spec.parts(spec.member(scorer.member))))
        )
        parts = [load_arrays(path, [scorer.view])[scorer.view][cases] for path in paths]
        outputs[scorer] = sum(parts[1:], parts[0])
    context = {
        kind: workspace.matrix(view, folds.rows[cases], folds.masks[cases]) if view else np.empty((len(cases), 0))
        for kind, view in context_views(basis).items()
    }
    sources = [spec.texts + spec.records] if basis == RECORD else [spec.texts + spec.records, spec.texts]
    counted = [list(map(workspace.training.counts, folds.allowed(books))) for books in sources]
    counts = {kind: [np.array([split[kind] for split in splits]) for splits in counted] for kind in LABEL_TYPES}
    return MemberScores(workspace.training, outputs, context, counts, folds.fold[cases])


def teaching(workspace: Workspace, rows: Array, candidates: Candidates) -> tuple[Array, Array]:
    """Return which candidates are right, and which can teach: the catalogue must say something of their kind."""
    kind, books, labels = candidates
    training = workspace.training
    truth = cells(training.targets[kind], rows[books], labels) > 0
    if kind != RANGES:
        return truth, training.has_label[kind][rows[books]]
    numbered = training.targets[RANGES][rows] @ workspace.spec.labels.ranges_of.T
    return truth, cells(numbered.tocsr(), books, workspace.spec.labels.subclass_of[RANGES][labels]) > 0


def fit_stackers(workspace: Workspace, tier: str) -> None:
    """Fit a tier's stackers, and save the probabilities that they give to each case without having seen it."""
    cases, stackers = cases_of(workspace, tier), {}
    rows = workspace.folds.rows[cases]

    def fit_and_weigh(scores: MemberScores, candidates: Candidates, priors: Sequence[Array]) -> Array:
        kind, books, _ = candidates
        truth, taught = teaching(workspace, rows, candidates)
        if not scores.scorers(kind) or len(np.unique(books[taught])) < (1 if kind == SUBCLASSES else _MIN_BOOKS):
            return np.zeros(len(books))
        X, groups, folds = (
            features(scores, candidates, scores.scorers(kind), priors),
            candidates.groups,
            scores.folds[books],
        )
        given = X[taught], groups[taught], truth[taught], folds[taught]
        stackers[kind] = Stacker.fit(*given) if kind == HEADINGS else Stacker.fit(*given).fit_temperature(*given)
        return stackers[kind].predict_proba(X, groups, folds)

    found = predict_proba(held_out_scores(workspace, tier, cases), fit_and_weigh)
    write_json(workspace / f"work/probabilities/{tier}.json", found)
    Stacker.save_all(workspace / f"stackers/{tier}.npz", stackers)


def calibrate(workspace: Workspace, basis: str) -> None:
    """Choose a basis's thresholds, and save what became of each held-out book."""
    spec, folds, cases = workspace.spec, workspace.folds, cases_of(workspace, basis)
    tiers = [
        read_json(workspace / f"work/probabilities/{tier}.json", list[LabelProbabilities]) for tier in spec.tiers(basis)
    ]
    examples, books = list(workspace.all_examples(folds.rows.max() + 1)), []
    authority = spec.authority
    for case, quick, thorough in zip(cases.tolist(), tiers[0], tiers[-1], strict=True):
        if folds.is_reported[case]:
            example = examples[folds.rows[case]]
            kinds = [] if basis == TEXT_ALONE else _kinds(example, int(folds.masks[case]), folds.knows_author[case])
            predicted = thorough if quick.is_doubtful else quick
            headings = headings_of(example, authority)
            books.append(
                HeldOut(
                    example.id, example.title[:120], example.classes, headings, kinds, int(folds.fold[case]), predicted
                )
            )
    thresholds = choose_thresholds(books, spec)
    with atomic(workspace / f"held-out/{basis}.json.zst") as file:
        file.write(zstandard.compress(msgspec.json.encode(books)))
    write_json(workspace / f"thresholds/{basis}.json", thresholds)


def _kinds(example: Example, mask: int, knows_author: bool) -> list[str]:
    """Return the kinds of record that the report shows apart."""
    has_subjects = bool(example.subjects) and not mask & masking.SUBJECTS
    has_dewey = any(map(dewey_number, example.dewey)) and not mask & masking.DEWEY
    if mask & masking.TITLE:
        return ["Dewey alone" if has_dewey else "Subjects alone"]
    if mask | masking.SUBJECTS | masking.CLASSES == masking.BARE_TITLE and not has_subjects:
        return ["Bare title"]
    kinds = [("Neither subjects nor Dewey", "Dewey, no subjects"), ("Subjects, no Dewey", "Subjects and Dewey")]
    others = ["Known author" if knows_author else "New author", *(["Not in English"] if example.is_foreign else [])]
    return [kinds[has_subjects][has_dewey], *others]
