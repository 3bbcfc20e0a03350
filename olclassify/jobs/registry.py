"""Which model is the current one."""

from dataclasses import replace
from pathlib import Path

from olclassify.errors import InputError
from olclassify.files import locked
from olclassify.jobs.predicting import books_of
from olclassify.models.classifier import Classifier
from olclassify.models.evaluation import has_subclass
from olclassify.models.folder import ModelFolder, read_json
from olclassify.models.recipe import RECORD
from olclassify.progress import log
from olclassify.records import Edition
from olclassify.store import Database, catalogue, models, scans, state
from olclassify.store.models import PROMOTED, ROLLED_BACK

_MIN_COMPARED = 10
_MAX_NEW_BOOKS = 1_000


def consider(db: Database, candidate: ModelFolder) -> None:
    """Make a model the current one, unless it is worse than the one that it would replace."""
    with locked(candidate.home, "promotion"):
        current = ModelFolder(candidate.home, models.current(db) or "none")
        verdict = {row.version: row.verdict for row in models.newest_first(db)}.get(candidate.version)
        if current == candidate or (current.is_whole and verdict == ROLLED_BACK):
            return
        if not current.is_whole:
            promote, verdict = True, f"{PROMOTED}: there was no other"
        elif current.plan.recipe.purpose != candidate.plan.recipe.purpose:
            promote, verdict = True, f"{PROMOTED}: the settings ask for another kind of model"
        elif state.get(db, "provisional model") == current.version:
            promote, verdict = True, f"{PROMOTED}: the last one was trained on a night when texts could not be fetched"
        elif verdict:
            return  # judged on an earlier night
        else:
            new, old, books = _compare(db, candidate, current)
            promote = new >= old
            verdict = (
                f"{PROMOTED if promote else 'rejected'}: {new:.1%} right against {current.version}'s {old:.1%} {books}"
            )
        log.info("Model %s %s", candidate.version, verdict)
        _record(db, candidate, verdict, promote)


def _record(db: Database, folder: ModelFolder, verdict: str, promote: bool) -> None:
    if promote:
        scans.save_features(db, read_json(folder / "features.json", list[tuple[str, int, float]]))
    models.record(
        db, folder.version, verdict, {name: v for name, v in folder.manifest().items() if name != "files"}, promote
    )


def _compare(db: Database, candidate: ModelFolder, current: ModelFolder) -> tuple[float, float, str]:
    """Subclass accuracy on the works that both held out with the same classes, and on those that arrived since."""
    case = candidate.plan.cases[0]
    if case != current.plan.cases[0]:  # the first texts have come, or the last have gone
        return candidate.manifest()["subclass"], 0.0, "(it had other material to go by)"
    before = {book.work: book for book in current.held_out(case)}
    held_out = candidate.held_out(case)
    pairs = [(b, before[b.work].verdict) for b in held_out if b.work in before and before[b.work].classes == b.classes]

    incumbent = Classifier(current)
    seen = {edition.work for edition in catalogue.find(db, Edition, incumbent.learned["editions"].tolist()).values()}
    arrived = {book.edition: book for book in held_out if book.work not in seen and book.work not in before}
    editions = list(catalogue.find(db, Edition, list(arrived)[:_MAX_NEW_BOOKS]).values())
    books = [replace(book, text=None) if case == RECORD else book for book in books_of(db, editions)]
    pairs += [(arrived[e.id], reading.verdict) for e, reading in zip(editions, incumbent.read(books), strict=True)]
    if len(pairs) < _MIN_COMPARED:
        return candidate.manifest()["subclass"], current.manifest()["subclass"], "on their own held-out books"
    new = sum(has_subclass(book.verdict, book.classes) for book, _ in pairs)
    old = sum(has_subclass(verdict, book.classes) for book, verdict in pairs)
    return new / len(pairs), old / len(pairs), f"on the same {len(pairs):,} held-out books"


def roll_back(db: Database, home: Path, version: str | None) -> str:
    """Go back to a version; by default, the last one in use before the current."""
    with locked(home, "promotion"):
        current, rows = models.current(db), models.newest_first(db)
        others = [row for row in rows if row.version != current and ModelFolder(home, row.version).is_whole]
        fitting = [row for row in others if (row.version == version if version else row.verdict.startswith(PROMOTED))]
        if not current or not fitting:
            raise InputError(f"There is no {'other model ' + version if version else 'earlier model'} to roll back to")
        models.set_verdict(db, current, ROLLED_BACK)
        _record(db, ModelFolder(home, fitting[0].version), f"{PROMOTED}: by a rollback", promote=True)
        return fitting[0].version


def clear_old(db: Database, home: Path, keep: int, in_training: str) -> int:
    """Keep the current model, the newest trained, and the last in use, `keep` in all. Returns how many went."""
    with locked(home, "promotion"):
        rows = models.newest_first(db)
        used = [row.version for row in rows if row.verdict.startswith(PROMOTED)]
        needed = {models.current(db), in_training}
        kept = needed | set([version for version in used if version not in needed][: max(keep - len(needed), 0)])
        for row in rows:
            if row.version not in kept and row.verdict != ROLLED_BACK:  # whose predictions are never exported
                models.forget(db, row.version)
        old = [folder for folder in (home / "models").iterdir() if folder.name not in kept]
        for folder in old:
            ModelFolder(home, folder.name).remove()
        return len(old)
