"""A prediction as a few hundred bytes: JSON with no field names, compressed with a dictionary that a model's share."""

from collections.abc import Sequence
from typing import Any

import msgspec
import zstandard

from olclassify.headings.whole import WholeHeading
from olclassify.prediction import CallNumberStatus, ClassNumber, PathNode, Precedent, Prediction, Subclass, Subject

MIN_SAMPLES = 1_000  # to train a dictionary on
_DICTIONARY_BYTES = 100_000
_SCALE = 10_000  # scores have four decimals


class _Subject(msgspec.Struct, array_like=True, gc=False):
    heading: str
    score: int
    unattended: bool
    field: str
    evidence: list[str]
    precedents: list[str] = []


class _Outline(msgspec.Struct, array_like=True, gc=False):
    """The start of a packed prediction, which is all that lists and queues need."""

    basis: str
    reason: str | None
    subclasses: list[tuple[str, int]]
    path: list[tuple[str, str, int]]
    accepted: int  # how many nodes of the path
    subjects: list[_Subject]


class _Packed(_Outline, array_like=True, gc=False):
    evidence: list[str]
    numbers: list[tuple[str, int, list[tuple[str, str, str]]]]  # each precedent's edition, Cutter and title
    call_number: tuple[str, int, CallNumberStatus] | None = None
    strings: list[str] = []
    note: str | None = None
    unlisted: list[tuple[str, int]] = []


_DECODERS: dict[bool, Any] = {True: msgspec.json.Decoder(_Outline), False: msgspec.json.Decoder(_Packed)}


def encode(said: Prediction, with_titles: bool) -> bytes:
    """Return a prediction without its model's name. Precedents' titles can be left to the store."""
    return msgspec.json.encode(
        (
            said.basis,
            said.reason,
            [(s.code, round(s.score * _SCALE)) for s in said.subclasses],
            [(n.code, n.caption, round(n.score * _SCALE)) for n in said.path],
            len(said.accepted_path),
            [
                (s.heading, round(s.score * _SCALE), s.unattended, s.field, s.evidence, s.precedents)
                for s in said.subjects
            ],
            said.evidence,
            [
                (
                    n.number,
                    round(n.score * _SCALE),
                    [
                        (p.edition, p.call_number.removeprefix(n.number), p.title if with_titles else "")
                        for p in n.precedents
                    ],
                )
                for n in said.numbers
            ],
            said.call_number
            and (said.call_number, round((said.call_number_score or 0) * _SCALE), said.call_number_status),
            [string.pack() for string in said.headings],
            said.note,
            [(heading, round(score * _SCALE)) for heading, score in said.unlisted.items()],
        )
    )


def decode(data: bytes, model: str, brief: bool = False) -> Prediction:
    """Return what `encode` was given. A brief prediction has no evidence and no class numbers."""
    own = _DECODERS[brief].decode(data)
    said = Prediction(
        model,
        own.basis,
        [Subclass(code, score / _SCALE) for code, score in own.subclasses],
        own.path[-1][0] if own.path else None,
        own.path[own.accepted - 1][0] if own.accepted else None,
        path=[PathNode(code, caption, score / _SCALE) for code, caption, score in own.path],
        subjects=[
            Subject(
                s.heading,
                s.score / _SCALE,
                s.unattended,
                s.field,
                None,
                False,
                [] if brief else s.evidence,
                s.precedents,
            )
            for s in own.subjects
        ],
        reason=own.reason,
    )
    if isinstance(own, _Packed):
        said.evidence, said.note = own.evidence, own.note
        said.numbers = [
            ClassNumber(number, score / _SCALE, [Precedent(id, title, number + cutter) for id, cutter, title in books])
            for number, score, books in own.numbers
        ]
        said.unlisted = {heading: score / _SCALE for heading, score in own.unlisted}
        said.headings = list(map(WholeHeading.unpack, own.strings))
        if own.call_number:
            said.call_number, score, said.call_number_status = own.call_number
            said.call_number_score = score / _SCALE
    return said


def train_dictionary(samples: Sequence[bytes]) -> bytes:
    return zstandard.train_dictionary(_DICTIONARY_BYTES, list(samples), k=100, d=8, level=6).as_bytes()


def compress(encoded: Sequence[bytes], dictionary: bytes | None) -> list[bytes]:
    shared = zstandard.ZstdCompressionDict(dictionary) if dictionary else None
    return list(map(zstandard.ZstdCompressor(6, shared, write_dict_id=False).compress, encoded))
