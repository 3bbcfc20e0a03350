"""Find books whose texts are like a profile, and say why each is alike."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from olclassify.analysis.document import Document
from olclassify.curation.curator import Curator
from olclassify.records import Edition
from olclassify.registry import home_models
from olclassify.settings import Settings
from olclassify.similar import index
from olclassify.similar.books import LIMIT, PER_AUTHOR, SimilarBook, Why, similar_books
from olclassify.similar.describing import descriptions_of, record_document
from olclassify.similar.profile import CLASS, HEADING, TERM, Profile, profile_of, unpack
from olclassify.store import Database, catalogue, discovery, scans
from olclassify.store import profiles as stored_profiles

_MIN_SCORE = 0.03
_CANDIDATES = 120
_MAX_REMEMBERED = 20_000


class Finder:
    """Remembers the profiles that it has read, so one is made for each request or shard."""

    def __init__(self, db: Database, home: Path, curator: Curator) -> None:
        self._db, self._home, self._curator = db, home, curator
        self._profiles: dict[int, Profile] = {}
        self._discovery = discovery.current(db)

    def profiles(self, ids: Sequence[int]) -> dict[int, Profile]:
        if len(self._profiles) > _MAX_REMEMBERED:
            self._profiles.clear()
        found = stored_profiles.find(self._db, (id for id in ids if id not in self._profiles))
        self._profiles.update({id: unpack(packed) for id, packed in found.items()})
        for id, vector in discovery.values(self._db, self._discovery, "book", found).items() if self._discovery else ():
            self._profiles[id].embedding = vector
        return {id: self._profiles[id] for id in ids if id in self._profiles}

    def stored_profile(self, edition: Edition) -> Profile | None:
        """Return the profile of an edition's text, or of another edition's of its work."""
        ids = [edition.id, *(other.id for other in catalogue.editions_of(self._db, [edition.work]) if other.scan)]
        return next(iter(self.profiles(ids).values()), None)

    def new_profile(self, edition: Edition, settings: Settings) -> Profile:
        """Make a profile for an edition that has none stored, from its text or else from its record."""
        packed = next(scans.packed_ngrams(self._db, [edition.scan]))
        document = Document.unpack(packed) if packed else record_document(edition.full_title, edition.description)
        model = home_models.usable_model(self._db, settings)
        (described,) = descriptions_of(self._db, self._curator, [edition])
        profile = described.profile(document, model) if model else profile_of(document, [], {}, {})
        profile.work = edition.work
        return profile

    def nearest(
        self, query: Profile, limit: int = LIMIT, per_author: int = PER_AUTHOR, not_by: Collection[int] = ()
    ) -> list[tuple[int, float]]:
        """Return editions and their scores: no work or text twice, nor the query's own.

        A `per_author` of 0 is no cap.
        """
        count = _CANDIDATES + 3 * limit
        while True:
            found = index.candidates(self._home, query, count)
            chosen, crowded = self._choose(query, self.profiles(found), limit, per_author or limit, not_by)
            if not crowded or len(found) < count or count > 2_000:
                return chosen
            count *= 4

    def _choose(
        self, query: Profile, candidates: dict[int, Profile], limit: int, per_author: int, not_by: Collection[int]
    ) -> tuple[list[tuple[int, float]], bool]:
        """Return the chosen books, and whether the candidates ran out while they were still alike."""
        ids, profiles = list(candidates), list(candidates.values())
        scores = query.similarity(profiles) if profiles else np.empty(0)
        scores = np.where(scores < _MIN_SCORE, 0, query.refined(scores, profiles))  # an embedding alone gives no reason
        chosen: list[tuple[int, float]] = []
        taken = [query]
        by_author = Counter(dict.fromkeys(not_by, per_author))
        for n in np.lexsort((np.array(ids), -scores)).tolist():
            profile = profiles[n]
            if len(chosen) == limit or scores[n] < _MIN_SCORE:
                return chosen, False
            if any(by_author[author] >= per_author for author in profile.authors):
                continue
            if not any(profile.work == other.work or profile.is_same_text(other) for other in taken):
                chosen.append((ids[n], float(scores[n])))
                taken.append(profile)
                by_author.update(profile.authors)
        return chosen, len(chosen) < limit

    def explain(self, lists: Sequence[tuple[Profile, list[tuple[int, float]]]]) -> list[list[SimilarBook]]:
        """Return each query's nearest books, with their titles and reasons."""
        ids = sorted({id for _, nearest in lists for id, _ in nearest})
        editions = catalogue.find(self._db, Edition, ids)
        profiles = self.profiles(ids)

        def found(query: Profile, id: int, score: float) -> tuple[Edition, float, Why, bool]:
            shared = query.shared(profiles[id], self._curator.blocklist)
            return editions[id], score, Why(shared[CLASS], shared[HEADING], shared[TERM]), True

        return similar_books(
            self._db, [[found(query, *pair) for pair in own if pair[0] in editions] for query, own in lists]
        )

    def like(self, query: Profile, limit: int = LIMIT, per_author: int = PER_AUTHOR) -> list[SimilarBook]:
        return self.explain([(query, self.nearest(query, limit, per_author))])[0]

    def like_each(self, editions: Sequence[int], not_by: int) -> list[list[SimilarBook]]:
        """Return the books by other authors that are like each of the first few of these editions with a text."""
        queries = list(self.profiles(editions).values())[:8]
        return self.explain([(query, self.nearest(query, not_by=[not_by])) for query in queries])
