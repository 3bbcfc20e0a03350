"""Add another site's ids to editions, where an ISBN ties exactly one id to exactly one edition."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from olclassify.analysis.identifiers import isbns_in
from olclassify.errors import InputError
from olclassify.export.changes import NOTHING_LEFT, PROPOSED, Change, NothingToAdd, Unwritable, read_edition
from olclassify.export.editing import Edit, comment_for, entries_for, values_of
from olclassify.export.job import Job
from olclassify.formats.detection import workbook_kind
from olclassify.formats.fields import column_names, plain_name
from olclassify.formats.record_file import Options
from olclassify.formats.tables import Delimited
from olclassify.progress import log
from olclassify.records import edition_key, stand_in
from olclassify.services.archive.client import Archive
from olclassify.services.openlibrary import dumps, parsing
from olclassify.services.openlibrary.bot import Bot
from olclassify.services.openlibrary.client import Json, OpenLibrary
from olclassify.services.openlibrary.rows import ParseStats, file_blocks, split_rows
from olclassify.settings import Settings
from olclassify.store import Database, ledger
from olclassify.store.database import batches

_ROUNDED = re.compile(r"\d[.,]\d+e\+?\d+", re.I)


@dataclass(slots=True)
class Match:
    line: int
    id: str
    isbns: set[str]
    reason: str = ""  # why it is not written
    editions: set[int] = field(default_factory=set)  # that have one of its ISBNs

    @property
    def edition(self) -> int:
        return next(iter(self.editions))


def read_ids(path: Path, column: str, isbn_columns: Sequence[str] = ()) -> list[Match]:
    """Return each row of a table of ISBNs and ids, with the reason if it cannot be used."""
    wanted = plain_name(column)
    of_isbns = set(map(plain_name, isbn_columns)) or {name for name, own in column_names().items() if own == "isbns"}

    def is_header(names: list[str]) -> int:
        has_isbns = of_isbns <= set(names) if isbn_columns else not of_isbns.isdisjoint(names)
        return names.count(wanted) == 1 and has_isbns

    with path.open("rb") as file:
        tables = (workbook_kind(file) or Delimited)(file, str(path), Options()).tables(is_header)
        if len(tables) > 1:
            raise InputError(f"{path} has the column '{column}' on several sheets; put the rows on one")
        if not tables:
            raise InputError(f"{path} has no header with one column '{column}' and one of ISBNs; see --isbn-column")
        header, rows = tables[0].header, tables[0].rows
        log.info("Columns of ISBNs: %s", ", ".join(name for name in header.names if name in of_isbns))
        filled = (row for row in rows if row.cells is None or (any(row.cells) and row.cells != header.cells))
        names = header.names
        return [_match(row.number, names, row.cells, wanted, of_isbns) for row in filled]


def _match(line: int, names: list[str], cells: list[Any] | None, column: str, of_isbns: set[str]) -> Match:
    if cells is None or any(cells[len(names) :]):
        return Match(line, "", set(), "its cells do not match the header")
    pairs = [(name, str(cell).strip("=\"' \t\xa0")) for name, cell in zip(names, cells, strict=False)]
    id = dict(pairs).get(column, "").removesuffix(".0")  # as pandas writes a column that has gaps
    written = [cell for name, cell in pairs if cell and name in of_isbns]
    isbns = {isbn for cell in written if not _ROUNDED.fullmatch(cell) for isbn in isbns_in(cell)}
    if not re.fullmatch(r"[\w-]{1,100}", id):
        return Match(line, id, isbns, f"'{id[:40]}' is no id" if id else "it has no id")
    if isbns or not written:
        return Match(line, id, isbns, "" if isbns else "it has no ISBN")
    if rounded := next(filter(_ROUNDED.fullmatch, written), None):
        return Match(line, id, isbns, f"a spreadsheet has rounded its ISBN to {rounded}")
    return Match(line, id, isbns, f"'{written[0][:40]}' is no ISBN: its length or its check digit is wrong")


def find_editions(matches: Sequence[Match], dump: Path) -> None:
    """Give each row the editions of a dump that have its ISBNs, and a reason unless the match is one to one."""
    by_isbn = defaultdict(list)
    total = ParseStats()
    for match in (match for match in matches if not match.reason):
        for isbn in match.isbns:
            by_isbn[isbn].append(match)
    for block in file_blocks(dump):
        stats = ParseStats()
        for line, id, _, _, data in split_rows(block, b"/type/edition", stats):
            try:
                fields = parsing.decode(data) if b'"isbn_1' in data else None
            except (ValueError, RecursionError):
                stats.reject(line, id)
                continue
            for match in (m for isbn in parsing.isbns_of(fields) for m in by_isbn.get(isbn, ())) if fields else ():
                match.editions.add(id)
        total.add(stats, dump.name)
    total.check(dump.name)
    pairs = {(match.id, edition) for match in matches for edition in match.editions}
    editions_of = Counter(id for id, _ in pairs)
    ids_of = Counter(edition for _, edition in pairs)
    seen = set()
    for match in (match for match in matches if not match.reason):
        if len(match.editions) != 1:
            match.reason = "its ISBN is on several editions" if match.editions else "no edition has its ISBN"
        elif editions_of[match.id] > 1 or ids_of[match.edition] > 1:
            match.reason = (
                "the table gives its id to several editions"
                if editions_of[match.id] > 1
                else "the table gives its edition several ids"
            )
        elif match.id in seen:
            match.reason = "it repeats an earlier row"
        seen.add(match.id if not match.reason else "")


def editions_dump(settings: Settings) -> Path:
    """Return the newest editions file: in the folder of dumps, or downloaded into the home."""
    if settings.dumps:
        return dumps.in_folder(settings.dumps)[0].files["editions"]
    date = OpenLibrary(settings).latest_dump()
    return dumps.download(Archive(settings), date, settings.home / "dumps", ["editions"]).files["editions"]


class IdentifierExport(Job[Match]):
    kind = "identifiers"

    def __init__(
        self, db: Database, settings: Settings, name: str, matches: Sequence[Match], limit: int | None
    ) -> None:
        super().__init__(db, settings, limit or settings.max_exports)
        self._name = name
        self._field = f"identifiers.{name}"
        self._matches = matches

    def unmatched(self) -> Iterator[Change]:
        return (Change(None, match.reason, line=match.line) for match in self._matches if match.reason)

    def _due(self) -> list[Match]:
        """Return the matches that were never sent. One that was undone, or that somebody removed, stays off."""
        sent = {(e.written_to, e.heading) for e in ledger.in_field(self._db, self._field) if e.closes(e.revision)}
        return [
            match for match in self._matches if not match.reason and (stand_in(match.edition), match.id) not in sent
        ]

    def _target(self, due: Match) -> int:
        return stand_in(due.edition)

    def _plan_live(self, bot: Bot, due: Match) -> tuple[Change, Edit]:
        return self._plan(due, bot.record)

    def _plan(self, match: Match, read: Callable[[str], Json | None]) -> tuple[Change, Edit]:
        record = read_edition(read, match.edition)
        run = self.run or "RUN"
        if before := values_of(record, self._field):
            if match.id in map(str, before):
                raise NothingToAdd(NOTHING_LEFT)
            raise Unwritable(f"it has another {self._name} id")
        if match.isbns.isdisjoint(parsing.isbns_of(parsing.fields_of(record))):
            raise Unwritable("it no longer has that ISBN")
        entries = entries_for([(match.id, self._field, 1.0)], stand_in(match.edition), record, run, "none")
        edit = Edit(record, entries, comment_for(f"Add {self._name} identifier", "none", run))
        change = Change.of(stand_in(match.edition), PROPOSED, comment=edit.comment, line=match.line)
        change.title = str(record.get("title", ""))
        change.revision = record.get("revision", 0)
        change.before, change.after = edit.before_and_after()
        change.added = [{"heading": match.id, "field": self._field, "score": 1.0}]
        return change, edit

    def _entries(self, due: Match) -> list[ledger.Entry]:
        return entries_for([(due.id, self._field, 1.0)], stand_in(due.edition), {}, str(self.run), "none")

    def preview(self, offline: bool = False) -> Iterator[Change]:
        service = OpenLibrary(self._settings)
        left = self._limit
        for due in batches(self._due(), 100):
            live = {record["key"]: record for record in service.records(edition_key(match.edition) for match in due)}
            for match in due:
                try:
                    change, _ = self._plan(match, live.get)
                except Unwritable as reason:
                    change = Change.of(stand_in(match.edition), str(reason), line=match.line)
                yield change
                left -= change.outcome == PROPOSED
                if not left:
                    return
