"""A small pretrained sentence encoder, run by ONNX Runtime."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from olclassify.arrays import Array, l2_normalize
from olclassify.errors import ModelError, describe
from olclassify.files import atomic
from olclassify.processes import within

MODEL, TOKENIZER = "model.onnx", "tokenizer.json"
_MODEL_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", MODEL)  # the fastest first
_PINNED = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}
_MAX_TOKENS = 96
MAX_SECONDS = 3_600  # of a download
_TURN_OFF = 'To train without one, set encoder = "none" (OLCLASSIFY_ENCODER=none)'


def fetch(name: str, seconds: float = MAX_SECONDS) -> Path:
    """Return the folder of an encoder, which is named by its path or as NAME or NAME@REVISION on Hugging Face."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    with _failing_as(name):
        try:
            return within(seconds, lambda: _download(name))
        except TimeoutError:
            raise ModelError("its download took longer than its share of 'max_hours'") from None


def _download(name: str) -> Path:
    from huggingface_hub import errors, hf_hub_download

    repository, _, revision = name.partition("@")
    download = partial(hf_hub_download, repository, revision=revision or _PINNED.get(repository))
    folder = Path(download(TOKENIZER)).parent
    try:
        download(_MODEL_FILES[0])
    except errors.RemoteEntryNotFoundError:  # the hub says that there is none, which a network fault does not
        download(_MODEL_FILES[2])
    return folder


def install(name: str, folder: Path, copy: Path | None = None) -> None:
    """Put an encoder where a model will keep it: from another model's `copy` if there is one."""
    origin = copy or fetch(name)
    model = next((origin / file for file in _MODEL_FILES if (origin / file).exists()), origin / MODEL)
    sources = model, origin / TOKENIZER
    with _failing_as(name):
        for source, target in zip(sources, (MODEL, TOKENIZER), strict=True):
            with atomic(folder / target) as file:
                file.write(source.read_bytes())
        Encoder(folder)


@contextmanager
def _failing_as(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's client and the runtime each have many of their own
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise
        cause = describe(error).removeprefix("Unexpected ")[:160]
        raise ModelError(f"Cannot load the encoder '{name}' ({cause}). {_TURN_OFF}") from error


class Encoder:
    def __init__(self, folder: Any) -> None:
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the workers are the parallelism
        options.log_severity_level = 4
        model = (folder / MODEL).read_bytes()
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        tokenizer = tokenizers.Tokenizer.from_str((folder / TOKENIZER).read_bytes().decode())
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._nothing = np.zeros_like(self._run("A test"))

    def encode(self, sentences: Sequence[str]) -> Array:
        """Return a unit vector for each sentence, and zeros for an empty one.

        They are run one by one, since a quantised model scales a batch as a whole and so mixes its sentences.
        """
        vectors = {sentence: self._run(sentence) if sentence else self._nothing for sentence in set(sentences)}
        return np.array([vectors[sentence] for sentence in sentences], np.float32).reshape(-1, len(self._nothing))

    def _run(self, sentence: str) -> Array:
        ids = np.array([self._tokenizer.encode(sentence.encode(errors="replace").decode()).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return l2_normalize(self._session.run(None, {name: given[name] for name in self._inputs})[0][0].mean(axis=0))
