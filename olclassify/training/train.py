"""Train a model from a stream of books, with no home."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

from msgspec import structs
from threadpoolctl import threadpool_limits

from lcc_mapping import Outline, builtin_outline, parse_whole
from olclassify.analysis.document import Document
from olclassify.analysis.quality import flaw_of
from olclassify.analysis.reading import read_text
from olclassify.book import Example
from olclassify.errors import ModelError
from olclassify.features import encoder
from olclassify.files import write_json
from olclassify.headings.authority import Authority
from olclassify.model.classifier import Model
from olclassify.model.config import TrainingConfig
from olclassify.model.persistence import ModelFiles, ZippedModelFiles
from olclassify.training.preparing import specify, version_of
from olclassify.training.records import write_records
from olclassify.training.stages import run_stages
from olclassify.training.workspace import Workspace


def train(
    examples: Iterable[Example],
    config: TrainingConfig = TrainingConfig(),  # noqa: B008  # it is frozen
    *,
    outline: Outline | None = None,
    authority: Authority | None = None,
    sources: Sequence[str] = ("a program's examples",),
    workers: int = 1,
) -> Model:
    """Train a model. An example with no readable call number is left out, and a text that is of no use is ignored.

    `sources` say on the model's card what it learned from, and `workers` are threads.
    """
    with tempfile.TemporaryDirectory() as temporary, tempfile.TemporaryFile() as spool, threadpool_limits(1):
        folder = Path(temporary)
        texts = _Texts(spool)
        census = write_records(_usable(examples, texts), folder)
        given = config.as_used(), outline or builtin_outline(), authority or Authority()
        spec = specify(ModelFiles(folder, "new"), census, *given, origin={"sources": list(sources)})
        write_json(folder / "spec.json", spec)
        workspace = Workspace(folder, version_of(spec, census), texts.load, encoder.fetch)
        run_stages(workspace, workers)
        with tempfile.TemporaryFile() as file:  # the model maps it, and so outlives it
            workspace.export(file)
            file.flush()
            return Model(ZippedModelFiles(file, Path(workspace.name)))


class _Texts:
    """The analysed texts, kept in a file. Each one's key is a hash of it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._places: dict[str, tuple[int, int]] = {}

    def add(self, text: Document) -> str:
        packed = text.pack()
        key = hashlib.sha256(packed).hexdigest()[:20]
        self._places[key] = self._file.tell(), self._file.write(packed)
        return key

    def load(self, keys: Sequence[str]) -> Iterator[Document]:
        for start, size in map(self._places.__getitem__, keys):
            self._file.seek(start)
            yield Document.unpack(self._file.read(size))


def _usable(examples: Iterable[Example], texts: _Texts) -> Iterator[Example]:
    usable, other_mark = 0, ""
    for number, example in enumerate(examples):
        if classes := list(dict.fromkeys(str(found) for found in map(parse_whole, example.classes) if found)):
            text = read_text(example.text) if isinstance(example.text, str) else example.text
            key = texts.add(text) if text and not flaw_of(text) else None
            usable += 1
            of_text = {"text": None, "text_key": key, "text_language": text.language if key else ""}
            yield structs.replace(example, id=example.id or str(number), classes=classes, **of_text)
        else:
            other_mark = other_mark or "".join([*example.classes, *example.dewey][:1])
    if not usable and other_mark:
        raise ModelError(f"The examples' call numbers, such as '{other_mark[:40]}', are no Library of Congress classes")
    if not usable:
        raise ModelError("There is nothing to learn from: no example has a call number in its `classes`")
