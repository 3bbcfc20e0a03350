"""The first step of training: choose the labels and the members, and lay out the model's folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lcc_mapping import Outline, parse
from olclassify.arrays import Matrix, doc_freq, save_arrays
from olclassify.book import Example
from olclassify.errors import ModelError
from olclassify.features import encoder
from olclassify.features.view import ENCODER
from olclassify.headings import headings_in
from olclassify.headings.authority import Authority
from olclassify.model import members
from olclassify.model.config import TrainingConfig
from olclassify.model.cross_validation import MAX_HELD_OUT_TEXTS, MIN_HELD_OUT_RECORDS
from olclassify.model.labels import HEADINGS, NUMBERS, RANGES, SUBCLASSES, Labels
from olclassify.model.precedents import Precedents
from olclassify.model.spec import BOOK, RECORD, TEXT_ALONE, Member, ModelSpec, check_members
from olclassify.model.workspace import Workspace

MIN_WORKS = 10
MIN_TEXTS_BESIDE_RECORDS = 30


def _can_learn(member: Member, targets: dict[str, Matrix]) -> bool:
    return any(targets[kind].nnz for kind in member.learned_types)


def prepare(
    folder: Path,
    texts: Sequence[Example],
    records: Sequence[Example],
    config: TrainingConfig,
    outline: Outline,
    authority: Authority,
    *,
    fair_records: int | None = None,
    origin: dict[str, Any] | None = None,
    encoder_copy: Path | None = None,
) -> None:
    """Write all that the stages start from. Each list is in random order, and `classes` are in their normal form.

    Only the first `fair_records` records need be a fair sample; the rest may favour rare classes.
    """
    examples = [*texts, *records]
    labels, targets = Labels.learn(examples, outline, authority)
    judged = len(texts) or len(records)
    subclasses = np.count_nonzero(doc_freq(targets[SUBCLASSES][:judged]))
    if judged < MIN_WORKS or subclasses < 2:
        having = "a class and a text" if texts or not records else "a class"
        raise ModelError(
            f"Too few books to train: {judged} works have {having}, in {subclasses} subclasses, "
            f"and it takes {MIN_WORKS} works in 2"
        )
    views = members.views_for(config)
    chosen = [m for m in members.members_for(config, bool(texts)) if _can_learn(m, targets)]
    check_members(chosen, views)
    written = (
        {heading for example in examples for heading in headings_in(example.subjects)}
        if authority.successors or authority.rules
        else ()
    )
    bases = [BOOK, TEXT_ALONE, RECORD] if config.learns_from_records else [TEXT_ALONE]
    fair = max(len(records) if fair_records is None else fair_records, MIN_HELD_OUT_RECORDS)
    spec = ModelSpec(
        version=folder.name,
        config=config,
        origin=origin or {},
        views=views,
        members=chosen,
        bases=bases if texts else [RECORD],
        texts=len(texts),
        records=len(records),
        fair_records=min(len(records), fair if config.records or not texts else min(fair, MAX_HELD_OUT_TEXTS)),
        label_names=labels.names,
        outline=(outline.classes, outline.ranges),
        fields=labels.fields(examples, doc_freq(targets[HEADINGS])),
        authority=authority.subset([*labels.names[HEADINGS], *filter(authority.replaces, written)]),
    )
    spec.views = {name: views[name] for name in spec.used_views()}
    if config.encoder and any(ENCODER in spec.needs(name) for name in spec.views):
        encoder.install(config.encoder, folder / "encoder", encoder_copy)
    ranges = {code: column for column, code in enumerate(labels.names[RANGES])}
    located = [ranges.get(outline.locate(found).code, -1) for found in map(parse, labels.names[NUMBERS]) if found]
    books = {**targets, **Precedents.pack(examples, labels), "number_ranges": np.array(located, np.intp)}
    save_arrays(folder / "books.npz", books)
    Workspace.save_examples(folder, examples, len(texts))
    spec.save(folder / "spec.json")
