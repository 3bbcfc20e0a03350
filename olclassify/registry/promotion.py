"""Whether a new model takes the place of the current one."""

from pathlib import Path
from statistics import fmean
from typing import Any

from olclassify.evaluation.metrics import is_real_loss
from olclassify.files import locked
from olclassify.model.held_out import HeldOut
from olclassify.model.persistence import ModelFiles
from olclassify.progress import log
from olclassify.registry import home_models
from olclassify.store import Database, models, state
from olclassify.store.models import Verdict

_MIN_COMPARED = 10
_TOLERATED = 0.005  # a smaller loss is no reason to keep a model that knows fewer books


def promote_if_better(db: Database, home: Path, version: str) -> None:
    """Make a model the current one, unless it is really worse than the one that it would replace."""
    with locked(home, "promotion"):
        candidate = home_models.files_of(home, version)
        current = home_models.current_files(db, home)
        if current.name == version or home_models.pinned(db, home):
            return
        if current.is_usable and version in models.with_verdict(db, Verdict.ROLLED_BACK):
            return
        if why := _reason_to_replace(db, current, candidate):
            promote = True
        elif state.LAST_COMPARED.get(db) == [version, current.name] and version in models.with_verdict(
            db, Verdict.REJECTED
        ):
            return
        else:
            promote, why = compare(candidate, current)
            state.LAST_COMPARED.put(db, [version, current.name])
        verdict = (Verdict.PROMOTED if promote else Verdict.REJECTED).because(why)
        log.info("Model %s %s", version, verdict)
        home_models.record(db, candidate, verdict, promote)


def _reason_to_replace(db: Database, current: ModelFiles, candidate: ModelFiles) -> str | None:
    """Return why the current model must go, however good it is."""
    if not current.is_usable:
        return "the last one was trained by an earlier release" if current.is_whole else "there was no other"
    if _purpose(current) != _purpose(candidate):
        return "the settings ask for another kind of model"
    if state.PROVISIONAL_MODEL.get(db) == current.name:
        return "the last one was trained on a night when texts could not be fetched"
    return None


def _purpose(model: ModelFiles) -> list[Any]:
    """Return what the operator asked for. Models of different purposes do not compete."""
    config, origin = model.spec.config, model.spec.origin
    asked = [config.model, config.encoder, config.records, config.precision, config.subject_precision]
    return asked + [origin.get(name) for name in ("analyser", "outline", "has_authority")]


def compare(candidate: ModelFiles, current: ModelFiles) -> tuple[bool, str]:
    """Return whether the candidate holds its own, and the figures.

    Each model is judged only on books that it held out.
    """
    basis = candidate.spec.bases[0]
    if basis != current.spec.bases[0]:  # the first texts have come, or the last have gone
        return True, "it had other material to go by"
    new = candidate.held_out(basis)
    old = current.held_out(basis)
    before = {book.id: book for book in old}
    common = [
        (b, before[b.id])
        for b in new
        if b.id in before and (b.classes, b.kinds[:1]) == (before[b.id].classes, before[b.id].kinds[:1])
    ]
    is_paired = len(common) >= max(_MIN_COMPARED, len(new) / 2)
    if is_paired:
        new, old = [book for book, _ in common], [book for _, book in common]
    classes = [[float(book.has_subclass()) for book in books] for books in (new, old)]
    pairs = [(a, b) for a, b in zip(new, old, strict=False) if a.headings and a.headings == b.headings]
    are_pairs = is_paired and len(pairs) >= sum(bool(book.headings) for book in new) / 2
    with_headings = ([a for a, _ in pairs], [b for _, b in pairs]) if are_pairs else (new, old)
    subjects = [_heading_f1(own, model, basis) for own, model in zip(with_headings, (candidate, current), strict=True)]
    compared = (classes, is_paired), (subjects, are_pairs)
    is_worse = any(is_real_loss([score + _TOLERATED for score in a], b, paired) for (a, b), paired in compared)
    figures = f"{fmean(classes[0]):.1%} right against {current.name}'s {fmean(classes[1]):.1%}"
    if all(subjects):
        figures += f", and subject F1 {fmean(subjects[0]):.2f} against {fmean(subjects[1]):.2f},"
    return not is_worse, f"{figures} on {f'the same {len(common):,}' if is_paired else 'their own'} held-out books"


def _heading_f1(books: list[HeldOut], model: ModelFiles, basis: str) -> list[float]:
    share = model.thresholds(basis).heading
    return [book.heading_f1(share) for book in books if book.headings]
