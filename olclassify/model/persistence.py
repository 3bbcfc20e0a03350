"""A model's files, in a folder or in one zip file. They are JSON and plain arrays, and loading them runs no code."""

import io
import math
import mmap
import os
import re
import struct
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from types import NoneType
from typing import IO, Any, TypeVar, get_args, get_origin, get_type_hints

import msgspec
import numpy as np
import zstandard
from numpy.typing import NDArray

from olclassify.errors import ModelError
from olclassify.features import encoder
from olclassify.files import atomic
from olclassify.model.config import DEFAULT_ENCODER
from olclassify.model.held_out import HeldOut
from olclassify.model.spec import ModelSpec
from olclassify.model.thresholds import Thresholds

FORMAT = 3
VERSION = re.compile(r"[a-z]+-[0-9a-f]{10}")
MAX_JSON_BYTES = 200_000_000
_MAX_INFLATION = 50  # of a compressed part; real ones grow less than tenfold
_ALIGNMENT = 64

T = TypeVar("T")


def save_part(folder: Path, name: str, part: object) -> None:
    """Write an array, or all the arrays within named tuples, dataclasses and dictionaries, each as one .npy file."""
    if part is None:
        return
    if isinstance(part, np.ndarray):
        with atomic(folder / f"{name}.npy") as file:
            np.save(file, np.ascontiguousarray(part), allow_pickle=False)
        return
    children = part if isinstance(part, dict) else {child: getattr(part, child) for child in _children(type(part))}
    for child, value in children.items():
        save_part(folder, f"{name}/{child}", value)


