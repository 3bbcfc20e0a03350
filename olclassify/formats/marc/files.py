"""What the forms of MARC have in common."""

from typing import Any, NamedTuple

from olclassify.formats.marc.additions import BEST_GUESS, added_fields, class_addition, heading_additions, placed
from olclassify.formats.marc.reading import book_in, why_no_book
from olclassify.formats.marc.record import Field, Record
from olclassify.formats.record_file import Item, RecordFile, Written, status_of
from olclassify.prediction import Prediction

_NO_RECORD = Record("", [])


class Source(NamedTuple):
    raw: Any  # as its form has it
    record: Record = _NO_RECORD


class MarcFile(RecordFile):
    def with_fields(self, raw: Any, record: Record, added: list[tuple[int, Field]]) -> bytes:
        """Return a part of the file, with each new field before the one at its place."""
        raise NotImplementedError

    def item_of(self, raw: Any, record: Record, place: str) -> Item:
        if problem := why_no_book(record):
            return Item(Source(raw), place, problem=problem)
        book, headings = book_in(record, self.options.call_number_field)
        id = next((field.data.strip() for field in record.fields if field.tag == "001"), "")
        return Item(Source(raw, record), place, book, None, id, headings)

    def render(self, item: Item, said: Prediction | None) -> bytes:
        raw, record = item.raw
        added = added_fields(record, item.book, said, self.options) if said and item.book else []
        return self.with_fields(raw, record, placed(record, added) if added else [])

    def written(self, item: Item, said: Prediction) -> Written:
        if not item.book or item.raw.record.our_links():
            return Written("filled in earlier")
        own = class_addition(item.book, said, self.options)
        headings = [heading.text for heading in heading_additions(item.book, said, self.options)]
        status = status_of(item.book, said, own is not None and own.remark != BEST_GUESS, own is not None)
        if not own:
            return Written(status, headings=headings, is_changed=bool(headings))
        code, call_number = (own.text, "") if own.text.isalpha() else ("", own.text)
        return Written(status, code, call_number, headings, is_changed=True)
