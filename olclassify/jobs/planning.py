"""Decide whether to train tonight, and on what."""

import hashlib
import math
import time
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from olclassify.analysis.reading import analyser_version
from olclassify.arrays import Array, load_arrays, save_arrays
from olclassify.budget import Budget
from olclassify.curation.lists import authority_version, load_authority
from olclassify.errors import ModelError
from olclassify.features import encoder
from olclassify.files import fingerprint
from olclassify.jobs import registry
from olclassify.jobs.training_set import TrainingSet, sample_training_set
from olclassify.model.config import TrainingConfig
from olclassify.model.members import members_for, views_for
from olclassify.model.persistence import ModelFiles
from olclassify.model.preparing import MIN_TEXTS_BESIDE_RECORDS, prepare
from olclassify.progress import log
from olclassify.settings import Settings
from olclassify.store import Database, counts, models, state
from olclassify.store.database import batches

_CHANGES = {"texts": counts.CHANGED_TEXTS, "records": counts.CHANGED_RECORDS}


class Request(NamedTuple):
    """The model that the settings ask for."""

    config: TrainingConfig
    origin: dict[str, Any]

    @classmethod
    def of(cls, settings: Settings) -> "Request":
        given = {name: getattr(settings, name) for name in TrainingConfig.__struct_fields__}
        if settings.encoder.lower() in ("none", "off", "false"):
            given["encoder"] = None
        config = msgspec.convert(given, TrainingConfig).as_used()
        origin = {
            "analyser": analyser_version(),
            "outline": settings.load_outline().fingerprint,
            "has_authority": bool(load_authority(settings).terms),
            "sample": [settings.books_per_class, *Budget.of(settings)],
            "design": fingerprint(views_for(config), members_for(config, has_texts=True)),
        }
        return cls(config, origin)

    def is_met_by(self, model: ModelFiles) -> bool:
        return (model / "spec.json").exists() and (model.spec.config, model.spec.origin) == self


def plan_model(db: Database, settings: Settings, lacks_texts: bool = False, deadline: float = math.inf) -> str:
    """Return the version to put forward: one whose training is to resume, a new one, or the last if little has changed.

    A model that is trained while the Archive `lacks_texts` is provisional, and gives way as soon as they have come.
    """
    if (state.get(db, "dump") or {}).get("records"):  # or an occasional --records would change the model each time
        settings = settings.model_copy(update={"records": True})
    request, home = Request.of(settings), settings.home
    trained = (registry.files_of(home, row.version) for row in models.newest_first(db))
    last = next((model.name for model in trained if model.is_usable and request.is_met_by(model)), None)
    planned = state.get(db, "planned model")
    if _can_resume(registry.files_of(home, planned), request):
        return str(planned)
    is_provisional = last and state.get(db, "provisional model") == last and not lacks_texts
    share = 0 if is_provisional else settings.retrain_share
    # To sample the store is slow, so it waits until enough rows have changed for the answer to be another.
    stamp, changed = [last, share, authority_version(settings)], counts.find(db, _CHANGES.values())
    before, limits = state.get(db, "retrain after") or (None, changed)
    if last and share and stamp == before and all(changed[name] < limits[name] for name in changed):
        return last
    books = sample_training_set(
        db, settings.books_per_class, Budget.of(settings) if request.config.learns_from_records else None
    )
    digests = books.digests(load_authority(settings))

    def wait(version: str, missing: dict[str, int]) -> str:
        limits = {_CHANGES[kind]: changed[_CHANGES[kind]] + count for kind, count in missing.items()}
        state.put(db, **{"planned model": version, "retrain after": [[version, *stamp[1:]], limits]})
        return version

    if (
        last
        and min(
            (
                missing := _changes_missing(digests, load_arrays(registry.files_of(home, last) / "digests.npz"), share)
            ).values()
        )
        > 0
    ):
        if is_provisional:
            state.put(db, **{"provisional model": None})
        return wait(last, missing)
    digest = hashlib.sha256(
        msgspec.json.encode([request, books.fair_records]) + b"".join(d.tobytes() for d in digests.values())
    )
    for batch in batches(books.texts + books.records):
        digest.update(msgspec.msgpack.encode(batch))
    model = registry.files_of(home, f"{settings.model}-{digest.hexdigest()[:10]}")
    if not model.is_usable and not _can_resume(model, request):
        registry.remove(home, model.name)
        registry.note_begun(db, model.name)
        save_arrays(model / "digests.npz", digests)
        _prepare(db, model / "", request, books, settings, deadline)
    if lacks_texts:
        state.put(db, **{"provisional model": model.name})
    return wait(model.name, _changes_missing(digests, digests, share))


def _can_resume(model: ModelFiles, request: Request) -> bool:
    return (model / "work").exists() and not (model / "manifest.json").exists() and request.is_met_by(model)


def note_failure(db: Database, home: Path) -> None:
    """Note that training failed. If this version has failed before, the next night plans afresh."""
    planned = state.get(db, "planned model") or "none"
    if state.get(db, "failed model") == planned and not registry.files_of(home, planned).is_whole:
        registry.remove(home, planned)
    state.put(db, **{"failed model": planned})


def _changes_missing(now: dict[str, Array], learned: dict[str, Array], share: float) -> dict[str, int]:
    """Return how many more texts, or records, would have to change before a new model is worth training."""
    changed = {kind: len(np.unique(np.setxor1d(now[kind], learned[kind]) >> np.uint64(32))) for kind in now}
    return {kind: max(math.ceil(share * len(learned[kind])), 1) - changed[kind] for kind in now}


def _prepare(
    db: Database, folder: Path, request: Request, books: TrainingSet, settings: Settings, deadline: float
) -> None:
    texts, records, fair = books
    if settings.records and len(texts) < MIN_TEXTS_BESIDE_RECORDS:
        texts, records = [], [msgspec.structs.replace(text, text_key=None) for text in texts] + records
    try:
        copy = registry.encoder_copy(db, settings.home, request.config.encoder)
        if request.config.encoder and not copy:
            copy = encoder.fetch(request.config.encoder, deadline - time.time())
        prepare(
            folder,
            texts,
            records if texts or settings.records else [],
            request.config,
            settings.load_outline(),
            load_authority(settings),
            fair_records=fair,
            origin=request.origin,
            encoder_copy=copy,
        )
    except ModelError as error:
        registry.remove(settings.home, folder.name)
        could_use_records = not texts and not settings.records and (records or not request.config.learns_from_records)
        raise ModelError(f"{error}; with no texts, try --records") if could_use_records else error from None
    log.info("Training %s on %s texts and %s records", folder.name, f"{len(texts):,}", f"{len(records):,}")
