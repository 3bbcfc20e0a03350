"""Commands that write to Open Library, or decide what will be written."""

import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from olclassify.commands.options import Json, plain, print_json, store_of
from olclassify.errors import ServiceError

if TYPE_CHECKING:
    from olclassify.export.changes import Change

PANEL = "Write back"
app = typer.Typer()
review = typer.Typer(help="Decide on what is not sure enough to be written unattended.", no_args_is_help=True)
app.add_typer(review, name="review", rich_help_panel=PANEL)


def _show(changes: Iterable["Change"], as_json: bool) -> list["Change"]:
    import msgspec

    shown = []
    for change in changes:
        edit = [f"+ {added['heading']} ({added['score']:.0%})" for added in change.added] + [
            f"- {h}" for h in change.removed
        ]
        if as_json:
            print_json(msgspec.to_builtins(change))
        else:
            print(
                plain(
                    f"{change.work}  {change.title[:60]}  {'  '.join(edit)}"
                    if edit
                    else f"{change.work}  skipped: {change.outcome}"
                )
            )
        if change.raced:
            typer.echo(f"Check {change.work}: {change.raced}", err=True)
        sys.stdout.flush()
        shown.append(change)
    return shown


@app.command(rich_help_panel=PANEL)
def export(
    context: typer.Context,
    apply: Annotated[bool, typer.Option("--apply", help="Log in and write. Without it, nothing is changed.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many works.")] = None,
    offline: Annotated[bool, typer.Option("--offline", help="A dry run from the stored copies of the works.")] = False,
    as_json: Json = False,
) -> None:
    """Show the subjects that would be added to each work; with --apply, add them."""
    import msgspec

    from olclassify.export.changes import PROPOSED, WRITTEN
    from olclassify.export.writing import UNAPPROVED_WORKS, Export
    from olclassify.files import atomic

    if apply and offline:
        raise typer.BadParameter("--offline is for a dry run")
    settings, db = store_of(context)
    job = Export(db, settings, limit)
    changes = _show(job.apply() if apply else job.preview(offline), as_json)
    done = [change for change in changes if change.outcome in (WRITTEN, PROPOSED)]
    reasons = Counter(change.outcome for change in changes if change.outcome not in (WRITTEN, PROPOSED))
    path = settings.home / "exports" / f"{job.run or 'dry-run'}.jsonl"
    with atomic(path) as file:
        file.write(msgspec.json.Encoder().encode_lines(done))
    if as_json:
        summary = {"run": job.run, "written": job.written, "skipped": reasons.total(), "reasons": reasons}
        print_json(summary | {"raced": [c.work for c in done if c.raced], "proposed": len(done), "file": str(path)})
    elif apply:
        print(
            f"Wrote {job.written:,} works and skipped {reasons.total():,}. To take it back: olclassify undo {job.run}"
        )
    else:
        cap = "" if settings.bot_approval else f", for {UNAPPROVED_WORKS} works in all until 'bot_approval' is set"
        print(f"Dry run: {len(done):,} works would change, as {path} shows exactly. --apply writes them{cap}.")


@app.command(rich_help_panel=PANEL)
def undo(context: typer.Context, run: str, as_json: Json = False) -> None:
    """Remove the subjects that an export added. People's later edits stay."""
    from olclassify.export import undoing

    settings, db = store_of(context)
    outcomes = Counter(change.outcome for change in _show(undoing.undo(db, settings, run), as_json))
    undone = outcomes.pop(undoing.UNDONE, 0)
    if as_json:
        print_json({"run": run, "undone": undone, "skipped": outcomes.total(), "reasons": outcomes})
    else:
        print(f"Undid {undone:,} works and skipped {outcomes.total():,}")
    if stuck := [reason for reason in outcomes if reason not in (undoing.GONE, undoing.DELETED)]:
        raise ServiceError(f"Some works still have this run's subjects: {'; '.join(stuck)}")


@review.command("export")
def export_sheet(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(help="A new CSV file. Default: standard output.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="Rows.")] = 1_000,
) -> None:
    """Write the queue as a CSV file, the most useful first. Put yes or no under 'decision', or give a 'correction'."""
    from olclassify.errors import InputError
    from olclassify.export.queue import queue
    from olclassify.export.sheet import write_sheet
    from olclassify.files import atomic

    if file and file.exists():
        raise InputError(f"{file} exists, and may hold somebody's decisions; name another file")
    settings, db = store_of(context)
    questions = queue(db, settings, limit)
    with atomic(file) if file else nullcontext(sys.stdout.buffer) as sheet:
        write_sheet(db, questions, sheet)
    typer.echo(f"{len(questions):,} rows to review. Then: olclassify review import {file or 'FILE'}", err=True)


@review.command("import")
def import_(context: typer.Context, file: Path, as_json: Json = False) -> None:
    """Read the decisions back. Approved subjects go out with the next export, and classes train the next model."""
    from olclassify.export.sheet import import_sheet

    settings, db = store_of(context)
    counts = import_sheet(db, file, settings.load_outline())
    if as_json:
        print_json(counts)
    else:
        print(
            ", ".join(f"{name}: {count:,}" for name, count in sorted(counts.items())) or "The file holds no decisions"
        )
