"""Reading from Open Library."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from datetime import date as Date
from datetime import timedelta
from itertools import takewhile
from typing import Any
from urllib.parse import quote

from olclassify.errors import ServiceError
from olclassify.http import Client
from olclassify.settings import Settings

Json = dict[str, Any]

_KEYS_PER_REQUEST = 100
_PAGE, _LAST_OFFSET = 1_000, 10_000  # the service caps both, silently
_MAX_LISTED = _LAST_OFFSET + _PAGE
_KINDS = {
    *("add-book", "edit-book", "edit-edition-ocaid", "merge-authors", "merge-works"),
    *("default-update", "default-bulk-update", "bulk-edit-work-tags"),
}


class OpenLibrary:
    def __init__(self, settings: Settings, deadline: float = math.inf) -> None:
        # The published limits: a request a second, or three for a client that gives a contact.
        self._http = Client(settings, "Open Library", settings.openlibrary_url, 3 if settings.contact else 1, deadline)
        self.fellow_accounts: set[str] = set()  # that `changes` has seen write with olclassify

    @property
    def today(self) -> str | None:
        """The day by the service's clock, once it has answered."""
        return self._http.today

    def latest_dump(self) -> str:
        """Return the date of the newest dump. Open Library does not check that its files exist."""
        with self._http.open("/data/ol_dump_editions_latest.txt.gz", allow_redirects=False) as response:
            date = re.search(r"ol_dump_(\d{4}-\d\d-\d\d)", response.headers.get("Location", ""))
        if not date:
            raise ServiceError(f"Open Library names no latest dump (status {response.status_code})")
        return date[1]

    def records(self, keys: Iterable[str]) -> Iterator[Json]:
        wanted = list(keys)
        for start in range(0, len(wanted), _KEYS_PER_REQUEST):
            reply = self._http.get_json("/api/get_many", keys=json.dumps(wanted[start : start + _KEYS_PER_REQUEST]))
            if not isinstance(reply, dict) or reply.get("status") != "ok":  # a failure is a 200 too
                raise ServiceError("Open Library failed to return records from /api/get_many")
            yield from ({**record, "key": key} for key, record in reply["result"].items() if record)

    def changes(self, day: str) -> tuple[dict[str, int], bool]:
        """Return the latest revision of each key edited on a day, and whether that is all of them."""
        found: dict[str, int] = {}
        kinds, path = set(_KINDS), f"/recentchanges/{day.replace('-', '/')}"

        def read(path: str, **filters: Any) -> bool:
            listed = 0
            for changeset in self._changesets(path, **filters):
                listed += 1
                kinds.add(changeset["kind"])
                if "(olclassify " in (changeset.get("comment") or "") and changeset.get("author"):
                    self.fellow_accounts.add(changeset["author"]["key"])
                for change in changeset.get("changes") or []:
                    found[change["key"]] = max(change["revision"], found.get(change["key"], 0))
            return listed < _MAX_LISTED

        # One filter reaches 11,000 changesets, so a busier day is read in parts. The set of kinds is open.
        overfull = [] if read(path) else [bot for bot in ("true", "false") if not read(path, bot=bot)]
        by_kind = [read(f"{path}/{quote(kind, safe='')}", bot=bot) for bot in overfull for kind in sorted(kinds)]
        return found, all(by_kind)

    def changesets_of(self, account: str, since: str, first_day: str) -> list[Json]:
        """Return an account's changesets from a timestamp on, the oldest first. None is older than `first_day`."""
        found = list(takewhile(lambda c: c["timestamp"] >= since, self._changesets("/recentchanges", author=account)))
        if len(found) == _MAX_LISTED:  # the older ones can be reached only day by day
            day = Date.fromisoformat(found[-1]["timestamp"][:10])
            while str(day) >= (since[:10] or first_day):
                found += self._changesets(f"/recentchanges/{day:%Y/%m/%d}", author=account)
                day -= timedelta(1)
        return sorted({changeset["id"]: changeset for changeset in found}.values(), key=lambda c: c["timestamp"])

    def _changesets(self, path: str, **filters: Any) -> Iterator[Json]:
        """Yield as many changesets as the service will list, the newest first."""
        for offset in range(0, _MAX_LISTED, _PAGE):
            page = self._http.get_json(f"{path}.json", limit=_PAGE, offset=offset, **filters)
            if not isinstance(page, list):
                raise ServiceError(f"Open Library gave no list of changes at {path}")
            yield from page
            if len(page) < _PAGE:
                return

    def record(self, key: str, revision: int | None = None) -> Json | None:
        """Return a record as it stands now, or as it stood. A merged or deleted one has another type."""
        record = self._http.get_json(f"{key}.json", missing_ok=True, **({"v": revision} if revision else {}))
        if record is not None and not (isinstance(record, dict) and isinstance(record.get("type"), dict)):
            raise ServiceError(f"Open Library answered for {key} with something that is no record")
        return record

    def known_record(self, key: str, revision: int | None = None) -> Json:
        """Return a record or a revision that is known to exist."""
        if not (record := self.record(key, revision)):
            raise ServiceError(f"Open Library does not show {f'revision {revision} of ' * bool(revision)}{key}")
        return record
