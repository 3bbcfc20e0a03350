"""Fit one member: once without each fold, for honest scores to calibrate on, and once on everything."""

import shutil
from pathlib import Path

import numpy as np
from scipy import sparse

from olclassify import __version__
from olclassify.arrays import save_arrays
from olclassify.models.corpus import Corpus
from olclassify.models.evaluation import accuracy
from olclassify.models.folder import ModelFolder, write_json
from olclassify.models.learners import Split
from olclassify.models.learners.neighbours import Captions
from olclassify.models.recipe import CASES, FORMAT, MEMBERS, RECORD


def member_path(folder: ModelFolder, member: str, part: str) -> Path:
    return folder / f"members/{member}.{part}.npz"


def opinions_path(folder: ModelFolder, member: str, part: str) -> Path:
    return folder / f"work/opinions/{member}.{part}.npz"


def fit_member(folder: ModelFolder, name: str, part: str) -> None:
    corpus, member = Corpus(folder), MEMBERS[name]
    folds, books = corpus.folds, corpus.view(member.learns)
    targets = corpus.targets[: books.shape[0]]
    options = {"captions": corpus.captions(member.learns)} if member.learner is Captions else {}
    read = {view for case in folder.plan.cases for other, view in folder.opinions(case) if other == name}
    views = {view: books if view == member.learns else corpus.view(view) for view in read}
    held_out = {view: folds.held_out if view in CASES[RECORD] else folds.texts for view in read}

    splits = []
    for fold, allowed in enumerate(folds.training()):
        own = {view: rows[folds.fold[rows] == fold] for view, rows in held_out.items()}
        if own := {view: rows for view, rows in own.items() if len(rows)}:
            splits.append(Split(allowed[: books.shape[0]], own))
    learner = folder.learner(name, part, **options)
    scores = learner.fit_with_folds(books, targets, splits, views)

    opinions = {}
    for view, rows in held_out.items():
        in_order = np.argsort(np.argsort(folds.fold[rows], kind="stable"))
        opinions[view] = sparse.vstack([split[view] for split in scores if view in split], format="csr")[in_order]
    save_arrays(opinions_path(folder, name, part), opinions)
    save_arrays(member_path(folder, name, part), learner.arrays)


def finish(folder: ModelFolder) -> None:
    """Write the manifest, which makes the model whole."""
    plan = folder.plan
    held_out = folder.held_out(plan.cases[0])
    summary = {"texts": plan.texts, "records": plan.records, "held_out": len(held_out), **accuracy(held_out)}
    names = (str(path.relative_to(folder / "")) for path in (folder / "").rglob("[!.]*") if path.is_file())
    files = {name: (folder / name).stat().st_size for name in sorted(names) if not name.startswith("work/")}
    write_json(folder / "manifest.json", {"format": FORMAT, "release": __version__, **summary, "files": files})
    shutil.rmtree(folder / "work", ignore_errors=True)
