"""A small pretrained sentence encoder, run by ONNX Runtime."""

import errno
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import numpy as np

from olclassify.arrays import Array, l2_normalize, slices
from olclassify.errors import ModelError, describe
from olclassify.files import atomic
from olclassify.progress import Progress

MODEL, TOKENIZER = "model.onnx", "tokenizer.json"
_MODEL_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", MODEL)  # the fastest first
_PINNED = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}
_MAX_TOKENS = 96
_TURN_OFF = 'To train without one, set encoder = "none" (OLCLASSIFY_ENCODER=none)'


def fetch(name: str) -> tuple[Path, Path]:
    """Return an encoder's model and tokenizer, from a folder or from Hugging Face as NAME or NAME@REVISION."""
    with _failing_as(name):
        folder = Path(name).expanduser()
        if folder.is_dir():
            model = next((folder / file for file in _MODEL_FILES if (folder / file).exists()), folder / MODEL)
            return model, folder / TOKENIZER

        from huggingface_hub import errors, hf_hub_download

        repository, _, revision = name.partition("@")
        download = partial(hf_hub_download, repository, revision=revision or _PINNED.get(repository))
        tokenizer = Path(download(TOKENIZER))
        try:
            return Path(download(_MODEL_FILES[0])), tokenizer
        except errors.RemoteEntryNotFoundError:  # the hub says that there is none, which a network fault does not
            return Path(download(_MODEL_FILES[2])), tokenizer


def install(name: str, folder: Path) -> None:
    """Copy an encoder to where a model will keep it."""
    sources = fetch(name)
    with _failing_as(name):
        for source, target in zip(sources, (MODEL, TOKENIZER), strict=True):
            with atomic(folder / target) as file:
                file.write(source.read_bytes())
        Encoder(folder).encode(["A test"])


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
        self._session = onnxruntime.InferenceSession(folder / MODEL, options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER))
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()

    def encode(self, sentences: Sequence[str], batch: int = 1) -> Array:
        """Unit vectors. A quantised model scales each batch as a whole, so only `batch=1` is free of the others."""
        if not sentences:
            return self.encode([""])[:0]  # which has the right width
        tokens = [self._tokenizer.encode(sentence).ids for sentence in sentences]
        by_length = defaultdict(list)  # which needs no padding
        for n, ids in enumerate(tokens):
            by_length[len(ids)].append(n)
        vectors: dict[int, Array] = {}
        progress = Progress("Encoding", len(sentences), "sentences")
        for same in by_length.values():
            for rows in (same[part] for part in slices(len(same), batch)):
                vectors.update(zip(rows, self._run(np.array([tokens[n] for n in rows], np.int64)), strict=True))
                progress.advance(len(rows))
        return np.array([vectors[n] for n in range(len(sentences))], np.float32)

    def _run(self, ids: Array) -> Array:
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        pooled = self._session.run(None, {name: given[name] for name in self._inputs})[0].mean(axis=1)
        return l2_normalize(pooled)


load_encoder = cache(Encoder)
