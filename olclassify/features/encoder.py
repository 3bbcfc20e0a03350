"""A small pretrained sentence encoder, run by ONNX Runtime."""

import errno
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path

import numpy as np

from olclassify.arrays import l2_normalize, slices
from olclassify.errors import ModelError, TrainingPaused, describe
from olclassify.kernels import Floats
from olclassify.processes import within

MODEL, TOKENIZER = "encoder/model.onnx", "encoder/tokenizer.json"
_MODEL_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx")  # the fastest first
_PINNED = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}
DEFAULT_DIGEST = "80f4ac48976a8863ccb0256d48a3bf60237ba4e6acf5c4e02c9ae5156872e5f7"  # of the default encoder's files
_REMEMBERED = 50_000  # phrases; headings come again and again
_BATCH_TOKENS = 300
MAX_SECONDS = 3_600  # of a download
_TURN_OFF = 'To train without one, set encoder = "none" (OLCLASSIFY_ENCODER=none)'

Ids = tuple[int, ...]  # of a phrase's tokens


def fetch(name: str, seconds: float = MAX_SECONDS) -> Path:
    """Return the folder of an encoder, which is named by its path or as NAME or NAME@REVISION on Hugging Face."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    with _failing_as(name), suppress(TimeoutError):
        return within(seconds, lambda: _download(name))
    raise TrainingPaused(f"The download of the encoder '{name}' took longer than its share of 'max_hours'. {_TURN_OFF}")


def _download(name: str) -> Path:
    from huggingface_hub import errors, hf_hub_download

    repository, _, revision = name.partition("@")
    download = partial(hf_hub_download, repository, revision=revision or _PINNED.get(repository))
    folder = Path(download("tokenizer.json")).parent
    try:
        download(_MODEL_FILES[0])
    except errors.RemoteEntryNotFoundError:  # the hub says that there is none, which a network fault does not
        download(_MODEL_FILES[2])
    return folder


@contextmanager
def _failing_as(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's client and the runtime each have many of their own
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise
        cause = describe(error).removeprefix("Unexpected ")[:160]
        raise ModelError(f"Cannot load the encoder '{name}' ({cause}). {_TURN_OFF}") from error


def files_in(folder: Path) -> dict[str, bytes]:
    """Return the files of an encoder, under the names that a model keeps them by."""
    with _failing_as(str(folder)):
        model = next((folder / file for file in _MODEL_FILES if (folder / file).exists()), folder / "model.onnx")
        files = {MODEL: model.read_bytes(), TOKENIZER: (folder / "tokenizer.json").read_bytes()}
        Encoder(files[MODEL], files[TOKENIZER])
    return files


def digest_of(model: bytes | memoryview, tokenizer: bytes | memoryview) -> str:
    return hashlib.sha256(hashlib.sha256(model).digest() + hashlib.sha256(tokenizer).digest()).hexdigest()


class Encoder:
    def __init__(self, model: bytes, tokenizer: bytes) -> None:
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the workers are the parallelism
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        parsed = tokenizers.Tokenizer.from_str(tokenizer.decode())
        parsed.padding, parsed.truncation = None, None
        self._tokenizer = parsed.compile()
        self._alone = lru_cache(maxsize=_REMEMBERED)(lambda ids: self._run([ids])[0])
        self.dimensions = len(self._alone(self._ids("A title", 8)))

    def each(self, phrases: Sequence[str], tokens: int) -> Floats:
        """Return the unit embedding of each phrase's first tokens, which no other phrase has any effect on."""
        found = [self._alone(self._ids(phrase, tokens)) for phrase in phrases]
        return np.array(found, np.float32).reshape(len(phrases), self.dimensions)

    def together(self, phrases: Sequence[str], tokens: int) -> Floats:
        """Return the same in half the time, for training. A quantised model rounds a batch as a whole, so they vary."""
        every = [self._ids(phrase, tokens) for phrase in phrases]
        found: dict[Ids, Floats] = {}
        for length, own in groupby(sorted(dict.fromkeys(every), key=len), len):
            same_length = list(own)
            for some in slices(len(same_length), max(_BATCH_TOKENS // length, 1)):
                found.update(zip(same_length[some], self._run(same_length[some]), strict=True))
        return np.array([found[ids] for ids in every], np.float32).reshape(len(phrases), self.dimensions)

    def _ids(self, phrase: str, tokens: int) -> Ids:
        every = self._tokenizer.encode(phrase[: 10 * tokens].encode(errors="replace").decode()).ids
        return (*every[:-1][: tokens - 1], every[-1])  # the last token marks the end

    def _run(self, batch: Sequence[Ids]) -> Floats:
        ids = np.array(batch, np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return l2_normalize(self._session.run(None, {name: given[name] for name in self._inputs})[0].sum(axis=1))
