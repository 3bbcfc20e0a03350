"""Turn the training records into arrays: their features and their indexes."""

from collections.abc import Iterator, Sequence

import numpy as np

from olclassify.book import Book
from olclassify.estimators.retrieval import Index
from olclassify.features.bags import bags_of, count_features
from olclassify.features.fields import Cells, read_cells
from olclassify.features.hashing import Field
from olclassify.features.vocabulary import EMPTY, Vocabulary
from olclassify.kernels import FULL_WEIGHT, Bags, Lists, offsets
from olclassify.model import inputs
from olclassify.model.labels import (
    HEADINGS,
)
from olclassify.model.parts import FEATURES, TERMS
from olclassify.model.persistence import save_part
from olclassify.model.spec import MENTIONS, OF_FIELDS, TEXTS, ModelSpec
from olclassify.progress import Progress
from olclassify.training.workspace import Shard, Workspace

_MIN_BOOKS = 2  # that have a feature of the networks
_MAX_TERMS = 20_000_000
_FEWEST_FEATURES, _FEATURES_PER_BOOK = 400_000, 0.75  # that are kept; retrieval does as well with the rarer ones
_FEATURES_PER_GIGABYTE = 250_000  # of `training_gigabytes`; most of it must go to the indexes


def describe_books(workspace: Workspace) -> None:
    """Write the vocabularies, the shards that the networks read, and the indexes."""
    spec = workspace.spec
    design = workspace.spec.design
    searched = {name: design.searches[name].fields for name in OF_FIELDS}
    features, terms = _count(workspace, list({field: None for own in searched.values() for field in own}))
    save_part(workspace.root, "catalogue/vocabularies", {FEATURES: features, TERMS: terms})

    for number, cells in enumerate(_cells(workspace, "Making features")):
        described = bags_of(cells, design.fields, features)
        save_part(workspace.root, f"work/shards/{number}", Shard(described.bags, described.fields))
        for name, fields in searched.items():
            bags = bags_of(cells, fields, terms, unit_length=True).bags
            if needed := design.searches[name].holding:
                bags = bags.only(cells.sizes(needed) > 0)
            save_part(workspace.root, f"work/{name}/{number}", bags)

    def index(name: str, parts: Sequence[Bags], width: int) -> None:
        save_part(
            workspace.root, f"catalogue/indexes/{name}", Index.build(parts, width, design.searches[name].postings)
        )

    for name in searched:
        index(name, [workspace.part(f"work/{name}/{number}", Bags) for number in range(workspace.shards)], len(terms))
    index(MENTIONS, [_heading_words(spec, terms)], len(terms))
    if texts := workspace.texts():
        bags = inputs.text_bags(texts)
        lengths = np.zeros(workspace.books, np.int64)
        lengths[workspace.text_rows] = np.diff(bags.starts)
        index(TEXTS, [bags._replace(starts=offsets(lengths))], inputs.ngram_rows(texts).shape[1])


def _cells(workspace: Workspace, doing: str) -> Iterator[Cells]:
    progress = Progress(doing, workspace.books)
    for shard in workspace.records():
        yield read_cells(shard)
        progress.advance(len(shard))


def _count(workspace: Workspace, searched: list[Field]) -> tuple[Vocabulary, Vocabulary]:
    """Return the vocabularies of the networks and of the indexes. A word or a name may be searched for in one book."""
    features = single = paired = EMPTY
    for cells in _cells(workspace, "Counting features"):
        features = features.merged(count_features(cells, workspace.spec.design.fields))
        single = single.merged(count_features(cells, [field for field in searched if field.cut != "bigrams"]))
        paired = paired.merged(count_features(cells, [field for field in searched if field.cut == "bigrams"]))
    useful = max(_FEWEST_FEATURES, workspace.books * _FEATURES_PER_BOOK)
    most = int(min(useful, workspace.spec.config.training_gigabytes * _FEATURES_PER_GIGABYTE))
    terms = single.merged(paired.pruned(_MIN_BOOKS, _MAX_TERMS)).pruned(1, _MAX_TERMS)
    return features.pruned(_MIN_BOOKS, most), Vocabulary(terms.keys, terms.doc_freq, single.total)


def _heading_words(spec: ModelSpec, terms: Vocabulary) -> Bags:
    """Return each heading's words, with weights that add up to one."""
    headings = read_cells([Book(heading) for heading in spec.label_names[HEADINGS]])
    bags = bags_of(headings, spec.design.searches[MENTIONS].fields, terms, unit_length=True).bags
    sums = np.bincount(Lists.cut(bags.features, np.diff(bags.starts)).rows_of_items(), bags.weights, headings.books)
    return bags._replace(
        weights=np.rint(FULL_WEIGHT * (bags.weights / np.repeat(sums, np.diff(bags.starts)))).astype(np.uint8)
    )
