"""The command that classifies whatever a user has in hand: texts, files of records, editions, or one typed record."""

import io
import sys
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated, Any

import typer

from olclassify.commands.options import CallNumberField, Columns, Json, plain, print_json, store_if_any
from olclassify.errors import InputError, NoTitles, describe
from olclassify.progress import amount, log

if TYPE_CHECKING:
    from olclassify.book import Book
    from olclassify.formats.record_file import Options, RecordFile
    from olclassify.settings import Settings
    from olclassify.store import Database

app = typer.Typer()
Repeated = list[str] | None
_SIMILAR = 5  # books that are printed


@app.command(rich_help_panel="Results")
def classify(
    context: typer.Context,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE|FOLDER|KEY|ISBN]...",
            help="Texts (plain, HTML, PDF, EPUB); records (MARC, CSV, TSV, XLSX, JSON); "
            "an edition such as OL123M; or - for standard input.",
        ),
    ] = None,
    title: Annotated[str, typer.Option(help="The book's title.")] = "",
    author: Annotated[Repeated, typer.Option(help="May be repeated.")] = None,
    subject: Annotated[Repeated, typer.Option(help="May be repeated.")] = None,
    dewey: Annotated[Repeated, typer.Option(help="Such as 587.3.")] = None,
    genre: Annotated[Repeated, typer.Option(help="Such as Fiction, Drama or Poetry.")] = None,
    output: Annotated[
        Path | None, typer.Option(help="Write the records again with the results added; or a table of the texts.")
    ] = None,
    best_guess: Annotated[
        bool, typer.Option("--best-guess", help="Also add what is not accepted, marked as a guess.")
    ] = False,
    unsure: Annotated[
        Path | None, typer.Option(help="Write the records that got no class to this file too, for a person.")
    ] = None,
    notes: Annotated[bool, typer.Option("--notes", help="Add the evidence to MARC records, in a public 590.")] = False,
    column: Columns = None,
    call_number_field: CallNumberField = None,
    as_json: Json = False,
) -> None:
    """Classify a text, a file of records, an edition, or one record given by its title, subjects or Dewey number."""
    from olclassify.book import Book
    from olclassify.formats.fields import column_names
    from olclassify.formats.record_file import Options, Place
    from olclassify.registry.home_models import current_model

    if not inputs and not (title or subject or dewey):
        raise InputError("Give a file, an edition such as OL123M, or a record with --title, --subject or --dewey")
    if output and not inputs:
        raise InputError("--output takes a file of records, or some texts")
    if unsure and not output:
        raise InputError("--unsure goes with --output")
    place = Place.named(call_number_field) if call_number_field else None
    options = Options(column_names(column or []), place, best_guess, notes)
    settings, db = store_if_any(context)
    current_model(db, settings)
    typed = Book(title, authors=author or [], subjects=subject or [], dewey=dewey or [], genres=genre or [])
    job = _Job(db, settings, typed, options, output, unsure, as_json)
    failed = False
    if any(Path(name).is_dir() for name in inputs or []) or (output and len(inputs or []) > 1):
        job.classify_corpus(list(map(Path, inputs or [])))
        return
    for name in inputs or [""]:
        try:
            job.classify(name)
        except BrokenPipeError:
            raise
        except Exception as error:  # one bad file does not stop those after it
            log.debug("Traceback", exc_info=True)
            advice = "; name it, as in --column title=Heading" if isinstance(error, NoTitles) else ""
            typer.echo(f"olclassify: {describe(error)}{advice}", err=True)
            failed = True
    raise typer.Exit(failed)


