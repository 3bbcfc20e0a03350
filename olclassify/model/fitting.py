"""The stages that draw the folds, and that fit each member and score the held-out books with it."""

import time

import numpy as np

from olclassify.arrays import Matrix, load_arrays, save_arrays, stack_rows
from olclassify.errors import ModelError
from olclassify.estimators import LabelInfo, LabelTextSimilarity, Split
from olclassify.model.cross_validation import Folds, duplicate_texts
from olclassify.model.labels import SUBCLASSES
from olclassify.model.spec import STEMS
from olclassify.model.workspace import Workspace


def draw_folds(workspace: Workspace) -> None:
    """Put each held-out book in a fold, away from its duplicates."""
    spec, rows = workspace.spec, workspace.held_out_rows
    twins = None
    if spec.texts:
        twins = duplicate_texts(workspace.matrix(STEMS, np.arange(spec.texts)), int((rows < spec.texts).sum()))
    folds = Folds.draw(workspace.all_examples(), rows, spec.texts, twins)
    for allowed in folds.allowed(spec.texts or spec.records):
        if np.count_nonzero(workspace.training.counts(allowed)[SUBCLASSES]) < 2:
            raise ModelError("Too few authors to train: with some held out, the books of only one subclass are left")
    workspace.save_folds(folds)


def fit_member(workspace: Workspace, name: str, part: int) -> None:
    """Fit a member on all its books, and save its out-of-fold scores of the held-out cases in each view it reads."""
    spec, folds, training = workspace.spec, workspace.folds, workspace.training
    member = spec.member(name)
    rows, kind, estimator = training.rows(member), member.label_types[0], spec.parts(member)[part].clone()
    X = workspace.matrix(member.view, rows, folds.training_masks[rows] if member.masked else None)
    texts = (
        load_arrays(workspace / "work/label-texts.npz", [name])[name]
        if isinstance(estimator, LabelTextSimilarity)
        else None
    )

    tests = {view: workspace.held_out_matrix(view) for view in (member.view, *member.also_reads)}
    allowed = folds.allowed(training.extent(member))
    split_of = {view: folds.fold[: test.shape[0]] % len(allowed) for view, test in tests.items()}
    splits = [Split(own[rows], [test[split_of[v] == n] for v, test in tests.items()]) for n, own in enumerate(allowed)]
    started = time.process_time()
    scores = estimator.fit_and_cross_validate(
        X, training.targets[kind][rows], LabelInfo(spec.labels.nodes.get(kind, ()), texts), splits
    )
    fitted = time.process_time()
    estimator.decision_function(sample := tests[member.view][:500])
    costs = np.array([fitted - started, (time.process_time() - fitted) / sample.shape[0]])

    outputs: dict[str, Matrix] = {"seconds": costs}
    for n, view in enumerate(tests):
        outputs[view] = stack_rows([split[n] for split in scores])[
            np.argsort(np.argsort(split_of[view], kind="stable"))
        ]
    save_arrays(workspace / f"work/scores/{name}.{part}.npz", outputs)
    estimator.save(workspace / f"members/{name}.{part}.npz")
