"""Polite HTTP that cannot hang: an honest name, a pace that all workers share, retries with backoff, and a deadline."""

import ipaddress
import json
import math
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.cookiejar import DefaultCookiePolicy
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter, Retry
from requests.utils import get_auth_from_url

from olclassify import __version__
from olclassify.errors import OutOfTime, ServiceError, Unreachable
from olclassify.files import locked
from olclassify.processes import within
from olclassify.settings import Settings

TRIES = 10
MAX_REPLY = 64_000_000  # bytes, once unpacked
MAX_WAIT = 300  # seconds of Retry-After; a service that asks for more is down for tonight
SILENCE = 60  # seconds with no byte, or with fewer than MIN_RATE a second
MIN_RATE = 1_000
_CONNECT_SECONDS, _CONNECT_TRIES, _SILENT_TRIES = 10, 3, 2
_PASSING_FAULTS = (429, 500, 502, 503, 504)


class TooLarge(ServiceError):
    """A reply passed its limit."""


class Cut(ServiceError):
    """A reply broke off."""


class Stalled(Cut):
    """A reply did not come, or came too slowly."""


class NodeDown(ServiceError):
    """A service is up, but redirects to a host of its own that is not."""


def is_local(url: str) -> bool:
    """Tell whether an address is on loopback."""
    host = urlsplit(url).hostname
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def host_of(url: str) -> str:
    """Return an address's scheme, host and port, with no password."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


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
                raise Unreachable(f"{self._name} asks for proof of a human; set 'contact', and try again later")
            if target.hostname not in self._hosts and not f".{target.hostname}".endswith(".archive.org"):
                raise ServiceError(f"{self._name} redirected to {target.hostname}, which is none of its hosts")
        return location


class _PublicSession(requests.Session):
    """Follows a redirect to any host that is as safe to read from, and carries no credentials there."""

    def __init__(self, name: str, url: str) -> None:
        super().__init__()
        self._name, self._url = name, url
        self.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
        # Without this, requests would send what ~/.netrc holds.
        self.auth = get_auth_from_url(url) if urlsplit(url).username else lambda request: request

    def get_redirect_target(self, resp: requests.Response) -> str | None:
        location = super().get_redirect_target(resp)
        target = urljoin(resp.url, location) if location else self._url
        is_safe = is_local(self._url) if is_local(target) else target.startswith("https://")
        if not is_safe and host_of(target) != host_of(self._url):
            raise ServiceError(f"{self._name} redirected to {host_of(target)}, which is not safe to read from")
        return location

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        if self.should_strip_auth(response.request.url, prepared_request.url):
            prepared_request.headers.pop("Authorization", None)


class Client:
    def __init__(
        self, settings: Settings, name: str, url: str, rate: float, deadline: float = math.inf, public: bool = False
    ) -> None:
        """Prepare to ask a service. One that serves `public` files may keep them on any other host."""
        self.name = name
        self._url = url
        self._home = settings.home
        self.deadline = deadline
        self._interval, self._backoff = (0.0, 0.002) if is_local(url) else (1 / rate, 0.5)
        self.today: str | None = None  # by the service's clock, once it has answered
        hosts = {urlsplit(url).hostname, urlsplit(settings.archive_url).hostname}
        self.session = _PublicSession(name, url) if public else _Session(name, hosts)
        self.session.trust_env = not is_local(url)
        contact = f"; {settings.contact}" if settings.contact else ""
        # Open Library counts a client as identified if its name holds "bot" or an address.
        self.session.headers["User-Agent"] = f"olclassify/{__version__} (a bot that classifies books{contact})"
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, HTTPAdapter(pool_maxsize=16))

    def _time_left(self) -> float:
        if (left := self.deadline - time.time()) <= 0:
            raise OutOfTime(f"{self.name} took longer than its share of 'max_hours'")
        return left

    def pause(self, attempt: int) -> None:
        time.sleep(min(self._backoff * 2**attempt, 30, self._time_left()))

    def obey(self, response: requests.Response, attempt: int) -> None:
        """Wait as long as a reply asks, or else back off."""
        asked = 0.0
        with suppress(urllib3.exceptions.InvalidHeader):
            asked = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
        if asked > min(MAX_WAIT, self._time_left()):
            after = response.headers["Retry-After"][:40]
            raise Unreachable(
                f"{self.name} answered {response.status_code}, and asks us to wait (Retry-After: {after})"
            )
        time.sleep(asked)
        self.pause(attempt)

    def send(self, method: str, path: str, **options: Any) -> requests.Response:
        """Send a request once, and leave the reply's body unread."""
        patience = min(SILENCE, self._time_left())
        timeout = min(_CONNECT_SECONDS, patience), patience
        try:
            response = within(  # a socket's own timeout lets headers drip
                min(2 * SILENCE, self._time_left()),
                lambda: self.session.request(method, self._url + path, stream=True, timeout=timeout, **options),
            )
        except (TimeoutError, requests.ReadTimeout):
            self._time_left()
            raise Stalled(f"{self.name} gave no reply to {path[:80]} in {SILENCE} seconds") from None
        except requests.RequestException as error:
            reason = getattr(error.args[0], "reason", None) if error.args else None
            if isinstance(reason, urllib3.exceptions.ConnectTimeoutError | urllib3.exceptions.SSLError):
                host = host_of(str(error.request and error.request.url))
                kind = Unreachable if host == host_of(self._url).lower() else NodeDown
                raise kind(f"Cannot reach {self.name} at {host}: {_root_cause(reason)}") from error
            raise Cut(f"{self.name} gave no reply to {path[:80]}: {_root_cause(error)}") from error
        with suppress(KeyError, ValueError):
            self.today = str(parsedate_to_datetime(response.headers["Date"]).date())
        return response

    def open(self, path: str, **options: Any) -> requests.Response:
        """Send a GET until it meets no passing fault, and leave the reply's body unread."""
        for attempt in range(1, TRIES + 1):
            if self._interval:
                wait_turn(self._home, self.name.replace(" ", "-").lower(), self._interval)
            try:
                response = self.send("GET", path, **options)
            except (Cut, Unreachable, NodeDown) as error:
                tries = (
                    _SILENT_TRIES if isinstance(error, Stalled) else TRIES if isinstance(error, Cut) else _CONNECT_TRIES
                )
                if attempt >= tries:
                    raise
                self.pause(attempt)
                continue
            if response.status_code not in _PASSING_FAULTS or attempt == TRIES:
                break
            response.close()
            self.obey(response, attempt)
        return response

    def chunks(self, response: requests.Response) -> Iterator[bytes]:
        """Yield a reply's body as it arrives."""
        waited, received = 0.0, 0
        watchdog = threading.Timer(min(self._time_left(), threading.TIMEOUT_MAX), _interrupt, [response])
        watchdog.daemon = True
        watchdog.start()
        try:
            with response:
                while True:
                    asked = time.monotonic()
                    chunk = response.raw.read1(1 << 18, decode_content=True)
                    self._time_left()
                    if not chunk:
                        return
                    waited, received = waited + time.monotonic() - asked, received + len(chunk)
                    if waited > SILENCE:
                        if received < MIN_RATE * waited:
                            raise Stalled(f"A reply from {self.name} came at under {MIN_RATE:,} bytes a second")
                        waited, received = 0.0, 0
                    yield chunk
        except (urllib3.exceptions.HTTPError, OSError) as error:
            self._time_left()
            kind = Stalled if isinstance(error, urllib3.exceptions.ReadTimeoutError) else Cut
            raise kind(f"A reply from {self.name} broke off: {_root_cause(error)}") from error
        finally:
            watchdog.cancel()

    def read(self, response: requests.Response, limit: int = MAX_REPLY) -> bytes:
        body = bytearray()
        for chunk in self.chunks(response):
            body += chunk
            if len(body) > limit:
                raise TooLarge(f"A reply from {self.name} is larger than {limit // 10**6} MB")
        return bytes(body)

    def get(self, path: str, max_bytes: int = MAX_REPLY, **params: Any) -> tuple[int, bytes]:
        """Return status and body. A body that breaks off is asked for again."""
        for attempt in range(TRIES):
            response = self.open(path, params=params)
            try:
                return response.status_code, self.read(response, max_bytes)
            except Stalled:
                raise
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
                name = urlsplit(path).path.rpartition("/")[2][:80]
                raise ServiceError(f"{self.name} answered {response.status_code} for {name}")
            position = start if response.status_code == 206 else 0
            before = start
            try:
                for chunk in self.chunks(response):
                    position += len(chunk)
                    if position > start:
                        yield chunk[start - position :]
                        start = position
                return
            except Cut as error:
                has_gained = start - before > (SILENCE * MIN_RATE if isinstance(error, Stalled) else 0)
                failures = 1 if has_gained else failures + 1
                if failures == TRIES:
                    raise
                self.pause(failures)

    def get_json(self, path: str, missing_ok: bool = False, **params: Any) -> Any:
        status, body = self.get(path, **params)
        if status == 404 and missing_ok and b"notfound" in body:  # a proxy's 404 page says nothing of the record
            return None
        if status != 200:
            raise ServiceError(f"{self.name} answered {status} to {path[:80]}")
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            raise ServiceError(f"{self.name} answered {path[:80]} with something that is not JSON") from None


def _interrupt(response: requests.Response) -> None:
    with suppress(ValueError, RuntimeError, OSError):  # it has ended meanwhile
        response.raw.shutdown()


def _root_cause(error: BaseException) -> str:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return str(getattr(error, "strerror", None) or error)
