"""Summaries of runs and models, for people and for monitoring."""

import math
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Any

from olclassify.files import is_locked
from olclassify.services.lists import load_authority
from olclassify.settings import Settings
from olclassify.store import Database, alerts, clock, ledger, models, predictions, runs, scans, state

HEALTH = {"ok": 0, "failed": 1, "overdue": 2}  # and its exit code
OVERDUE = timedelta(hours=30)  # a night was missed, and is not merely late
_SKIPPED = "skipped: "


def summary_of(db: Database, run: Any) -> dict[str, Any]:
    steps = runs.steps_of(db, run.id)
    stages: dict[str, dict[str, Any]] = {}
    counts: Counter[str] = Counter()
    for step in steps:
        stage = stages.setdefault(step.stage, {"tasks": 0, "seconds": 0.0, "counts": Counter()})
        stage.update(tasks=stage["tasks"] + 1, seconds=round(stage["seconds"] + step.seconds, 2))
        stage["counts"].update({name: n for name, n in step.counts.items() if not name.startswith(_SKIPPED)})
        counts.update(step.counts)
    ended = run.finished or (steps[-1].finished if steps else run.started)
    return {
        "run": run.id,
        "outcome": run.outcome,
        "problem": run.problem,
        "started": run.started,
        "seconds": round((datetime.fromisoformat(ended) - datetime.fromisoformat(run.started)).total_seconds()),
        "model": run.model,
        "accuracy": run.accuracy,
        "trained": "finish" in stages,
        "tasks": len(steps),
        "counts": {name: n for name, n in counts.items() if not name.startswith(_SKIPPED)},
        "skipped": {name.removeprefix(_SKIPPED): n for name, n in counts.items() if name.startswith(_SKIPPED)},
        "stages": stages,
    }


def models_of(db: Database) -> list[dict[str, Any]]:
    current = models.current(db)
    pinned = state.PINNED_MODEL.get(db)
    return [
        {"version": row.version, "current": row.version == current, "pinned": row.version == current == pinned}
        | {"created": row.created, "verdict": row.verdict}
        | row.summary
        for row in models.newest_first(db)
    ]


def take_stock(db: Database) -> dict[str, Any]:
    """Count what waits for later nights, and keep the figures for `status`. A run does so as it ends."""
    waiting = predictions.unclassified(db, state.RECORDS_QUEUED.get(db))
    stock = {"scans": {**scans.states(db), "waiting": scans.unfetched(db)}, "unclassified": waiting}
    state.STOCK.put(db, stock)
    return stock


def _progress(
    stock: dict[str, Any], stored: dict[str, int], model: str | None, latest: list[dict[str, Any]]
) -> dict[str, Any]:
    """Return how far the pass has come: books wait for a prediction, or for their text.

    The nights left go by the best of the last few.
    """
    left = {"predictions": stock["unclassified"], "texts": stock["scans"]["waiting"]}
    rates = {name: max((run["counts"].get(name, 0) for run in latest), default=0) for name in left}
    done, waiting = sum(stored.values()), sum(left.values())
    return {
        "classified": done,
        "waiting": waiting,
        "outdated": done - stored.get(model or "", 0),
        "share_done": round(done / (done + waiting), 4) if done + waiting else None,
        "nights_left": max((math.ceil(left[name] / rate) for name, rate in rates.items() if rate), default=None),
    }


