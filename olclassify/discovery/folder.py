"""An embedding and what is built on it, in a folder of the home that is named for its version."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from msgspec import Struct

from olclassify.arrays import Array, load_arrays
from olclassify.discovery.embeddings import Embedding, load_embedding
from olclassify.errors import NotFound
from olclassify.files import read_json
from olclassify.store import Database, discovery

EMBEDDING, TRAINED, MAP, LABELS = "embedding.npz", "trained.npz", "map.npz", "labels.json"
PASSAGES, TITLES, CITING = "passages.usearch", "titles.npz", "citing.npz"


class DiscoverySpec(Struct):
    embedding: str
    passages_per_book: int
    analyser: str
    books: int  # in the collection, when it was trained
    scans: list[str]  # to train on


@dataclass(frozen=True)
class DiscoveryFolder:
    home: Path
    version: str

    def __truediv__(self, name: str) -> Path:
        return self.home / "discovery" / self.version / name

    @property
    def is_published(self) -> bool:
        return (self / CITING).exists()

    @cached_property
    def plan(self) -> DiscoverySpec:
        return read_json(self / "plan.json", DiscoverySpec)

    @cached_property
    def embedding(self) -> Embedding:
        return load_embedding(self / EMBEDDING)

    @cached_property
    def map(self) -> Array:
        """Rows by columns by the embedding's size."""
        return load_arrays(self / MAP)["cells"]

    def unpack(self, packed: bytes) -> Array:
        """Return stored vectors, a row each."""
        return np.frombuffer(packed, "<f2").reshape(-1, self.map.shape[2]).astype(np.float32)

    def arrays(self, name: str) -> dict[str, Array]:
        """Load an .npz, cached until its mtime changes."""
        return _arrays(self / name, (self / name).stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _arrays(path: Path, _modified: int) -> dict[str, Array]:
    return load_arrays(path)


_loaded = lru_cache(maxsize=1)(DiscoveryFolder)


def current_folder(db: Database, home: Path) -> DiscoveryFolder:
    folder = _loaded(home, discovery.current(db) or "none")
    if not folder.is_published:
        raise NotFound("There is no map, passage or citation yet; 'olclassify run --discover' finds them")
    return folder
