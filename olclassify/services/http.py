"""Polite HTTP: an honest name, a pace that all workers share, and retries with backoff."""

import ipaddress
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter, Retry

from olclassify import __version__
from olclassify.errors import ServiceError, Unreachable
from olclassify.files import locked
from olclassify.settings import Settings

TRIES = 10
MAX_REPLY = 64_000_000  # bytes, once unpacked
_TIMEOUT = (10, 120)
_PASSING_FAULTS = (429, 500, 502, 503, 504)


class TooLarge(ServiceError):
    """A reply passed its limit."""


class Cut(ServiceError):
    """A reply broke off."""


def is_local(url: str) -> bool:
    """Tell whether an address is on loopback."""
    host = urlsplit(url).hostname
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def wait_turn(home: Path, name: str, interval: float) -> None:
    """Return no sooner than `interval` after any other process that shares the home did."""
    clock = home / "locks" / f"{name}.last"
    with locked(home, name):
        if clock.exists():
            time.sleep(min(max(float(clock.read_text() or 0) + interval - time.time(), 0), interval))
        clock.write_text(str(time.time()))


class _Session(requests.Session):
    def __init__(self, name: str, hosts: set[str | None]) -> None:
        super().__init__()
        self._name, self._hosts = name, hosts

    def get_redirect_target(self, resp: requests.Response) -> str | None:
        location = super().get_redirect_target(resp)
        if location:
            target = urlsplit(urljoin(resp.url, location))
            if target.path.startswith("/verify_human"):
                raise ServiceError(f"{self._name} asks for proof of a human; set 'contact', and try again later")
            if target.hostname not in self._hosts and not f".{target.hostname}".endswith(".archive.org"):
                raise ServiceError(f"{self._name} redirected to {target.hostname}, which is none of its hosts")
        return location


class Client:
    def __init__(self, settings: Settings, name: str, url: str, rate: float) -> None:
        self.name, self.url, self._home = name, url, settings.home
        host = urlsplit(url).hostname
        self._interval, self._backoff = (0.0, 0.002) if is_local(url) else (1 / rate, 0.5)
        self.session = _Session(name, {host, urlsplit(settings.archive_url).hostname})
        self.session.trust_env = not is_local(url)
        contact = f"; {settings.contact}" if settings.contact else ""
        self.session.headers["User-Agent"] = f"olclassify/{__version__} (classifies Open Library's books{contact})"
        retry = Retry(
            total=TRIES,
            connect=2,
            other=0,
            allowed_methods=["GET", "HEAD"],  # a write is never sent again unseen
            status_forcelist=_PASSING_FAULTS,
            backoff_factor=self._backoff,
            backoff_max=30,
            raise_on_status=False,
        )
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, HTTPAdapter(max_retries=retry))

    def pause(self, attempt: int) -> None:
        time.sleep(min(self._backoff * 2**attempt, 30))

    def open(self, path: str, method: str = "GET", paced: bool = True, **options: Any) -> requests.Response:
        """Send a request, and leave the reply's body unread."""
        if self._interval and paced:
            wait_turn(self._home, self.name.replace(" ", "-").lower(), self._interval)
        try:
            return self.session.request(method, self.url + path, stream=True, timeout=_TIMEOUT, **options)
        except requests.RequestException as error:
            reason = getattr(error.args[0], "reason", None) if error.args else None
            if isinstance(reason, urllib3.exceptions.ConnectTimeoutError | urllib3.exceptions.SSLError):
                raise Unreachable(f"Cannot reach {self.name} at {self.url}: {_root_cause(reason)}") from error
            raise Cut(f"{self.name} gave no reply to {path[:80]}: {_root_cause(error)}") from error

    def chunks(self, response: requests.Response) -> Iterator[bytes]:
        try:
            with response:
                yield from response.iter_content(1 << 16)
        except requests.RequestException as error:
            raise Cut(f"A reply from {self.name} broke off: {_root_cause(error)}") from error

    def read(self, response: requests.Response, limit: int = MAX_REPLY) -> bytes:
        body = bytearray()
        for chunk in self.chunks(response):
            body += chunk
            if len(body) > limit:
                raise TooLarge(f"A reply from {self.name} is larger than {limit // 10**6} MB")
        return bytes(body)

    def get(self, path: str, max_bytes: int = MAX_REPLY, **params: Any) -> tuple[int, bytes]:
        """Status and body. urllib3 retries up to the headers; a body that breaks off is asked for again here."""
        for attempt in range(TRIES):
            response = self.open(path, params=params)
            try:
                return response.status_code, self.read(response, max_bytes)
            except Cut:
                self.pause(attempt)
        raise Cut(f"Every reply from {self.name} to {path[:80]} broke off")

    def stream(self, path: str, start: int = 0) -> Iterator[bytes]:
        """Yield a file's bytes from `start` on. A broken connection resumes where it broke."""
        failures = 0
        while True:
            headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={start}-"} if start else {})}
            response = self.open(path, headers=headers)
            if response.status_code not in (200, 206):
                response.close()
                raise ServiceError(f"{self.name} answered {response.status_code} for {path.rpartition('/')[2][:80]}")
            position = start if response.status_code == 206 else 0
            try:
                for chunk in self.chunks(response):
                    position += len(chunk)
                    if position > start:
                        yield chunk[start - position :]
                        start, failures = position, 0
                return
            except Cut:
                failures += 1
                if failures == TRIES:
                    raise
                self.pause(failures)

    def get_json(self, path: str, missing_ok: bool = False, **params: Any) -> Any:
        status, body = self.get(path, **params)
        if status == 404 and missing_ok:
            return None
        if status != 200:
            raise ServiceError(f"{self.name} answered {status} to {path[:80]}")
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            raise ServiceError(f"{self.name} answered {path[:80]} with something that is not JSON") from None


def _root_cause(error: BaseException) -> str:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return str(getattr(error, "strerror", None) or error)
