"""A model's files: arrays and JSON, in a folder or in one zip file. It is whole once its manifest is there."""

import zipfile
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import msgspec
import zstandard

from olclassify.errors import ModelError
from olclassify.files import atomic, read_json
from olclassify.model.held_out import HeldOut
from olclassify.model.spec import FORMAT, ModelSpec
from olclassify.model.thresholds import Thresholds

MAX_BYTES = 20 * 10**9  # unpacked
UPGRADE = "was trained by an earlier release; 'olclassify upgrade' rebuilds it from the stored books"


class ModelFiles:
    def __init__(self, root: Path | zipfile.Path, name: str) -> None:
        self.root, self.name = root, name

    @staticmethod
    def open(source: Path | IO[bytes]) -> "ModelFiles":
        """Open a model's folder, or a file that `export` wrote."""
        if isinstance(source, Path) and source.is_dir():
            return ModelFiles(source, source.name)
        name = source.name if isinstance(source, Path) else "in memory"
        try:
            archive = zipfile.ZipFile(source)
        except zipfile.BadZipFile:
            raise ModelError(f"{source} is no model file; 'olclassify models export' writes one") from None
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            raise ModelError(f"{source} unpacks to more than {MAX_BYTES // 10**9} GB, which no model does")
        return ModelFiles(zipfile.Path(archive), name)

    def __truediv__(self, name: str) -> Any:
        return self.root / name

    def manifest(self) -> dict[str, Any]:
        try:
            return read_json(self / "manifest.json", dict[str, Any])
        except (OSError, msgspec.DecodeError):
            raise ModelError(f"The model {self.name} is missing or unfinished; 'olclassify run' trains one") from None

    @property
    def modified(self) -> datetime:
        path = (
            Path(self.root.root.filename or "") if isinstance(self.root, zipfile.Path) else self.root / "manifest.json"
        )
        return datetime.fromtimestamp(path.stat().st_mtime, UTC)

    def _size(self, name: str) -> int:
        if isinstance(self.root, zipfile.Path):
            return self.root.root.getinfo(name).file_size
        return (self.root / name).stat().st_size

    @property
    def is_whole(self) -> bool:
        """Whether its manifest is there, and every file that it lists, at its full size."""
        try:
            return all(self._size(name) == size for name, size in self.manifest().get("files", {}).items())
        except (ModelError, OSError, KeyError):
            return False

    @property
    def is_usable(self) -> bool:
        """Whether it is whole, and in this release's format."""
        return self.is_whole and self.manifest().get("format") == FORMAT

    def check(self) -> None:
        """Raise an error that says what to do, unless the model is usable."""
        format = self.manifest().get("format", FORMAT + 1)
        if format < FORMAT:
            raise ModelError(f"The model {self.name} {UPGRADE}")
        if format > FORMAT:
            raise ModelError(f"The model {self.name} was trained by a later release; upgrade olclassify")
        if not self.is_whole:
            raise ModelError(f"The model {self.name} has lost a file; 'olclassify run' trains it anew")

    @cached_property
    def spec(self) -> ModelSpec:
        return ModelSpec.load(self / "spec.json")

    def thresholds(self, basis: str) -> Thresholds:
        return read_json(self / f"thresholds/{basis}.json", Thresholds)

    def held_out(self, basis: str) -> list[HeldOut]:
        packed = (self / f"held-out/{basis}.json.zst").read_bytes()
        return msgspec.json.decode(zstandard.decompress(packed), type=list[HeldOut])

    def _names(self) -> list[str]:
        """Return the names of its files, the manifest last."""
        self.check()
        names = list(self.manifest()["files"])
        if any(Path(name).is_absolute() or ".." in Path(name).parts for name in names):
            raise ModelError(f"The model {self.name} lists a file outside itself")
        return [*names, "manifest.json"]

    def export(self, file: IO[bytes]) -> None:
        """Write the model as a zip file. It is not compressed, so that it can be used without being unpacked."""
        with zipfile.ZipFile(file, "w") as archive:
            for name in self._names():
                archive.writestr(name, (self / name).read_bytes())

    def copy_to(self, folder: Path) -> None:
        for name in self._names():
            with atomic(folder / name) as file:
                file.write((self / name).read_bytes())
