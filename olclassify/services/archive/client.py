"""The Internet Archive: full texts, and the files of Open Library's dumps."""

import hashlib
import math
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from olclassify.errors import Error, ServiceError
from olclassify.services.http import Client, TooLarge
from olclassify.settings import Settings

MAX_TEXT_BYTES = 32_000_000
TEXT_SUFFIX = "_djvu.txt"


class NoText(Error):
    """A scan has no usable text. Its message is the reason, as `status` shows it."""


class DoubtfulNoText(NoText):
    """The same, for a reason that the Archive also gives for every scan when it is in trouble."""

    def __init__(self, reason: str, cause: str) -> None:
        super().__init__(reason)
        self.cause = cause


def choose_text(scan: str, names: list[str]) -> str:
    """Return the file named for the item or else, of several volumes or uploads, the first by name."""
    if not names:
        raise NoText("no text")
    return scan + TEXT_SUFFIX if scan + TEXT_SUFFIX in names else min(names)


class Archive:
    def __init__(self, settings: Settings, deadline: float = math.inf) -> None:
        self._http = Client(settings, "the Internet Archive", settings.archive_url, settings.archive_rate, deadline)

    def item(self, name: str) -> dict[str, Any]:
        """Return an item's metadata; empty if there is no such item."""
        reply = self._http.get_json(f"/metadata/{quote(name, safe='')}")
        if not isinstance(reply, dict) or "error" in reply:  # a missing item or a fault: one cannot tell
            raise ServiceError(f"The Internet Archive has no answer about {name}")
        return reply

    def text(self, scan: str) -> bytes:
        item = self.item(scan)
        files = {file["name"]: file for file in _open_files(item) if _is_text(file)}
        name = choose_text(scan, list(files))
        if files[name].get("private") == "true":
            raise NoText("restricted")
        if int(files[name].get("size") or 0) > MAX_TEXT_BYTES:
            raise NoText("too large")
        try:
            status, body = self._http.get(f"/download/{scan}/{quote(name)}", MAX_TEXT_BYTES, cnt=0)
        except TooLarge:
            raise NoText("too large") from None
        if status in (401, 403, 404):
            raise DoubtfulNoText(
                "no text" if status == 404 else "restricted", f"it answered {status} for a listed text"
            )
        digest = hashlib.md5(body, usedforsecurity=False).hexdigest()
        if status != 200 or files[name].get("md5", digest) != digest:
            raise ServiceError(f"The Internet Archive sent no whole text of {scan} (status {status})")
        return body

    def dump_dates(self) -> list[str]:
        """Return the dates of Open Library's dumps, the newest first."""
        query: dict[str, Any] = {
            "q": "collection:ol_exports AND ol_dump",
            "fl[]": "identifier",
            "output": "json",
            "rows": 1_000,
        }
        return sorted(
            set(re.findall(r"\bol_dump_(\d{4}-\d\d-\d\d)'", str(self._http.get_json("/advancedsearch.php", **query)))),
            reverse=True,
        )

    def stream(self, item: str, name: str, start: int = 0) -> Iterator[bytes]:
        """Yield a file's bytes from `start` on."""
        return self._http.stream(f"/download/{item}/{quote(name)}", start)


def _open_files(item: dict[str, Any]) -> list[dict[str, Any]]:
    if item.get("is_dark"):
        raise NoText("dark")
    if not item:
        raise DoubtfulNoText("missing", "it sent empty metadata")
    if item.get("nodownload") or item.get("servers_unavailable"):
        raise DoubtfulNoText("unavailable", "it says that its servers are unavailable")
    metadata = item.get("metadata", {})
    collections = metadata.get("collection", [])
    lent = {"inlibrary", "printdisabled"} & set([collections] if isinstance(collections, str) else collections)
    if lent or metadata.get("access-restricted-item") in ("true", True, ["true"]):
        raise NoText("restricted")
    if not item.get("files"):
        raise DoubtfulNoText("no text", "it listed no files")
    return item["files"]


def _is_text(file: dict[str, Any]) -> bool:
    return file.get("format") == "DjVuTXT" or file.get("name", "").endswith(TEXT_SUFFIX)
