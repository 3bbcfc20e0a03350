"""The training books in every view, kept in the model's `work` folder until the model is whole."""

from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
from scipy import sparse

from olclassify.arrays import Matrix, from_rows, load_arrays, save_arrays, slices
from olclassify.features import entries, views
from olclassify.features.views import ENCODED, GIST, KEYWORDS, MEANING, NGRAMS, PHRASES, STEMS, TITLE
from olclassify.jobs.training_set import Examples
from olclassify.models.folder import ModelFolder, read_json
from olclassify.models.folds import MAX_HELD_OUT, Folds

CAPTIONS = "captions"  # encoded like a view, with a row for each label
_TEXTS_PER_TASK, _RECORDS_PER_TASK = 1_500, 6_000


class Corpus:
    def __init__(self, folder: ModelFolder) -> None:
        self.folder, self.plan = folder, folder.plan

    @cached_property
    def examples(self) -> Examples:
        return msgspec.msgpack.decode((self.folder / "work/examples").read_bytes(), type=Examples)

    @cached_property
    def folds(self) -> Folds:
        return Folds(self.examples, self.plan.recipe.held_out_records)

    @cached_property
    def targets(self) -> Matrix:
        return load_arrays(self.folder / "work/targets.npz")["targets"]

    def view(self, name: str) -> Matrix:
        """Rows follow `examples.all`, as far as the view goes."""
        if name == NGRAMS:
            return sparse.hstack([self.view(STEMS), self.view(PHRASES)], format="csr")
        if name in entries.MADE_OF:
            return entries.compose(name, self.examples.all, self.view)
        parts = [load_arrays(self.path(name, part))[name] for part in range(len(self.parts(name)))]
        return sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.concatenate(parts)

    def parts(self, view: str) -> list[slice]:
        """The rows that each task works on. They do not depend on the workers, and so neither does the model."""
        plan = self.plan
        if view in views.OF_RECORDS:
            return [slice(None)]
        if view in (MEANING, TITLE):
            return slices(plan.texts + plan.records, _RECORDS_PER_TASK)
        if view == CAPTIONS:
            return slices(sum(map(len, plan.labels)), _RECORDS_PER_TASK)
        return slices(min(plan.texts, MAX_HELD_OUT) if view in ENCODED else plan.texts, _TEXTS_PER_TASK)

    def path(self, view: str, part: int = 0, suffix: str = "npz") -> Path:
        return self.folder / f"work/{view}.{part}.{suffix}"

    def captions(self, view: str) -> Matrix:
        """The labels' own words, as if each were a book."""
        if view in ENCODED:
            return self.view(CAPTIONS)
        vocabulary = self.folder.views.vocabulary(view)
        rows = []
        for caption in self.folder.labels.captions:
            stems = views.read_record(caption).ngrams(1)
            columns, weights = vocabulary.row(stems.keys, stems.counts, 100)
            rows.append((columns, weights * len(columns) / max(len(stems.keys), 1)))  # less for words that are unknown
        return from_rows(rows, len(vocabulary))

    def encode(self, view: str, part: int) -> None:
        from olclassify.features.encoder import Encoder

        rows = self.parts(view)[part]
        if view == MEANING:
            sentences = [views.record_sentence(book.title, book.description) for book in self.examples.all[rows]]
        elif view == TITLE:
            sentences = views.title_sentences(self.examples.all[rows])
        elif view == CAPTIONS:
            sentences = self.folder.labels.captions[rows]
        else:
            sentences = read_json(self.path(KEYWORDS, part, "json"), list[str])[: rows.stop - rows.start]
            if view == GIST:
                sentences = list(
                    map(views.gist_sentence, (text.title for text in self.examples.texts[rows]), sentences)
                )
        save_arrays(self.path(view, part), {view: Encoder(self.folder / "encoder").encode(sentences, batch=32)})
