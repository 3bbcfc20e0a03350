"""Paragraphs of books, linked to other books' paragraphs on the same topic."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from usearch.index import Index

from olclassify.analysis.analyser import analyse
from olclassify.arrays import Array, l2_normalize, locate, top_k
from olclassify.curation.curator import Curator
from olclassify.discovery.folder import PASSAGES, DiscoveryFolder
from olclassify.errors import NotFound
from olclassify.files import atomic
from olclassify.progress import Progress
from olclassify.records import Edition, edition_key
from olclassify.similar.finder import Finder
from olclassify.similar.index import SEARCHING, open_index
from olclassify.store import Database, catalogue, discovery
from olclassify.store.database import batches

_KEYS_PER_BOOK = 1_000
_SHORTEST, _LONGEST = 200, 1_200  # characters
_CONTEXT = 0.35  # the weight of its book's vector: a paragraph often leaves its topic unsaid
_CANDIDATES, _LINKS, _LINKS_PER_BOOK = 60, 8, 2
_MIN_COSINE = 0.4
_SENTENCE_END = re.compile(r"""[.!?]["'”’]?(?= |$)""")


class Link(Struct):
    edition: str
    title: str
    number: int
    text: str
    score: float
    shared: list[str]


def _paragraphs(text: str) -> Iterator[str]:
    """Split a text into paragraphs. Short ones are joined to the next, and long ones parted between sentences."""
    held = ""
    for paragraph in re.split(r"\n[ \t]*\n", text):
        if paragraph.isupper():  # a heading
            held = ""
            continue
        held = " ".join([*held.split(), *paragraph.replace("_", "").split()])
        start = 0
        while len(held) - start >= _SHORTEST:
            ends = [end.end() for end in _SENTENCE_END.finditer(held, start + _SHORTEST - 1, start + _LONGEST)]
            if ends:
                yield held[start : ends[-1]].lstrip()
            elif len(held) - start < _LONGEST:
                break
            start = ends[-1] if ends else start + _LONGEST
        held = held[start:]


def _worth(paragraph: str) -> int:
    """Return its long words, unless it is no prose but an index, a table or noise."""
    words = paragraph.split()
    plain = [word for word in words if word.isalpha() and word.islower()]
    return min(len({word for word in plain if len(word) > 5}), 40) if len(plain) > 0.6 * len(words) else 0


def choose(text: str, most: int) -> list[str]:
    """Return the fullest paragraph of each of `most` even stretches."""
    found = list(_paragraphs(text))
    stretches = (found[len(found) * n // most : len(found) * (n + 1) // most] for n in range(most))
    best = (max(stretch[:: len(stretch) // 8 + 1], key=_worth) for stretch in stretches if stretch)
    return list(dict.fromkeys(filter(_worth, best)))


def vectors(folder: DiscoveryFolder, passages: Sequence[str], book: Array) -> Array:
    return l2_normalize(folder.embedding.averages(map(analyse, passages)) + _CONTEXT * book)


def update_index(db: Database, folder: DiscoveryFolder, books: Sequence[int], new: Sequence[int]) -> None:
    reader = open_index(folder / PASSAGES)
    held = np.array(reader.keys if reader else [], np.int64)
    stale = held[~np.isin(held // _KEYS_PER_BOOK, np.setdiff1d(books, new))]
    if reader is not None and not new and not len(stale):
        return
    index = Index(ndim=folder.map.shape[2], metric="cos", dtype="i8", expansion_add=48)
    if reader:
        index.load(folder / PASSAGES)
        index.remove(stale.astype(np.uint64), threads=1)
    added = new if reader else books
    progress = Progress("Indexing passages", len(added), "books")
    for batch in batches(added, 500):
        for edition, packed in sorted(discovery.values(db, folder.version, "passages", batch).items()):
            if len(rows := folder.unpack(packed)):
                index.add(np.arange(len(rows), dtype=np.uint64) + edition * _KEYS_PER_BOOK, rows, threads=1)
        progress.advance(len(batch))
    with atomic(folder / PASSAGES) as file:
        file.write(index.save())


def of_book(db: Database, folder: DiscoveryFolder, edition: int) -> list[str]:
    return list(discovery.passages_of(db, folder.version, [edition]).values())


def linked(db: Database, folder: DiscoveryFolder, curator: Curator, edition: int, number: int) -> list[Link]:
    """Return other books' passages on the topic of one.

    Candidates come by their vectors, and rise by the rare words that they share. None is of the same text.
    """
    own = folder.unpack(discovery.values(db, folder.version, "passages", [edition]).get(edition, b""))
    if not 0 <= number < len(own) or not (index := open_index(folder / PASSAGES)):
        raise NotFound(f"{edition_key(edition)} has no passage {number}")
    with SEARCHING:
        found = index.search(own[number], _CANDIDATES + 2 * len(own), threads=1)
    cosines = {
        divmod(int(key), _KEYS_PER_BOOK): 1 - float(d) for key, d in zip(found.keys, found.distances, strict=True)
    }
    ids = sorted({edition, *(book for book, _ in cosines)})
    texts = discovery.passages_of(db, folder.version, ids)
    profiles = Finder(db, folder.home, curator).profiles(ids)
    query = profiles[edition]
    others = {id for id, other in profiles.items() if other.work != query.work and not other.is_same_text(query)}
    near = [key for key in cosines if key[0] in others and key in texts and cosines[key] >= _MIN_COSINE][:_CANDIDATES]

    words = folder.embedding.words
    documents = [analyse(texts[key]) for key in [(edition, number), *near]]
    counted = [document.ngrams(1) for document in documents]
    rows = words.vocabulary.rows(((keys, counts) for keys, counts, _ in counted), 200)
    shared = (rows[1:] * rows[:1]).tocsr()
    scores = (shared.sum(axis=1) + np.array([cosines[key] for key in near])) / 2
    titles = catalogue.find(db, Edition, others)
    links = []
    by_work = Counter[int]()
    for n in np.argsort(-scores, kind="stable").tolist():
        book, place = near[n]
        common = shared[n : n + 1]
        by_work[titles[book].work] += 1
        if by_work[titles[book].work] <= _LINKS_PER_BOOK:
            at, _ = locate(counted[n + 1].keys, words.vocabulary.keys[common.indices[top_k(common.data, 5)]])
            why = curator.blocklist.allowed(documents[n + 1].phrase(start, 1) for start in counted[n + 1].places[at])
            links.append(
                Link(edition_key(book), titles[book].title, place, texts[near[n]], round(float(scores[n]), 4), why)
            )
    return links[:_LINKS]
