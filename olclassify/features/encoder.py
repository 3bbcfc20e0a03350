"""A small pretrained sentence encoder, run by ONNX Runtime."""

import errno
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from olclassify.errors import ModelError, describe
from olclassify.features.arrays import Array, slices, unit
from olclassify.files import atomic
from olclassify.progress import Progress

MODEL, TOKENIZER = "model.onnx", "tokenizer.json"
_MODEL_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", MODEL)  # the fastest first
_MAX_TOKENS = 96
_TURN_OFF = 'To train without one, set encoder = "none" (OLCLASSIFY_ENCODER=none)'


def install(name: str, folder: Path) -> None:
    """Copy an encoder, from a folder or from Hugging Face, to where a model will keep it."""
    try:
        for source, target in zip(_locate(name), (MODEL, TOKENIZER), strict=True):
            data = source.read_bytes()
            with atomic(folder / target) as file:
                file.write(data)
        Encoder(folder).encode(["A test"])
    except Exception as error:  # the hub's client and the runtime each have many of their own
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise
        cause = describe(error).removeprefix("Unexpected ")[:160]
        raise ModelError(f"Cannot load the encoder '{name}' ({cause}). {_TURN_OFF}") from error


def _locate(name: str) -> tuple[Path, Path]:
    folder = Path(name).expanduser()
    if folder.is_dir():
        return next(
            (folder / file for file in _MODEL_FILES if (folder / file).exists()), folder / MODEL
        ), folder / TOKENIZER

    from huggingface_hub import errors, hf_hub_download

    tokenizer = Path(hf_hub_download(name, TOKENIZER))
    try:
        return Path(hf_hub_download(name, _MODEL_FILES[0])), tokenizer
    except errors.EntryNotFoundError:
        return Path(hf_hub_download(name, _MODEL_FILES[2])), tokenizer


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
        return unit(pooled)


load_encoder = cache(Encoder)
