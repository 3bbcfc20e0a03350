"""What the predictions propose for each work, less all that it has, had or was refused."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import msgspec

from olclassify.curation.curator import Curator
from olclassify.headings import heading_key
from olclassify.prediction import Prediction, Subject
from olclassify.records import Edition, Work, is_work
from olclassify.store import Database, ledger, models, predictions
from olclassify.store.books import StoredWork, stored_works
from olclassify.store.database import batches
from olclassify.store.ledger import Entry
from olclassify.work_labels import WorkLabels


@dataclass
class WorkProposals:
    work: Work
    predicted: list[tuple[Edition, Prediction]]
    known: WorkLabels
    subjects: list[Subject]  # the best first
    sent: list[Entry]
    literature_score: float
    curator: Curator

    @property
    def model(self) -> str:
        return self.predicted[0][1].model if self.predicted else "none"

    def open_subjects(self) -> list[Subject]:
        """Return the subjects that are not on the work, and were never sent or turned down."""
        sent = (entry.heading for entry in self.sent if entry.closes(self.work.revision))
        closed = [*self.work.headings, *sent, *self.known.refused_subjects]
        return [subject for subject in self.subjects if not self.curator.authority.is_among(subject.heading, closed)]

    def to_write(self) -> list[Subject]:
        """Return all the approved subjects, and a few that are sure."""
        if self.work.deleted or not any(subject.reviewed or subject.unattended for subject in self.subjects):
            return []
        subjects = {subject.heading: subject for subject in self.open_subjects()}
        approved = [heading for heading, subject in subjects.items() if subject.reviewed]
        sure = [heading for heading, subject in subjects.items() if subject.unattended]
        chosen = self.curator.choose_unattended(sure, self.literature_score, self.known)
        return [subjects[heading] for heading in approved + chosen]


def withdrawn_models(db: Database) -> set[str]:
    """Return the models that were rolled back. Nothing that they said is proposed."""
    return set(models.with_verdict(db, models.Verdict.ROLLED_BACK))


def proposals_for(db: Database, curator: Curator, ids: Iterable[int]) -> Iterator[WorkProposals]:
    """Yield the proposals for each of these works."""
    withdrawn = withdrawn_models(db)
    for batch in batches(ids, 500):
        works = stored_works(db, batch)
        sent = ledger.of_works(db, batch)
        said = predictions.find(db, (edition.id for stored in works.values() for edition in stored.editions))
        yield from (proposals_of(works[id], said, sent[id], curator, withdrawn) for id in batch)


def proposals_of(
    stored: StoredWork, said: Mapping[int, Prediction], sent: list[Entry], curator: Curator, withdrawn: set[str]
) -> WorkProposals:
    """Return one work's proposals. `said` has its editions' stored predictions."""
    known = stored.known
    raw = [(edition, said[edition.id]) for edition in stored.editions if edition.id in said]
    raw = [pair for pair in raw if not pair[1].reason and pair[1].model not in withdrawn]
    raw = [pair for pair in raw if pair[1].basis != "record"] or raw  # a text knows better than a title
    predicted = [(edition, curator.curate(prediction, known)) for edition, prediction in raw]
    each = [prediction for _, prediction in predicted] or [curator.curate(Prediction("", ""), known)]
    subjects = _agreed([prediction.subjects for prediction in each]) if is_work(stored.work.id) else []
    literature = max((curator.literature_score(prediction, known) for _, prediction in raw), default=0.0)
    return WorkProposals(stored.work, predicted, known, subjects, sent, literature, curator)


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
