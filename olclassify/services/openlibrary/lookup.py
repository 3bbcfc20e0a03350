"""Works and authors from Open Library's API, for the few editions that need them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from olclassify.records import Author, Edition, Work, author_key, is_work, work_key
from olclassify.services.openlibrary.client import OpenLibrary
from olclassify.services.openlibrary.parsing import from_api
from olclassify.store import Database, catalogue


def fetch_works_and_authors(
    db: Database, service: OpenLibrary, editions: Sequence[Edition], works: Iterable[int] = ()
) -> Counter[str]:
    """Store those that the store lacks, following merged works."""
    counts: Counter[str] = Counter()
    work_ids = {edition.work for edition in editions if is_work(edition.work)} | set(works)
    author_ids = {int(author) for edition in editions for author in edition.authors.split()}
    for _ in range(catalogue.MAX_MERGES):
        stored = catalogue.find(db, Work, work_ids)
        documents = service.records(str(work_key(id)) for id in sorted(work_ids - stored.keys()))
        fetched = [work for work in map(from_api, documents) if isinstance(work, Work)]
        counts["works"] += catalogue.save(db, fetched)
        author_ids |= {int(author) for work in fetched for author in work.authors.split()}
        work_ids = {work.merged_into for work in [*stored.values(), *fetched] if work.merged_into}
    documents = service.records(map(author_key, sorted(author_ids - catalogue.find(db, Author, author_ids).keys())))
    counts["authors"] = catalogue.save(db, [a for a in map(from_api, documents) if isinstance(a, Author)])
    return counts
