"""Commands that write to Open Library, or decide what will be written."""

import sys
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from olclassify.commands.options import Json, plain, print_json, settings_of, store_of
from olclassify.errors import ServiceError
from olclassify.progress import amount

if TYPE_CHECKING:
    from olclassify.export.changes import Change
    from olclassify.export.job import Job
    from olclassify.settings import Settings

PANEL = "Write back"
app = typer.Typer()


def _why(added: dict[str, Any]) -> str:
    return " (approved)" if added.get("approved") else f" ({added['score']:.0%})"


def _show(changes: Iterable["Change"], as_json: bool) -> list["Change"]:
    import msgspec

    shown = []
    for change in changes:
        edit = [f"+ {added['heading']}{_why(added) if change.work else ''}" for added in change.added]
        edit += [f"- {heading}" for heading in change.removed]
        name = change.work or change.edition or f"line {change.line}"
        if as_json:
            print_json(msgspec.to_builtins(change))
        else:
            print(
                plain(
                    f"{name}  {change.title[:60]}  {'  '.join(edit)}" if edit else f"{name}  skipped: {change.outcome}"
                )
            )
        if change.raced:
            typer.echo(f"{name}: {change.raced}", err=True)
        sys.stdout.flush()
        shown.append(change)
    return shown


@app.command(rich_help_panel=PANEL)
def export(
    context: typer.Context,
    reviewed: Annotated[
        Path | None, typer.Argument(help="A dry run's page or JSON Lines file: add only what it lists.")
    ] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Log in and write. Without it, nothing is changed.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many works.")] = None,
    offline: Annotated[bool, typer.Option("--offline", help="A dry run from the stored copies of the works.")] = False,
    as_json: Json = False,
) -> None:
    """Show the subjects that would be added to each work; with --apply, add them."""
    from olclassify.export import dry_run
    from olclassify.export.writing import Export

    if apply and offline:
        raise typer.BadParameter("--offline is for a dry run")
    settings, db = store_of(context)
    job = Export(db, settings, limit, dry_run.read_reviewed(reviewed) if reviewed else None)
    changes = _show(job.apply() if apply else job.preview(offline), as_json)
    # A dry run of a reviewed file must not replace that file.
    name = job.run if apply else "dry-run-of-reviewed" if reviewed else "dry-run"
    page = None if apply else settings.home / "exports" / f"{name}.html"
    if page:
        dry_run.write_page(page, [change for change in changes if change.added], db, settings)
    if not changes and not job.is_capped:
        typer.echo(f"Nothing is due. {dry_run.why_nothing_is_due(db, settings)}", err=True)
    _conclude(job, changes, settings, name, apply, as_json, "works", page)


@app.command(rich_help_panel=PANEL)
def identifiers(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A table with ISBNs and another site's ids: CSV, TSV or XLSX.")],
    name: Annotated[str, typer.Option(help="The identifier's name on Open Library, such as goodreads.")],
    column: Annotated[str, typer.Option(help="The column that holds the ids.")],
    isbn_column: Annotated[
        list[str] | None, typer.Option(help="A column of ISBNs that has an unusual name. May be repeated.")
    ] = None,
    dumps: Annotated[Path | None, typer.Option(help="A folder with an editions dump, in place of a download.")] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Log in and write. Without it, nothing is changed.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many editions.")] = None,
    as_json: Json = False,
) -> None:
    """Match another site's ids to editions by ISBN, and show what would be added; with --apply, add them."""
    from olclassify.export.identifier_names import check_name
    from olclassify.export.identifiers import IdentifierExport, editions_dump, find_editions, read_ids
    from olclassify.store import open_database

    check_name(name)
    settings = settings_of(context, dumps=dumps)
    matches = read_ids(file, column, isbn_column or [])
    db = open_database(settings, create=True)
    find_editions(matches, editions_dump(settings))
    job = IdentifierExport(db, settings, name, matches, limit)
    changes = _show(chain(job.unmatched(), job.apply() if apply else job.preview()), as_json)
    _conclude(job, changes, settings, job.run if apply else f"dry-run-of-{name}", apply, as_json, "editions")


def _conclude(
    job: "Job[Any]",
    changes: list["Change"],
    settings: "Settings",
    name: str | None,
    apply: bool,
    as_json: bool,
    unit: str,
    page: Path | None = None,
) -> None:
    """Save a job's changes under a name, and sum them up."""
    import msgspec

    from olclassify.export.job import CAPPED, UNAPPROVED_WORKS
    from olclassify.files import atomic

    done = [c for c in changes if c.added]
    reasons = Counter(change.outcome for change in changes if not change.added)
    path = settings.home / "exports" / f"{name}.jsonl"
    if name:
        with atomic(path) as file:
            file.write(msgspec.json.Encoder().encode_lines(done))
    if job.is_capped:
        typer.echo(CAPPED, err=True)
    if as_json:
        summary: dict[str, object] = {
            "run": job.run,
            "written": job.written,
            "skipped": reasons.total(),
            "reasons": reasons,
        }
        summary |= {"raced": [change.work or change.edition for change in done if change.raced], "proposed": len(done)}
        print_json(summary | {"file": name and str(path), "page": page and str(page)})
    elif apply:
        undoing = f" To take it back: olclassify undo {job.run}" if job.written else ""
        print(f"Wrote {amount(job.written, unit)} and skipped {reasons.total():,}.{undoing}")
    else:
        cap = "" if settings.bot_approval else f", for {UNAPPROVED_WORKS} {unit} in all until 'bot_approval' is set"
        print(f"Dry run: {amount(len(done), unit)} would change, as {path} shows exactly. --apply writes them{cap}.")
        if page:
            print(f"A page for people to review: {page}")


@app.command(rich_help_panel=PANEL)
def undo(context: typer.Context, run: str, as_json: Json = False) -> None:
    """Remove the subjects or identifiers that a run added. People's later edits stay."""
    from olclassify.export import undoing

    settings, db = store_of(context)
    outcomes = Counter(change.outcome for change in _show(undoing.undo(db, settings, run), as_json))
    undone = outcomes.pop(undoing.UNDONE, 0)
    if as_json:
        print_json({"run": run, "undone": undone, "skipped": outcomes.total(), "reasons": outcomes})
    else:
        print(f"Undid {amount(undone, 'records')} and skipped {outcomes.total():,}")
    if stuck := [reason for reason in outcomes if reason not in undoing.SETTLED]:
        raise ServiceError(f"Some works still have this run's subjects: {'; '.join(stuck)}")


@app.command(rich_help_panel=PANEL)
def authority(context: typer.Context) -> None:
    """Download the Library of Congress's subject headings now. Only those may be written unattended."""
    from olclassify.services.lists import download_authority

    print(f"{download_authority(settings_of(context)):,} headings and parts of headings may be written unattended")
