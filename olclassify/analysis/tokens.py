"""Split text into tokens with array operations, so that no Python object is made for any of them."""

import string
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from olclassify.analysis.document import mix

_PUNCTUATION, _SPACE = 1, 2
_KEYED_BYTES = 96  # longer tokens are noise, and may share a key
_KEPT = (string.ascii_letters + string.digits + "'").encode()
_BYTES = bytes(
    byte
    if byte > 127
    else ord(chr(byte).lower())
    if byte in _KEPT
    else _SPACE
    if byte in b" \t\r\n\f-_"
    else _PUNCTUATION
    for byte in range(256)
)
_MASKS = np.array([(1 << 8 * n) - 1 for n in range(9)], np.uint64)


class Tokens(NamedTuple):
    data: bytes  # the text in UTF-8, with ASCII in lower case
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    keys: NDArray[np.uint64]  # the same for the same token
    after_space: NDArray[np.bool_]  # nothing but white space or a hyphen since the last token


def tokenise(text: str) -> Tokens:
    text = text.replace("\u2019", "'").replace("\u00a0", " ")
    buffer = bytearray(f".{text}........".encode(errors="replace").replace(b"--", b".").translate(_BYTES))
    data = np.frombuffer(buffer, np.uint8)
    if not text.isascii():
        # In UTF-8, these bytes lead the quotation marks, dashes, signs and symbols.
        for lead, length in ((0xC2, 2), (0xE2, 3)):
            data[np.flatnonzero(data == lead)[:, None] + np.arange(length)] = _PUNCTUATION
    inside = data > _SPACE
    edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
    starts, ends = edges[::2], edges[1::2]

    eights = np.ndarray(len(data) - 7, "<u8", buffer, strides=(1,))  # the eight bytes at every offset
    lengths = ends - starts
    keys = eights[starts] & _MASKS[np.minimum(lengths, 8)]
    longer = np.arange(len(starts))
    for offset in range(8, _KEYED_BYTES, 8):
        longer = longer[lengths[longer] > offset]
        if not len(longer):
            break
        keys[longer] = mix(keys[longer]) ^ (
            eights[starts[longer] + offset] & _MASKS[np.minimum(lengths[longer] - offset, 8)]
        )

    after_space = np.ones(len(starts) + 1, bool)
    after_space[np.searchsorted(starts, np.flatnonzero(data <= _PUNCTUATION))] = False
    return Tokens(bytes(buffer), starts, ends, keys, after_space[:-1])
