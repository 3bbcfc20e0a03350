"""Finding a dump in a folder, or downloading one: resumable, verified, and of one date for all kinds."""

import hashlib
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from olclassify.errors import DumpError, InputError, OutOfTime
from olclassify.progress import Progress
from olclassify.services.archive.client import Archive

KINDS = ("editions", "works", "authors", "redirects")

_NAME = re.compile(r"ol_dump_([a-z]+)_(\d{4}-\d\d-\d\d|latest)\.txt(?:\.gz)?", re.I)


class Dump(NamedTuple):
    date: str  # or "latest", for files saved under that name
    files: dict[str, Path]  # by kind

    @property
    def identity(self) -> list[Any]:
        return [[path.name, path.stat().st_size, path.stat().st_mtime_ns] for path in self.files.values()]


def in_folder(folder: Path) -> list[Dump]:
    """Return a dump for each date that has editions, the newest first."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder} to read dumps from")
    named = [(found, path) for path in sorted(folder.iterdir()) if (found := _NAME.fullmatch(path.name))]
    files = {(found[1].lower(), found[2].lower()): path for found, path in named}
    dates = [date for kind, date in files if kind == "editions"]
    if not dates:
        raise DumpError(f"{folder} holds no file named like ol_dump_editions_2026-11-30.txt.gz")
    saved = time.strftime("%Y-%m-%d", time.gmtime(files["editions", max(dates)].stat().st_mtime))
    dates.sort(key=lambda date: saved if date == "latest" else date, reverse=True)  # "latest" was so when it was saved
    return [Dump(date, {kind: files[kind, date] for kind in KINDS if (kind, date) in files}) for date in dates]


def _name(kind: str, date: str) -> str:
    return f"ol_dump_{kind}_{date}.txt.gz"


def stream_editions(archive: Archive, date: str) -> tuple[Iterator[bytes], str]:
    """Return the editions file as it arrives, and its name."""
    return archive.stream(f"ol_dump_{date}", _name("editions", date)), _name("editions", date)


def listed_files(archive: Archive, date: str) -> dict[str, dict[str, str]]:
    """Return the Archive's entry for each kind that it has."""
    listed = {file["name"]: file for file in archive.item(f"ol_dump_{date}").get("files", [])}
    return {kind: listed[_name(kind, date)] for kind in KINDS if _name(kind, date) in listed}


def download(archive: Archive, date: str, folder: Path, kinds: Sequence[str] = KINDS) -> Dump:
    """Download the files of a dump that the folder lacks."""
    listed = {kind: file for kind, file in listed_files(archive, date).items() if kind in kinds}
    if "editions" not in listed:
        raise DumpError(f"The latest dump is of {date}, but the Internet Archive has no editions file for it")
    (folder / date).mkdir(parents=True, exist_ok=True)
    files = {kind: folder / date / _name(kind, date) for kind in listed}
    for kind, path in files.items():
        if not path.exists() or path.stat().st_size != int(listed[kind]["size"]):
            _download_file(archive, f"ol_dump_{date}", listed[kind], path)
    return Dump(date, files)


def _download_file(archive: Archive, item: str, listing: dict[str, str], path: Path) -> None:
    partial = path.with_suffix(".part")
    size = int(listing["size"])
    with partial.open("ab") as file:
        progress = Progress(f"Downloading {path.name}", size, "bytes")
        progress.advance(file.tell())
        try:
            for chunk in archive.stream(item, path.name, file.tell()) if file.tell() < size else ():
                progress.advance(file.write(chunk))
                if file.tell() > size:
                    break
        except OutOfTime as error:
            raise OutOfTime(
                f"{error}: {file.tell() / size:.0%} of {path.name} is here, and the next run resumes"
            ) from error
    with partial.open("rb") as written:
        digest = hashlib.file_digest(written, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    if partial.stat().st_size != size or digest != listing.get("md5", digest):
        partial.unlink()
        raise DumpError(f"{path.name} arrived damaged: its size or checksum is not the one that the Archive lists")
    partial.replace(path)


def clear(folder: Path, keep: str) -> None:
    """Delete the dumps that were downloaded before a date, and nothing else."""
    for path in folder.glob("*/ol_dump_*"):
        date = path.parent.name
        if date < keep and path.stem + ".gz" in (_name(kind, date) for kind in KINDS):  # a .part too
            path.unlink()
            with suppress(OSError):  # it holds more
                path.parent.rmdir()
