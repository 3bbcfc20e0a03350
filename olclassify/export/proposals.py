"""What the predictions propose for each work, less all that it has, had or was refused."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import msgspec

from olclassify.curator import Curator
from olclassify.headings import heading_key
from olclassify.headings.unattended import choose_unattended
from olclassify.prediction import Prediction, Subject
from olclassify.records import Edition, Work
from olclassify.store import Database, catalogue, labels, ledger, models, predictions, reviews
from olclassify.store.database import batches
from olclassify.store.ledger import Entry
from olclassify.store.reviews import APPROVED, SUBJECT
from olclassify.work_labels import WorkLabels


@dataclass
class WorkProposals:
    work: Work
    predicted: list[tuple[Edition, Prediction]]
    known: WorkLabels
    subjects: list[Subject]  # the best first
    sent: list[Entry]
    is_literature: bool
    curator: Curator

    @property
    def model(self) -> str:
        return self.predicted[0][1].model if self.predicted else "none"

    def open_subjects(self, present: Iterable[str] = ()) -> list[Subject]:
        """Return the subjects that are not on the work, and were never sent or turned down."""
        sent = (entry.heading for entry in self.sent if entry.closes(self.work.revision))
        closed = [*present, *self.work.headings, *sent, *self.known.refused_subjects]
        return [subject for subject in self.subjects if not self.curator.authority.is_among(subject.heading, closed)]

    def to_write(self, present: Sequence[str]) -> list[Subject]:
        """Return all the approved subjects, and a few that are sure. `present` is what the work has now."""
        if not any(subject.reviewed or subject.unattended for subject in self.subjects):
            return []
        subjects = {subject.heading: subject for subject in self.open_subjects(present)}
        approved = [heading for heading, subject in subjects.items() if subject.reviewed]
        sure = [heading for heading, subject in subjects.items() if subject.unattended]
        room = self.curator.subjects_per_work - sum(entry.state != ledger.REFUSED for entry in self.sent)
        chosen = choose_unattended(sure, self.curator.authority, self.is_literature, room, [*present, *approved])
        return [subjects[heading] for heading in approved + chosen]


def all_proposals(db: Database, curator: Curator) -> Iterator[WorkProposals]:
    """Yield the proposals for each work that has an approved subject, and then for the others with a prediction."""
    approved = dict.fromkeys(reviews.works_with(db, SUBJECT, APPROVED))
    yield from proposals_for(db, curator, approved)
    yield from proposals_for(db, curator, (work for work in predictions.works(db) if work not in approved))


def proposals_for(db: Database, curator: Curator, ids: Iterable[int]) -> Iterator[WorkProposals]:
    withdrawn = {row.version for row in models.newest_first(db) if row.verdict == models.ROLLED_BACK}
    for batch in batches(ids, 500):
        works, known, sent = catalogue.find(db, Work, batch), labels.of_works(db, batch), ledger.of_works(db, batch)
        stored = predictions.of_works(db, batch)
        for id in batch:
            raw = [(edition, msgspec.json.decode(body, type=Prediction)) for edition, body in stored[id]]
            raw = [pair for pair in raw if not pair[1].reason and pair[1].model not in withdrawn]
            raw = [pair for pair in raw if pair[1].basis != "record"] or raw  # a text knows better than a title
            predicted = [(edition, curator.curate(prediction, known[id])) for edition, prediction in raw]
            each = [prediction for _, prediction in predicted] or [curator.curate(Prediction("", ""), known[id])]
            subjects = _agreed([prediction.subjects for prediction in each]) if id > 0 else []
            is_literature = any(curator.may_be_literature(prediction, known[id]) for _, prediction in raw)
            work = works.get(id, Work(id, 0, ""))
            yield WorkProposals(work, predicted, known[id], subjects, sent[id], is_literature, curator)


def _agreed(editions: list[list[Subject]]) -> list[Subject]:
    """Pool the subjects of a work's editions. One goes unattended only if every edition is sure of it."""
    by_key: dict[str, list[Subject]] = {}
    for subjects in editions:
        for subject in subjects:
            by_key.setdefault(heading_key(subject.heading), []).append(subject)
    pooled = [
        msgspec.structs.replace(
            same[0],
            score=round(sum(subject.score for subject in same) / len(editions), 4),
            unattended=len(same) == len(editions) and all(subject.unattended for subject in same),
        )
        for same in by_key.values()
    ]
    return sorted(pooled, key=lambda subject: -subject.score)
