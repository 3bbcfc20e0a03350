"""Commands about runs."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from olclassify.commands.options import Json, plain, print_json, print_table, store_of
from olclassify.progress import amount

if TYPE_CHECKING:
    from olclassify.settings import Settings

app = typer.Typer()


@app.command(rich_help_panel="Run")
def status(context: typer.Context, as_json: Json = False) -> None:
    """Show the last runs, and what was skipped and why. Exits with 1 if the last one failed, 2 if one is overdue."""
    from olclassify.listing.status import HEALTH, status_of

    settings, db = store_of(context)
    report = status_of(db, settings)
    if as_json:
        print_json(report)
    else:
        _print_status(report)
    raise typer.Exit(HEALTH[report["health"]])


def _print_status(report: dict[str, Any]) -> None:
    from olclassify.services.lists import NO_AUTHORITY

    print(f"Health: {report['health']}")
    for problem in report["problems"]:
        print(f"  {plain(problem)}")
    print(f"Dump: {report['dump'] or 'none loaded whole'}")
    if model := report["model"]:
        version = f"{model['version']} (pinned)" if model["pinned"] else model["version"]
        print(f"Model: {version}, {model['subclass']:.1%} of held-out subclasses right")
    print(f"Subject headings: {report['subject_headings']:,}" if report["subject_headings"] else NO_AUTHORITY)
    progress = report["progress"]
    print(
        f"Predictions: {progress['classified']:,}"
        + (f", of which {progress['outdated']:,} by an earlier model" if progress["outdated"] else "")
    )
    if progress["waiting"]:
        nights = f"; nights left: {progress['nights_left']:,}" if progress["nights_left"] else ""
        print(f"Done: {progress['share_done']:.1%}, with {progress['waiting']:,} books to go{nights}")
    print_table("Scans", ["State", "Scans"], [item for item in report["scans"].items() if item[1]])
    rows: list[Any] = [
        (run["run"], run["outcome"], run["seconds"], run["tasks"], run["problem"]) for run in report["runs"]
    ]
    print_table("Runs", ["Run", "Outcome", "Seconds", "Tasks", "Problem"], rows)
    rows = [(run["run"], run["outcome"], _listed(run["subjects"]), run["problem"]) for run in report["exports"]]
    print_table("Exports", ["Run", "Outcome", "Subjects", "Problem"], rows)
    print_table("Works to check", ["Work", "Why"], (note for run in report["exports"] for note in run["notes"].items()))
    for run in report["runs"][:1]:
        rows = [
            (name, stage["tasks"], round(stage["seconds"]), _listed(stage["counts"]))
            for name, stage in run["stages"].items()
            if stage["counts"] or stage["seconds"] >= 5
        ]
        print_table("The last run", ["Stage", "Tasks", "Seconds", "Done"], rows)
        print_table("Skipped in the last run", ["Reason", "Count"], run["skipped"].items())


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(amount(count, name) for name, count in counts.items())


def show_run(settings: "Settings", run_id: str) -> None:
    from olclassify.listing.status import outcome_of_training, summary_of
    from olclassify.store import open_database, runs

    db = open_database(settings)
    run = summary_of(db, runs.find(db, run_id))
    done = [amount(run["counts"].get(name, 0), name) for name in ("texts", "predictions")]
    done += [f"{count:,} skipped ({reason})" for reason, count in run["skipped"].items()]
    typer.echo(f"Run {run_id} took {run['seconds']:,} s: {plain(', '.join(done))}. Model: {run['model']}", err=True)
    if run["trained"]:
        typer.echo("\n".join(outcome_of_training(db, settings, run)), err=True)


@app.command(rich_help_panel="Run")
def acknowledge(context: typer.Context) -> None:
    """Say that you have dealt with a failed export, or with an edit that could not be restored."""
    from olclassify.files import is_locked
    from olclassify.store import alerts

    settings, db = store_of(context)
    found = alerts.current(db, is_locked(settings.home, "export"))
    alerts.acknowledge(db)
    print("\n".join(f"Acknowledged: {plain(alert)}" for alert in found) or "There is nothing to acknowledge")


@app.command(rich_help_panel="Run")
def retry(
    context: typer.Context, reason: Annotated[str, typer.Argument(help="As 'status' shows it, such as restricted.")]
) -> None:
    """Have the next run ask again for the scans that were skipped for a reason."""
    from olclassify.errors import InputError
    from olclassify.store import scans

    db = store_of(context)[1]
    if not (count := scans.retry_now(db, reason.strip().lower())):
        reasons = ", ".join(sorted(scans.states(db).keys() - {scans.FETCHED, scans.COUNTED})) or "there are none"
        raise InputError(f"No scan was skipped as '{reason[:40]}'; the reasons so far: {reasons}")
    print(f"The next run asks again for {amount(count, 'scans')}")
