"""Read the training texts: choose their n-grams, make their rows, and give their records keywords."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import zstandard
from msgspec import msgpack
from scipy import sparse

from lcc_mapping import subclass_letters
from olclassify.analysis.document import Document
from olclassify.arrays import Sparse, doc_freq, indicator, save_arrays, slices
from olclassify.estimators.selection import information_gain
from olclassify.features.texts import keywords_of
from olclassify.features.vocabulary import EMPTY, Vocabulary
from olclassify.files import atomic, write_json
from olclassify.model import inputs
from olclassify.model.labels import SUBCLASSES
from olclassify.model.persistence import save_part
from olclassify.model.spec import PHRASES, STEMS
from olclassify.progress import Progress
from olclassify.training.records import SHARD, shard_name
from olclassify.training.workspace import Workspace

_AT_ONCE = 500  # texts


def read_texts(workspace: Workspace) -> None:
    """Write the vocabulary and the rows of each view, and the list of n-grams."""
    design = workspace.spec.design
    numbered = (pair for number, shard in enumerate(workspace.records()) for pair in enumerate(shard, number * SHARD))
    languages = workspace.spec.text_languages
    with_text = {row: example for row, example in numbered if example.text_language in languages} if languages else {}
    keys = [str(example.text_key) for example in with_text.values()]
    save_part(workspace.root, "work/text-rows", np.array(list(with_text), np.int32))

    vocabularies = dict.fromkeys(design.text_views, EMPTY)
    for documents in _batches(workspace, keys, "Counting the texts' n-grams"):
        for name, view in design.text_views.items():
            found = np.concatenate([view.ngrams(document)[0] for document in documents])
            vocabularies[name] = vocabularies[name].merged(Vocabulary.count(found, len(documents)))
    for name, view in design.text_views.items():
        vocabularies[name] = vocabularies[name].pruned(min(view.min_docs, max(len(keys) // 10, 1)), view.max_terms)
    save_part(workspace.root, "catalogue/vocabularies", vocabularies)

    parts: dict[str, list[Sparse]] = defaultdict(list)
    terms = {name: [""] * len(vocabularies[name]) for name in (STEMS, PHRASES) if name in vocabularies}
    keywords = []
    for documents in _batches(workspace, keys, "Weighing the texts' n-grams"):
        for name, some_rows in inputs.text_views(documents, design, vocabularies).items():
            parts[name].append(some_rows)
        for name, own in terms.items():
            _name_terms(documents, design.text_views[name].orders, vocabularies[name], own)
        keywords += [keywords_of(document, vocabularies[STEMS], design.keywords) for document in documents]
    rows = {name: sparse.vstack(own, format="csr") for name, own in parts.items()}
    save_arrays(workspace / "work/texts.npz", rows)
    _add_keywords(workspace, dict(zip(with_text, keywords, strict=True)))

    numbers = {letters: number for number, letters in enumerate(workspace.spec.label_names[SUBCLASSES])}
    classes = indicator([[numbers[subclass_letters(c)] for c in e.classes] for e in with_text.values()], len(numbers))
    listed = [
        zip(own, vocabularies[name].doc_freq.tolist(), _gains(rows[name], classes), strict=True)
        for name, own in terms.items()
    ]
    write_json(workspace / "ngrams.json", [row for own in listed for row in own])


def _batches(workspace: Workspace, keys: list[str], doing: str) -> Iterator[list[Document]]:
    progress = Progress(doing, len(keys))
    for some in slices(len(keys), _AT_ONCE):
        yield list(workspace.load_texts(keys[some]))
        progress.advance(some.stop - some.start)


def _name_terms(documents: list[Document], orders: tuple[int, ...], vocabulary: Vocabulary, names: list[str]) -> None:
    """Fill in, as stems, the names of the terms that these texts have and that have none yet."""
    is_named = np.array([*map(bool, names), True])  # the last is NONE
    for document in documents:
        for order in orders:
            keys, _, places = document.ngrams(order)
            features = vocabulary.find(keys)
            new = np.flatnonzero(~is_named[features])
            is_named[features[new]] = True
            for feature, place in zip(features[new].tolist(), places[new].tolist(), strict=True):
                names[feature] = document.term(place, order)


def _gains(rows: Sparse, classes: Sparse) -> list[float]:
    """Return each n-gram's information gain for the subclass that it says most about."""
    present = rows.sign()
    by_subclass = classes.T.tocsr()
    having = doc_freq(present)
    gains = np.zeros(rows.shape[1])
    for some in slices(by_subclass.shape[0], 20):
        both = (by_subclass[some] @ present).tocoo()
        sizes = np.diff(by_subclass[some].indptr)[both.row]
        np.maximum.at(gains, both.col, information_gain(having[both.col], both.data, rows.shape[0], sizes))
    return gains.round(6).tolist()


def _add_keywords(workspace: Workspace, keywords: dict[int, list[str]]) -> None:
    for number, shard in enumerate(workspace.records() if keywords else ()):
        for row, example in enumerate(shard, number * SHARD):
            example.keywords = keywords.get(row, example.keywords)
        with atomic(workspace / shard_name(number)) as file:
            file.write(zstandard.compress(msgpack.encode(shard), 3))
