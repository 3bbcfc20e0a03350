"""Turn what a model said into what is shown and written. Every output goes through `Curator.curate`."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import structs

from lcc_mapping import Node, Outline, class_number, parse, subclass_letters
from olclassify.curation.composing import whole_headings
from olclassify.curation.slurs import Blocklist
from olclassify.headings import SUBJECTS, heading_key
from olclassify.headings.authority import Authority
from olclassify.headings.kinds import field_by_form
from olclassify.headings.unattended import MIN_AUTHORS, choose_unattended, least_unattended, literature_score
from olclassify.prediction import ClassNumber, PathNode, Prediction, Subclass, Subject
from olclassify.work_labels import WorkLabels


@dataclass(frozen=True)
class Curator:
    authority: Authority
    blocklist: Blocklist
    outline: Outline
    subjects_per_work: int
    subject_precision: float

    def curate(self, predicted: Prediction, known: WorkLabels | None = None) -> Prediction:
        """Return a prediction in today's headings, with no slur, and with people's decisions in place of guesses."""
        known = known or WorkLabels(predicted.given_classes)
        if not set(predicted.given_classes) <= set(known.classes):  # its subjects rest on a class that was taken back
            predicted = structs.replace(predicted, subjects=[])
        curated = structs.replace(predicted, evidence=self.blocklist.allowed(predicted.evidence))
        self._apply_class_decisions(curated, known)
        subjects: dict[str, Subject] = {}
        for subject in self._subjects(predicted, known):
            subjects.setdefault(heading_key(subject.heading), subject)
        curated.subjects = list(subjects.values())
        if sure := [subject.heading for subject in curated.subjects if subject.unattended]:
            chosen = self.choose_unattended(sure, self.literature_score(predicted, known), known)
            for subject in curated.subjects:
                subject.unattended = subject.heading in chosen
        curated.headings = whole_headings(curated.subjects, predicted.headings, self.authority)
        return curated

    def choose_unattended(self, sure: list[str], literature: float, known: WorkLabels) -> list[str]:
        """Choose which of the sure headings may be written: none that the work has or had, and only a few in all."""
        closed = [*known.catalogued_subjects, *known.sent_subjects]
        open_headings = [heading for heading in sure if not self.authority.is_among(heading, closed)]
        room = self.subjects_per_work - len(known.sent_subjects)
        present = [*known.catalogued_subjects, *known.our_subjects, *known.approved_subjects]
        return choose_unattended(open_headings, self.authority, literature, room, present)

    def literature_score(self, predicted: Prediction, known: WorkLabels) -> float:
        """Return how likely the book is to be literature, by the prediction or by what people have said of it."""
        subclasses = [(node.subclass, 1.0) for node in self.nodes(known.classes) if node.subclass]
        headings = [(heading, 1.0) for heading in known.subjects]
        if subclasses or headings:
            subclasses = subclasses or [(subclass.code, subclass.score) for subclass in predicted.subclasses]
            return literature_score(subclasses, headings + [(s.heading, s.score) for s in predicted.subjects])
        return predicted.literature_score

    def nodes(self, classes: list[str]) -> list[Node]:
        return list(dict.fromkeys(filter(None, map(self.outline.lookup, classes))))

    def _subjects(self, predicted: Prediction, known: WorkLabels) -> Iterator[Subject]:
        """Yield the approved subjects, and then the predicted ones that nobody has turned down."""
        by_key = {heading_key(subject.heading): subject for subject in predicted.subjects}
        for heading in self.authority.current(known.approved_subjects):
            proposed = by_key.get(heading_key(heading), Subject(heading, 1.0, False))
            yield self._authorised(proposed, heading, score=1.0, unattended=False, reviewed=True)
        for subject in predicted.subjects:
            ways = self.authority.choices(subject.heading)
            is_sure = subject.unattended and len(subject.precedents) >= MIN_AUTHORS
            is_sure = is_sure and subject.score >= least_unattended(self.subject_precision)
            for heading in (part for way in ways for part in way):
                is_fit = self.authority.find(heading) or self.blocklist.allows(heading)
                if is_fit and not self.authority.is_among(heading, known.refused_subjects):
                    yield self._authorised(subject, heading, unattended=is_sure and len(ways) == 1)

    def _authorised(self, subject: Subject, heading: str, **changes: object) -> Subject:
        term = self.authority.find(heading)
        is_filed = subject.field != SUBJECTS and heading_key(heading) == heading_key(subject.heading)
        guessed_field = subject.field if is_filed else field_by_form(heading)
        return structs.replace(
            subject,
            heading=heading,
            field=term.field if term and term.field else guessed_field,
            uri=term.uri if term else None,
            evidence=self.blocklist.allowed(subject.evidence),
            **changes,
        )

    def _apply_class_decisions(self, curated: Prediction, known: WorkLabels) -> None:
        if not known.approved_classes and not known.rejected_classes:
            return
        top = curated.subclasses[0].code if curated.subclasses else None
        approved = sorted(self.nodes(known.approved_classes), key=lambda node: not node.span)
        given = list(dict.fromkeys(str(node.subclass) for node in approved))
        others = [other for other in curated.subclasses if other.code not in [*given, *known.rejected_classes]]
        curated.subclasses = [Subclass(code, 1.0) for code in given] + others
        if approved:
            curated.path = [PathNode(node.code, node.caption, 1.0) for node in approved[0].path]
            curated.best = curated.accepted = approved[0].code
            curated.reviewed, curated.reason = True, None
        elif top in known.rejected_classes:  # the next guess takes its place, but is not accepted
            path = self.outline.subclass(others[0].code).path if others else ()
            curated.path = [PathNode(node.code, node.caption, others[0].score) for node in path]
            curated.best = path[-1].code if path else None
            curated.accepted = None
            curated.reason = None if others else "a reviewer rejected each likely class"
        if not curated.subclasses or curated.subclasses[0].code != top:
            curated.evidence = []  # it spoke for another class
        given_numbers = (n for n in curated.numbers if not given or subclass_letters(n.number) in given)
        typed = filter(None, (parse(code) for code in known.approved_classes if code not in self.outline))
        decided = [ClassNumber(str(own._replace(cutter="")), 1.0) for own in typed if own.number]
        curated.numbers = decided or [
            n for n in given_numbers if subclass_letters(n.number) not in known.rejected_classes
        ]
        first = curated.numbers[0].number if curated.numbers else None
        if curated.call_number and class_number(curated.call_number) != first:
            curated.call_number = curated.call_number_score = curated.call_number_status = None
