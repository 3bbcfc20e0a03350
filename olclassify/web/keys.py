"""Books in addresses. Any key that the API returns, such as /books/OL1M or /works/OL1W, may stand in a path."""

from typing import Annotated

from fastapi import Depends
from starlette.convertors import StringConvertor, register_url_convertor

from olclassify.listing.finding import edition_of
from olclassify.web.library import Current


class _Key(StringConvertor):
    regex = r"(?:/?(?:books|works|authors)/)?[^/]+"


register_url_convertor("key", _Key())


def _edition(edition: str, library: Current) -> int:
    return edition_of(library.db, edition)


EditionId = Annotated[int, Depends(_edition)]
