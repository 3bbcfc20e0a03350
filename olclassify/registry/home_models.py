"""The models in a home, and which of them is the current one."""

import hashlib
import shutil
from functools import lru_cache
from pathlib import Path
from typing import Any

from olclassify.errors import InputError, ModelError
from olclassify.features import encoder
from olclassify.files import atomic, locked, read_json, write_json
from olclassify.model.classifier import Model, load
from olclassify.model.labels import HEADINGS
from olclassify.model.persistence import ModelFiles
from olclassify.settings import Settings
from olclassify.store import Database, models, scans, state
from olclassify.store.models import Verdict


def files_of(home: Path, version: str | None) -> ModelFiles:
    return ModelFiles(home / "models" / (version or "none"), version or "none")


def current_files(db: Database, home: Path) -> ModelFiles:
    """Return the current model's files, which need not be usable."""
    return files_of(home, models.current(db))


def current_model(db: Database | None, settings: Settings) -> Model:
    """Return the model in the setting `model_file`, or else the home's current one."""
    if settings.model_file:
        return _load_file(settings.model_file, settings.encoder, settings.model_file.stat().st_mtime_ns)
    if not db or not (version := models.current(db)):
        raise ModelError("There is no model yet; 'olclassify run' trains one")
    files = files_of(settings.home, version)
    files.manifest()
    return _load(files.root, (files / "manifest.json").stat().st_mtime_ns)


def home_model(db: Database, settings: Settings) -> Model:
    """Return the home's current model, whatever `model_file` says. Stored results always come from this one."""
    return current_model(db, settings.model_copy(update={"model_file": None}))


def usable_model(db: Database, settings: Settings) -> Model | None:
    """Return the home's current model, or None if there is none or it waits for an upgrade."""
    try:
        return home_model(db, settings)
    except ModelError:
        return None


def known_headings(db: Database, settings: Settings) -> list[str]:
    """Return the headings that the current model can give, the commonest first."""
    model = usable_model(db, settings)
    return model.spec.label_names[HEADINGS] if model else []


@lru_cache(maxsize=2)
def _load(path: Path, _modified: int) -> Model:
    return Model(ModelFiles.open(path))


@lru_cache(maxsize=1)
def _load_file(path: Path, trusted_encoder: str, _modified: int) -> Model:
    return load(path, trusted_encoder)


def trained_with(model: ModelFiles) -> dict[str, Any]:
    """Return the settings that a model of any release was trained with."""
    for name, key in (("spec.json", "config"), ("plan.json", "recipe")):
        if (model / name).exists():
            return read_json(model / name, dict[str, Any])[key]
    return {}


def find_encoder(db: Database, home: Path, name: str, seconds: float) -> Path:
    """Return the folder of an encoder. The copy in the current model saves a download."""
    current = current_files(db, home)
    has_copy = (current / "encoder").is_dir() and trained_with(current).get("encoder") == name
    if has_copy and not Path(name).expanduser().is_dir():
        return current / "encoder"
    return encoder.fetch(name, seconds)


def remove(home: Path, version: str) -> None:
    files = files_of(home, version)
    for name in ("manifest.json", "spec.json"):  # first, so that a crash leaves no half model
        (files / name).unlink(missing_ok=True)
    shutil.rmtree(files / "", ignore_errors=True)


def record(db: Database, model: ModelFiles, verdict: str, promote: bool) -> None:
    """List a model with the verdict on it, and perhaps make it the current one."""
    if promote:
        with model.reading():
            scans.save_features(db, model.json("ngrams.json", list[tuple[str, int, float]]))
    models.record(
        db,
        model.name,
        verdict,
        {name: v for name, v in model.manifest().items() if name not in ("files", "version")},
        promote,
    )


def pinned(db: Database, home: Path) -> str | None:
    """Return the current version if the operator has pinned it, so that no other is trained."""
    current = current_files(db, home)
    return current.name if state.PINNED_MODEL.get(db) == current.name and current.is_usable else None