@dataclass
class _Job:
    db: "Database | None"
    settings: "Settings"
    typed: "Book"
    options: "Options"
    output: Path | None
    unsure: Path | None
    as_json: bool

    def classify(self, name: str) -> None:
        from msgspec.structs import replace

        from olclassify.analysis.identifiers import isbns_in
        from olclassify.classify.books import classify_book
        from olclassify.classify.editions import NAME, book_named
        from olclassify.formats.detection import open_records
        from olclassify.formats.texts import MAX_FILE_BYTES, extract_text
        from olclassify.records import edition_key

        known = None
        is_key = (NAME.fullmatch(name.rpartition("/")[2]) or "openlibrary.org/" in name) and not Path(name).exists()
        if not name:
            about = {"title": self.typed.title}
            book = self.typed
        elif is_key and not self.db and (by_isbn := replace(self.typed, isbns=isbns_in(name))).isbns:
            about = {"title": name}
            book = by_isbn
        elif is_key:
            id, book, known = book_named(self.db, self.settings, name)
            about = {"edition": edition_key(id), "title": book.title}
        else:
            with sys.stdin.buffer if name == "-" else Path(name).open("rb") as opened:
                file = opened if opened.seekable() else io.BytesIO(piped := opened.read(MAX_FILE_BYTES + 1))
                if file is not opened and len(piped) > MAX_FILE_BYTES:
                    raise InputError(f"{name} is larger than {MAX_FILE_BYTES // 10**6} MB; save it as a file first")
                if records := open_records(file, name, self.options):
                    self._classify_records(records)
                    return
                if self.output and name != "-":
                    self.classify_corpus([Path(name)])
                    return
                about = {"file": name}
                book = replace(self.typed, text=extract_text(file.read(MAX_FILE_BYTES + 1), name))
        if self.output:
            raise InputError(f"--output is for a file of records, which {name} is not")
        (print_json if self.as_json else _print_book)(about | classify_book(self.db, self.settings, book, known=known))

    def classify_corpus(self, paths: list[Path]) -> None:
        from olclassify.classify.books import curator_for
        from olclassify.classify.corpus import TextResult, classify_texts, texts_in, write_table
        from olclassify.files import finished_first
        from olclassify.registry.home_models import current_model

        if self.output and self.output.suffix.lower() not in (".csv", ".tsv"):
            raise InputError("--output takes one file of records at a time; for texts, name a .csv or .tsv file")
        _check_new(self.output)
        model = current_model(self.db, self.settings)
        files = texts_in(paths)
        counts = Counter[str]()

        def shown() -> Iterator[TextResult]:
            for result in classify_texts(model, curator_for(model, self.settings), files, self.settings.workers):
                file, said, language, problem = result
                counts.update(texts=bool(said), accepted=bool(said and said.accepted))
                if problem:
                    typer.echo(plain(f"Passed over: {problem}"), err=True)
                if self.as_json:
                    print_json(
                        {"file": file, "language": language, **(said.to_dict() if said else {"problem": problem})}
                    )
                elif said and not self.output:
                    print(plain(f"{_in_brief(self.typed, said):46} {file}"))
                yield result
            if not counts["texts"]:
                raise InputError("None of those files is a text that can be read")

        if self.output:
            with finished_first(self.output) as table:
                write_table(shown(), table, "\t" if self.output.suffix.lower() == ".tsv" else ",")
        else:
            deque(shown(), maxlen=0)
        summary = f"Of {amount(len(files), 'files')}, {counts['texts']:,} could be read as texts"
        summary += f", and {counts['accepted']:,} got an accepted class."
        typer.echo(f"{summary} Wrote {self.output}" if self.output else summary, err=True)

    def _classify_records(self, records: "RecordFile") -> None:
        from olclassify.classify.books import curator_for
        from olclassify.classify.files import Tally, classify_items, result_of
        from olclassify.files import finished_first
        from olclassify.registry.home_models import current_model

        outputs = self._outputs_for(records)
        model = current_model(self.db, self.settings)
        tally = Tally()

        def shown() -> Iterator[Any]:
            for item, said in classify_items(model, curator_for(model, self.settings), records.items()):
                while records.remarks:
                    typer.echo(plain(records.remarks.pop(0)), err=True)
                tally.add(item, said)
                if item.problem:
                    typer.echo(plain(f"{records.name}, {item.place}, is passed over: {item.problem}"), err=True)
                if self.as_json and (result := result_of(item, said)):
                    print_json({"file": records.name, **result})
                elif said and item.book and not self.output:
                    print(plain(f"{item.place:12} {_in_brief(item.book, said):46} {item.book.title[:64]}"))
                yield item, said
            if not tally.records:
                raise InputError(f"{records.name} holds no record that can be read")

        with ExitStack() as stack:
            if files := [stack.enter_context(finished_first(path)) for path in outputs]:
                records.write(shown(), *files)
            else:
                deque(shown(), maxlen=0)
        typer.echo(f"{tally} Wrote {' and '.join(map(str, outputs))}" if outputs else str(tally), err=True)

    def _outputs_for(self, records: "RecordFile") -> list[Path]:
        from olclassify.formats.detection import kind_by_suffix

        outputs = [path for path in (self.output, self.unsure) if path]
        for path in outputs:
            if kind_by_suffix(path.name) not in (None, type(records), kind_by_suffix(records.name)):
                raise InputError(f"--output writes the same format as {records.name}, which {path.name} is not")
            _check_new(path)
        if len({path.resolve() for path in outputs}) < len(outputs):
            raise InputError("--unsure and --output must name two files")
        if self.unsure and not records.can_be_divided:
            raise InputError(f"--unsure cannot divide {records.name}; sort the output by its status instead")
        return outputs


