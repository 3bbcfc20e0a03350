"""What people have said of a work: its classes and subjects, by where each came from."""

from msgspec import Struct

from olclassify.headings import heading_key


class WorkLabels(Struct):
    catalogued_classes: list[str] = []  # call numbers, of the work and of all its editions
    approved_classes: list[str] = []
    rejected_classes: list[str] = []
    catalogued_subjects: dict[str, str] = {}  # each with its field
    our_subjects: list[str] = []  # those that olclassify wrote and that still stand
    sent_subjects: list[str] = []  # all that olclassify ever wrote, also those that were undone or taken off
    approved_subjects: list[str] = []
    refused_subjects: list[str] = []  # rejected in review, or taken off the work by somebody

    @property
    def classes(self) -> list[str]:
        """The classes that people gave it."""
        return self.catalogued_classes or self.approved_classes

    @property
    def subjects(self) -> list[str]:
        """The subjects that people gave it and that it has on Open Library. Only these are learned from."""
        if not self.our_subjects:
            return list(self.catalogued_subjects)
        approved = set(map(heading_key, self.approved_subjects))
        return [*self.catalogued_subjects, *(ours for ours in self.our_subjects if heading_key(ours) in approved)]
