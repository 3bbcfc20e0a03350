"""What the predictions propose for each work, less all that it has, had or was refused."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from olclassify.books import Edition, Work
from olclassify.headings import heading_key, is_subdivision
from olclassify.models.folder import ModelFolder
from olclassify.prediction import Prediction, Subject
from olclassify.store import Database, catalogue, ledger, models, predictions, reviews
from olclassify.store.database import batches
from olclassify.store.ledger import Entry
from olclassify.store.reviews import APPROVED, SUBJECT, Review, without_refused

# Classes that say what a book is, not what it is about; and one whose name fits only half of its books.
_NO_TOPIC = {"A", "P", "M1-5000", "G1-9980", "LT"}
_MISLEADING = {"BF"}


class Proposal(NamedTuple):
    heading: str
    score: float
    unattended: bool
    approved: bool = False


@dataclass
class WorkFile:
    """All that is known about one work."""

    work: Work
    predicted: list[tuple[Edition, Prediction]]
    classed: bool
    proposals: list[Proposal]  # the best first
    decided: list[Review]
    sent: list[Entry]

    @property
    def model(self) -> str:
        return self.predicted[0][1].model if self.predicted else "none"

    def open_proposals(self, present: Iterable[str]) -> list[Proposal]:
        """Those that are not on the work, and were never sent or turned down."""
        sent = (e.heading for e in self.sent if e.state != ledger.REFUSED or e.revision >= self.work.revision)
        refused = (review.value for review in self.decided if review.kind == SUBJECT and review.verdict != APPROVED)
        closed = set(map(heading_key, [*present, *self.work.headings, *sent, *refused]))
        return [proposal for proposal in self.proposals if heading_key(proposal.heading) not in closed]

    def to_write(self, present: list[str], per_work: int) -> list[Proposal]:
        """All that are approved, and a few that are sure. `present` is what the work has now."""
        proposals = self.open_proposals(present)
        room = max(per_work - sum(entry.state != ledger.REFUSED for entry in self.sent), 0)
        sure = sorted(
            (p for p in proposals if p.unattended and not p.approved), key=lambda p: is_subdivision(p.heading)
        )
        approved = [proposal for proposal in proposals if proposal.approved]
        chosen = approved + sure[:room]
        if not all(is_subdivision(proposal.heading) for proposal in chosen):
            return chosen
        return [] if all(map(is_subdivision, present)) else approved


def work_files(db: Database, folder: ModelFolder) -> Iterator[WorkFile]:
    """For each work that has a prediction or an approved subject; those with an approved one first."""
    approved = reviews.approved(db, SUBJECT)
    waiting = catalogue.editions_of(db, approved)
    firsts: dict[int, list[tuple[Edition, str, bool]]] = {work: [] for work in approved}
    for batch in batches(waiting):
        bodies = predictions.find(db, (edition.id for edition in batch))
        for edition in (edition for edition in batch if edition.id in bodies):
            firsts[edition.work].append((edition, *bodies[edition.id]))
    rest = ((rows[0][0].work, rows) for rows in predictions.by_work(db) if rows[0][0].work not in approved)
    for group in (firsts.items(), rest):
        for works in batches(group, 500):
            yield from _files(db, folder, dict(works))


def _files(db: Database, folder: ModelFolder, rows: dict[int, list[tuple[Edition, str, bool]]]) -> Iterator[WorkFile]:
    works, decided, sent = catalogue.find(db, Work, rows), reviews.of_works(db, rows), ledger.of_works(db, rows)
    spelt = folder.labels.spellings
    withdrawn = {row.version for row in models.newest_first(db) if row.verdict == models.ROLLED_BACK}
    for id, editions in rows.items():
        said = [
            (e, without_refused(msgspec.json.decode(body, type=Prediction), decided[id])) for e, body, _ in editions
        ]
        said = [pair for pair in said if not pair[1].reason and pair[1].model not in withdrawn]
        said = [pair for pair in said if pair[1].basis != "record"] or said  # a text knows better than a title
        classed = any(classed for *_, classed in editions)
        topics = {} if classed else spelt
        each = [[*p.subjects, *_topic(p, topics, folder.plan.recipe.subject_precision)] for _, p in said]
        approved = [
            Proposal(r.value, 1.0, False, True) for r in decided[id] if (r.kind, r.verdict) == (SUBJECT, APPROVED)
        ]
        proposals = {heading_key(p.heading): p for p in [*_agreed(each), *approved]} if id > 0 else {}
        best_first = sorted(proposals.values(), key=lambda proposal: -proposal.score)
        yield WorkFile(works.get(id, Work(id, 0, "")), said, classed, best_first, decided[id], sent[id])


def _topic(said: Prediction, headings: dict[str, str], precision: float) -> list[Subject]:
    """The deepest accepted class whose caption is itself a heading. A main class is too wide to be a topic."""
    path = said.accepted_path
    if _NO_TOPIC.isdisjoint(step.code for step in path):
        for step in reversed(path[1:]):
            if (
                heading_key(step.caption) in headings
                and not is_subdivision(step.caption)
                and step.code not in _MISLEADING
            ):
                return [Subject(headings[heading_key(step.caption)], step.score, step.score >= precision)]
    return []


def _agreed(editions: list[list[Subject]]) -> Iterator[Proposal]:
    """A subject goes unattended only if every edition is sure of it. Where they differ, a person decides."""
    best = [
        {heading_key(subject.heading): subject for subject in sorted(subjects, key=lambda s: (s.unattended, s.score))}
        for subjects in editions
    ]
    for key, subject in {key: subject for subjects in best for key, subject in subjects.items()}.items():
        each = [subjects[key] for subjects in best if key in subjects]
        sure = len(each) == len(best) and all(other.unattended for other in each)
        yield Proposal(subject.heading, round(sum(other.score for other in each) / len(best), 4), sure)
