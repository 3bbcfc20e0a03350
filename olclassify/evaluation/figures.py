"""A model's figures, from what it said of books that it did not learn from."""

import json
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from lcc_mapping import Outline
from olclassify.curation.curator import Curator
from olclassify.evaluation.metrics import wilson_interval
from olclassify.headings import heading_key
from olclassify.headings.unattended import MIN_AUTHORS
from olclassify.model.held_out import HeldOut
from olclassify.model.labels import nodes_of, whole_number
from olclassify.model.persistence import ModelFiles
from olclassify.model.spec import RECORD, reranker_of
from olclassify.model.thresholds import LEVELS, is_right, level_of, to_prediction
from olclassify.prediction import Prediction

_BASES = {
    "book": "Text and record",
    "text": "Text alone",
    "record": "Record alone",
    "keywords": "Text read as a record",
}
_SHOWN = 20
_SUSPICIOUS = 0.85


def evaluation_of(model: ModelFiles, curator: Curator, tried: dict[str, list[HeldOut]] | None = None) -> dict[str, Any]:
    """Return all that the report shows: of the books that it was `tried` on by basis, or else of those held out."""
    with model.reading():
        return _evaluation_of(model, curator, tried)


def _evaluation_of(model: ModelFiles, curator: Curator, tried: dict[str, list[HeldOut]] | None) -> dict[str, Any]:
    spec = model.spec
    outline = model.spec.labels.outline
    by_basis = tried or {basis: model.held_out(basis) for basis in spec.bases}
    frames = {basis: _frame(model, basis, own, curator) for basis, own in by_basis.items() if own}
    books = pd.concat(frames.values(), ignore_index=True) if tried else frames[spec.bases[0]]
    figures = _summary(books)
    accepted = _counted(books.accepted_right)
    cases = {_BASES[basis]: _summary(frame) for basis, frame in frames.items()}
    books["class"] = books.true.str[0]

    def by(column: str, caption: Any) -> list[dict[str, Any]]:
        groups = books.groupby(column).agg(books=("right", "size"), main=("main", "mean"), right=("right", "mean"))
        groups.insert(0, "caption", groups.index.map(lambda code: caption(code).caption))
        return _rows(groups.rename_axis("code").reset_index())

    wrong = books[~books.right & (books.said != "")]
    confusions = wrong.groupby(["true", "said"]).size().nlargest(_SHOWN).reset_index(name="books")
    suspects = wrong[(wrong.score >= _SUSPICIOUS) & ~wrong.main].nlargest(_SHOWN, "score")
    return {
        "model": model.version,
        "is_of_files": bool(tried),
        "editions": len(books),
        **{figure.key: figure.value for figure in figures},
        "counts": {figure.key: figure.total for figure in figures},
        "meets_target": accepted["right"] >= spec.config.precision * accepted["judged"],
        "basis": " or ".join(_BASES[basis] for basis in (frames if tried else spec.bases[:1])),
        "books": len(books),
        "texts": spec.texts,
        "records": spec.records,
        "precision": spec.config.precision,
        "verdict": _verdict(books, spec.config.precision),
        "accepted": {
            basis: {"basis": _BASES[basis], **_counted(frame.accepted_right)} for basis, frame in frames.items()
        },
        "summary": [{"name": figure.name, "value": figure.value, "count": figure.total} for figure in figures],
        "cases": {case: {figure.name: figure.value for figure in own} for case, own in cases.items()},
        "counts_of_cases": {case: {figure.name: figure.total for figure in own} for case, own in cases.items()},
        "kinds": _kinds(books if tried else frames.get("record", books)),
        "languages": sorted(_groups(books, "language"), key=lambda group: -group["books"]),
        "forms": _groups(books, "form"),
        "unattended": {basis: {"basis": _BASES[basis], **_unattended(frame)} for basis, frame in frames.items()},
        "levels": [_level(books, level) for level in LEVELS if books[level].notna().any()],
        "classes": by("class", outline.__getitem__),
        "subclasses": by("true", outline.subclass),
        "confusions": _rows(confusions),
        "captions": {
            letters: outline.subclass(letters).caption for letters in sorted({*books.true, *books.said} - {""})
        },
        "reliability": _rows(_reliability(books)),
        "curves": {"Main class": _curve(books.main_score, books.main), "Subclass": _curve(books.score, books.right)},
        "members": model.json(f"members-{reranker_of(spec.bases[0])}.json", list[dict[str, Any]]),
        "suspects": _rows(suspects[["edition", "title", "true", "said", "score"]]),
    }


