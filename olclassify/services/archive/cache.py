"""Texts as they were fetched, compressed, so that a better cleaner needs no second download."""

import hashlib
from pathlib import Path

import zstandard

from olclassify.files import atomic


def _path(home: Path, scan: str) -> Path:
    # The hash spreads the files, and parts ids that differ by case alone on disks that ignore case.
    digest = hashlib.sha256(scan.encode()).hexdigest()
    return home / "texts" / digest[:2] / f"{scan}.{digest[2:8]}.zst"


def keep(home: Path, scan: str, data: bytes) -> None:
    with atomic(_path(home, scan), durable=False) as file:  # the checksum tells of one that a power cut spoilt
        file.write(zstandard.ZstdCompressor(write_checksum=True).compress(data))


def read(home: Path, scan: str) -> bytes | None:
    """Return a kept text, or None if it is not there or not whole."""
    try:
        return zstandard.decompress(_path(home, scan).read_bytes())
    except (FileNotFoundError, zstandard.ZstdError):
        return None
