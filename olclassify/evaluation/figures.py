"""A model's figures, from what it said of the books that it held out."""

import json
from typing import Any

import numpy as np
import pandas as pd

from olclassify.curation.curator import Curator
from olclassify.headings import heading_key
from olclassify.models.classifier import to_prediction
from olclassify.models.evaluation import has_subclass, heading_f1
from olclassify.models.folder import HeldOut, ModelFolder, Thresholds, read_json
from olclassify.models.labels import nodes_of
from olclassify.models.verdicts import LEVELS, accepted_node, is_right, level_of
from olclassify.prediction import Prediction
from olclassify.records import edition_key

_CASES = {"book": "Text and record", "text": "Text alone", "record": "Record alone"}
_SHOWN = 20
_SUSPICIOUS = 0.85


def evaluation_of(folder: ModelFolder, curator: Curator) -> dict[str, Any]:
    plan, outline = folder.plan, folder.labels.outline
    frames = {case: _frame(folder, case, curator) for case in plan.cases}
    books = frames[plan.cases[0]]
    books["class"] = books.true.str[0]

    def by(column: str, caption: Any) -> list[dict[str, Any]]:
        groups = books.groupby(column).agg(books=("right", "size"), main=("main", "mean"), right=("right", "mean"))
        groups.insert(0, "caption", groups.index.map(lambda code: caption(code).caption))
        return _rows(groups.rename_axis("code").reset_index())

    wrong = books[~books.right & (books.said != "")]
    confusions = wrong.groupby(["true", "said"]).size().nlargest(_SHOWN).reset_index(name="books")
    suspects = wrong[(wrong.chance >= _SUSPICIOUS) & ~wrong.main].nlargest(_SHOWN, "chance")
    return {
        "model": folder.version,
        "basis": _CASES[plan.cases[0]],
        "books": len(books),
        "texts": plan.texts,
        "records": plan.records,
        "precision": plan.recipe.precision,
        "summary": [{"name": name, "value": value} for name, value in _summary(folder, plan.cases[0], books).items()],
        "cases": {_CASES[case]: _summary(folder, case, frame) for case, frame in frames.items()},
        "unattended": {case: _unattended(case, frame) for case, frame in frames.items()},
        "levels": [_level(books, level) for level in LEVELS if books[level].notna().any()],
        "classes": by("class", outline.__getitem__),
        "subclasses": by("true", outline.subclass),
        "confusions": _rows(confusions),
        "captions": {letters: outline.subclass(letters).caption for letters in folder.labels.subclasses},
        "reliability": _rows(_reliability(books)),
        "curves": {"Main class": _curve(books.main_chance, books.main), "Subclass": _curve(books.chance, books.right)},
        "members": read_json(folder / "worth.json", list[dict[str, Any]]),
        "suspects": _rows(suspects[["edition", "title", "true", "said", "chance"]]),
    }


