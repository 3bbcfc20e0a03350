"""Examples from a library's own files of records, or from a folder of Open Library's dumps."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import structs

from olclassify.book import Book, Example
from olclassify.errors import InputError, describe
from olclassify.formats.detection import open_records
from olclassify.formats.fields import column_names
from olclassify.formats.record_file import Item, Options, Place, has_class
from olclassify.formats.texts import read_file
from olclassify.progress import Progress, log

NO_CALL_NUMBER, NO_LC_CLASS = "it has no call number", "its call number is no LC class"


def read(*paths: str | Path, columns: Iterable[str] = (), call_number_field: str | None = None) -> "Examples":
    """Return the classed books of some files of records or folders of dumps. They are read as they are needed.

    `columns` name a table's unusual ones, as in "title=Heading". `call_number_field` is a MARC tag, or a subfield such
    as "949a".
    """
    place = Place.named(call_number_field) if call_number_field else None
    return Examples(list(map(Path, paths)), Options(column_names(columns), place))


class Examples:
    """Once they have been gone through, `skipped` counts by reason the records that were left out."""

    def __init__(self, paths: list[Path], options: Options) -> None:
        self.paths, self._options = paths, options
        self.count = 0
        self.skipped: Counter[str] = Counter()
        self._other_mark = ""  # the first call number that is no LC class
        for path in paths:
            path.stat()  # so that a misspelt name fails before the others are read

    def __iter__(self) -> Iterator[Example]:
        self.count = 0
        self.skipped = Counter()
        for path in self.paths:
            for example in self._in_dumps(path) if path.is_dir() else self._in_file(path):
                self.count += 1
                yield example
        if not self.count:
            raise InputError(self._why_none())

    def _why_none(self) -> str:
        names = ", ".join(map(str, self.paths))
        if self.skipped[NO_LC_CLASS]:
            return f"The call numbers of {names}, such as '{self._other_mark[:40]}', are no Library of Congress classes"
        if self.skipped[NO_CALL_NUMBER]:
            return f"No record of {names} has a call number; say where they are with --column or --call-number-field"
        return f"{names} holds no book that can be read" + "".join(f": {why}" for why, _ in self.skipped.most_common(1))

    def _in_file(self, path: Path) -> Iterator[Example]:
        progress = Progress(f"Reading {path.name}", unit="records")
        with path.open("rb") as file:
            if not (records := open_records(file, str(path), self._options)):
                raise InputError(
                    f"{path} is one text, and no file of records; list texts in a table with their classes"
                )
            items = records.items()
            for remark in records.remarks:
                log.info("%s", remark)
            for item in items:
                if reason := self._why_skipped(item):
                    self.skipped[reason] += 1
                elif item.book:
                    yield _example_of(item.book, item, path)
                progress.advance(bool(item.book))

    def _why_skipped(self, item: Item) -> str | None:
        if not (book := item.book):
            return item.problem
        if not has_class(book):
            self._other_mark = self._other_mark or "".join([*book.classes, *book.dewey][:1])
            return NO_LC_CLASS if book.classes or book.dewey else NO_CALL_NUMBER
        return None if book.title or book.text or item.text_file or book.subjects else "it has no title and no text"

    def _in_dumps(self, folder: Path) -> Iterator[Example]:
        """Join editions to their works and authors as a nightly run does, in a store that is then thrown away."""
        from olclassify.registry.training_set import training_examples
        from olclassify.services.openlibrary import loading
        from olclassify.services.openlibrary.budget import Budget
        from olclassify.settings import Settings
        from olclassify.store import open_database, state

        with tempfile.TemporaryDirectory() as home:
            settings = Settings.model_construct(home=Path(home), dumps=folder)
            db = open_database(settings, create=True)
            works = 0
            try:
                loading.load_newest(db, settings)
                for example in training_examples(db, settings.books_per_class, Budget.of(settings)):
                    works += 1
                    yield example
                dump = state.DUMP.get(db)
            finally:
                db.engine.dispose()
        editions = dump["rows"]["editions"]
        classed = dump["census"]["classes"]
        self.skipped += Counter({NO_CALL_NUMBER: editions - classed, "its work is there already": classed - works})


def _example_of(book: Book, item: Item, source: Path) -> Example:
    example = Example(*structs.astuple(book))
    example.id = item.id or f"{source.name}, {item.place}"
    example.marc_headings = list(item.marc_headings)
    if item.text_file and example.text is None:
        try:
            example.text = read_file(source.parent / item.text_file)
        except (InputError, OSError) as error:
            log.warning("%s, %s, is taken without its text: %s", source.name, item.place, describe(error))
    return example
