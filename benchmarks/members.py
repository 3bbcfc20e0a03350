"""Backward elimination on held-out books: each row drops the member that is missed least, of those that are left."""

import shutil
from collections.abc import Collection

import numpy as np

from benchmarks.bench import Bench
from benchmarks.timing import print_table
from olclassify.features import encoder
from olclassify.model.ballot import CONTEXT, FIRST_GUESS, Shortlist
from olclassify.model.labels import HEADINGS, NUMBERS, SUBCLASSES, Tree
from olclassify.model.probabilities import rerank
from olclassify.services.archive.counting import documents
from olclassify.settings import Settings
from olclassify.store import open_database
from olclassify.training.calibrating import CrossValidation
from olclassify.training.cases import Cases
from olclassify.training.stages import stages_of
from olclassify.training.workspace import Workspace

_JUDGED = (SUBCLASSES, NUMBERS, HEADINGS)


def _shares_right(workspace: Workspace, cases: Cases, kept: Collection[str]) -> list[float]:
    """Return how often the likeliest label of each kind is right, with rerankers that see only some members."""
    validation, shortlists = CrossValidation(workspace, cases.rows, cases.rows), {}
    for kind, (ids, signals, members) in cases.shortlists.items():
        shortlists[kind] = Shortlist(ids, signals[np.isin(members, [*kept, CONTEXT])], [])
    range_of_number = workspace.part("members/tree", Tree).range_of_number
    found = rerank(shortlists, workspace.spec.labels, range_of_number, validation.weigh)
    right = (validation.is_right(kind, found[kind].ids)[validation.is_labelled(kind), 0] for kind in _JUDGED)
    return [float(own.sum() / max(len(own), 1)) for own in right]


def eliminate(workspace: Workspace) -> None:
    cases = Cases.load(workspace, workspace.spec.bases[0])
    left = {member for own in cases.shortlists.values() for member in own.members} - {FIRST_GUESS, CONTEXT}
    rows: list[list[object]] = [["None", *_shares_right(workspace, cases, left)]]
    tried = sorted(left)
    while len(left) > 1:
        # After the first round, only the two that were missed least are tried again.
        trying = tried if len(rows) == 1 else tried[:2]
        without = {member: _shares_right(workspace, cases, left - {member}) for member in trying}
        least, *others = sorted(without, key=lambda member: -sum(without[member]))
        rows.append([least, *without[least]])
        left.remove(least)
        tried = others + tried[len(trying) :]
    print_table([f"Dropped, until only {left.pop()} is left", "Subclass", "Class number", "First heading"], rows)


def run(bench: Bench) -> None:
    home = bench.trained() if (bench.folder / "texts").exists() else bench.trained_on_records()
    version, db = home.json("models", "--json")[0]["version"], open_database(Settings(home=home.path))
    folder = shutil.copytree(home.path / "models" / version, bench.work / "members", dirs_exist_ok=True)
    # A finished model has cleared away what its members said of the held-out books.
    workspace = Workspace(folder, version, lambda keys: documents(db, keys), encoder.fetch)
    for stage in stages_of(workspace.spec).values():
        if stage.kind not in ("calibrate", "finish") and stage.name != "all":
            stage.run(workspace)
    eliminate(workspace)