def _counted(outcomes: pd.Series) -> dict[str, Any]:
    """Return how many answers could be judged, how many were right, and the 95% interval of that share."""
    judged, right = int(outcomes.notna().sum()), int(outcomes.dropna().sum())
    low, high = wilson_interval(right, judged)
    return {"judged": judged, "right": right, "low": round(low, 4), "high": round(high, 4)}


def _verdict(books: pd.DataFrame, target: float) -> str:
    found = _counted(books.accepted_right)
    deep = (books.stop.notna() & (books.stop != LEVELS[0])).mean()
    opening = f"The model's first guess at a subclass is right for {books.right.mean():.0%} of books."
    if not found["judged"]:
        return f"{opening} It accepts no class, because it cannot be {target:.0%} sure of any: all are guesses."
    share = found["right"] / found["judged"]
    judgement = (
        "meets" if share >= target else "misses, perhaps only by chance," if found["high"] >= target else "misses"
    )
    return (
        f"{opening} It accepts a class for {books.stop.notna().mean():.0%} of books, and a subclass or narrower for "
        f"{deep:.0%}. Of {found['judged']:,} accepted classes, {share:.1%} were right (95% interval {found['low']:.1%} "
        f"to {found['high']:.1%}), which {judgement} the target of {target:.0%}."
    )


def _kinds(books: pd.DataFrame) -> list[dict[str, Any]]:
    places = {kind: place for kinds in books.kinds for place, kind in enumerate(kinds)}  # so opposites stand together
    return sorted(_groups(books.explode("kinds"), "kinds"), key=lambda group: places[group["kind"]])


def _groups(books: pd.DataFrame, column: str) -> list[dict[str, Any]]:
    return [
        {
            "kind": kind,
            "books": len(own),
            "right": _share(own.right),
            "score": _share(own.score),
            "coverage": _share(own.stop.notna()),
            "precision": _share(own.accepted_right),
        }
        for kind, own in books.groupby(column)
    ]


