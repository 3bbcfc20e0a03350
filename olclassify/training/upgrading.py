"""Rebuild a model file of an earlier format from the records that it holds."""

import io
import zipfile
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

import numpy as np
from msgspec import Struct

from lcc_mapping import Outline
from olclassify.arrays import Array
from olclassify.book import Example
from olclassify.errors import ModelError
from olclassify.headings import SUBJECTS, with_prefix
from olclassify.headings.authority import Authority
from olclassify.model.classifier import Model
from olclassify.model.config import TrainingConfig
from olclassify.model.persistence import FORMAT, ModelFiles
from olclassify.progress import log
from olclassify.training.records import read_records
from olclassify.training.train import train

_FIRST_FILE_FORMAT = 2  # the first release wrote no model files


class _Spec(Struct):
    """What every format's spec has."""

    config: dict[str, Any]
    bases: list[str]
    texts: int
    records: int
    label_names: dict[str, list[str]]
    outline: tuple[dict[str, str], dict[str, str]]
    fields: dict[str, str]
    authority: Authority


class _HeldOut(Struct):
    id: str
    title: str
    classes: list[str]
    headings: list[str]


def rebuild(old: ModelFiles, encoder: str) -> Model:
    """Train a model on the records of another, with its options, outline and authority. It has no texts."""
    format = old.manifest().get("format")
    if format not in range(_FIRST_FILE_FORMAT, FORMAT + 1):
        old.check()
    with old.reading():
        spec = old.json("spec.json", _Spec)
        if format == _FIRST_FILE_FORMAT:
            examples = _records_of_format_2(old, spec)
            log.info(
                "It holds the titles of %s of its %s books", f"{len(examples):,}", f"{spec.texts + spec.records:,}"
            )
        else:
            examples = list(chain.from_iterable([*read_records(old), *read_records(old, "copies")]))
        options = {name: value for name, value in spec.config.items() if name in TrainingConfig.__struct_fields__}
        outline = Outline(*spec.outline)
    if spec.texts:
        log.warning("It does not hold its %s texts, so the new model classifies only records", f"{spec.texts:,}")
    # Which encoder to download is the user's choice, and not a file's.
    options |= {"records": True, "encoder": encoder if options.get("encoder") else None}
    return train(
        examples,
        TrainingConfig(**options),
        outline=outline,
        authority=spec.authority,
        sources=[f"the model {old.name}"],
    )


def _records_of_format_2(old: ModelFiles, spec: _Spec) -> list[Example]:
    """Return the books whose titles it kept: those with a class number, and those that it held out."""
    arrays = _arrays_in(old, "books.npz")
    text = arrays["lines"].tobytes()
    ends = arrays["line_ends"].tolist()
    lines = [text[start:end].decode(errors="replace").split("\t") for start, end in pairwise(ends)]

    def filed(headings: list[str]) -> list[str]:
        return [with_prefix(heading, spec.fields.get(heading, SUBJECTS)) for heading in headings]

    found = {}
    for own, headings in zip(_rows(arrays, "shelvings"), _rows(arrays, "headings"), strict=True):
        if own:
            _, _, id, title = lines[own[0]]
            subjects = filed([spec.label_names["headings"][number] for number in headings])
            found[id] = Example(title, classes=[lines[n][0] + lines[n][1] for n in own], subjects=subjects, id=id)
    for book in chain.from_iterable(old.json(f"held-out/{basis}.json.zst", list[_HeldOut]) for basis in spec.bases):
        if book.title:
            found[book.id] = Example(book.title, classes=book.classes, subjects=filed(book.headings), id=book.id)
    return list(found.values())


def _arrays_in(old: ModelFiles, name: str) -> dict[str, Array]:
    file = io.BytesIO(old.read(name))
    try:
        if any(entry.compress_type != zipfile.ZIP_STORED for entry in zipfile.ZipFile(file).infolist()):
            raise ValueError(f"{name} is compressed")
        file.seek(0)
        return dict(np.load(file, allow_pickle=False))
    except (zipfile.BadZipFile, MemoryError) as error:
        raise ModelError(f"The model {old.name} is damaged: {name} cannot be read") from error


def _rows(arrays: dict[str, Array], name: str) -> Iterator[list[int]]:
    columns = arrays[f"{name}#indices"]
    return (columns[start:end].tolist() for start, end in pairwise(arrays[f"{name}#indptr"].tolist()))