def status_of(db: Database, settings: Settings) -> dict[str, Any]:
    latest = [summary_of(db, run) for run in runs.latest(db, "run", 7)]
    if latest and latest[0]["outcome"] == runs.RUNNING and not is_locked(settings.home, "run"):
        latest[0]["outcome"] = runs.INTERRUPTED
    ended = next((run for run in latest if run["outcome"] != runs.RUNNING), None)
    is_exporting = is_locked(settings.home, "export")
    problems = alerts.current(db, is_exporting) + ([] if is_exporting else alerts.unsettled(db))
    if ended and ended["outcome"] != runs.SUCCEEDED:
        problems.insert(0, f"Run {ended['run']}: {ended['problem'] or 'it was interrupted'}")
    ages = [datetime.now(UTC) - datetime.fromisoformat(run["started"]) for run in latest]
    if latest and latest[0]["outcome"] == runs.RUNNING and ages[0] > timedelta(hours=settings.max_hours):
        problems.append(f"Run {latest[0]['run']} is still going, though it is past 'max_hours'")
    if ages and ages[0] < -clock.SKEW:
        problems.append(f"Run {latest[0]['run']} is dated in the future, so a clock was or is wrong")
    stock = state.STOCK.get(db) or take_stock(db)
    stored = predictions.by_model(db)
    health = "failed" if problems else "ok" if ages and ages[0] < OVERDUE else "overdue"
    return {
        "health": health,
        "problems": problems,
        "dump": state.DUMP.get(db).get("date"),
        "subject_headings": len(load_authority(settings).terms),
        "watermark": state.WATERMARK.get(db),
        "model": next((model for model in models_of(db) if model["current"]), None),
        "scans": stock["scans"],
        "predictions": stored,
        "progress": _progress(stock, stored, models.current(db), latest),
        "runs": latest,
        "exports": [_export_of(db, run) for run in runs.latest(db, "export", 7)],
    }


def _export_of(db: Database, run: Any) -> dict[str, Any]:
    entries = ledger.of_run(db, run.id)
    subjects = Counter(entry.state for entry in entries)
    notes = {ledger.key_of(entry.written_to): entry.note for entry in entries if entry.note}  # races and refusals
    return {"run": run.id, "outcome": run.outcome, "problem": run.problem, "subjects": subjects, "notes": notes}


def without_details(status: dict[str, Any]) -> dict[str, Any]:
    """Return a status that anyone may see. A problem's text can hold addresses and paths."""
    hidden = "Sign in at Review to see the cause, or run 'olclassify status'"

    def public(run: dict[str, Any]) -> dict[str, Any]:
        skipped = {reason.partition(":")[0]: count for reason, count in run.get("skipped", {}).items()}
        return run | {"problem": run["problem"] and hidden, "notes": {}, "skipped": skipped}

    return status | {"problems": [], **{name: list(map(public, status[name])) for name in ("runs", "exports")}}


def outcome_of_training(db: Database, settings: Settings, run: dict[str, Any]) -> list[str]:
    """Return, in sentences, how good the model of a run that trained is, what it accepted, and what to do next."""
    newest, *_ = found = models_of(db)
    model = next(model for model in found if model["current"])
    lines = [] if newest is model else [f"The new model was {newest['verdict']}."]
    lines.append(
        f"It learned from {model['texts']:,} texts and {model['records']:,} records. Of {model['held_out']:,} "
        "books that "
        f"it held out, it got {model['subclass']:.0%} of the subclasses and {model['main_class']:.0%} of the main "
        "classes right."
    )
    predicted, accepted = (run["counts"].get(name, 0) for name in ("predictions", "accepted"))
    if accepted:
        lines.append(
            f"It accepted a class for {accepted:,} of the {predicted:,} books that it classified; the rest are guesses."
        )
    elif predicted:
        lines.append(
            f"It was not {settings.precision:.0%} sure of any of these books, so each class is a guess. "
            "It grows surer with more books of their kind to learn from."
        )
    if settings.limit:
        lines.append(
            f"--limit bounds the editions that are fetched and classified, here to {settings.limit:,}. The records to "
            "learn from are all the classed ones in the part of the dump that was read to find them."
        )
        if model["texts"]:
            lines.append("A higher limit gives more texts to learn from, and no limit reads the whole dump.")
    if not settings.records:
        lines.append("Add --records to classify the books that have no text.")
    return [
        *lines,
        "Next: 'olclassify predictions' prints the results, and 'olclassify evaluate' writes the full report.",
    ]
