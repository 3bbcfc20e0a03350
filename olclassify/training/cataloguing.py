"""Turn the training records into arrays: their labels, their features and their indexes."""

import re
import zlib
from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from lcc_mapping import subclass_letters
from olclassify.book import Book, Example
from olclassify.estimators.retrieval import Index
from olclassify.features.bags import count_features, describe
from olclassify.features.fields import Cells, read_cells
from olclassify.features.hashing import Field
from olclassify.features.identity import author_key, title_key
from olclassify.features.vocabulary import EMPTY, Vocabulary
from olclassify.headings import heading_key
from olclassify.kernels import FULL_WEIGHT, NONE, Bags, Lists, offsets
from olclassify.model import inputs
from olclassify.model.labels import (
    HEADINGS,
    KINDS,
    NUMBERS,
    RANGES,
    SUBCLASSES,
    Kind,
    headings_of,
    nodes_of,
    whole_number,
)
from olclassify.model.lines import Line, Lines
from olclassify.model.parts import FEATURES, TERMS, GivenLabels
from olclassify.model.persistence import save_part
from olclassify.model.precedents import Shelves
from olclassify.model.spec import MENTIONS, OF_FIELDS, TEXTS, ModelSpec
from olclassify.progress import Progress
from olclassify.training.workspace import Shard, Workspace

_MIN_BOOKS = 2  # that have a feature of the networks
_MAX_TERMS = 20_000_000
_FEWEST_FEATURES, _FEATURES_PER_BOOK = 400_000, 0.75  # that are kept; retrieval does as well with the rarer ones
_FEATURES_PER_GIGABYTE = 250_000  # of `training_gigabytes`; most of it must go to the indexes


def label_books(workspace: Workspace) -> None:
    """Write each book's labels, and its lines on the shelves."""
    labeller, progress = _Labeller(workspace.spec), Progress("Labelling the records", workspace.books)
    given: dict[Kind, list[Lists]] = {kind: [] for kind in KINDS}
    decimals, authors, titles = array("i"), array("I"), array("I")

    def lines() -> Iterator[Line]:
        for shard in workspace.records():
            for kind, own in labeller.labels_of(shard).items():
                given[kind].append(own)
            authors.extend(map(author_key, shard))
            titles.extend(map(title_key, shard))
            for example in shard:
                for call_number in example.classes:
                    spelled = re.sub(r"\.(?=[A-Z])", " .", call_number)
                    decimals.append(zlib.crc32(spelled.partition(" ")[0].encode()) >> 1)
                    yield Line.of(spelled, example.id, example.title)
            progress.advance(len(shard))

    save_part(workspace.root, "catalogue/lines", Lines.pack(lines()))
    subclasses, ranges, numbers, headings = (Lists.joined(given[kind]) for kind in KINDS)
    save_part(workspace.root, "catalogue/given", GivenLabels(subclasses, ranges.items, numbers.items, headings))
    distinct, first_lines = np.unique(numbers.items, return_index=True)
    first_lines = first_lines[distinct != NONE].astype(np.int32)
    shelves = Shelves(np.array(decimals), first_lines, np.array(authors), np.array(titles))
    save_part(workspace.root, "catalogue/shelves", shelves)


class _Labeller:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._numbers = {kind: {name: n for n, name in enumerate(names)} for kind, names in spec.label_names.items()}
        self._of_call_number = lru_cache(maxsize=200_000)(self._locate)

    def _locate(self, call_number: str) -> tuple[int, int, int]:
        ((node, has_number),) = nodes_of([call_number], self._spec.labels.outline)
        return (
            self._numbers[SUBCLASSES][subclass_letters(call_number)],
            self._numbers[RANGES].get(node.code, NONE) if has_number else NONE,
            self._numbers[NUMBERS].get(whole_number(call_number) or "", NONE),
        )

    def labels_of(self, examples: Sequence[Example]) -> dict[Kind, Lists]:
        lengths = [len(example.classes) for example in examples]
        located = np.array([self._of_call_number(own) for example in examples for own in example.classes], np.int32)
        found = {kind: Lists.cut(located[:, n].copy(), lengths) for n, kind in enumerate((SUBCLASSES, RANGES, NUMBERS))}
        known = self._spec.labels.heading_numbers
        keys = (map(heading_key, headings_of(example, self._spec.authority)) for example in examples)
        return found | {HEADINGS: Lists.of([sorted({known[key] for key in own if key in known}) for own in keys])}


def describe_books(workspace: Workspace) -> None:
    """Write the vocabularies, the shards that the networks read, and the indexes."""
    spec, design = workspace.spec, workspace.spec.design
    searched = {name: design.searches[name].fields for name in OF_FIELDS}
    features, terms = _count(workspace, list({field: None for own in searched.values() for field in own}))
    save_part(workspace.root, "catalogue/vocabularies", {FEATURES: features, TERMS: terms})

    for number, cells in enumerate(_cells(workspace, "Making features")):
        described = describe(cells, design.fields, features)
        save_part(workspace.root, f"work/shards/{number}", Shard(described.bags, described.fields))
        for name, fields in searched.items():
            bags = describe(cells, fields, terms, unit_length=True).bags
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
        bags, lengths = inputs.text_bags(texts), np.zeros(workspace.books, np.int64)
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
    bags = describe(headings, spec.design.searches[MENTIONS].fields, terms, unit_length=True).bags
    sums = np.bincount(Lists.cut(bags.features, np.diff(bags.starts)).rows_of_items(), bags.weights, headings.books)
    return bags._replace(
        weights=np.rint(FULL_WEIGHT * (bags.weights / np.repeat(sums, np.diff(bags.starts)))).astype(np.uint8)
    )
