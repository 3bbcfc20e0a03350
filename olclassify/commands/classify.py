"""The command that classifies whatever a user has in hand: texts, files of records, editions, or one typed record."""

import io
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated, Any

import typer

from olclassify.commands.options import Json, plain, print_json, store_if_any
from olclassify.errors import InputError, describe

if TYPE_CHECKING:
    from olclassify.book import Book
    from olclassify.formats.record_file import RecordFile
    from olclassify.settings import Settings
    from olclassify.store import Database

app = typer.Typer()
Repeated = list[str] | None


@app.command(rich_help_panel="Results")
def classify(
    context: typer.Context,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE|KEY|ISBN]...",
            help="A text (plain, HTML, PDF, EPUB); records (MARC, CSV, TSV, XLSX, JSON Lines); "
            "an edition such as OL123M; or - for standard input.",
        ),
    ] = None,
    title: Annotated[str, typer.Option(help="The book's title.")] = "",
    author: Annotated[Repeated, typer.Option(help="May be repeated.")] = None,
    subject: Annotated[Repeated, typer.Option(help="May be repeated.")] = None,
    dewey: Annotated[Repeated, typer.Option(help="Such as 587.3.")] = None,
    genre: Annotated[Repeated, typer.Option(help="Such as Fiction, Drama or Poetry.")] = None,
    output: Annotated[Path | None, typer.Option(help="Write a file of records again, with the results added.")] = None,
    best_guess: Annotated[
        bool, typer.Option("--best-guess", help="Also add what is not accepted, marked as a guess.")
    ] = False,
    column: Annotated[
        Repeated, typer.Option(metavar="FIELD=COLUMN", help="Name a table's column, as in title=Heading.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Classify a text, a file of records, an edition, or one record given by its title, subjects or Dewey number."""
    from olclassify.book import Book
    from olclassify.formats.fields import column_names
    from olclassify.jobs.registry import current_model

    if not inputs and not (title or subject or dewey):
        raise InputError("Give a file, an edition such as OL123M, or a record with --title, --subject or --dewey")
    if output and len(inputs or []) != 1:
        raise InputError("--output takes one file of records at a time")
    settings, db = store_if_any(context)
    current_model(db, settings)
    typed = Book(title, authors=author or [], subjects=subject or [], dewey=dewey or [], genres=genre or [])
    job, failed = _Job(db, settings, typed, column_names(column or []), output, best_guess, as_json), False
    for name in inputs or [""]:
        try:
            job.classify(name)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            typer.echo(f"olclassify: {describe(error)}", err=True)
            failed = True
    raise typer.Exit(failed)


@dataclass
class _Job:
    db: "Database | None"
    settings: "Settings"
    typed: "Book"
    columns: dict[str, str]
    output: Path | None
    best_guess: bool
    as_json: bool

    def classify(self, name: str) -> None:
        from msgspec.structs import replace

        from olclassify.browse.editions import NAME, book_named
        from olclassify.browse.texts import classify_book
        from olclassify.formats.detection import open_records
        from olclassify.formats.texts import MAX_FILE_BYTES, extract_text
        from olclassify.records import edition_key

        known, is_key = (
            None,
            (NAME.fullmatch(name.rpartition("/")[2]) or "openlibrary.org/" in name) and not Path(name).exists(),
        )
        if not name:
            about, book = {"title": self.typed.title}, self.typed
        elif is_key:
            id, book, known = book_named(self.db, self.settings, name)
            about = {"edition": edition_key(id), "title": book.title}
        else:
            with sys.stdin.buffer if name == "-" else Path(name).open("rb") as opened:
                file = opened if opened.seekable() else io.BytesIO(piped := opened.read(MAX_FILE_BYTES + 1))
                if file is not opened and len(piped) > MAX_FILE_BYTES:
                    raise InputError(f"{name} is larger than {MAX_FILE_BYTES // 10**6} MB; save it as a file first")
                if records := open_records(file, name, self.columns):
                    self._classify_records(records)
                    return
                about, book = (
                    {"file": name},
                    replace(self.typed, text=extract_text(file.read(MAX_FILE_BYTES + 1), name)),
                )
        if self.output:
            raise InputError(f"--output is for a file of records, which {name} is not")
        (print_json if self.as_json else _print_book)(about | classify_book(self.db, self.settings, book, known=known))

    def _classify_records(self, records: "RecordFile") -> None:
        from olclassify.browse.backlogs import classify_items, result_of
        from olclassify.browse.texts import curator_for
        from olclassify.files import atomic
        from olclassify.formats.detection import kind_by_suffix
        from olclassify.jobs.registry import current_model

        if self.output and kind_by_suffix(self.output.name) not in (None, type(records)):
            raise InputError(f"--output writes the same format as {records.name}, which {self.output.name} is not")
        if self.output and self.output.exists():
            raise InputError(f"{self.output} exists, and is never replaced; name another file")
        model, counts = current_model(self.db, self.settings), Counter[str]()

        def shown() -> Iterator[Any]:
            for item, said in classify_items(model, curator_for(model, self.settings), records.items(), counts):
                if item.problem:
                    typer.echo(plain(f"{records.name}, {item.place}, is passed over: {item.problem}"), err=True)
                if self.as_json and (result := result_of(item, said)):
                    print_json({"file": records.name, **result})
                elif said and item.book and not self.output:
                    print(plain(f"{item.place:12} {_in_brief(item.book, said):40} {item.book.title[:70]}"))
                yield item, said
            if not counts["records"]:
                raise InputError(f"{records.name} holds no record that can be read")

        if self.output:
            with atomic(self.output) as file:
                records.write(shown(), file, self.best_guess)
        else:
            for _ in shown():
                pass
        summary = f"{counts['records']:,} records, of which {counts['accepted']:,} got an accepted class"
        summary += f"; {counts['unreadable']:,} could not be read" * bool(counts["unreadable"])
        typer.echo(f"{summary}." + f" Wrote {self.output}" * bool(self.output), err=True)


def _in_brief(book: "Book", said: Any) -> str:
    from olclassify.formats.record_file import has_class

    if has_class(book):
        return "already classed"
    if said.reason:
        return f"no class: {said.reason}"
    guess = said.numbers[0].number if said.numbers else said.best
    return f"{said.accepted or 'unsure':14} perhaps {guess}" if guess != said.accepted else said.accepted


def _print_book(result: Any) -> None:
    print(plain(result.get("file") or " ".join(filter(None, [result.get("edition"), result["title"]])) or "The record"))
    if result["reason"]:
        print(f"  No class: {result['reason']}")
        return
    lines = [
        ("Class", " / ".join(f"{step['code']} {step['caption']} ({step['score']:.0%})" for step in result["path"])),
        ("Accepted", result["accepted"] or "nothing; the model is not sure enough"),
        (
            "Or",
            ", ".join(
                f"{other['code']} ({other['score']:.0%})"
                for other in result["subclasses"][1:]
                if other["score"] >= 0.01
            ),
        ),
        *(
            (
                "Number",
                f"{n['number']} ({n['score']:.0%}), as for "
                + "; ".join(
                    f"{shorten(p['title'], 40, placeholder='…')} [{p['call_number']}]" for p in n["precedents"]
                ),
            )
            for n in result["numbers"]
        ),
        ("Subjects", "; ".join(f"{subject['heading']} ({subject['score']:.0%})" for subject in result["subjects"])),
        ("Evidence", "; ".join(result["evidence"])),
        *(("Near", f"{book['title']} [{', '.join(book['classes'])}] {book['edition']}") for book in result["nearest"]),
    ]
    for name, text in lines:
        if text:
            print(f"  {name:9}{plain(text)}")
