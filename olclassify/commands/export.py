"""Commands that write to Open Library, or decide what will be written."""

import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from olclassify.commands.options import Json, plain, print_json, settings_of, store_of
from olclassify.errors import ServiceError

if TYPE_CHECKING:
    from olclassify.export.changes import Change

PANEL = "Write back"
app = typer.Typer()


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
            typer.echo(f"{change.work}: {change.raced}", err=True)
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
    import msgspec

    from olclassify.export import dry_run
    from olclassify.export.changes import PROPOSED, WRITTEN
    from olclassify.export.writing import CAPPED, UNAPPROVED_WORKS, Export
    from olclassify.files import atomic

    if apply and offline:
        raise typer.BadParameter("--offline is for a dry run")
    settings, db = store_of(context)
    job = Export(db, settings, limit, dry_run.read_reviewed(reviewed) if reviewed else None)
    changes = _show(job.apply() if apply else job.preview(offline), as_json)
    done = [change for change in changes if change.outcome in (WRITTEN, PROPOSED)]
    reasons = Counter(change.outcome for change in changes if change.outcome not in (WRITTEN, PROPOSED))
    # A dry run of a reviewed file must not replace that file.
    name = job.run if apply else "dry-run-of-reviewed" if reviewed else "dry-run"
    path = settings.home / "exports" / f"{name}.jsonl"
    if name:
        with atomic(path) as file:
            file.write(msgspec.json.Encoder().encode_lines(done))
    if not apply:
        dry_run.write_page(path.with_suffix(".html"), done, db, settings)
    if job.is_capped:
        typer.echo(CAPPED, err=True)
    if as_json:
        summary: dict[str, object] = {
            "run": job.run,
            "written": job.written,
            "skipped": reasons.total(),
            "reasons": reasons,
        }
        summary |= {"raced": [change.work for change in done if change.raced], "proposed": len(done)}
        print_json(summary | {"file": name and str(path), "page": None if apply else str(path.with_suffix(".html"))})
    elif apply:
        undoing = f" To take it back: olclassify undo {job.run}" if job.written else ""
        print(f"Wrote {job.written:,} works and skipped {reasons.total():,}.{undoing}")
    else:
        cap = "" if settings.bot_approval else f", for {UNAPPROVED_WORKS} works in all until 'bot_approval' is set"
        print(f"Dry run: {len(done):,} works would change, as {path} shows exactly. --apply writes them{cap}.")
        print(f"A page for people to review: {path.with_suffix('.html')}")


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


@app.command(rich_help_panel=PANEL)
def authority(context: typer.Context) -> None:
    """Download the Library of Congress's subject headings now. Only those may be written unattended."""
    from olclassify.curation.lists import download_authority

    print(f"{download_authority(settings_of(context)):,} headings and parts of headings may be written unattended")