def _check_new(path: Path | None) -> None:
    if path and path.exists():
        raise InputError(f"{path} exists, and is never replaced; name another file")


def _in_brief(book: "Book", said: Any) -> str:
    from olclassify.formats.record_file import has_class

    if has_class(book):
        return "already classed"
    if said.reason:
        return f"no class: {said.reason}"
    if said.call_number_status in ("copied", "accepted"):
        return f"{said.accepted:14} {said.call_number_status} {said.call_number}"
    guess = said.call_number or (said.numbers[0].number if said.numbers else said.best)
    return f"{said.accepted or 'unsure':14} perhaps {guess}" if guess != said.accepted else said.accepted


def _print_book(result: Any) -> None:
    from olclassify.prediction import numbers_to_show

    print(plain(result.get("file") or " ".join(filter(None, [result.get("edition"), result["title"]])) or "The record"))
    if result["reason"]:
        print(f"  No class: {result['reason']}")
        return
    path = (f"{step['code']} {step['caption']} ({step['score']:.0%})" for step in result["path"])
    others = (f"{own['code']} ({own['score']:.0%})" for own in result["subclasses"][1:] if own["score"] >= 0.01)
    lines = [
        ("Class", " / ".join(path)),
        ("Accepted", result["accepted"] or "nothing; the model is not sure enough"),
        ("Note", (result["note"] or "")[:1].upper() + (result["note"] or "")[1:]),
        ("Or", ", ".join(others)),
    ]
    if result["call_number"]:
        how = f"{result['call_number_status']}, {result['call_number_score']:.0%}"
        lines.append(("Shelve", f"{result['call_number']} ({how})"))
    for number in numbers_to_show(result):
        books = (f"{shorten(p['title'], 40, placeholder='…')} [{p['call_number']}]" for p in number["precedents"])
        lines.append(("Number", f"{number['number']} ({number['score']:.0%}), as for {'; '.join(books)}"))
    lines.append(("Subjects", "; ".join(f"{own['heading']} ({own['score']:.0%})" for own in result["subjects"])))
    lines.append(("Evidence", "; ".join(result["evidence"])))
    lines += [("Like", f"{book['title']} {book['edition']}") for book in result["similar"][:_SIMILAR]]
    for name, text in lines:
        if text:
            print(f"  {name:9}{plain(text)}")
