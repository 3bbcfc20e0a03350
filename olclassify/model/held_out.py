"""What a model said of the books that it held out. Every reported figure comes from these."""

import re

from msgspec import Struct

from lcc_mapping import parse_whole, subclass_letters
from olclassify.book import Book, Example
from olclassify.features.identity import copy_key, key_of
from olclassify.headings import heading_key
from olclassify.model.labels import headings_of
from olclassify.model.probabilities import LabelProbabilities
from olclassify.model.spec import ModelSpec

_PARTS = 15  # by which both the rerankers and the thresholds are cross-validated
_FORMS = {"Poetry": "poe|verse", "Drama": "drama|play|comed|traged", "Fiction": r"\w"}


class HeldOut(Struct, gc=False):
    id: str
    title: str
    classes: list[str]
    headings: list[str]
    kinds: list[str]  # of record, such as "Bare title" and "Known author"
    language: str
    form: str
    fold: int
    predicted: LabelProbabilities
    supported: list[str] = []  # the headings that enough of its precedents have
    # By thresholds that were chosen on the other folds:
    accepted: str | None = None
    unattended_from: float = 2.0
    call_number_from: float = 2.0

    @staticmethod
    def of(spec: ModelSpec, example: Example, shown: Book, predicted: LabelProbabilities) -> "HeldOut":
        """Return what a model said of a book, of which it was `shown` some fields."""
        is_literature = any(subclass_letters(own) in spec.design.literature for own in example.classes)
        kinds = [
            _fields_of(shown),
            "Not in English" if example.is_foreign else "In English, or not stated",
            "Literature" if is_literature else "Not literature",
        ]
        stated = " ".join(filter(spec.design.is_literary, example.genres)).lower()
        forms = (form for form, words in _FORMS.items() if re.search(words, stated))
        form = next(forms, "Other literature" if is_literature else "Not literature")
        language = "".join(example.languages[:1]) or "not stated"
        headings = headings_of(example, spec.authority)
        fold = part_of(example)
        return HeldOut(example.id, example.title, example.classes, headings, kinds, language, form, fold, predicted)

    def has_subclass(self, top: int = 1, letters: int = 3) -> bool:
        """Tell whether any of its classes is among the likeliest subclasses; with `letters=1`, its main class."""
        said = {subclass[:letters] for subclass, _ in self.predicted.subclasses[:top]}
        return any(subclass_letters(call_number)[:letters] in said for call_number in self.classes)

    def has_call_number(self, parts: int = 2) -> bool | None:
        """Tell whether its class number is right with its decimals, and then its first Cutter's letter.

        That is None for a book that was catalogued with no Cutter.
        """
        given = {
            (own.number, own.cutters[0][0])[:parts] for own in map(parse_whole, self.classes) if own and own.cutters
        }
        said = parse_whole(self.predicted.call_number[0]) if self.predicted.call_number else None
        if not given:
            return None
        return bool(said and said.cutters and (said.number, said.cutters[0][0])[:parts] in given)

    def heading_f1(self, share: float) -> float:
        wanted = set(map(heading_key, self.headings))
        given = {heading_key(heading) for heading, _ in self.predicted.listed_headings(share)}
        return 2 * len(wanted & given) / max(len(wanted) + len(given), 1)


def part_of(example: Example) -> int:
    """Return which part of the held-out books one is in, together with its copies."""
    return (copy_key(example) or key_of(example.id)) % _PARTS


def _fields_of(book: Book) -> str:
    if book.subjects and book.dewey:
        return "Subjects and Dewey"
    if book.subjects or book.dewey:
        return "Subjects" if book.subjects else "Dewey"
    has_more = any(getattr(book, name) for name in Book.__struct_fields__ if name not in ("title", "classes"))
    return "Neither subjects nor Dewey" if has_more else "Bare title"
