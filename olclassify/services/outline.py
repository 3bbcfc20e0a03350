"""Import the Library of Congress's outline from its PDFs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from lcc_mapping import OutlineError
from lcc_mapping.pdf import read_pdf
from lcc_mapping.tables import outline_of, write_outline
from olclassify.errors import InputError, ServiceError
from olclassify.files import atomic
from olclassify.progress import log
from olclassify.services.http import MAX_REPLY, Client
from olclassify.settings import Settings

_SCHEDULES = [*"abcd", "ef", *"ghjklmnpqrstuvz"]


def import_outline(settings: Settings, files: Sequence[Path], target: Path) -> int:
    """Import the outline's PDFs, and return the number of ranges. Nothing changes unless all can be read."""
    rows: dict[str, str] = {}
    for name, pdf in _from_files(files) if files else _from_library(settings):
        try:
            found = read_pdf(pdf)
            outline_of(found)
        except OutlineError as error:
            raise InputError(f"Cannot import {name}: {error}") from error
        for code, caption in found:
            rows.setdefault(code, caption)
    with atomic(target, "w") as file:
        write_outline(rows.items(), file)
    return len(rows)


def _from_files(paths: Sequence[Path]) -> Iterator[tuple[str, bytes]]:
    for path in paths:
        for file in (sorted(path.glob("*.[pP][dD][fF]")) or [path]) if path.is_dir() else [path]:
            if file.stat().st_size > MAX_REPLY:
                raise InputError(f"Cannot import {file}: it is larger than {MAX_REPLY // 10**6} MB")
            yield str(file), file.read_bytes()


def _from_library(settings: Settings) -> Iterator[tuple[str, bytes]]:
    library = Client(settings, "the Library of Congress", settings.outline_url, rate=1, public=True)
    for name in (f"lcco_{schedule}.pdf" for schedule in _SCHEDULES):
        log.info("Downloading %s", name)
        status, pdf = library.get(f"/{name}")
        if status != 200:
            raise ServiceError(
                f"The Library of Congress answered {status} for {name}; save the PDFs and name them instead"
            )
        yield name, pdf
