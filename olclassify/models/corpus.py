"""The training books in every view, kept in the model's `work` folder until the model is whole."""

from collections.abc import Iterator
from functools import cached_property

import msgspec
import numpy as np
from scipy import sparse

from olclassify.features import views
from olclassify.features.arrays import Array, Matrix, from_rows, load_arrays, save_arrays, slices
from olclassify.features.document import Document
from olclassify.features.selection import books_having, information_gain
from olclassify.features.views import ENCODED, GIST, KEYWORDS, MEANING, NGRAMS, PHRASES, STEMS
from olclassify.features.vocabulary import Vocabulary
from olclassify.models.examples import Examples
from olclassify.models.folder import ModelFolder, read_json, write_json
from olclassify.models.folds import MAX_HELD_OUT, Folds
from olclassify.models.labels import SUBCLASSES
from olclassify.models.recipe import RECORD
from olclassify.progress import Progress
from olclassify.store import Database, scans

CAPTIONS = "captions"  # encoded like a view, with a row for each label
_SENTENCES_PER_TASK = {MEANING: 6_000, CAPTIONS: 12_000, GIST: 1_500, KEYWORDS: 1_500}


class Corpus:
    def __init__(self, folder: ModelFolder) -> None:
        self.folder, self.plan = folder, folder.plan

    @cached_property
    def examples(self) -> Examples:
        return msgspec.msgpack.decode((self.folder / "work/examples").read_bytes(), type=Examples)

    @cached_property
    def folds(self) -> Folds:
        return Folds(self.examples, RECORD in self.plan.cases)

    @cached_property
    def targets(self) -> Matrix:
        return load_arrays(self.folder / "work/targets.npz")["targets"]

    def view(self, name: str) -> Matrix:
        """Rows follow `examples.all`, as far as the view goes."""
        if name == NGRAMS:
            return sparse.hstack([self.view(STEMS), self.view(PHRASES)], format="csr")
        if name in _SENTENCES_PER_TASK:
            parts = (self.folder / f"work/{name}.{part}.npz" for part in range(len(self.encoding_parts(name))))
            return np.concatenate([load_arrays(path)[name] for path in parts])
        return load_arrays(self.folder / f"work/{name}.npz")[name]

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

    def encoding_parts(self, view: str) -> list[slice]:
        plan = self.plan
        total = {MEANING: plan.texts + plan.records, CAPTIONS: sum(map(len, plan.labels))}
        return slices(total.get(view, min(plan.texts, MAX_HELD_OUT)), _SENTENCES_PER_TASK[view])

    def encode(self, view: str, part: int) -> None:
        from olclassify.features.encoder import Encoder

        if view == MEANING:
            sentences = [views.record_sentence(example.title, example.description) for example in self.examples.all]
        elif view == CAPTIONS:
            sentences = self.folder.labels.captions
        else:
            sentences = read_json(self.folder / "work/keywords.json", list[str])
            if view == GIST:
                sentences = list(map(views.gist_sentence, (text.title for text in self.examples.texts), sentences))
        vectors = Encoder(self.folder / "encoder").encode(sentences[self.encoding_parts(view)[part]], batch=32)
        save_arrays(self.folder / f"work/{view}.{part}.npz", {view: vectors})

    def prune_records(self) -> None:
        examples = self.examples.all if self.plan.recipe.records_per_class else []
        vocabularies = {}
        for view, read in views.OF_RECORDS.items():
            progress, records = Progress(f"Reading the records' {view}", len(examples)), []
            for example in examples:
                records.append(read(example.title, example.description))
                progress.advance()
            vocabularies[view] = Vocabulary.learn((keys for keys, _ in records), 2, views.MAX_TERMS)
            save_arrays(self.folder / f"work/{view}.npz", {view: views.terms_matrix(records, vocabularies[view])})
        views.save_vocabularies(self.folder / "record-vocabulary.npz", **vocabularies)

    def prune_texts(self, db: Database) -> None:
        """The first pass: which n-grams are in enough books."""
        recipe = self.plan.recipe
        vocabularies = views.learn_from_texts(self._documents(db, "Pruning"), recipe.ngram_order, recipe.min_books)
        views.save_vocabularies(self.folder / "text-vocabulary.npz", **vocabularies)

    def vectorise_texts(self, db: Database) -> None:
        """The second pass: the matrices, and the surviving features' words."""
        seen = self.folder.views
        terms = np.full(len(seen.keys(NGRAMS)), "", object)
        named = np.zeros(len(terms), bool)

        def naming(documents: Iterator[Document]) -> Iterator[Document]:
            for document in documents:
                for order, columns, _, places, _ in seen.known_ngrams(document):
                    new = ~named[columns]
                    terms[columns[new]] = [document.term(place, order) for place in places[new].tolist()]
                    named[columns] = True
                yield document

        matrices, keywords = seen.of_texts(naming(self._documents(db, "Vectorising")))
        for name, matrix in matrices.items():
            save_arrays(self.folder / f"work/{name}.npz", {name: matrix})
        books = np.concatenate([seen.stems.books, seen.phrases.books])
        gain = self._best_gain(sparse.hstack([matrices[STEMS], matrices[PHRASES]], format="csr"))
        write_json(self.folder / "features.json", list(zip(terms, books.tolist(), gain.round(6).tolist(), strict=True)))
        write_json(self.folder / "work/keywords.json", keywords)

    def _best_gain(self, matrix: Matrix) -> Array:
        """Each feature's information gain for the subclass that it tells most about."""
        having, best = books_having(matrix), np.zeros(matrix.shape[1])
        targets = self.targets[: self.plan.texts, self.folder.labels.columns(SUBCLASSES)].tocsc()
        for rows in np.split(targets.indices, targets.indptr[1:-1]):
            own = books_having(matrix[rows])
            used = np.flatnonzero(own)
            best[used] = np.maximum(best[used], information_gain(having[used], own[used], matrix.shape[0], len(rows)))
        return best

    def _documents(self, db: Database, doing: str) -> Iterator[Document]:
        progress = Progress(doing, self.plan.texts, "books")
        for packed in scans.packed_ngrams(db, (example.scan for example in self.examples.texts)):
            yield Document.unpack(packed or b"")
            progress.advance()
