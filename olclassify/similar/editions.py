"""Books like a stored edition or an author's: by text where there is one, and otherwise by record."""

from collections.abc import Sequence

from olclassify.errors import NotFound
from olclassify.records import Edition, edition_key
from olclassify.registry import home_models
from olclassify.services.lists import load_curator
from olclassify.settings import Settings
from olclassify.similar.books import LIMIT, PER_AUTHOR, SimilarBook
from olclassify.similar.by_record import like_record
from olclassify.similar.finder import Finder
from olclassify.store import Database, catalogue, predictions
from olclassify.store.books import stored_works

_OF_AN_AUTHOR = 3  # books by record; a text is quicker, and more of those are taken


def like_edition(
    db: Database, settings: Settings, id: int, limit: int = LIMIT, per_author: int = PER_AUTHOR, readable: bool = False
) -> list[SimilarBook]:
    """Return the books most like an edition. With `readable`, only those whose text is open."""
    edition = catalogue.find(db, Edition, [id]).get(id)
    if not edition or not (edition.title or edition.classes or edition.scan):
        raise NotFound(f"{edition_key(id)} is not among the stored editions")
    finder = Finder(db, settings.home, load_curator(settings))
    profile = finder.stored_profile(edition)
    if not profile and not readable and (found := _by_record(db, settings, edition, limit, per_author)):
        return found
    return finder.like(profile or finder.new_profile(edition, settings), limit, per_author)


def like_author(db: Database, settings: Settings, author: int, editions: Sequence[int]) -> list[SimilarBook]:
    """Return the books by others that are nearest to any of an author's first few."""
    lists = Finder(db, settings.home, load_curator(settings)).like_each(editions[:200], not_by=author)
    if not any(lists):
        first = catalogue.find(db, Edition, editions[:_OF_AN_AUTHOR]).values()
        lists = [_by_record(db, settings, edition, LIMIT, PER_AUTHOR, [author]) for edition in first]
    best = {book.edition: book for book in sorted((book for own in lists for book in own), key=lambda book: book.score)}
    return sorted(best.values(), key=lambda book: -book.score)[:LIMIT]


def _by_record(
    db: Database, settings: Settings, edition: Edition, limit: int, per_author: int, not_by: Sequence[int] = ()
) -> list[SimilarBook]:
    if not (model := home_models.usable_model(db, settings)):
        return []
    book = stored_works(db, [edition.work])[edition.work].book(edition)
    said = predictions.find(db, [edition.id]).get(edition.id)
    return like_record(db, model, load_curator(settings), book, said, limit, per_author, edition.work, not_by)
