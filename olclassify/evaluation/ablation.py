"""What each member adds to each type of label, and what it costs."""

import numpy as np

from olclassify.arrays import Array, cells, load_arrays
from olclassify.files import write_json
from olclassify.model.calibrating import cases_of, held_out_scores, teaching
from olclassify.model.candidates import Candidates, features, shortlist
from olclassify.model.labels import HEADINGS, LABEL_TYPES, SUBCLASSES
from olclassify.model.scores import MemberScores
from olclassify.model.spec import Scorer
from olclassify.model.stacking import Stacker
from olclassify.model.workspace import Workspace

_STEPS = 20
_MAX_CASES = 2_000  # enough to see a point's difference, in a few seconds


def ablate(workspace: Workspace, tier: str | None = None, max_cases: int = _MAX_CASES) -> None:
    """Measure each member alone, and what a linear stacker loses without it."""
    spec = workspace.spec
    tier = tier or spec.tiers(spec.bases[0])[-1]
    cases = cases_of(workspace, tier)
    cases = cases[workspace.folds.is_reported[cases]][:max_cases]
    scores, rows, results = held_out_scores(workspace, tier, cases), workspace.folds.rows[cases], []
    subclasses = workspace.training.targets[SUBCLASSES][rows]
    for kind in LABEL_TYPES:
        candidates = shortlist(scores, kind, subclasses)
        truth, taught = teaching(workspace, rows, candidates)
        candidates, truth, scorers = candidates.where(taught), truth[taught], scores.scorers(kind)
        if not truth.any() or not scorers:
            continue
        wanted = np.diff(workspace.training.targets[kind][rows].indptr)
        whole = _score(scores, candidates, scorers, truth, wanted)
        for name in dict.fromkeys(scorer.member for scorer in scorers):
            own = (cells(scores.of(kind)[s], *candidates[1:]) for s in scorers if s.member == name)
            alone = max(_first_right(found, candidates.books, truth) for found in own)
            without = _score(scores, candidates, [s for s in scorers if s.member != name], truth, wanted)
            results.append(
                {"member": name, "labels": kind, "alone": alone, "adds": whole - without} | _costs(workspace, name)
            )
    write_json(workspace / "ablation.json", results)


def _score(scores: MemberScores, candidates: Candidates, scorers: list[Scorer], truth: Array, wanted: Array) -> float:
    """Return the share of books whose likeliest label is right; for headings, the mean F1."""
    X, books = features(scores, candidates, scorers), candidates.books
    found = Stacker.fit(X, candidates.groups, truth, None, hidden=0, steps=_STEPS).predict_proba(X, candidates.groups)
    if candidates.kind == HEADINGS:
        given = found >= 0.25
        f1 = 2 * np.bincount(books, given & truth) / (np.bincount(books, given) + wanted[: books.max() + 1]).clip(1)
        return float(f1[np.unique(books)].mean())
    return _first_right(found, books, truth)


def _first_right(found: Array, books: Array, truth: Array) -> float:
    return float(truth[np.lexsort((-found, books))][np.diff(books, prepend=-1) > 0].mean())


def _costs(workspace: Workspace, name: str) -> dict[str, float]:
    parts = range(len(workspace.spec.parts(workspace.spec.member(name))))
    fit, predict = np.sum(
        [load_arrays(workspace / f"work/scores/{name}.{n}.npz", ["seconds"])["seconds"] for n in parts], 0
    )
    size = sum((workspace / f"members/{name}.{n}.npz").stat().st_size for n in parts)
    return {
        "fit_seconds": round(float(fit), 1),
        "microseconds": round(float(predict) * 1e6),
        "megabytes": round(size / 1e6, 1),
    }
