"""Reading from Open Library."""

import calendar
import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from olclassify.errors import ServiceError
from olclassify.services.http import Client
from olclassify.settings import Settings
from olclassify.store.runs import today

Json = dict[str, Any]

_KEYS_PER_REQUEST = 100
_PAGE, _LAST_OFFSET = 1_000, 10_000  # the service caps both, silently
_FIRST_YEAR = 2026  # no release of olclassify is older
_KINDS = {
    *("add-book", "edit-book", "edit-edition-ocaid", "merge-authors", "merge-works"),
    *("default-update", "default-bulk-update", "bulk-edit-work-tags"),
}


class History(NamedTuple):
    changesets: list[Json]
    is_whole: bool  # False if the service would not list them all


class OpenLibrary:
    def __init__(self, settings: Settings, deadline: float = math.inf) -> None:
        # The published limits: a request a second, or three for a client that gives a contact.
        self._http = Client(settings, "Open Library", settings.openlibrary_url, 3 if settings.contact else 1, deadline)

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
        kinds = set(_KINDS)
        path = day.replace("-", "/")

        def read(path: str, **filters: str) -> bool:
            listing = self._listing(path, **filters)
            for changeset in listing.changesets:
                kinds.add(changeset["kind"])
                for change in changeset.get("changes") or []:
                    found[change["key"]] = max(change["revision"], found.get(change["key"], 0))
            return listing.is_whole

        # One filter reaches 11,000 changesets, so a busier day is read in parts. The set of kinds is open.
        overfull = [] if read(path) else [bot for bot in ("true", "false") if not read(path, bot=bot)]
        by_kind = [read(f"{path}/{quote(kind, safe='')}", bot=bot) for bot in overfull for kind in sorted(kinds)]
        return found, all(by_kind)

    def history_of(self, account: str, since: str) -> History:
        """Return an account's changesets from a timestamp on, the oldest first."""
        last_day = max(today(), self.today or "")
        periods = [str(year) for year in range(int(since[:4] or _FIRST_YEAR), int(last_day[:4]) + 1)]
        found: dict[str, Json] = {}
        is_whole = True
        while periods:
            period = periods.pop()
            listing = self.edits_by(account, period, since)
            found |= {changeset["id"]: changeset for changeset in listing.changesets}
            if not listing.is_whole:
                oldest = listing.changesets[-1]["timestamp"]
                parts = _parts_of(period)
                periods += [part for part in parts if since[: len(part)] <= part <= oldest[: len(part)]]
                is_whole = is_whole and bool(parts)
        return History(sorted(found.values(), key=lambda changeset: changeset["timestamp"]), is_whole)

    def edits_by(self, account: str, period: str, since: str = "") -> History:
        """Return an account's changesets of one year, month or day, such as "2026-03", the newest first."""
        return self._listing(period.replace("-", "/"), since, author=account)

    def _listing(self, path: str, since: str = "", **filters: Any) -> History:
        """Return as many changesets as the service will list, the newest first.

        The path must have a date, since the undated handler fails on any offset. A short page need not be the last:
        the service drops the creation of accounts from a page after it has cut it.
        """
        changesets: list[Json] = []
        for offset in range(0, _LAST_OFFSET + 1, _PAGE):
            page = self._http.get_json(f"/recentchanges/{path}.json", limit=_PAGE, offset=offset, **filters)
            if not isinstance(page, list):
                raise ServiceError(f"Open Library gave no list of changes for {path}")
            changesets += [changeset for changeset in page if changeset["timestamp"] >= since]
            if not page or page[-1]["timestamp"] < since:
                return History(changesets, True)
        return History(changesets, False)

    def record(self, key: str, revision: int | None = None) -> Json | None:
        """Return a record as it stands now, or as it stood. A merged or deleted one has another type."""
        record = self._http.get_json(f"{key}.json", missing_ok=True, **({"v": revision} if revision else {}))
        if record is not None and not (isinstance(record, dict) and isinstance(record.get("type"), dict)):
            raise ServiceError(f"Open Library answered for {key} with something that is no record")
        return record

    def known_record(self, key: str, revision: int | None = None) -> Json:
        """Return a record or a revision that is known to exist."""
        if not (record := self.record(key, revision)):
            wanted = f"revision {revision} of {key}" if revision else key
            raise ServiceError(f"Open Library does not show {wanted}")
        return record


def _parts_of(period: str) -> list[str]:
    """Return the months of a year, or the days of a month. A day has no parts."""
    numbers = [int(number) for number in period.split("-")]
    if len(numbers) == 3:
        return []
    count = 12 if len(numbers) == 1 else calendar.monthrange(*numbers)[1]
    return [f"{period}-{number:02}" for number in range(1, count + 1)]
