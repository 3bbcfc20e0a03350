"""Choose the headings that a model can give, and learn how the catalogue files and combines them."""

import re
from collections import Counter, defaultdict
from itertools import chain

from olclassify.analysis.english import frequencies
from olclassify.book import Example
from olclassify.headings import SUBJECTS, filed_headings, heading_key, headings_in
from olclassify.headings.authority import Authority
from olclassify.headings.whole import SUBDIVISION_CODES, WholeHeading, subdivision_code
from olclassify.model.labels import headings_of
from olclassify.model.strings import key_of_parts

MIN_HEADING_WORKS, MIN_STRING_WORKS = 3, 2
MAX_HEADINGS, MAX_STRINGS = 50_000, 200_000
_MAX_COUNTED = 3_000_000  # distinct subjects; past this, those of one book so far are forgotten


class HeadingCounter:
    def __init__(self, authority: Authority) -> None:
        self._authority = authority
        self._spellings = Counter[str]()
        self._of_foreign_books = Counter[str]()
        self._strings = Counter[str]()
        self._filed = Counter[tuple[str, str]]()
        self.replaced = set[str]()

    def add(self, example: Example) -> None:
        filed = filed_headings(example.subjects)
        current = {heading_key(heading): heading for heading in headings_of(example, self._authority)}
        self._spellings.update(current.values())
        if example.is_foreign:
            self._of_foreign_books.update(current.keys())
        self._filed.update((heading_key(heading), field) for heading, field in filed.items() if field != SUBJECTS)
        self.replaced.update(filter(self._authority.replaces, filed))
        if example.marc_headings:
            self._strings.update(example.marc_headings)
        elif any("--" in subject for subject in example.subjects):
            self._strings.update(map(self._as_string, example.subjects))

    def _as_string(self, subject: str) -> str:
        first, *later = headings_in([subject]) or [""]
        subfields = [("a", first), *((subdivision_code(part, self._authority), part) for part in later)]
        return WholeHeading("", "", subfields).pack()

    def forget_rare_ones(self) -> None:
        """Keep memory bounded."""
        for counter in (self._spellings, self._of_foreign_books, self._strings, self._filed):
            if len(counter) > _MAX_COUNTED:
                for rare in [key for key, count in counter.items() if count == 1]:
                    del counter[rare]

    def headings(self) -> dict[str, int]:
        """Return the commonest headings first, each in its commonest spelling, with its number of works."""
        by_key: dict[str, Counter[str]] = defaultdict(Counter)
        for heading, count in self._spellings.items():
            by_key[heading_key(heading)][heading.rstrip(".") if heading[-4:-1].islower() else heading] += count
        common = sorted(by_key.values(), key=lambda spelt: -spelt.total())[:MAX_HEADINGS]
        return {spelt.most_common(1)[0][0]: spelt.total() for spelt in common if spelt.total() >= MIN_HEADING_WORKS}

    def fields(self, headings: dict[str, int]) -> dict[str, str]:
        """Return the field of each heading that a third or more of its works file as a place, a person or a time."""
        by_key = {heading_key(heading): heading for heading in headings}
        filed = ((by_key[key], field, count) for (key, field), count in self._filed.most_common() if key in by_key)
        return {heading: field for heading, field, count in reversed(list(filed)) if 3 * count >= headings[heading]}

    def foreign(self, headings: dict[str, int]) -> list[int]:
        """Return the places of the headings that are words of another language, such as "Geschichte"."""
        filed = self.fields(headings)

        def is_foreign(heading: str, works: int) -> bool:
            if heading in filed or self._authority.find(heading) or re.search(r"[,\d]", heading):  # it may be a name
                return False
            is_suspect = self._authority.terms or 3 * self._of_foreign_books[heading_key(heading)] >= works
            return bool(is_suspect) and any(
                word not in frequencies() for word in re.findall(r"\w{4,}", heading.lower())
            )

        return [place for place, (heading, works) in enumerate(headings.items()) if is_foreign(heading, works)]

    def strings(self, headings: dict[str, int]) -> dict[str, str]:
        """Return by its parts the commonest whole string that several works have. Each heading has one of its own."""
        numbers = {heading_key(heading): number for number, heading in enumerate(headings)}
        works = Counter[str]()
        found = dict[str, str]()
        subdivisions = dict[str, str]()
        for packed, count in self._strings.most_common():
            whole = WholeHeading.unpack(packed)
            # A string that stops earlier is a heading too.
            ends = [end for end, (code, _) in enumerate(whole.subfields) if code in SUBDIVISION_CODES]
            for end in [*ends, len(whole.subfields)]:
                start = WholeHeading.unpack(WholeHeading(whole.tag, whole.indicators, whole.subfields[:end]).pack())
                if (keys := start.keys) and all(key in numbers for key in keys):
                    parts = key_of_parts(numbers[key] for key in keys)
                    works[parts] += count if len(keys) > 1 else MAX_STRINGS
                    found.setdefault(parts, start.pack())
            for code, value in (whole.subfields[end] for end in ends):
                if code != "z" and heading_key(value) in numbers:  # a place may always come first
                    alone = WholeHeading("", "", [(code, value)])
                    subdivisions.setdefault(key_of_parts([numbers[heading_key(value)]]), alone.pack())
        common = ((parts, found[parts]) for parts, count in works.most_common(MAX_STRINGS) if count >= MIN_STRING_WORKS)
        return dict(chain(subdivisions.items(), common))
