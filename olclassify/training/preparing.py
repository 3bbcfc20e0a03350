"""The first step of training: choose the labels and the design, and name the model."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import msgspec

from lcc_mapping import Outline, subclass_letters
from olclassify.book import Example
from olclassify.errors import ModelError
from olclassify.headings.authority import Authority
from olclassify.model.config import TrainingConfig
from olclassify.model.labels import HEADINGS, NUMBERS, RANGES, SUBCLASSES, Kind, whole_number
from olclassify.model.persistence import FORMAT, ModelFiles
from olclassify.model.spec import BOOK, RECORD, TEXT_ALONE, ModelSpec
from olclassify.training.design import design_for
from olclassify.training.headings import HeadingCounter
from olclassify.training.records import Census, read_records

MIN_WORKS = 10
MIN_TEXTS_BESIDE_RECORDS = 30
MIN_TEXTS_OF_A_LANGUAGE = 500
MIN_NUMBERED = 5  # works with a class number, before a subclass's ranges are predicted


class _LabelCounter:
    def __init__(self, authority: Authority) -> None:
        self.subclasses, self.numbered = Counter[str](), Counter[str]()
        self.texts, self.numbers = Counter[str](), set[str]()  # texts are counted by language
        self.titled_texts = 0
        self.subclasses_of_texts: defaultdict[str, set[str]] = defaultdict(set)
        self.headings = HeadingCounter(authority)

    def add(self, examples: Iterable[Example]) -> None:
        for example in examples:
            for call_number in example.classes:
                letters = subclass_letters(call_number)
                self.subclasses[letters] += 1
                self.numbered[letters] += call_number != letters
                self.numbers.add(whole_number(call_number) or "")
                self.subclasses_of_texts[example.text_language].add(letters)
            if example.text_key:
                self.texts[example.text_language] += 1
                self.titled_texts += bool(example.title)
            if example.subjects:
                self.headings.add(example)
        self.headings.forget_rare_ones()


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
    # A language joins the commonest once it has enough texts to tell its subclasses apart.
    ranked = counter.texts.most_common()
    languages = [name for n, (name, count) in enumerate(ranked) if not n or count >= MIN_TEXTS_OF_A_LANGUAGE]
    texts = sum(counter.texts[name] for name in languages)
    books = census.texts + census.records
    of_texts = {letters for name in languages for letters in counter.subclasses_of_texts[name]}
    are_enough = len(of_texts) > 1 and (texts >= MIN_TEXTS_BESIDE_RECORDS or texts > books - texts)
    has_texts = are_enough or not config.records
    if not has_texts:
        languages = []
        texts = 0
    judged, subclasses = (texts, len(of_texts)) if has_texts else (books, len(counter.subclasses))
    if judged < MIN_WORKS or subclasses < 2:
        having = "a class and a text" if has_texts else "a class"
        raise ModelError(
            f"Too few books to train: {judged} works have {having}, in {subclasses} subclasses, "
            f"and it takes {MIN_WORKS} works in 2"
        )
    headings = counter.headings.headings()
    names: dict[Kind, list[str]] = {
        SUBCLASSES: sorted(counter.subclasses),
        RANGES: [node.code for node in outline if counter.numbered[node.subclass or ""] >= MIN_NUMBERED],
        NUMBERS: sorted(counter.numbers - {""}),
        HEADINGS: list(headings),
    }
    of_a_text = [BOOK, TEXT_ALONE] if counter.titled_texts > texts / 2 else [TEXT_ALONE, BOOK]
    return ModelSpec(
        config=config,
        design=design_for(config, books, has_texts),
        origin=origin,
        bases=[*of_a_text, RECORD] if has_texts else [RECORD],
        text_languages=sorted(languages),
        texts=texts,
        records=books - texts,
        copies=census.copies,
        label_names=names,
        outline=(outline.classes, outline.ranges),
        fields=counter.headings.fields(headings),
        strings=counter.headings.strings(headings),
        foreign_headings=counter.headings.foreign(headings),
        authority=authority.subset([*headings, *counter.headings.replaced]),
    )


def version_of(spec: ModelSpec, census: Census) -> str:
    """Return a name that changes with anything that a model is made from."""
    digest = hashlib.sha256(msgspec.json.encode([FORMAT, spec], order="deterministic") + census.digest)
    return f"{spec.config.model}-{digest.hexdigest()[:10]}"