def _children(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {name: hints[name] for name in ([own.name for own in fields(kind)] if is_dataclass(kind) else kind._fields)}


def inflate(packed: bytes | memoryview) -> bytes:
    """Unpack a compressed part, unless it would grow beyond reason."""
    if not 0 <= zstandard.frame_content_size(packed) <= _MAX_INFLATION * len(packed) + 1_000_000:
        raise ValueError("a compressed part is too large")
    return zstandard.decompress(packed)


class ModelFiles:
    """A model's folder. Its files are mapped into memory, so that processes share them."""

    def __init__(self, root: Path, name: str) -> None:
        self.root, self.name = root, name

    @staticmethod
    def open(path: Path) -> "ModelFiles":
        """Open a model's folder, or a file that `export` wrote."""
        if path.is_dir():
            return ModelFiles(path, path.name)
        with path.open("rb") as file:
            return ZippedModelFiles(file, path)

    def __truediv__(self, name: str) -> Path:
        return self.root / name

    def names(self, folder: str = "") -> list[str]:
        """Return the names of all the files that are there, or of those below one folder."""
        found = (self.root / folder).rglob("[!.]*")
        return sorted(str(path.relative_to(self.root)) for path in found if path.is_file())

    def size(self, name: str) -> int:
        return (self.root / name).stat().st_size

    def read(self, name: str) -> memoryview:
        with (self.root / name).open("rb") as file:
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if self.size(name) else b"")

    def json(self, name: str, kind: type[T]) -> T:
        if self.size(name) > MAX_JSON_BYTES:
            raise ValueError(f"{name} is too large")
        return msgspec.json.decode(inflate(self.read(name)) if name.endswith(".zst") else self.read(name), type=kind)

    def part(self, name: str, kind: type[T]) -> T:
        """Return what `save_part` wrote. Each array must have the type that `kind` declares."""
        return self._part(name, kind, self.names(name))

    def _part(self, name: str, kind: Any, names: list[str]) -> Any:
        if NoneType in get_args(kind):
            is_there = any(own.startswith((f"{name}/", f"{name}.")) for own in names)
            return self._part(name, get_args(kind)[0], names) if is_there else None
        if get_origin(kind) is np.ndarray:
            return self._array(f"{name}.npy", get_args(get_args(kind)[1])[0])
        if get_origin(kind) is dict:
            below = (own[len(name) + 1 :].removesuffix(".npy") for own in names if own.startswith(f"{name}/"))
            keys = sorted({own.partition("/")[0] for own in below})
            return {key: self._part(f"{name}/{key}", get_args(kind)[1], names) for key in keys}
        return kind(*(self._part(f"{name}/{child}", own, names) for child, own in _children(kind).items()))

    def _array(self, name: str, dtype: type[np.generic]) -> NDArray[Any]:
        data = self.read(name)
        header = io.BytesIO(data[:1_024])
        np.lib.format.read_magic(header)
        shape, is_transposed, stored = np.lib.format.read_array_header_1_0(header)
        if is_transposed or stored != dtype or math.prod(shape) * stored.itemsize != len(data) - header.tell():
            raise ValueError(f"{name} is not the array that it should be")
        return np.require(np.frombuffer(data[header.tell() :], dtype).reshape(shape), requirements="A")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turn whatever is wrong with the content of its files into one error."""
        try:
            yield
        except (ValueError, LookupError, TypeError, FileNotFoundError, RecursionError, zstandard.ZstdError) as error:
            raise ModelError(f"The model {self.name} is damaged: {str(error)[:120]}") from error

    def manifest(self) -> dict[str, Any]:
        try:
            return self.json("manifest.json", dict[str, Any])
        except (OSError, KeyError, ValueError, RecursionError):
            raise ModelError(f"The model {self.name} is missing or unfinished; 'olclassify run' trains one") from None

    @cached_property
    def version(self) -> str:
        version = str(self.manifest().get("version"))
        if not VERSION.fullmatch(version):  # it names files and folders
            raise ModelError(f"The model {self.name} is damaged: its version is none that olclassify gives")
        return version

    @property
    def modified(self) -> datetime:
        return datetime.fromtimestamp((self.root / "manifest.json").stat().st_mtime, UTC)

    @property
    def is_whole(self) -> bool:
        """Whether its manifest is there, and every file that it lists, at its full size."""
        try:
            return all(self.size(name) == size for name, size in self.manifest().get("files", {}).items())
        except (ModelError, OSError, KeyError, AttributeError):
            return False

    @property
    def is_usable(self) -> bool:
        """Whether it is whole, and in this release's format."""
        return self.is_whole and self.manifest().get("format") == FORMAT

    @property
    def _how_to_upgrade(self) -> str:
        return "'olclassify upgrade' rebuilds it from the stored books"

    def check(self) -> None:
        """Raise an error that says what to do, unless the model is usable."""
        format = self.manifest().get("format", FORMAT + 1)
        if not isinstance(format, int) or format > FORMAT:
            raise ModelError(f"The model {self.name} was trained by a later release; upgrade olclassify")
        if format < FORMAT:
            raise ModelError(f"The model {self.name} was trained by an earlier release; {self._how_to_upgrade}")
        if not self.is_whole:
            raise ModelError(f"The model {self.name} has lost a file; 'olclassify run' trains it anew")

    @cached_property
    def spec(self) -> ModelSpec:
        with self.reading():
            return self.json("spec.json", ModelSpec)

    @cached_property
    def encoder(self) -> encoder.Encoder | None:
        """Its pretrained encoder, if it has one."""
        if not self.spec.design.phrases:
            return None
        return encoder.Encoder(bytes(self.read(encoder.MODEL)), bytes(self.read(encoder.TOKENIZER)))

    def check_encoder(self, trusted: str | None) -> None:
        """Raise an error unless its encoder is the default or a trusted one, since an ONNX file is a program."""
        if not self.spec.design.phrases:
            return
        with self.reading():
            digest = encoder.digest_of(self.read(encoder.MODEL), self.read(encoder.TOKENIZER))
        if digest == encoder.DEFAULT_DIGEST:
            return
        is_named = trusted and trusted not in ("none", DEFAULT_ENCODER)
        if not is_named or digest != encoder.digest_of(*encoder.files_in(encoder.fetch(str(trusted))).values()):
            raise ModelError(
                f"The model {self.name} brings an encoder of its own, which is a program; "
                "it is run only if the option 'encoder' names the same one"
            )

    def thresholds(self, basis: str) -> Thresholds:
        with self.reading():
            return self.json(f"thresholds/{basis}.json", Thresholds)

    def held_out(self, basis: str) -> list[HeldOut]:
        with self.reading():
            return self.json(f"held-out/{basis}.json.zst", list[HeldOut])

    def listed(self) -> list[str]:
        """Return the names of its files, without the manifest."""
        self.check()
        names = list(self.manifest()["files"])
        if any(Path(name).is_absolute() or ".." in Path(name).parts for name in names):
            raise ModelError(f"The model {self.name} lists a file outside itself")
        return names

    def export(self, file: IO[bytes], changed: Mapping[str, bytes] = {}) -> None:
        """Write the model as a zip file. Its entries are aligned and not compressed, so that they can be mapped."""
        with zipfile.ZipFile(file, "w") as archive:
            for name in [*self.listed(), "manifest.json"]:
                entry = zipfile.ZipInfo(name)
                header = 30 + len(name.encode()) + 4 + 20  # its fixed part, our padding's own, and that of ZIP64
                padding = -(file.tell() + header) % _ALIGNMENT
                entry.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)
                with archive.open(entry, "w", force_zip64=True) as target:
                    target.write(changed.get(name) or self.read(name))


class ZippedModelFiles(ModelFiles):
    """A model's file."""

    def __init__(self, file: IO[bytes], path: Path) -> None:
        super().__init__(path, path.name)
        try:
            self._entries = {entry.filename: entry for entry in zipfile.ZipFile(file).infolist()}
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise ModelError(f"{path} is no model file; 'olclassify models export' writes one") from None
        if any(entry.compress_type != zipfile.ZIP_STORED for entry in self._entries.values()):
            raise ModelError(f"{path} is compressed, which no file from 'olclassify models export' is")
        self._data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        if sum(entry.file_size for entry in self._entries.values()) > len(self._data):
            raise ModelError(f"The model {self.name} is damaged: its parts are larger than the file")
        self._modified = datetime.fromtimestamp(os.fstat(file.fileno()).st_mtime, UTC)

    def names(self, folder: str = "") -> list[str]:
        return sorted(name for name in self._entries if not folder or name.startswith(f"{folder}/"))

    def size(self, name: str) -> int:
        return self._entries[name].file_size

    def read(self, name: str) -> memoryview:
        header = self._entries[name].header_offset
        lengths = (int.from_bytes(self._data[header + at : header + at + 2], "little") for at in (26, 28))
        start = header + 30 + sum(lengths)  # after the entry's name and its extra field
        return self._data[start : start + self.size(name)]

    @property
    def modified(self) -> datetime:
        return self._modified

    @property
    def _how_to_upgrade(self) -> str:
        return f"'olclassify models upgrade {self.root} NEW' rebuilds it"
