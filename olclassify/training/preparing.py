"""The first step of training: choose the labels and the design, and name the model."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import msgspec

from lcc_mapping import Outline, subclass_letters
from olclassify.book import Example
from olclassify.errors import ModelError
from olclassify.headings import SUBJECTS, filed_headings, heading_key
from olclassify.headings.authority import Authority
from olclassify.model.config import TrainingConfig
from olclassify.model.labels import HEADINGS, NUMBERS, RANGES, SUBCLASSES, Kind, headings_of, whole_number
from olclassify.model.persistence import FORMAT, ModelFiles
from olclassify.model.spec import BOOK, RECORD, TEXT_ALONE, ModelSpec
from olclassify.training.design import design_for
from olclassify.training.records import Census, read_records

MIN_WORKS = 10
MIN_TEXTS_BESIDE_RECORDS = 30
MIN_NUMBERED = 5  # works with a class number, before a subclass's ranges are predicted
MIN_HEADING_WORKS = 3
MAX_HEADINGS = 50_000
_MAX_COUNTED = 3_000_000  # distinct subjects; past this, those of one book so far are forgotten


class _LabelCounter:
    def __init__(self, authority: Authority) -> None:
        self.authority = authority
        self.subclasses, self.subclasses_of_texts, self.numbered = Counter[str](), set[str](), Counter[str]()
        self.numbers, self.replaced = set[str](), set[str]()
        self.spellings, self.filed = Counter[str](), Counter[tuple[str, str]]()

    def add(self, examples: Iterable[Example]) -> None:
        for example in examples:
            for call_number in example.classes:
                letters = subclass_letters(call_number)
                self.subclasses[letters] += 1
                self.numbered[letters] += call_number != letters
                self.numbers.add(whole_number(call_number) or "")
                if example.text_key:
                    self.subclasses_of_texts.add(letters)
            if example.subjects:
                filed = filed_headings(example.subjects)
                self.spellings.update({heading_key(h): h for h in headings_of(example, self.authority)}.values())
                self.filed.update((heading_key(h), field) for h, field in filed.items() if field != SUBJECTS)
                self.replaced.update(filter(self.authority.replaces, filed))
        if len(self.spellings) > _MAX_COUNTED:
            self.spellings = Counter({heading: count for heading, count in self.spellings.items() if count > 1})
            self.filed = Counter({pair: count for pair, count in self.filed.items() if count > 1})

    def headings(self) -> dict[str, int]:
        """Return the commonest headings first, each in its commonest spelling, with its number of works."""
        by_key: dict[str, Counter[str]] = defaultdict(Counter)
        for heading, count in self.spellings.items():
            by_key[heading_key(heading)][heading.rstrip(".") if heading[-4:-1].islower() else heading] += count
        common = sorted(by_key.values(), key=lambda spelt: -spelt.total())[:MAX_HEADINGS]
        return {spelt.most_common(1)[0][0]: spelt.total() for spelt in common if spelt.total() >= MIN_HEADING_WORKS}

    def fields(self, headings: dict[str, int]) -> dict[str, str]:
        """Return the field of each heading that a third or more of its works file as a place, a person or a time."""
        by_key = {heading_key(heading): heading for heading in headings}
        filed = ((by_key[key], field, count) for (key, field), count in self.filed.most_common() if key in by_key)
        return {heading: field for heading, field, count in reversed(list(filed)) if 3 * count >= headings[heading]}


def specify(
    model: ModelFiles,
    census: Census,
    config: TrainingConfig,
    outline: Outline,
    authority: Authority,
    origin: dict[str, Any],
) -> ModelSpec:
    """Return the spec of a model whose records have been written. A few texts among many records count as records."""
    counter = _LabelCounter(authority)
    for shard in read_records(model):
        counter.add(shard)
    has_texts = census.texts >= MIN_TEXTS_BESIDE_RECORDS or not config.records or census.texts > census.records
    texts = census.texts if has_texts else 0
    books = census.texts + census.records
    judged, subclasses = (texts, len(counter.subclasses_of_texts)) if has_texts else (books, len(counter.subclasses))
    if judged < MIN_WORKS or subclasses < 2:
        having = "a class and a text" if has_texts else "a class"
        raise ModelError(
            f"Too few books to train: {judged} works have {having}, in {subclasses} subclasses, "
            f"and it takes {MIN_WORKS} works in 2"
        )
    headings = counter.headings()
    names: dict[Kind, list[str]] = {
        SUBCLASSES: sorted(counter.subclasses),
        RANGES: [node.code for node in outline if counter.numbered[node.subclass or ""] >= MIN_NUMBERED],
        NUMBERS: sorted(counter.numbers - {""}),
        HEADINGS: list(headings),
    }
    return ModelSpec(
        config=config,
        design=design_for(config, books, has_texts),
        origin=origin,
        bases=[BOOK, TEXT_ALONE, RECORD] if has_texts else [RECORD],
        texts=texts,
        records=books - texts,
        copies=census.copies,
        label_names=names,
        outline=(outline.classes, outline.ranges),
        fields=counter.fields(headings),
        authority=authority.subset([*headings, *counter.replaced]),
    )


def version_of(spec: ModelSpec, census: Census) -> str:
    """Return a name that changes with anything that a model is made from."""
    digest = hashlib.sha256(msgspec.json.encode([FORMAT, spec], order="deterministic") + census.digest)
    return f"{spec.config.model}-{digest.hexdigest()[:10]}"
