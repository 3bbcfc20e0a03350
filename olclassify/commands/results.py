"""Commands that show what has been learned."""

import sys
from contextlib import nullcontext
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from olclassify.commands.options import Json, list_changed_books, print_json, print_table, store_of
from olclassify.errors import InputError

app = typer.Typer()
PANEL = "Results"


class Format(StrEnum):
    jsonl = "jsonl"
    csv = "csv"
    marcxml = "marcxml"
    parquet = "parquet"
    solr = "solr"


@app.command(rich_help_panel=PANEL)
def predictions(
    context: typer.Context,
    format: Annotated[
        Format | None, typer.Option(case_sensitive=False, help="Default: by the output's name, or jsonl.")
    ] = None,
    output: Annotated[Path | None, typer.Option(help="Default: standard output.")] = None,
    classed_too: Annotated[
        bool, typer.Option("--all", help="Also classed editions whose work lacks subjects.")
    ] = False,
    since: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y"],
            metavar="YYYY-MM-DD",
            help="Only those made on or after a day.",
        ),
    ] = None,
    model: Annotated[str | None, typer.Option(help="Only those of one version.")] = None,
    code: Annotated[str | None, typer.Option("--class", help="Only those in a class, such as Q or QK.")] = None,
    accepted: Annotated[bool, typer.Option("--accepted", help="Only those with an accepted class.")] = False,
) -> None:
    """Print the current predictions for editions that have no class."""
    from olclassify.files import atomic
    from olclassify.formats.predictions import write_predictions
    from olclassify.listing.predictions import Selection, stored
    from olclassify.services.lists import load_curator

    settings, db = store_of(context)
    suffix = output.suffix.lower().removeprefix(".") if output else ""
    if not format and suffix in ("mrc", "marc", "mrk", "tsv", "xls", "xlsx"):
        raise InputError(f"Predictions are not written as .{suffix}; --format takes {', '.join(Format)}")
    format = format or Format.__members__.get({"xml": "marcxml"}.get(suffix, suffix), Format.jsonl)
    if format == Format.parquet and not output and sys.stdout.isatty():
        raise InputError("Parquet is not text; name a file with --output")
    curator = load_curator(settings)
    predicted = stored(
        db, curator, Selection(classed_too, model, since and since.date(), code, accepted, format == Format.solr)
    )
    with atomic(output) if output else nullcontext(sys.stdout.buffer) as file:
        write_predictions(predicted, format, file, curator.outline)


@app.command(rich_help_panel=PANEL)
def stats(
    context: typer.Context,
    code: Annotated[str | None, typer.Argument(help="A class or range to look inside, such as Q.")] = None,
    as_json: Json = False,
) -> None:
    """Count the stored works by class, by state and by science. Of those with no scan, only a sample is stored."""
    from olclassify.listing.stats import tables_of

    settings, db = store_of(context)
    list_changed_books(db, settings)
    for name, (title, table) in tables_of(db, settings.load_outline(), code).items():
        if as_json:
            for row in table.to_dict("records"):
                print_json({"table": name, **row})
        else:
            header = ["Code", "Caption", "Works", "Catalogued", "Predicted", "With text"]
            print_table(title, header, (table.head(10) if name.startswith("state") else table).itertuples(index=False))


@app.command(rich_help_panel=PANEL)
def ngrams(
    context: typer.Context,
    edition: Annotated[str, typer.Argument(help="Such as OL123M.")],
    limit: Annotated[int, typer.Option(min=0, help="Of each order; 0 for all.")] = 25,
    as_json: Json = False,
) -> None:
    """Show a book's commonest stems and longer n-grams."""
    from olclassify.classify.books import commonest_ngrams, document_of
    from olclassify.records import parse_key

    settings, db = store_of(context)
    document = document_of(db, parse_key(edition))
    for order in range(1, settings.ngram_order + 1):
        rows = commonest_ngrams(document, order, limit or None)
        if as_json:
            for term, words, count in rows:
                print_json({"order": order, "ngram": term, "words": words, "count": count})
        else:
            print_table(("Stems", "Bigrams", "Trigrams")[order - 1], ["N-gram", "As written", "Count"], rows)
