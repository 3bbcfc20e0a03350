"""Decide whether to train tonight, and on what."""

import hashlib
from pathlib import Path

import msgspec
import numpy as np

from olclassify.arrays import load_arrays, save_arrays
from olclassify.curation.lists import authority_version, load_authority
from olclassify.errors import ModelError
from olclassify.files import atomic, fingerprint
from olclassify.jobs.training_set import Examples, gather, name_authors
from olclassify.models.folder import ModelFolder, Plan, write_json
from olclassify.models.folds import Folds
from olclassify.models.labels import SUBCLASSES, Labels
from olclassify.models.recipe import BOOK, MEMBERS, RECORD, TEXT, Recipe
from olclassify.progress import log
from olclassify.settings import Settings
from olclassify.store import Database, models, state
from olclassify.store.labels import store_stamp

MIN_WORKS = 10
MIN_TEXTS_BESIDE_RECORDS = 30


def plan_model(db: Database, settings: Settings, lacks_texts: bool = False) -> str:
    """Return the version to put forward: one whose training is to resume, a new one, or the last if little has changed.

    A model that is trained while the Archive `lacks_texts` is provisional, and gives way as soon as they have come.
    """
    if (state.get(db, "dump") or {}).get("records"):  # or an occasional --records would change the model each time
        settings = settings.model_copy(update={"records": True})
    recipe = Recipe.of(settings)
    folders = (ModelFolder(settings.home, row.version) for row in models.newest_first(db))
    last = next((folder for folder in folders if folder.is_whole and folder.plan.recipe == recipe), None)
    planned_stamp, planned = state.get(db, "planned") or ("", "none")
    if _can_resume(unfinished := ModelFolder(settings.home, planned), recipe):
        return unfinished.version
    is_provisional = last and state.get(db, "provisional model") == last.version and not lacks_texts
    share = 0 if is_provisional else settings.retrain_share
    stamp = fingerprint(store_stamp(db), share, authority_version(settings))
    if last and (planned_stamp, planned) == (stamp, last.version):
        return last.version
    examples = gather(db, load_authority(settings), recipe.books_per_class, recipe.records_per_class)
    if last and not _has_changed(last, examples, share):
        state.put(db, planned=[stamp, last.version], **({"provisional model": None} if is_provisional else {}))
        return last.version
    if recipe.records:
        name_authors(db, examples)
    packed = msgspec.msgpack.encode(examples)
    digest = hashlib.sha256(msgspec.json.encode(recipe) + packed).hexdigest()
    folder = ModelFolder(settings.home, f"{recipe.model}-{digest[:10]}")
    if not folder.is_whole and not _can_resume(folder, recipe):
        folder.remove()
        _lay_out(folder, recipe, examples, settings)
    state.put(db, planned=[stamp, folder.version])
    if lacks_texts:
        state.put(db, **{"provisional model": folder.version})
    return folder.version


def _can_resume(folder: ModelFolder, recipe: Recipe) -> bool:
    is_begun = all((folder / name).exists() for name in ("plan.json", "work/examples"))
    return is_begun and not (folder / "manifest.json").exists() and folder.plan.recipe == recipe


def note_failure(db: Database, home: Path) -> None:
    """Note that training failed. If this version has failed before, the next night plans afresh."""
    _, planned = state.get(db, "planned") or ("", "none")
    if state.get(db, "failed model") == planned and not ModelFolder(home, planned).is_whole:
        ModelFolder(home, planned).remove()
    state.put(db, **{"failed model": planned})


def _has_changed(last: ModelFolder, examples: Examples, share: float) -> bool:
    learned = load_arrays(last / "learned.npz")
    for name, now in examples.digests().items():
        changed = len(np.unique(np.setxor1d(now, learned[name]) >> np.uint64(32)))  # works
        if changed and changed >= share * len(learned[name]):
            return True
    return False


def _lay_out(folder: ModelFolder, recipe: Recipe, examples: Examples, settings: Settings) -> None:
    digests = examples.digests()
    if settings.records and len(examples.texts) < MIN_TEXTS_BESIDE_RECORDS:
        records = examples.records + [msgspec.structs.replace(text, scan=None) for text in examples.texts]
        examples = Examples([], records, examples.fair_below)
    has_texts, has_records = bool(examples.texts) or not settings.records, bool(recipe.records_per_class)
    cases = [BOOK] * (has_texts and has_records) + [TEXT] * has_texts + [RECORD] * has_records
    outline = settings.load_outline()
    labels = Labels.learn(examples.all, outline)
    targets = labels.targets(examples.all)
    folds = Folds(examples, recipe.held_out_records)
    judged = len(examples.texts) if has_texts else len(examples.records)
    subclasses = targets[:judged, labels.columns(SUBCLASSES)]
    if judged < MIN_WORKS or len(set(subclasses.indices)) < 2:
        hint = "; with no texts, try --records" if examples.records and has_texts and not judged else ""
        raise ModelError(
            f"Too few books to train: {judged} works have a class{' and a text' * has_texts}, in "
            f"{len(set(subclasses.indices))} subclasses, and it takes {MIN_WORKS} works in 2{hint}"
        )
    training = list(folds.training())
    if any(len(set(subclasses[allowed[:judged]].indices)) < 2 for allowed in training):
        raise ModelError(
            "Too few authors to train: with some of them held out, the books of only one subclass are left"
        )
    if recipe.encoder:
        from olclassify.features.encoder import install

        install(recipe.encoder, folder / "encoder")

    log.info(
        "Training %s on %s texts and %s records",
        folder.version,
        f"{len(examples.texts):,}",
        f"{len(examples.records):,}",
    )
    is_text = np.arange(targets.shape[0]) < len(examples.texts)
    counts = [[(allowed & source) @ targets for source in (is_text, True)] for allowed in [*training, is_text | True]]
    editions = np.array([example.edition for example in examples.all])
    save_arrays(folder / "learned.npz", {**digests, "counts": np.array(counts, np.float32), "editions": editions})
    save_arrays(folder / "work/targets.npz", {"targets": targets})
    with atomic(folder / "work/examples") as file:
        file.write(msgspec.msgpack.encode(examples))
    members = [name for name in recipe.members if has_texts or not MEMBERS[name].needs_texts]
    names, tables = (labels.subclasses, labels.ranges, labels.headings), (outline.classes, outline.ranges)
    authority = load_authority(settings).subset(labels.headings) if recipe.has_authority else None
    sizes, fields = (len(examples.texts), len(examples.records)), labels.fields(examples.all)
    write_json(folder / "plan.json", Plan(recipe, members, cases, *sizes, names, tables, fields, authority))
