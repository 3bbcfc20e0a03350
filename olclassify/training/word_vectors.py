"""Ask the pretrained encoder for a vector of each word, once. Serving then needs only that table."""

import unicodedata

import numpy as np

from olclassify.book import Book
from olclassify.estimators.network import Vectors
from olclassify.features.bags import count_features
from olclassify.features.encoder import Encoder
from olclassify.features.fields import Cells, read_cells
from olclassify.features.hashing import Field, tokenise
from olclassify.features.vocabulary import EMPTY, Vocabulary
from olclassify.training.workspace import Workspace

_MAX_WORDS = 40_000  # of the records, the commonest; the encoder's own words come on top


def word_vectors(workspace: Workspace) -> tuple[Vocabulary, Vectors]:
    """Return the commonest words of the records and all the encoder's own, and a vector for each."""
    encoder = Encoder(workspace.find_encoder(str(workspace.spec.config.encoder)))
    fields = [field for group in workspace.spec.design.encoded for field in group]
    counted, spelled = EMPTY, dict[int, str]()
    for cells in map(read_cells, workspace.records()):
        counted = counted.merged(count_features(cells, fields))
        spelled |= _spellings(cells, fields)
    own = _spellings(read_cells([Book(word) for word in encoder.words()]), fields)
    unseen = np.array(sorted(own.keys() - spelled.keys()), np.uint64)
    is_own = np.isin(counted.keys, np.array(list(own), np.uint64))
    kept = is_own | np.isin(counted.keys, counted.pruned(1, _MAX_WORDS).keys)
    words = Vocabulary(counted.keys[kept], counted.doc_freq[kept], counted.total).merged(Vocabulary.count(unseen, 0))
    vectors = encoder.encode([spelled.get(key) or own[key] for key in words.keys.tolist()])
    return words, Vectors.of(vectors - vectors.mean(axis=0))


def _spellings(cells: Cells, fields: list[Field]) -> dict[int, str]:
    tokens, text = tokenise(cells, fields), cells.text.tobytes()
    keys, first = np.unique(tokens.keys, return_index=True)
    words = (text[start:stop].decode(errors="ignore") for start, stop in tokens.spans[first].tolist())
    return {key: unicodedata.normalize("NFC", word) for key, word in zip(keys.tolist(), words, strict=True)}
