"""Reading from Open Library."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from olclassify.errors import ServiceError
from olclassify.services.http import Client
from olclassify.settings import Settings

Document = dict[str, Any]

_KEYS_PER_REQUEST = 100


class OpenLibrary:
    def __init__(self, settings: Settings) -> None:
        # The published limits: a request a second, or three for a client that gives a contact.
        self._http = Client(settings, "Open Library", settings.openlibrary_url, 3 if settings.contact else 1)

    def latest_dump(self) -> str:
        """The date of the newest dump. Open Library does not check that its files exist."""
        with self._http.open("/data/ol_dump_editions_latest.txt.gz", allow_redirects=False) as response:
            date = re.search(r"ol_dump_(\d{4}-\d\d-\d\d)", response.headers.get("Location", ""))
        if not date:
            raise ServiceError(f"Open Library names no latest dump (status {response.status_code})")
        return date[1]

    def records(self, keys: Iterable[str]) -> Iterator[Document]:
        wanted = list(keys)
        for start in range(0, len(wanted), _KEYS_PER_REQUEST):
            reply = self._http.get_json("/api/get_many", keys=json.dumps(wanted[start : start + _KEYS_PER_REQUEST]))
            if not isinstance(reply, dict) or reply.get("status") != "ok":  # a failure is a 200 too
                raise ServiceError("Open Library failed to return records from /api/get_many")
            yield from ({**record, "key": key} for key, record in reply["result"].items() if record)
