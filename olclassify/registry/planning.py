"""Decide whether to train tonight, and on what."""

import math
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from olclassify.analysis.reading import analyser_version
from olclassify.arrays import Array, load_arrays, save_arrays
from olclassify.errors import ModelError
from olclassify.files import fingerprint, write_json
from olclassify.model.config import TrainingConfig
from olclassify.model.persistence import FORMAT, ModelFiles
from olclassify.progress import log
from olclassify.registry import home_models
from olclassify.registry.training_set import Digests, training_examples
from olclassify.services.lists import authority_version, load_authority
from olclassify.services.openlibrary.budget import Budget
from olclassify.settings import Settings
from olclassify.store import Database, counts, models, state
from olclassify.training.design import SMALL, design_for
from olclassify.training.preparing import specify, version_of
from olclassify.training.records import Census, write_records

_DIGESTS = "home/digests.npz"
_CHANGES = {"texts": counts.CHANGED_TEXTS, "records": counts.CHANGED_RECORDS}


class Request(NamedTuple):
    """The model that the settings ask for."""

    config: TrainingConfig
    origin: dict[str, Any]

    @classmethod
    def of(cls, settings: Settings) -> "Request":
        config = settings.training_config().as_used()
        designs = [design_for(config, books, has_texts=True) for books in (SMALL, SMALL + 1)]
        origin = {
            "analyser": analyser_version(),
            "outline": settings.load_outline().fingerprint,
            "has_authority": bool(load_authority(settings).terms),
            "sample": [settings.books_per_class, *Budget.of(settings)],
            "design": fingerprint(FORMAT, msgspec.to_builtins(designs)),
        }
        return cls(config, origin)

    def is_met_by(self, model: ModelFiles) -> bool:
        try:
            return (model.spec.config, model.spec.origin) == self
        except ModelError:  # it has no spec, or one of an earlier release
            return False


def plan_model(db: Database, settings: Settings, lacks_texts: bool = False) -> str:
    """Return the version to put forward: one whose training is to resume, a new one, or the last if little has changed.

    A model that is trained while the Archive `lacks_texts` is provisional, and gives way as soon as they have come.
    """
    if state.DUMP.get(db).get("records"):  # or an occasional --records would change the model each time
        settings = settings.model_copy(update={"records": True})
    request = Request.of(settings)
    home = settings.home
    trained = (home_models.files_of(home, row.version) for row in models.newest_first(db))
    last = next((model.name for model in trained if model.is_usable and request.is_met_by(model)), None)
    planned = state.PLANNED_MODEL.get(db)
    if _can_resume(home_models.files_of(home, planned), request):
        return str(planned)
    is_provisional = last and state.PROVISIONAL_MODEL.get(db) == last and not lacks_texts
    share = 0 if is_provisional else settings.retrain_share
    # To sample the store is slow, so it waits until enough rows have changed for the answer to be another.
    stamp = [last, share, authority_version(settings)]
    changed = counts.find(db, _CHANGES.values())
    before, limits = state.RETRAIN_AFTER.get(db) or (None, changed)
    if last and share and stamp == before and all(changed[name] < limits[name] for name in changed):
        return last

    def wait(version: str, missing: dict[str, int]) -> str:
        limits = {_CHANGES[kind]: changed[_CHANGES[kind]] + count for kind, count in missing.items()}
        state.put_together(
            db, state.PLANNED_MODEL.row(version), state.RETRAIN_AFTER.row([[version, *stamp[1:]], limits])
        )
        return version

    draft = ModelFiles(home / "models" / ".planning", "new")
    shutil.rmtree(draft.root, ignore_errors=True)
    try:
        census, digests = _write_records(db, settings, draft.root)
        learned = home_models.files_of(home, last) / _DIGESTS  # an imported model has none
        missing = _changes_missing(digests, load_arrays(learned), share) if learned.exists() else {}
        if last and missing and min(missing.values()) > 0:
            if is_provisional:
                state.PROVISIONAL_MODEL.put(db, None)
            return wait(last, missing)
        save_arrays(draft / _DIGESTS, digests)
        version = _begin(db, settings, request, draft, census)
    finally:
        shutil.rmtree(draft.root, ignore_errors=True)
    if lacks_texts:
        state.PROVISIONAL_MODEL.put(db, version)
    return wait(version, _changes_missing(digests, digests, share))


def _write_records(db: Database, settings: Settings, folder: Path) -> tuple[Census, dict[str, Array]]:
    learns_from_records = settings.records or settings.model != "forest"
    examples = training_examples(db, settings.books_per_class, Budget.of(settings) if learns_from_records else None)
    digests = Digests(load_authority(settings))
    return write_records(map(digests.note, examples), folder), digests.arrays()


def _begin(db: Database, settings: Settings, request: Request, draft: ModelFiles, census: Census) -> str:
    """Make a draft the folder of a new model, unless that model is there already. Return its version."""
    try:
        spec = specify(draft, census, request.config, settings.load_outline(), load_authority(settings), request.origin)
    except ModelError as error:
        could_use_records = not census.texts and not settings.records and (census.records or settings.model == "forest")
        raise ModelError(f"{error}; with no texts, try --records") if could_use_records else error from None
    model = home_models.files_of(settings.home, version_of(spec, census))
    if not model.is_usable and not _can_resume(model, request):
        write_json(draft / "spec.json", spec)
        (draft / "work").mkdir()
        home_models.remove(settings.home, model.name)
        home_models.note_begun(db, model.name)
        draft.root.rename(model.root)
        log.info("Training %s on %s texts and %s records", model.name, f"{spec.texts:,}", f"{spec.records:,}")
    return model.name


def _can_resume(model: ModelFiles, request: Request) -> bool:
    return (model / "work").exists() and not (model / "manifest.json").exists() and request.is_met_by(model)


def note_failure(db: Database, home: Path) -> None:
    """Note that training failed. If this version has failed before, the next night plans afresh."""
    planned = state.PLANNED_MODEL.get(db) or "none"
    if state.FAILED_MODEL.get(db) == planned and not home_models.files_of(home, planned).is_whole:
        home_models.remove(home, planned)
    state.FAILED_MODEL.put(db, planned)


def _changes_missing(now: dict[str, Array], learned: dict[str, Array], share: float) -> dict[str, int]:
    """Return how many more texts, or records, would have to change before a new model is worth training."""
    changed = {kind: len(np.unique(np.setxor1d(now[kind], learned[kind]) >> np.uint64(32))) for kind in now}
    return {kind: max(math.ceil(share * len(learned[kind])), 1) - changed[kind] for kind in now}