def _rows(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(frame.to_json(orient="records", double_precision=4))


def _frame(model: ModelFiles, basis: str, books: list[HeldOut], curator: Curator) -> pd.DataFrame:
    thresholds = model.thresholds(basis if basis in model.spec.bases else RECORD)
    rows = []
    for book in books:
        prediction = to_prediction(
            model.spec, model.version, basis, book.predicted, replace(thresholds, unattended=book.unattended_from)
        )
        f1 = book.heading_f1(thresholds.heading) if book.headings else None
        rows.append(_judge(book, model.spec.labels.outline) | _judge_subjects(book, prediction, curator) | {"f1": f1})
    return pd.DataFrame(rows)


def _judge_subjects(book: HeldOut, prediction: Prediction, curator: Curator) -> dict[str, int]:
    """Count the subjects that an export would write, and those of them that the cataloguers gave."""
    wanted = set(map(heading_key, curator.authority.current(book.headings)))
    for subject in prediction.subjects:  # a held-out book keeps only whether it had enough precedents
        subject.precedents = [""] * MIN_AUTHORS if subject.heading in book.supported else []
    is_sure = wanted and any(subject.unattended for subject in prediction.subjects)
    written = [s.heading for s in curator.curate(prediction).subjects if s.unattended] if is_sure else []
    specific = [heading for heading in written if not curator.authority.is_generic(heading)]
    return {
        "has_headings": bool(wanted),
        "subjects": len(specific),
        "subjects_right": sum(heading_key(heading) in wanted for heading in specific),
        "with_generic": len(written),
        "right_with_generic": sum(heading_key(heading) in wanted for heading in written),
    }


def _unattended(books: pd.DataFrame) -> dict[str, Any]:
    subjects, right = int(books.subjects.sum()), int(books.subjects_right.sum())
    return {
        "interval": [round(bound, 4) for bound in wilson_interval(right, subjects)],
        "books": int(books.has_headings.sum()),
        "subjects": subjects,
        "right": right,
        "precision": round(right / subjects, 4) if subjects else None,
        **{name: int(books[name].sum()) for name in ("with_generic", "right_with_generic")},
    }


def _judge(book: HeldOut, outline: Outline) -> dict[str, Any]:
    predicted = book.predicted
    accepted = book.accepted
    truth = nodes_of(book.classes, outline)
    path = [outline[code] for code, _ in predicted.path]
    numbers = set(map(whole_number, book.classes)) - {None}
    judged = [node for node in path if is_right(node, truth) is not None]
    nearest = max((true.path for true, _ in truth), key=lambda true: len(set(true) & set(judged)))
    depth = max(level_of(true) for true, _ in truth)
    deepest = {level_of(node): node for node in path}
    right = book.has_subclass()
    has_call_number = book.has_call_number()
    is_shelved = bool(accepted and predicted.call_number and predicted.call_number[1] >= book.call_number_from)
    said, score = predicted.subclasses[0] if predicted.subclasses else ("", 0.0)
    return {
        "edition": book.id,
        "title": book.title,
        "kinds": book.kinds,
        "language": book.language,
        "form": book.form,
        "call_number": has_call_number,
        "cutter": has_call_number if book.has_call_number(parts=1) else None,
        "shelved": is_shelved,
        "shelved_right": has_call_number if is_shelved else None,
        "leaf": any([true] == path[-1:] for true, _ in truth if true.span) if depth >= 2 else None,
        "true": said if right else truth[0][0].subclass,
        "said": said,
        "score": score,
        "main_score": predicted.path[0][1] if path else 0.0,
        "right": right,
        "top3": book.has_subclass(top=3),
        "main": book.has_subclass(letters=1),
        **{f"number{n}": any(own in numbers for own, _ in predicted.numbers[:n]) if numbers else None for n in (1, 5)},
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


class Figure(NamedTuple):
    key: str
    name: str
    value: float | None
    total: int  # of what it is a share or a mean of


def _summary(books: pd.DataFrame) -> list[Figure]:
    def share(key: str, name: str, values: pd.Series) -> Figure:
        return Figure(key, name, _share(values), int(values.notna().sum()))

    recall = books.groupby("true").right.agg(["mean", "size"])
    bins = _reliability(books)
    written = _unattended(books)
    calibration_error = float(((bins.promised - bins.right).abs() * bins.books).sum() / len(books))
    hierarchical_f1 = float(2 * books.shared.sum() / books.nodes.sum())
    return [
        share("predicted", "Given a guess", books.said != ""),
        share("main_class_top1", "Main class", books.main),
        share("subclass_top1", "Subclass", books.right),
        share("subclass_top3", "Subclass among the first three", books.top3),
        share("subclass_macro_recall", "Subclass, mean over subclasses", recall["mean"][recall["size"] >= 3]),
        share("division_top1", "Widest range", books.division),
        share("leaf_top1", "Narrowest range", books.leaf),
        share("number_top1", "Class number", books.number1),
        share("number_top5", "Class number among the five", books.number5),
        share("call_number_top1", "Call number", books.call_number),
        share("cutter_where_number_right", "Cutter, where the number is right", books.cutter),
        Figure("hierarchical_f1", "Hierarchical F1", round(hierarchical_f1, 4), len(books)),
        Figure("calibration_error", "Calibration error", round(calibration_error, 4), len(books)),
        share("accepted_coverage", "Accepted: coverage", books.stop.notna()),
        share("accepted_subclass_coverage", "Accepted: a subclass or narrower", books.stop.isin(LEVELS[1:])),
        share("accepted_precision", "Accepted: precision", books.accepted_right),
        share("call_number_coverage", "Accepted call numbers: coverage", books.shelved),
        share("call_number_precision", "Accepted call numbers: precision", books.shelved_right),
        Figure("subject_f1_at_5", "Subjects: F1", _share(books.f1) or 0.0, int(books.f1.notna().sum())),
        share("unattended_coverage", "Unattended subjects: coverage", books.subjects[books.has_headings] > 0),
        Figure("unattended_precision", "Unattended subjects: precision", written["precision"], written["subjects"]),
    ]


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
    tenth = (books.score * 10).astype(int).clip(upper=9)
    return books.groupby(tenth).agg(promised=("score", "mean"), right=("right", "mean"), books=("right", "size"))


def _curve(scores: pd.Series, right: pd.Series) -> list[tuple[float, float]]:
    """Return coverage and precision as ever less sure answers are taken."""
    found = np.cumsum(right.to_numpy()[np.argsort(-scores.to_numpy(), kind="stable")])
    taken = np.unique(np.linspace(0, len(found), 51).astype(int).clip(1))
    return [(round(n / len(found), 4), round(float(found[n - 1] / n), 4)) for n in taken.tolist()]
