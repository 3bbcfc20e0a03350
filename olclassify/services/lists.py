"""Find, download and load the authority and the blocklist that the settings name."""

import math
import tempfile
import time
from collections import Counter
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import DecodeError, msgpack, structs

from lcc_mapping.delimited import decode
from olclassify.curation.curator import Curator
from olclassify.curation.slurs import Blocklist
from olclassify.errors import BadSetting, Error, ServiceError, describe
from olclassify.files import atomic, fingerprint, locked
from olclassify.headings import heading_key
from olclassify.headings.authority import Authority
from olclassify.headings.authority_files import read_authority, read_rules
from olclassify.progress import Progress, log
from olclassify.settings import LCSH_URL, Settings

NO_AUTHORITY = (
    "No subject goes out unattended without the Library of Congress's subject headings: "
    "download them with 'olclassify authority', or name a file in the setting 'authority'"
)
REFRESH_DAYS = 30
MAX_DOWNLOAD_BYTES = 2_000_000_000
MIN_SHARE_OF_LAST = 0.7  # the list only grows, so a much shorter one has lost rows
_FORMAT = 2  # of a compiled authority

Version = tuple[Path, int, int]  # a file, with its time and its size


def _is_url(source: str) -> bool:
    return source.startswith(("http://", "https://"))


def _version(path: Path | None) -> Version | None:
    """Return what changes when a file does."""
    try:
        return (path.resolve(), path.stat().st_mtime_ns, path.stat().st_size) if path else None
    except OSError as error:
        raise BadSetting(f"Cannot read {path}: {error.strerror}") from error


def compiled_path(settings: Settings) -> Path:
    """Return where the home keeps the authority in a form that loads at once."""
    source = settings.authority
    name = fingerprint(_FORMAT, source if _is_url(source) else _version(Path(source).expanduser()))
    return settings.home / "authority" / f"{name}.msgpack"


def store_authority(authority: Authority, path: Path) -> None:
    with atomic(path) as file:
        file.write(msgpack.encode(authority))


def load_authority(settings: Settings) -> Authority:
    """Return the authority with the operator's rules. It is empty until a URL has been downloaded."""
    path = compiled_path(settings)
    if not path.exists() and not _is_url(settings.authority) and settings.home.exists():
        with locked(settings.home, "authority"):
            if not path.exists():
                store_authority(read_authority(Path(settings.authority).expanduser()), path)
    source = None if _is_url(settings.authority) else _version(Path(settings.authority).expanduser())
    try:
        compiled = _version(path) if path.exists() else None
        return _load(compiled, source, _version(settings.heading_rules), _version(settings.held_headings))
    except DecodeError:  # it is damaged, and is made or downloaded again
        path.unlink(missing_ok=True)
        return load_authority(settings)


@lru_cache(maxsize=1)
def _load(compiled: Version | None, source: Version | None, rules: Version | None, held: Version | None) -> Authority:
    if compiled:
        authority = msgpack.decode(compiled[0].read_bytes(), type=Authority)
    else:  # there is no home to keep it in
        authority = read_authority(source[0]) if source else Authority()
    return structs.replace(
        authority,
        rules=read_rules(rules[0]) if rules else {},
        held=set(map(heading_key, _lines(held[0], "held headings"))) if held else set(),
    )


def _lines(path: Path, content: str) -> list[str]:
    """Return the lines of an operator's list, less the comments."""
    try:
        return [line for line in decode(path.read_bytes()).splitlines() if not line.startswith("#")]
    except ValueError as error:
        raise BadSetting(f"Cannot read the {content} in {path}: {error}") from error


def authority_version(settings: Settings) -> str:
    """Return a fingerprint that changes with the authority or the rules."""
    authority = load_authority(settings)
    return fingerprint(authority.version, authority.rules)


def download_authority(settings: Settings, deadline: float = math.inf) -> int:
    """Download the authority if the settings name a URL, and return its number of terms. A bad one changes nothing."""
    before = len(load_authority(settings).terms)
    url = urlsplit(settings.authority)
    if not _is_url(settings.authority):
        return before
    try:
        authority = _download(settings, deadline)
    except Error as error:
        address = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"  # with no password or token
        advice = f"Download {address} yourself, and name the file in the setting 'authority' (OLCLASSIFY_AUTHORITY)"
        raise ServiceError(f"{describe(error)}. {advice}") from error
    if len(authority.terms) < MIN_SHARE_OF_LAST * before:
        raise ServiceError(f"The download has {len(authority.terms):,} subject headings, where the last had {before:,}")
    store_authority(authority, compiled_path(settings))
    return len(authority.terms)


def _download(settings: Settings, deadline: float) -> Authority:
    from olclassify.services.http import Client

    url = urlsplit(settings.authority)
    name = "the source of the subject headings"
    client = Client(settings, name, f"{url.scheme}://{url.netloc}", 1, deadline, public=True)
    settings.home.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=settings.home) as file:
        progress = Progress("Downloading subject headings", unit="bytes")
        for chunk in client.stream(url.path + (f"?{url.query}" if url.query else "")):
            progress.advance(file.write(chunk))
            if file.tell() > MAX_DOWNLOAD_BYTES:
                raise ServiceError(f"The subject headings are larger than {MAX_DOWNLOAD_BYTES // 10**9} GB")
        file.flush()
        return read_authority(Path(file.name), "the download")


def refresh_authority(settings: Settings, is_online: bool, deadline: float) -> Counter[str]:
    """Download the authority if it is missing or old. A run that is otherwise offline never asks the Library.

    A failed download fails no night: the last list still serves, and with none, nothing is written unattended.
    """
    counts: Counter[str] = Counter()
    path = compiled_path(settings)
    is_fresh = path.exists() and abs(time.time() - path.stat().st_mtime) < REFRESH_DAYS * 86_400
    if _is_url(settings.authority) and not is_fresh and (is_online or settings.authority != LCSH_URL):
        try:
            counts["subject headings"] = download_authority(settings, deadline)
        except Error as error:
            log.warning("%s", error)
            counts["skipped: subject headings not downloaded"] = 1
    if not load_authority(settings).terms:
        log.warning(NO_AUTHORITY)
    return counts


def load_blocklist(settings: Settings) -> Blocklist:
    """Return the built-in blocklist, with the words of the operator's file."""
    return _blocklist(_version(settings.blocked_words))


@lru_cache(maxsize=1)
def _blocklist(file: Version | None) -> Blocklist:
    lines = _lines(file[0], "blocked words") if file else []
    return Blocklist(word for line in lines for word in line.replace(";", ",").split(","))


def load_curator(settings: Settings) -> Curator:
    """Return a curator with today's authority, blocklist and outline."""
    lists = load_authority(settings), load_blocklist(settings), settings.load_outline()
    return Curator(*lists, settings.subjects_per_work, settings.subject_precision)
