"""Work out from a work's records and predictions all that pages, the review queue and the export look it up by."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice

from lcc_mapping.sorting import first_key
from olclassify.analysis.search_words import VERSION, content_words, other_forms, search_words
from olclassify.curation.curator import Curator
from olclassify.files import fingerprint
from olclassify.listing.proposals import WorkProposals, proposals_of, withdrawn_models
from olclassify.listing.questions import questions_about
from olclassify.listing.shelves import keys_and_totals, shelf_outline
from olclassify.prediction import Prediction
from olclassify.progress import Progress
from olclassify.records import Edition, details_of, edition_of, is_work
from olclassify.store import Database, backlog, catalogue, ledger, listings, predictions, scans, search, state
from olclassify.store.books import StoredWork, stored_works
from olclassify.store.database import batches
from olclassify.store.listings import (
    CATALOGUED,
    PREDICTED,
    REVIEWED,
    SOURCES,
    UNCLASSED,
    Card,
    Census,
    Changes,
    Listing,
)
from olclassify.store.reviews import CLASS
from olclassify.store.search import END_OF_TITLE

POSITIONS = 10_000  # in the review queue; a work's is that less its priority in ten-thousandths
_MAX_RANKED_WORDS = 15
_PAGE = 20_000  # works


def author_word(author: int) -> str:
    return f"_a{author}"


def isbn_word(isbn: str) -> str:
    return f"_i{isbn}"


def plan(db: Database, curator: Curator, limit: int | None, is_run: bool = False) -> list[int]:
    """Return the works that wait to be listed, after adding those that new rules may bear on."""
    shelf_outline(db, curator.outline, is_run)
    if is_run and state.SEARCH_VERSION.get(db) != VERSION:
        listings.list_all_again(db)
        state.SEARCH_VERSION.put(db, VERSION)
    authority = curator.authority
    rules = fingerprint(
        authority.version,
        authority.rules,
        sorted(authority.held),
        curator.subjects_per_work,
        sorted(withdrawn_models(db)),
    )
    if state.LISTING_RULES.get(db) != rules:
        listings.list_sure_again(db)
        state.LISTING_RULES.put(db, rules)
    pages = backlog.pages(db, backlog.TO_LIST, min(limit or _PAGE, _PAGE))
    return [work for _, work, _ in islice(chain.from_iterable(pages), limit)]


def catch_up(db: Database, curator: Curator, limit: int | None = None) -> None:
    """List the works that have changed since the last run, so that a command or a page sees them as they are."""
    list_works(db, curator, plan(db, curator, limit))


def list_works(db: Database, curator: Curator, wanted: Sequence[int], deadline: float = float("inf")) -> Counter[str]:
    """List works until the deadline; the rest waits for another night."""
    counts = Counter[str]()
    progress = Progress("Listing books", len(wanted))
    if wanted:
        curator = replace(curator, outline=shelf_outline(db, curator.outline))
    for batch in batches(wanted):
        if time.time() > deadline:
            break
        tickets = backlog.tickets(db, [backlog.TO_LIST], batch)
        changes = _changes(db, curator, batch)
        derive = cache(partial(keys_and_totals, outline=curator.outline))
        for listing, _ in changes.listings:  # now, while no other worker waits for this one
            derive(listing)
        listings.save(db, changes, tickets, derive)
        counts["books"] += len(changes.listings)
        progress.advance(len(batch))
    return counts


def _changes(db: Database, curator: Curator, ids: Sequence[int]) -> Changes:
    works = stored_works(db, ids)
    withdrawn = withdrawn_models(db)
    sent = ledger.of_works(db, ids)
    editions = [edition for stored in works.values() for edition in stored.editions]
    # An edition that is deleted is queued as a work of its own.
    alone = {edition_of(id) for id in ids if not is_work(id) and not works[id].editions}
    touched = [*(edition.id for edition in editions), *alone.difference(catalogue.revisions(db, Edition, alone))]
    said = predictions.find(db, (edition.id for edition in editions), brief=True)
    predictions.remove_stale(db, (id for id in touched if id not in said))
    counted = scans.counted(db, {edition.scan for edition in editions if edition.scan})
    rows: list[tuple[Listing, list[str]]] = []
    cards = []
    for id, stored in works.items():
        curated: dict[int, Prediction] = {}
        if stored.known.approved_subjects or any(edition.id in said for edition in stored.editions):
            proposals = proposals_of(stored, said, sent[id], curator, withdrawn)
            curated = {edition.id: prediction for edition, prediction in proposals.predicted}
            cards.append(
                _card(
                    proposals, any(s.unattended for e in stored.editions if e.id in said for s in said[e.id].subjects)
                )
            )
        rows += _listings(stored, said, curated, counted, curator)
    return Changes(ids, touched, rows, list(filter(None, cards)), [e.id for e in editions if e.scan in counted])


def _listings(
    stored: StoredWork, said: dict[int, Prediction], curated: dict[int, Prediction], counted: set[str], curator: Curator
) -> Iterable[tuple[Listing, list[str]]]:
    """Yield each edition that has a text, a class or a prediction, with the words that find it."""
    known = stored.known
    census = Census.WITH_TEXT if any(edition.scan in counted for edition in stored.editions) else Census.AS_RECORD
    for edition in stored.editions:
        has_text = edition.scan in counted
        source = CATALOGUED
        classes = " ".join(known.catalogued_classes[:20])
        if not has_text and not (edition.title and (known.classes or edition.id in said)):
            continue
        if not classes:
            own = curated.get(edition.id) or curator.curate(said.get(edition.id) or Prediction("", ""), known)
            source, classes = (
                (REVIEWED if own.reviewed else PREDICTED, own.accepted) if own.accepted else (UNCLASSED, "")
            )
        rank = search.Rank(min(len(edition.full_title.split()), _MAX_RANKED_WORDS), lacks_text=not has_text)
        yield (
            Listing(edition.id, SOURCES.index(source), classes, rank, census if classes else Census.NO),
            _words(edition, stored),
        )
        if classes:
            census = Census.NO  # the work has been counted


def _words(edition: Edition, stored: StoredWork) -> list[str]:
    authors = list(map(int, (edition.authors or stored.work.authors).split()))[:10]
    names = " ".join(name for id in authors if (name := stored.authors.get(id, "")) != f"OL{id}A")
    return [
        *content_words(search_words(edition.full_title)),
        END_OF_TITLE,
        *search_words(names),
        *other_forms(f"{edition.full_title} {names}"),
        *map(author_word, authors),
        *map(isbn_word, details_of(edition).isbns),
    ]


def _card(proposals: WorkProposals, is_sure: bool) -> Card | None:
    going = proposals.to_write()
    questions = questions_about(proposals, [subject.heading for subject in going])
    export = listings.SURE if is_sure or proposals.known.approved_subjects else None
    if going or any(entry.state == ledger.REFUSED for entry in proposals.sent):  # a refusal expires by itself
        export = listings.APPROVED if proposals.known.approved_subjects else listings.DUE
    if not questions:
        return None if export is None else Card(proposals.work.id, None, "", False, "", export)
    nodes = proposals.curator.nodes(proposals.known.classes) or [
        node for _, p in proposals.predicted if p.best and (node := proposals.curator.outline.node(p.best))
    ]
    headings = "\n".join(q.review.value.casefold() for q in questions if q.review.kind != CLASS)
    position = POSITIONS - round(POSITIONS * max(question.priority for question in questions))
    return Card(
        proposals.work.id,
        position,
        first_key(nodes[0]) if nodes else "",
        questions[0].review.kind == CLASS,
        headings,
        export,
    )
