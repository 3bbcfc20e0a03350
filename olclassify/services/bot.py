"""Writing to Open Library."""

import json
from contextlib import suppress
from enum import Enum, auto
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from olclassify.errors import InputError, ServiceError
from olclassify.services.http import TRIES, Cut, is_local, wait_turn
from olclassify.services.openlibrary import Document, OpenLibrary
from olclassify.settings import Settings

_SECONDS_BETWEEN_WRITES = 1


class Answer(Enum):
    SAVED = auto()
    REFUSED = auto()  # this record will never be taken as it is
    LATER = auto()  # not saved; read it again, and retry
    UNKNOWN = auto()  # it may or may not have been saved


class Reply(NamedTuple):
    answer: Answer
    revision: int | None = None
    message: str = ""


class Bot(OpenLibrary):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        address = urlsplit(settings.openlibrary_url)
        self._home, self._is_local = settings.home, is_local(settings.openlibrary_url)
        if not settings.access_key or not settings.secret_key:
            raise InputError("Writing needs the bot's keys in OLCLASSIFY_ACCESS_KEY and OLCLASSIFY_SECRET_KEY")
        if address.scheme != "https" and not self._is_local:
            raise InputError("Keys are sent only over https; correct the setting 'openlibrary_url'")
        self._log_in(settings.access_key.get_secret_value().strip(), settings.secret_key.get_secret_value().strip())

    def _send(self, method: str, path: str, body: Document) -> tuple[int, bytes]:
        # `json=` sends a bare application/json. With a charset, Open Library would expect an HTML form.
        response = self._http.open(path, method, json=body, allow_redirects=False, paced=False)
        return response.status_code, self._http.read(response)

    def _log_in(self, access: str, secret: str) -> None:
        for attempt in range(TRIES):
            with suppress(Cut):
                status, _ = self._send("POST", "/account/login", {"access": access, "secret": secret})
                if status == 200 and "session" in self._http.session.cookies:
                    return
                if status != 429 and status < 500:
                    raise ServiceError(
                        "Open Library refused the keys; check OLCLASSIFY_ACCESS_KEY and OLCLASSIFY_SECRET_KEY"
                    )
            self.pause(attempt)
        raise ServiceError("Open Library's login is not answering")

    def pause(self, attempt: int) -> None:
        self._http.pause(attempt)

    def wait_to_write(self) -> None:
        """Called before reading a work, so that nothing stands between the reading and the writing."""
        if not self._is_local:
            wait_turn(self._home, "write", _SECONDS_BETWEEN_WRITES)

    def save(self, record: Document, comment: str) -> Reply:
        """Replace a whole record. The service has no check of its own that it is still the one that was read."""
        try:
            status, body = self._send("PUT", f"{record['key']}.json", {**record, "_comment": comment})
        except Cut as error:
            return Reply(Answer.UNKNOWN, message=str(error))
        said: Any = None
        with suppress(ValueError):
            said = json.loads(body)
        said = said if isinstance(said, dict) else {}
        if status == 200 and "revision" in said:
            return Reply(Answer.SAVED, said["revision"])
        if status in (409, 429):
            return Reply(Answer.LATER)
        if status == 401 or (status == 403 and body.strip() == b"Permission Denied"):
            raise ServiceError("Open Library does not let this account write; it needs the rights of a bot")
        if status == 403 and not said:
            return Reply(Answer.REFUSED, message="blocked by Open Library's firewall")
        if 400 <= status < 500:
            return Reply(
                Answer.REFUSED, message=f"refused by Open Library: {said.get('message') or said.get('error') or status}"
            )
        return Reply(Answer.UNKNOWN, message=f"status {status}")
