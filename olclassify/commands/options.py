"""What several commands share: settings, the store, and ways to print."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from olclassify.settings import Settings
    from olclassify.store import Database

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="FIELD=COLUMN", help="Name a table's column, as in title=Heading."),
]
CallNumberField = Annotated[
    str | None, typer.Option(metavar="TAG", help="Where your MARC records keep call numbers, such as 090 or 949a.")
]


def settings_of(context: typer.Context, **flags: Any) -> "Settings":
    from olclassify.settings import load_settings

    return load_settings(**context.obj | {name: value for name, value in flags.items() if value is not None})


def store_of(context: typer.Context) -> tuple["Settings", "Database"]:
    from olclassify.store import open_database

    settings = settings_of(context)
    return settings, open_database(settings)


def store_if_any(context: typer.Context) -> tuple["Settings", "Database | None"]:
    """Return the settings, and the store unless a model file is to be used with no home."""
    from olclassify.store.database import has_database

    settings = settings_of(context)
    return (settings, None) if settings.model_file and not has_database(settings) else store_of(context)


def list_changed_books(db: "Database", settings: "Settings") -> None:
    """List the works that have changed since the last run, unless a run is doing so."""
    from olclassify.files import is_locked
    from olclassify.store import backlog

    if next(backlog.pages(db, backlog.TO_LIST, 1), None) and not is_locked(settings.home, "run"):
        from olclassify.listing import relisting
        from olclassify.services.lists import load_curator

        relisting.catch_up(db, load_curator(settings))


def print_json(value: object) -> None:
    print(json.dumps(value))


def plain(text: object) -> str:
    """Return a catalogue's text on one line, with nothing in it that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(text))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a table. Floats are shares. Nothing is printed for no rows."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def cell(value: Any) -> Text:
        if isinstance(value, float):
            return Text(f"{value:.1%}" if value == value else "")
        return Text(f"{value:,}" if isinstance(value, int) else plain("" if value is None else value))

    if rows := list(rows):
        sides: list[Any] = ["right" if isinstance(value, int | float) else "left" for value in rows[0]]
        columns = (Column(name, justify=side, overflow="fold") for name, side in zip(header, sides, strict=True))
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for row in rows:
            table.add_row(*map(cell, row))
        console = Console()
        console.width = console.width if console.is_terminal else 140
        console.print(Text(f"\n{title}", style="bold"), table)
