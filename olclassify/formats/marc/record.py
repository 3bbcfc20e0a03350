"""A MARC record, whatever form it came in."""

from collections.abc import Sequence
from typing import NamedTuple

AGENCY = "olclassify"


class Field(NamedTuple):
    tag: str
    indicators: str = "  "
    subfields: Sequence[tuple[str, str]] = ()
    data: str = ""  # of a control field

    @staticmethod
    def of(tag: str, indicators: str, *subfields: tuple[str, str | None]) -> "Field":
        """Return a field with those of the subfields that have a value."""
        return Field(tag, indicators, [(code, value) for code, value in subfields if value])

    def values(self, codes: str) -> list[str]:
        return [value for code, value in self.subfields if code in codes]


class Record(NamedTuple):
    leader: str
    fields: list[Field]

    def our_links(self) -> set[str]:
        """Return the links, in subfield 8, of the fields that an earlier pass added."""
        ours = (own for own in self.fields if own.tag == "883" and "".join(own.values("a")).startswith(AGENCY))
        return {link for field in ours for link in field.values("8")}
