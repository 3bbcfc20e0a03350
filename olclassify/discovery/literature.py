"""A literature review's first pass: what a book or a draft cites, and what it might."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from msgspec import Struct

from olclassify.analysis.analyser import MAX_CHARACTERS, analyse
from olclassify.analysis.cleaning import clean
from olclassify.analysis.document import Document
from olclassify.arrays import Array
from olclassify.discovery.citations import Titles
from olclassify.discovery.folder import CITING, TITLES, DiscoveryFolder
from olclassify.discovery.suggestions import boosts, votes
from olclassify.errors import NotFound
from olclassify.records import Edition, edition_key
from olclassify.store import Database, catalogue, discovery, scans

_LISTED, _MAX_CITING = 10, 500


class Quote(Struct):
    edition: str | None  # None for a draft
    title: str
    line: str


class Cited(Struct):
    edition: str
    title: str
    authors: list[str]
    books: int  # that cite it, among those looked at
    quote: Quote


class Literature(Struct):
    cites: list[Cited]
    suggested: list[Cited]  # by its nearest books
    cited_by: list[Quote]


def _ranked(cast: Sequence[tuple[int, float]], known: Collection[int]) -> list[int]:
    """Return works by their summed votes."""
    total: dict[int, float] = defaultdict(float)
    for work, vote in cast:
        total[work] += vote
    return sorted(total.keys() - set(known), key=lambda work: (-total[work], work))


def of_edition(db: Database, folder: DiscoveryFolder, id: int) -> Literature:
    if not (edition := catalogue.find(db, Edition, [id]).get(id)):
        raise NotFound(f"{edition_key(id)} is not among the stored editions")
    cited = {row.cited: row.line for row in discovery.cited_by(db, folder.version, [id])}
    vector = discovery.values(db, folder.version, "book", [id]).get(id, bytes(2 * folder.map.shape[2]))
    packed = next(scans.packed_ngrams(db, [edition.scan]))
    document = Document.unpack(packed) if packed else None
    return _literature(db, folder, document, folder.unpack(vector)[0], cited, [edition.work])


def of_draft(db: Database, folder: DiscoveryFolder, text: str) -> Literature:
    text = clean(text[:MAX_CHARACTERS])
    document = analyse(text)
    (vector,) = folder.embedding.vectors([document])
    return _literature(db, folder, document, vector, Titles(db, folder.arrays(TITLES)).cited_in(text), [])


def _literature(
    db: Database,
    folder: DiscoveryFolder,
    document: Document | None,
    vector: Array,
    cited: Mapping[int, str],
    own: list[int],
) -> Literature:
    known = {*cited, *own}
    books = folder.arrays(CITING)
    nearest = {int(books["editions"][row]): vote for row, vote in votes(books["vectors"], vector).items()}
    rows = sorted(discovery.cited_by(db, folder.version, list(nearest)), key=lambda row: nearest[row.edition])
    once_a_work = {(row.work, row.cited): row for row in rows if row.work not in own}
    theirs = list(reversed(once_a_work.values()))
    named = boosts(folder, document, [row.cited for row in theirs]).tolist() if document else [1] * len(theirs)
    cast = [(row.cited, nearest[row.edition] * boost) for row, boost in zip(theirs, named, strict=True)]
    suggested = _ranked(cast, known)

    citing = {row.work: row for row in discovery.citing(db, folder.version, own, _MAX_CITING)}
    return Literature(
        _described(db, {work: (1, Quote(None, "", line)) for work, line in cited.items()}),
        _described(db, _evidence(db, suggested[:_LISTED], theirs)),
        _quotes(db, list(citing.values())[: 3 * _LISTED]),
    )


def _quotes(db: Database, rows: Sequence[Any]) -> list[Quote]:
    editions = catalogue.find(db, Edition, [row.edition for row in rows])
    return [Quote(edition_key(row.edition), editions[row.edition].title, row.line) for row in rows]


def _evidence(db: Database, works: list[int], rows: Sequence[Any]) -> dict[int, tuple[int, Quote]]:
    """Return for each work, how many of these citations are of it, and the first."""
    citing = [[row for row in rows if row.cited == work] for work in works]
    quotes = _quotes(db, [found[0] for found in citing])
    return {work: (len(found), quote) for work, found, quote in zip(works, citing, quotes, strict=True)}


def _described(db: Database, works: dict[int, tuple[int, Quote]]) -> list[Cited]:
    """Describe cited works. A work that has left the catalogue is left out."""
    shown = {e.work: e for e in reversed(list(catalogue.editions_of(db, works))) if e.title}
    names = catalogue.author_names(db, list(shown.values()))
    return [
        Cited(edition_key(shown[work].id), shown[work].title, names[shown[work].id], *evidence)
        for work, evidence in works.items()
        if work in shown
    ]
