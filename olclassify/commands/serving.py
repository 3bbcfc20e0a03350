"""Commands for finding books like others, and for serving the pages."""

from pathlib import Path
from typing import Annotated, Any

import typer

from olclassify.commands.options import Json, list_changed_books, print_json, print_table, store_if_any, store_of
from olclassify.errors import InputError, describe

app = typer.Typer()


@app.command(rich_help_panel="Results")
def similar(
    context: typer.Context,
    editions: Annotated[list[str] | None, typer.Argument(help="Such as OL123M; or a work's key, or an ISBN.")] = None,
    file: Annotated[Path | None, typer.Option(help="Any text instead; - is standard input.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=200)] = 10,
    per_author: Annotated[int, typer.Option(min=0, help="At most this many by one author; 0 for no cap.")] = 2,
    readable: Annotated[bool, typer.Option("--readable", help="Only books whose text is open.")] = False,
    as_json: Json = False,
) -> None:
    """List books like an edition or a text, and say why each is alike."""
    import msgspec

    from olclassify.book import Book
    from olclassify.classify.books import classify_and_match
    from olclassify.formats.texts import read_file
    from olclassify.listing.finding import edition_of
    from olclassify.records import edition_key
    from olclassify.registry.home_models import current_files
    from olclassify.similar.editions import like_edition

    if not editions and not file:
        raise InputError("Name an edition, such as OL123M, or give a text with --file")
    settings, db = store_of(context)
    current_files(db, settings.home).manifest()
    failed = False

    def show(about: dict[str, Any], name: str, books: list[Any]) -> None:
        if as_json:
            print_json(about | {"similar": msgspec.to_builtins(books)})
            return
        why = ["; ".join([*b.why.classes[:1], *b.why.subjects[:2], ", ".join(b.why.phrases[:3])]) for b in books]
        rows = [(b.edition[7:], b.title, b.score, shared) for b, shared in zip(books, why, strict=True)]
        print_table(f"Like {name}", ["Edition", "Title", "Score", "In common"], rows)
        if not books:
            print(f"Nothing is like {name}" + (f": {about['reason']}" if about.get("reason") else ""))

    for edition in editions or []:
        try:
            id = edition_of(db, edition)
            show(
                {"edition": edition_key(id)},
                edition_key(id),
                like_edition(db, settings, id, limit, per_author, readable),
            )
        except InputError as error:
            typer.echo(f"olclassify: {describe(error)}", err=True)
            failed = True
    if file:
        said, books = classify_and_match(db, settings, Book(text=read_file(file)), limit, per_author)
        show({"edition": None, "file": str(file), "reason": said.reason}, str(file), books)
    raise typer.Exit(failed)


@app.command(rich_help_panel="Results")
def serve(
    context: typer.Context,
    host: Annotated[str, typer.Option(help="Give 0.0.0.0 to be reached from other machines.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
) -> None:
    """Serve the pages, the API and the widget."""
    from olclassify.web.app import serve

    settings, db = store_if_any(context)
    if db:
        list_changed_books(db, settings)
    serve(settings, db, host, port)
