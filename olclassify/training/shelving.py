"""Write the labels of the training books, and all that a model shows or copies of them."""

import zlib
from array import array
from collections.abc import Iterator, Sequence

import numpy as np

from lcc_mapping import WholeCallNumber, parse_whole, subclass_letters
from olclassify.book import Example
from olclassify.features.entries import entries_of
from olclassify.features.identity import author_key, short_key_of, title_key
from olclassify.headings import heading_key
from olclassify.kernels import NONE, Lists
from olclassify.model.cutters import meaning_of_cutter
from olclassify.model.holdings import Holdings, keys_of
from olclassify.model.labels import NUMBERS, RANGES, SUBCLASSES, headings_of, nodes_of, whole_number
from olclassify.model.lines import Line, Lines
from olclassify.model.parts import GivenLabels
from olclassify.model.persistence import save_part
from olclassify.model.precedents import Shelves
from olclassify.model.spec import ModelSpec
from olclassify.progress import Progress
from olclassify.training.records import read_records
from olclassify.training.workspace import Workspace


def shelve_books(workspace: Workspace) -> None:
    labeller = _Labeller(workspace.spec)
    shelver = _Shelver()
    holder = _Holder()
    progress = Progress("Labelling the records", workspace.books)

    def lines() -> Iterator[Line]:
        for shard in workspace.records():
            labeller.add(shard)
            for example in shard:
                title = title_key(example)
                author = author_key(example)
                shelver.add(example, title, author)
                yield from holder.add(example, title, author)
            progress.advance(len(shard))
        for shard in read_records(workspace, "copies"):
            for example in shard:
                yield from holder.add(example, title_key(example), author_key(example))

    save_part(workspace.root, "catalogue/lines", Lines.pack(lines()))
    given = labeller.labels()
    save_part(
        workspace.root, "catalogue", {"given": given, "shelves": shelver.shelves(given), "holdings": holder.holdings()}
    )


class _Labeller:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._numbers = {kind: {name: n for n, name in enumerate(names)} for kind, names in spec.label_names.items()}
        self._located, self._lengths = array("i"), array("i")
        self._headings: list[Lists] = []

    def add(self, examples: Sequence[Example]) -> None:
        for example in examples:
            self._lengths.append(len(example.classes))
            for call_number in example.classes:
                self._located.extend(self._locate(call_number))
        known = self._spec.labels.heading_numbers
        keys = (map(heading_key, headings_of(example, self._spec.authority)) for example in examples)
        self._headings.append(Lists.of([sorted({known[key] for key in own if key in known}) for own in keys]))

    def _locate(self, call_number: str) -> tuple[int, int, int]:
        ((node, has_number),) = nodes_of([call_number], self._spec.labels.outline)
        return (
            self._numbers[SUBCLASSES][subclass_letters(call_number)],
            self._numbers[RANGES].get(node.code, NONE) if has_number else NONE,
            self._numbers[NUMBERS].get(whole_number(call_number) or "", NONE),
        )

    def labels(self) -> GivenLabels:
        subclasses, ranges, numbers = np.array(self._located).reshape(-1, 3).T
        return GivenLabels(Lists.cut(subclasses, self._lengths), ranges, numbers, Lists.joined(self._headings))


class _Shelver:
    def __init__(self) -> None:
        self._decimals, self._cutters = array("i"), array("i")
        self._meanings, self._has_second = array("B"), array("B")
        self._authors, self._titles = array("I"), array("I")

    def add(self, example: Example, title: int, author: int) -> None:
        self._titles.append(title)
        self._authors.append(author)
        entries = entries_of(example)
        for call_number in example.classes:
            whole = parse_whole(call_number) or WholeCallNumber(call_number)
            self._decimals.append(zlib.crc32(whole.number.encode()) >> 1)
            self._cutters.append(zlib.crc32("".join(whole.cutters[:1]).encode()) >> 1)
            self._meanings.append(meaning_of_cutter(whole, entries))
            self._has_second.append(len(whole.cutters) > 1)

    def shelves(self, given: GivenLabels) -> Shelves:
        numbers, first_lines = np.unique(given.numbers, return_index=True)
        return Shelves(
            np.array(self._decimals),
            np.array(self._cutters),
            np.array(self._meanings),
            np.array(self._has_second, bool),
            first_lines[numbers != NONE].astype(np.int32),
            np.array(self._authors),
            np.array(self._titles),
        )


class _Holder:
    def __init__(self) -> None:
        self._keys, self._lines, self._call_numbers = array("Q"), array("i"), array("I")

    def add(self, example: Example, title: int, author: int) -> list[Line]:
        """Note a book, and return its lines."""
        for key in keys_of(example, title, author):
            self._keys.append(key)
            self._lines.append(len(self._call_numbers))
        self._call_numbers.extend(map(short_key_of, example.classes))
        return [Line.of(call_number, example.id, example.title) for call_number in example.classes]

    def holdings(self) -> Holdings:
        keys = np.array(self._keys, np.uint64)
        order = np.argsort(keys, kind="stable")
        return Holdings(keys[order], np.array(self._lines)[order], np.unique(self._call_numbers))
