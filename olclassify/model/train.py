"""Train a model from books in memory."""

import hashlib
import io
import tempfile
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import structs
from threadpoolctl import threadpool_limits

from lcc_mapping import Outline, builtin_outline, parse
from olclassify.analysis.document import Document
from olclassify.analysis.quality import flaw_of
from olclassify.analysis.reading import read_text
from olclassify.book import Example
from olclassify.features.metadata import hash_of
from olclassify.headings.authority import Authority
from olclassify.model.classifier import Model
from olclassify.model.config import TrainingConfig
from olclassify.model.persistence import ModelFiles
from olclassify.model.preparing import MIN_TEXTS_BESIDE_RECORDS, prepare
from olclassify.model.stages import stages_of
from olclassify.model.workspace import Workspace
from olclassify.progress import log


def train(
    examples: Iterable[Example],
    config: TrainingConfig = TrainingConfig(),  # noqa: B008  # it is frozen
    *,
    outline: Outline | None = None,
    authority: Authority | None = None,
) -> Model:
    """Train a model. An example with no readable call number is left out, and a text that is of no use is ignored."""
    books, packed = [], {}
    for number, example in enumerate(examples):
        text = read_text(example.text) if isinstance(example.text, str) else example.text
        key = str(number) if text and not flaw_of(text) else None
        if classes := list(dict.fromkeys(str(found) for found in map(parse, example.classes) if found)):
            books.append(
                structs.replace(example, id=example.id or str(number), classes=classes, text=None, text_key=key)
            )
            packed[key] = text.pack() if key else b""
    books.sort(key=lambda book: hash_of(book.id))
    texts, records = [book for book in books if book.text_key], [book for book in books if not book.text_key]
    if config.learns_from_records and len(texts) < MIN_TEXTS_BESIDE_RECORDS and len(texts) < len(records):
        texts, records = [], [structs.replace(book, text_key=None) for book in books]

    digest = hashlib.sha256(msgspec.msgpack.encode([config, books, list(packed.values())])).hexdigest()
    with tempfile.TemporaryDirectory() as temporary, threadpool_limits(1):
        folder = Path(temporary) / f"{config.model}-{digest[:10]}"
        prepare(
            folder,
            texts,
            records if config.learns_from_records else [],
            config,
            outline or builtin_outline(),
            authority or Authority(),
        )
        workspace = Workspace(folder, lambda keys: (Document.unpack(packed[key]) for key in keys))
        for stage in stages_of(workspace).values():
            log.info("%s", stage.title)
            stage.run(workspace)
        workspace.export(file := io.BytesIO())
    return Model(ModelFiles.open(file))


def load(path: str | Path) -> Model:
    """Load a model from the file that `Model.save` or `olclassify models export` wrote, or from its folder."""
    return Model(ModelFiles.open(Path(path)))