def _rows(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(frame.to_json(orient="records", double_precision=4))


def _frame(folder: ModelFolder, case: str, curator: Curator) -> pd.DataFrame:
    thresholds = folder.thresholds(case)
    return pd.DataFrame(
        _judge(book, folder, thresholds)
        | _judge_subjects(book, to_prediction(folder, case, book.verdict, thresholds), curator)
        for book in folder.held_out(case)
    )


def _judge_subjects(book: HeldOut, prediction: Prediction, curator: Curator) -> dict[str, int]:
    """Count the subjects that an export would write, and those of them that the cataloguers gave."""
    wanted = set(map(heading_key, curator.authority.current(book.headings)))
    written = [s.heading for s in curator.curate(prediction).subjects if s.unattended] if wanted else []
    specific = [heading for heading in written if not curator.authority.is_generic(heading)]
    return {
        "has_headings": bool(wanted),
        "subjects": len(specific),
        "subjects_right": sum(heading_key(heading) in wanted for heading in specific),
        "with_generic": len(written),
        "right_with_generic": sum(heading_key(heading) in wanted for heading in written),
    }


def _unattended(case: str, books: pd.DataFrame) -> dict[str, Any]:
    subjects, right = int(books.subjects.sum()), int(books.subjects_right.sum())
    return {
        "basis": _CASES[case],
        "books": int(books.has_headings.sum()),
        "subjects": subjects,
        "right": right,
        "precision": round(right / subjects, 4) if subjects else None,
        **{name: int(books[name].sum()) for name in ("with_generic", "right_with_generic")},
    }


def _judge(book: HeldOut, folder: ModelFolder, thresholds: Thresholds) -> dict[str, Any]:
    outline, verdict = folder.labels.outline, book.verdict
    truth = nodes_of(book.classes, outline)
    path = [outline[code] for code, _ in verdict.path]
    accepted = accepted_node(verdict.path, thresholds.levels, outline)
    judged = [node for node in path if is_right(node, truth) is not None]
    nearest = max((true.path for true, _ in truth), key=lambda true: len(set(true) & set(judged)))
    depth = max(level_of(true) for true, _ in truth)
    deepest = {level_of(node): node for node in path}
    right = has_subclass(verdict, book.classes)
    said, chance = verdict.subclasses[0] if verdict.subclasses else ("", 0.0)
    return {
        "edition": edition_key(book.edition),
        "title": book.title,
        "true": said if right else truth[0][0].subclass,
        "said": said,
        "chance": chance,
        "main_chance": verdict.path[0][1] if path else 0.0,
        "right": right,
        "top3": has_subclass(verdict, book.classes, top=3),
        "main": has_subclass(verdict, book.classes, letters=1),
        "subclass": right,
        **{LEVELS[n]: bool(n in deepest and is_right(deepest[n], truth)) if depth >= n else None for n in (2, 3)},
        "stop": LEVELS[level_of(outline[accepted])] if accepted else None,
        "accepted_right": is_right(outline[accepted], truth) if accepted else None,
        "shared": len(set(nearest) & set(judged)),
        "nodes": len(nearest) + len(judged),
    }


def _share(values: Any) -> float | None:
    known = values.dropna()
    return round(float(known.mean()), 4) if len(known) else None


def _summary(folder: ModelFolder, case: str, books: pd.DataFrame) -> dict[str, float | None]:
    recall = books.groupby("true").right.agg(["mean", "size"])
    bins = _reliability(books)
    return {
        "Main class": _share(books.main),
        "Subclass": _share(books.right),
        "Subclass among the first three": _share(books.top3),
        "Subclass, mean over subclasses": _share(recall["mean"][recall["size"] >= 3]),
        "Hierarchical F1": round(float(2 * books.shared.sum() / books.nodes.sum()), 4),
        "Calibration error": round(float(((bins.promised - bins.right).abs() * bins.books).sum() / len(books)), 4),
        "Accepted: coverage": _share(books.stop.notna()),
        "Accepted: precision": _share(books.accepted_right),
        "Subjects: F1": round(heading_f1(folder.held_out(case), folder.thresholds(case).heading), 4),
        "Unattended subjects: coverage": _share(books.subjects[books.has_headings] > 0),
        "Unattended subjects: precision": _unattended(case, books)["precision"],
    }


def _level(books: pd.DataFrame, level: str) -> dict[str, Any]:
    judged = books["main" if level == "class" else level]
    stopped = books.stop == level
    return {
        "level": level,
        "books": int(judged.notna().sum()),
        "right": _share(judged),
        "coverage": _share(stopped),
        "precision": _share(books.accepted_right[stopped]),
    }


def _reliability(books: pd.DataFrame) -> pd.DataFrame:
    tenth = (books.chance * 10).astype(int).clip(upper=9)
    return books.groupby(tenth).agg(promised=("chance", "mean"), right=("right", "mean"), books=("right", "size"))


def _curve(chances: pd.Series, right: pd.Series) -> list[tuple[float, float]]:
    """Coverage and precision, as ever less sure answers are taken."""
    found = np.cumsum(right.to_numpy()[np.argsort(-chances.to_numpy(), kind="stable")])
    taken = np.unique(np.linspace(0, len(found), 51).astype(int).clip(1))
    return [(round(n / len(found), 4), round(float(found[n - 1] / n), 4)) for n in taken.tolist()]
