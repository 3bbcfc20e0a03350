"""A literature review's first pass: what a book or a draft cites, and what it might."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from msgspec import Struct

from olclassify.books import Edition, edition_key
from olclassify.discovery.citations import Titles
from olclassify.discovery.folder import TITLES, DiscoveryFolder
from olclassify.features.analyser import MAX_CHARACTERS
from olclassify.models.classifier import Classifier
from olclassify.neighbours.profile import Profile
from olclassify.neighbours.similar import Finder
from olclassify.results.texts import profile_text
from olclassify.store import Database, catalogue, discovery
from olclassify.text.cleaning import clean

NEAREST = 100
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
    also_cited: list[Cited]  # by the books that cite what it cites
    cited_by: list[Quote]


def vote(likeness: float) -> float:
    return likeness**3


def ranked(votes: Sequence[tuple[int, float]], known: Collection[int]) -> list[int]:
    """Works by their summed votes."""
    total: dict[int, float] = defaultdict(float)
    for work, vote in votes:
        total[work] += vote
    return sorted(total.keys() - set(known), key=lambda work: (-total[work], work))


def of_edition(db: Database, folder: DiscoveryFolder, classifier: Classifier, id: int) -> Literature:
    profile = Finder(db, folder.home).profile_of(id, classifier.folder)
    cited = {row.cited: row.line for row in discovery.cited_by(db, folder.version, [id])}
    return _literature(db, folder, profile, cited)


def of_draft(db: Database, folder: DiscoveryFolder, classifier: Classifier, text: str) -> Literature:
    cited = Titles(db, folder / TITLES).cited_in(clean(text[:MAX_CHARACTERS]))
    return _literature(db, folder, profile_text(classifier, text)[1], cited)


def _literature(db: Database, folder: DiscoveryFolder, profile: Profile | None, cited: Mapping[int, str]) -> Literature:
    own = [profile.work] if profile and profile.work else []
    known = {*cited, *own}
    nearest = dict(Finder(db, folder.home).nearest(profile, NEAREST)) if profile else {}
    theirs = sorted(discovery.cited_by(db, folder.version, list(nearest)), key=lambda row: -nearest[row.edition])
    suggested = ranked([(row.cited, vote(nearest[row.edition])) for row in theirs], known)

    fellows = {row.work: row.edition for row in discovery.citing(db, folder.version, list(cited), _MAX_CITING)}
    beside = discovery.cited_by(db, folder.version, [edition for work, edition in fellows.items() if work not in own])
    shared: dict[int, int] = defaultdict(int)
    for row in beside:
        shared[row.edition] += row.cited in cited
    also = ranked([(row.cited, shared[row.edition]) for row in beside], known)

    citing = {row.work: row for row in discovery.citing(db, folder.version, own, _MAX_CITING)}
    return Literature(
        _described(db, {work: (1, Quote(None, "", line)) for work, line in cited.items()}),
        _described(db, _evidence(db, suggested[:_LISTED], theirs)),
        _described(db, _evidence(db, also[:_LISTED], beside)),
        _quotes(db, list(citing.values())[: 3 * _LISTED]),
    )


def _quotes(db: Database, rows: Sequence[Any]) -> list[Quote]:
    editions = catalogue.find(db, Edition, [row.edition for row in rows])
    return [Quote(edition_key(row.edition), editions[row.edition].title, row.line) for row in rows]


def _evidence(db: Database, works: list[int], rows: Sequence[Any]) -> dict[int, tuple[int, Quote]]:
    """For each work, how many of these citations are of it, and the first."""
    citing = [[row for row in rows if row.cited == work] for work in works]
    quotes = _quotes(db, [found[0] for found in citing])
    return {work: (len(found), quote) for work, found, quote in zip(works, citing, quotes, strict=True)}


def _described(db: Database, works: dict[int, tuple[int, Quote]]) -> list[Cited]:
    """A work that has left the catalogue is left out."""
    shown = {e.work: e for e in reversed(list(catalogue.editions_of(db, works))) if e.title}
    names = catalogue.author_names(db, list(shown.values()))
    return [
        Cited(edition_key(shown[work].id), shown[work].title, names[shown[work].id], *evidence)
        for work, evidence in works.items()
        if work in shown
    ]
