"""Commands for deciding what is not sure enough to be written unattended."""

import getpass
import sys
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from olclassify.commands.options import Json, list_changed_books, plain, print_json, print_table, store_of
from olclassify.errors import InputError

app = typer.Typer()
review = typer.Typer(help="Decide on what is not sure enough to be written unattended.", no_args_is_help=True)
app.add_typer(review, name="review", rich_help_panel="Write back")

Reviewer = Annotated[str, typer.Option(help="The name to record. Default: your login name.", show_default=False)]


class Kind(StrEnum):
    subjects = "subject"
    classes = "class"


@review.command("export")
def export_sheet(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(help="A new CSV file. Default: standard output.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="Rows. A book's rows stay together.")] = 1_000,
    kind: Annotated[Kind | None, typer.Option(case_sensitive=False, help="Only questions of this kind.")] = None,
    code: Annotated[str, typer.Option("--class", help="Only books in this class, such as Q or QK.")] = "",
    heading: Annotated[str, typer.Option(help="Only proposed headings that contain this.")] = "",
) -> None:
    """Write the queue as a CSV file, book by book. Put yes or no under 'decision', or give a 'correction'."""
    from itertools import accumulate

    from olclassify.files import atomic
    from olclassify.review.queue import Filter, waiting
    from olclassify.review.sheet import write_sheet
    from olclassify.services.lists import load_curator

    if file and file.exists():
        raise InputError(f"{file} exists, and may hold somebody's decisions; name another file")
    settings, db = store_of(context)
    list_changed_books(db, settings)
    cards, total = waiting(db, load_curator(settings), limit, Filter(kind or "", code, heading))
    cards = cards[: max(sum(rows <= limit for rows in accumulate(len(card.questions) for card in cards)), 1)]
    with atomic(file) if file else nullcontext(sys.stdout.buffer) as sheet:
        write_sheet(db, cards, sheet)
    rows = f"{sum(len(card.questions) for card in cards):,} rows, for {len(cards):,} of the {total:,} books that wait"
    typer.echo(f"{rows}. Then: olclassify review import {file or 'FILE'}", err=True)


@review.command("import")
def import_(context: typer.Context, file: Path, reviewer: Reviewer = "", as_json: Json = False) -> None:
    """Read the decisions back. Approved subjects go out with the next export, and classes train the next model."""
    from olclassify.registry.home_models import known_headings
    from olclassify.review.corrections import CorrectionReader
    from olclassify.review.deciding import MAX_NAME
    from olclassify.review.sheet import import_sheet
    from olclassify.services.lists import load_curator

    settings, db = store_of(context)
    reader = CorrectionReader(load_curator(settings), known_headings(db, settings))
    counts = import_sheet(db, file, reader, (reviewer or getpass.getuser())[:MAX_NAME])
    if as_json:
        print_json(counts)
    else:
        print(
            ", ".join(f"{name}: {count:,}" for name, count in sorted(counts.items())) or "The file holds no decisions"
        )


@review.command()
def history(
    context: typer.Context,
    limit: Annotated[int, typer.Option(min=1)] = 50,
    reviewer: Annotated[str, typer.Option(help="Only this reviewer's.")] = "",
    as_json: Json = False,
) -> None:
    """List the decisions that were made, the newest first."""
    from olclassify.review import deciding

    found = deciding.history(store_of(context)[1], limit, None, **({"reviewer": reviewer} if reviewer else {}))
    if as_json:
        for decision in found:
            print_json(decision)
    elif found:
        rows = [
            (str(d["id"]), d["time"][:16], d["reviewer"], d["title"][:60], d["summary"], d["taken_back"]) for d in found
        ]
        print_table("Decisions", ["Id", "Time (UTC)", "Reviewer", "Book", "Decision", "Taken back by"], rows)
    else:
        print("Nothing has been decided yet")


@review.command("undo")
def take_back(
    context: typer.Context,
    decision: Annotated[int, typer.Argument(min=1, max=2**62, help="Its id in 'review history'.")],
    reviewer: Reviewer = "",
) -> None:
    """Take a decision back. A subject that an export has already written stays on Open Library."""
    from olclassify.review import deciding
    from olclassify.services.lists import load_curator

    settings, db = store_of(context)
    name = (reviewer or getpass.getuser())[: deciding.MAX_NAME]
    taken = deciding.take_back(db, load_curator(settings), decision, name)
    print(plain(f"Took back decision {taken.id}, in which {taken.reviewer or 'somebody'} {deciding.summary(taken)}"))
