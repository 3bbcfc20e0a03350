"""Files that survive a crash, and locks that a crash lets go of."""

import fcntl
import hashlib
import json
import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec

from olclassify.errors import Busy

T = TypeVar("T")


@contextmanager
def atomic(path: Path, mode: str = "wb", durable: bool = True) -> Iterator[IO[Any]]:
    """Write a file that appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with partial.open(mode, **({} if "b" in mode else {"encoding": "utf-8", "newline": ""})) as file:  # type: ignore[call-overload]
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def finished_first(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that has no name until it is whole, so that not even a killed process leaves a part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=path.parent) as unnamed:
        yield unnamed
        unnamed.seek(0)
        with atomic(path) as file:
            shutil.copyfileobj(unnamed, file)


@contextmanager
def locked(home: Path, name: str, wait: float | None = None, shared: bool = False) -> Iterator[None]:
    """Hold a lock among all processes that share the home. By default, wait as long as it takes."""
    (home / "locks").mkdir(parents=True, exist_ok=True)
    mode = (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait is None else fcntl.LOCK_NB)
    deadline = time.monotonic() + (wait or 0)
    with (home / "locks" / name).open("a+") as file:
        while True:
            try:
                fcntl.flock(file, mode)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise Busy(f"Another {name} is in progress in {home}; this one changed nothing") from None
                time.sleep(0.05)
        yield


def write_json(path: Path, value: object) -> None:
    with atomic(path) as file:
        file.write(msgspec.json.encode(value))


def read_json(path: Any, kind: type[T]) -> T:
    """Read and check a JSON file. The path may be one inside a zip file."""
    return msgspec.json.decode(path.read_bytes(), type=kind)


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def is_locked(home: Path, name: str) -> bool:
    try:
        with locked(home, name, wait=0):
            return False
    except Busy:
        return True
