"""Tell from a record's history whether a value on it is ours or a person's."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from olclassify.export.changes import modified, subjects_on
from olclassify.export.editing import values_of
from olclassify.headings import heading_key
from olclassify.services.openlibrary.client import Json, OpenLibrary
from olclassify.store import ledger


class Authorship:
    def __init__(self, service: OpenLibrary, accounts: Sequence[str]) -> None:
        self._service, self._accounts = service, accounts
        self._revision = lru_cache(maxsize=1_000)(service.known_record)
        self._edits_on = cache(self._read_edits_on)

    def is_ours(self, entry: ledger.Entry, record: Json) -> bool:
        """Tell whether a value that we sent, and that a live record has, was last put there by us."""
        if record["key"] != ledger.key_of(entry.written_to):
            return self._came_by_merge(entry, record)
        if record["revision"] == entry.revision + 1:  # nobody has edited it since
            return True
        adding = record
        for earlier in self._before(record):
            if entry.heading not in values_of(earlier, entry.field):
                break
            adding = earlier
        ours, is_whole = self._edits_on(modified(adding)[:10])
        # On a day with more of our edits than are listed, the ledger's word has to do.
        return (adding["key"], adding["revision"]) in ours or (
            not is_whole and adding["revision"] == entry.revision + 1
        )

    def _came_by_merge(self, entry: ledger.Entry, survivor: Json) -> bool:
        """Tell whether the surviving work lacked a heading when we wrote, and has kept it since it gained it."""
        has_it = []
        for revision in (survivor, *self._before(survivor, since=entry.time[:26])):
            has_it.append(heading_key(entry.heading) in map(heading_key, subjects_on(revision)))
        is_younger = modified(revision) > entry.time[:26]
        return has_it == sorted(has_it, reverse=True) and (is_younger or not has_it[-1])

    def _before(self, record: Json, since: str = "") -> Iterator[Json]:
        """Yield a record's earlier revisions, the newest first, back to the one that stood at a time."""
        while record["revision"] > 1 and (not since or modified(record) > since):
            record = self._revision(record["key"], record["revision"] - 1)
            yield record

    def _read_edits_on(self, day: str) -> tuple[set[tuple[str, int]], bool]:
        """Return the keys and revisions that our accounts saved on a day, and whether that is all of them."""
        histories = [self._service.edits_by(account, day) for account in self._accounts if day]
        changes = (change for own in histories for changeset in own.changesets for change in changeset["changes"])
        return {(change["key"], change["revision"]) for change in changes}, all(own.is_whole for own in histories)
