"""Write a copy of a model whose thresholds are chosen on other books."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import zstandard
from msgspec import structs

from olclassify.errors import InputError
from olclassify.evaluation.metrics import summary
from olclassify.files import atomic
from olclassify.model.held_out import HeldOut
from olclassify.model.persistence import ModelFiles
from olclassify.training.thresholds import choose_thresholds


def write_refitted(model: ModelFiles, by_basis: dict[str, list[HeldOut]], path: Path) -> dict[str, float]:
    """Refit when a class or a call number is accepted. Return the figures of those books, by cross-validation.

    The books take the place of the held-out ones. When a heading is written stays as it was.
    """
    if not (by_basis := {basis: books for basis, books in by_basis.items() if basis in model.spec.bases}):
        raise InputError("The model has no thresholds for texts in a language that it learned from none of")
    changed = {}
    digest = hashlib.sha256(model.version.encode())
    for basis, books in by_basis.items():
        before = model.thresholds(basis)
        refitted = choose_thresholds(books, model.spec)
        thresholds = structs.replace(before, levels=refitted.levels, call_number=refitted.call_number)
        for book in books:
            book.unattended_from = before.unattended
        changed[f"thresholds/{basis}.json"] = msgspec.json.encode(thresholds)
        changed[f"held-out/{basis}.json.zst"] = zstandard.compress(msgspec.json.encode(books))
        digest.update(changed[f"held-out/{basis}.json.zst"])
    figures = summary([book for books in by_basis.values() for book in books], model.spec.labels.outline)
    manifest: dict[str, Any] = (
        model.manifest() | figures | {"refitted": datetime.now(UTC).isoformat(timespec="seconds")}
    )
    manifest["version"] = model.version[:-10] + digest.hexdigest()[:10]
    manifest["files"] |= {name: len(content) for name, content in changed.items()}
    with atomic(path) as file:
        model.export(file, changed | {"manifest.json": msgspec.json.encode(manifest)})
    return figures
