"""Writing to Open Library."""

import json
import math
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import unquote

import requests

from olclassify.errors import InputError, ServiceError
from olclassify.services.http import TRIES, Cut, is_local, wait_turn
from olclassify.services.openlibrary.client import Json, OpenLibrary
from olclassify.settings import Settings

_SECONDS_BETWEEN_WRITES = 1
_TRIPS_FIREWALL = re.compile(r"""["']\s*--""")  # it looks like SQL


class SaveOutcome(Enum):
    SAVED = auto()
    REFUSED = auto()  # for something in this record
    BLOCKED = auto()  # for something in this record, or perhaps for every record tonight
    LATER = auto()  # not saved; read it again, and retry
    UNKNOWN = auto()  # it may or may not have been saved
    DENIED = auto()  # this account may not write at all


class Reply(NamedTuple):
    answer: SaveOutcome
    revision: int | None = None
    message: str = ""


class Bot(OpenLibrary):
    def __init__(self, settings: Settings, deadline: float = math.inf) -> None:
        super().__init__(settings, deadline)
        self._home = settings.home
        self._is_local = is_local(settings.openlibrary_url)
        if not settings.access_key or not settings.secret_key:
            raise InputError("Writing needs the bot's keys in OLCLASSIFY_ACCESS_KEY and OLCLASSIFY_SECRET_KEY")
        if not settings.openlibrary_url.startswith("https:") and not self._is_local:
            raise InputError("Keys are sent only over https; correct the setting 'openlibrary_url'")
        self._access, self._secret = settings.access_key, settings.secret_key
        self._was_denied = False
        self._last_response = requests.Response()

    def _send(self, method: str, path: str, body: Json) -> tuple[int, bytes]:
        # `json=` sends a bare application/json. With a charset, Open Library would expect an HTML form.
        response = self._http.send(method, path, json=body, allow_redirects=False)
        self._last_response = response
        return response.status_code, self._http.read(response)

    def log_in(self) -> str:
        """Log in, and return the account's key, such as /people/ExampleBot."""
        keys = {"access": self._access.get_secret_value().strip(), "secret": self._secret.get_secret_value().strip()}
        self._http.session.cookies.clear()
        for attempt in range(TRIES):
            try:
                status, body = self._send("POST", "/account/login.json", keys)
            except Cut:
                status, body = 503, b""
            if status == 200 and (session := self._http.session.cookies.get("session")):
                return unquote(session).strip('"').partition(",")[0]
            if status in (400, 401):
                raise ServiceError(_why_refused(_object_in(body)))
            if status != 429 and status < 500:
                raise ServiceError(f"Open Library answered {status} to the login")
            self.pause(attempt)
        raise ServiceError("Open Library's login is not answering")

    def pause(self, attempt: int) -> None:
        """Wait before a write is tried again, as long as the last reply asked."""
        self._http.obey(self._last_response, attempt)

    @contextmanager
    def overtime(self) -> Iterator[None]:
        """Allow a minute past the deadline, for a repair that must not be left half done."""
        deadline = self._http.deadline
        self._http.deadline = max(self._http.deadline, time.time() + 60)
        try:
            yield
        finally:
            self._http.deadline = deadline

    def wait_to_write(self) -> None:
        """Keep to the pace. Call it before reading a record, so that nothing stands between reading and writing."""
        if not self._is_local:
            wait_turn(self._home, "write", _SECONDS_BETWEEN_WRITES)

    def save(self, record: Json, comment: str) -> Reply:
        """Replace a whole record. The service has no check of its own that it is still the one that was read."""
        try:
            status, body = self._send("PUT", f"{record['key']}.json", {**record, "_comment": comment})
        except Cut as error:
            return Reply(SaveOutcome.UNKNOWN, message=str(error))
        said = _object_in(body)
        if status == 401 or (status == 403 and body.strip().lower().startswith(b"permission denied")):
            return self._denied()
        if status == 200 and "revision" in said:
            self._was_denied = False
            return Reply(SaveOutcome.SAVED, said["revision"])
        if status in (409, 429) or (status == 200 and body.strip() == b"{}"):  # {}: somebody has just saved the same
            return Reply(SaveOutcome.LATER)
        if status == 403 and not said:
            answer = SaveOutcome.REFUSED if _TRIPS_FIREWALL.search(json.dumps(record)) else SaveOutcome.BLOCKED
            return Reply(answer, message="blocked by Open Library's firewall")
        if 400 <= status < 500:
            cause = said.get("message") or said.get("error") or status
            return Reply(SaveOutcome.BLOCKED, message=f"refused by Open Library: {cause}")
        return Reply(SaveOutcome.UNKNOWN, message=f"status {status}")

    def _denied(self) -> Reply:
        """Handle a refusal.

        An expired session gets the same reply as an account with no rights, so log in once more to tell.
        """
        if self._was_denied:
            return Reply(
                SaveOutcome.DENIED, message="Open Library does not let this account write; it needs a bot's rights"
            )
        self._was_denied = True
        self.log_in()
        return Reply(SaveOutcome.LATER)


def _object_in(body: bytes) -> Json:
    """Return the JSON object of a reply, or an empty one."""
    try:
        said = json.loads(body)
    except ValueError:
        return {}
    return said if isinstance(said, dict) else {}


def _why_refused(reply: Json) -> str:
    """Return Open Library's reason for refusing a login. It may be a locked account or an outage, and not the keys."""
    reason = re.sub(r"<[^>]*>", "", str(reply.get("errorDisplayString") or reply.get("error") or "it gave no reason"))
    message = f"Open Library refused the login: {reason[:200].rstrip('. ')}"
    if reply.get("error") == "invalid_s3keys":  # which it also says while the Archive's check of keys is down
        return f"{message}. Check OLCLASSIFY_ACCESS_KEY and OLCLASSIFY_SECRET_KEY, or try again later"
    return message