def pin(db: Database, home: Path, version: str | None) -> str:
    """Keep to a version, by default the current one, until it is unpinned."""
    with locked(home, "promotion"):
        model = files_of(home, version or models.current(db))
        if model.name not in (row.version for row in models.newest_first(db)):
            raise InputError(f"There is no model {version or 'yet'}; 'olclassify models' lists them")
        model.check()
        if model.name != models.current(db):
            record(db, model, Verdict.PROMOTED.because("it was pinned"), promote=True)
        state.PINNED_MODEL.put(db, model.name)
        return model.name


def unpin(db: Database) -> None:
    state.PINNED_MODEL.put(db, None)


def import_model(db: Database, settings: Settings, path: Path) -> str:
    """Copy a model from a file into the home, and pin it."""
    source = load(path, settings.encoder).files  # loading it checks all of it
    home = settings.home
    version = source.version
    with locked(home, "promotion"):
        is_taken = version in (row.version for row in models.newest_first(db)) or files_of(home, version).root.exists()
        if is_taken and not (files_of(home, version).is_usable and _digest(files_of(home, version)) == _digest(source)):
            version = f"{version[:-10]}{_digest(source)[:10]}"  # or stored predictions would pass for this model's
        if not (model := files_of(home, version)).is_usable:
            note_begun(db, version)
            for name in source.listed():
                with atomic(model / name) as file:
                    file.write(source.read(name))
            write_json(model / "manifest.json", source.manifest() | {"version": version})
        state.IMPORTED_MODELS.put(db, [*state.IMPORTED_MODELS.get(db), version])
        record(db, model, Verdict.PROMOTED.because("it was imported"), promote=True)
    return pin(db, home, version)


def _digest(model: ModelFiles) -> str:
    digest = hashlib.sha256()
    for name in model.listed():
        digest.update(model.read(name))
    return digest.hexdigest()


def roll_back(db: Database, home: Path, version: str | None) -> str:
    """Go back to a version; by default, the last one in use before the current."""
    with locked(home, "promotion"):
        current = models.current(db)
        rows = models.newest_first(db)
        others = [row for row in rows if row.version != current and files_of(home, row.version).is_whole]
        wanted = [version] if version else models.with_verdict(db, Verdict.PROMOTED)
        fitting = [row for row in others if row.version in wanted]
        if not current or not fitting:
            raise InputError(f"There is no {'other model ' + version if version else 'earlier model'} to roll back to")
        if not (earlier := files_of(home, fitting[0].version)).is_usable:
            raise InputError(f"The model {earlier.name} was trained by an earlier release, and this one cannot run it")
        if pinned(db, home):
            state.PINNED_MODEL.put(db, earlier.name)
        models.set_verdict(db, current, Verdict.ROLLED_BACK)
        record(db, earlier, Verdict.PROMOTED.because("by a rollback"), promote=True)
        return earlier.name


def clear_old(db: Database, home: Path, keep: int, in_training: str) -> int:
    """Keep the current model, the newest trained, and the last in use, `keep` in all. Return how many went."""
    with locked(home, "promotion"):
        rows = models.newest_first(db)
        used = models.with_verdict(db, Verdict.PROMOTED)
        needed = {models.current(db), in_training}
        kept = needed | set([version for version in used if version not in needed][: max(keep - len(needed), 0)])
        ours = {row.version for row in rows} | set(state.MODELS_BEGUN.get(db))
        old = [version for version in ours - kept if (home / "models" / version).is_dir()]
        for version in old:
            remove(home, version)
        for row in rows:
            if row.version not in kept and row.verdict != Verdict.ROLLED_BACK:  # whose predictions are never exported
                models.forget(db, row.version)
        state.MODELS_BEGUN.put(db, [in_training])
        return len(old)


def note_begun(db: Database, version: str) -> None:
    """Note that a folder is one of ours, so that it is cleared even if its training is never finished."""
    state.MODELS_BEGUN.put(db, [*state.MODELS_BEGUN.get(db), version])
