"""A small pretrained sentence encoder, run by ONNX Runtime."""

import errno
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from olclassify.arrays import l2_normalize
from olclassify.errors import ModelError, describe
from olclassify.kernels import Floats
from olclassify.processes import within
from olclassify.progress import Progress

MODEL, TOKENIZER = "model.onnx", "tokenizer.json"
_MODEL_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", MODEL)  # the fastest first
_PINNED = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}
_MAX_TOKENS, _BATCH = 96, 256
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
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the workers are the parallelism
        options.log_severity_level = 4
        with _failing_as(str(folder)):
            model = next((folder / file for file in _MODEL_FILES if (folder / file).exists()), folder / MODEL)
            self._session = onnxruntime.InferenceSession(model.read_bytes(), options, ["CPUExecutionProvider"])
            tokenizer = tokenizers.Tokenizer.from_str((folder / TOKENIZER).read_bytes().decode())
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=_MAX_TOKENS)
            self._own_words = list(json.loads((folder / TOKENIZER).read_bytes())["model"].get("vocab", ()))
            self._tokenizer = tokenizer.compile()

    def words(self) -> list[str]:
        """Return the whole words that the encoder has tokens for."""
        return [word for word in self._own_words if isinstance(word, str) and word.isalpha()]

    def encode(self, phrases: Sequence[str]) -> Floats:
        """Return a unit vector for each phrase. Those of one length are run together, so that none is padded."""
        tokens = [self._tokenizer.encode(phrase).ids for phrase in phrases]
        order, parts = sorted(range(len(tokens)), key=lambda n: len(tokens[n])), []
        progress = Progress("Asking the encoder", len(order), "words")
        for _, same in groupby(order, lambda n: len(tokens[n])):
            every = np.array([tokens[n] for n in same], np.int64)
            for ids in np.array_split(every, -(-len(every) // _BATCH)):
                given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
                wanted = {own.name: given[own.name] for own in self._session.get_inputs()}
                parts.append(self._session.run(None, wanted)[0].mean(axis=1))
                progress.advance(len(ids))
        return l2_normalize(np.concatenate(parts))[np.argsort(order)]
