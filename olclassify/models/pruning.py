"""Find the n-grams that are in enough training books, and turn the books into matrices over them."""

from collections.abc import Iterator

import numpy as np

from olclassify.analysis.document import Document
from olclassify.arrays import save_arrays
from olclassify.features import views
from olclassify.features.selection import doc_freq, information_gain
from olclassify.features.views import KEYWORDS, NGRAMS, PHRASES, STEMS
from olclassify.features.vocabulary import FrequencyCounter, Vocabulary
from olclassify.models.corpus import Corpus
from olclassify.models.folder import read_json, write_json
from olclassify.models.labels import SUBCLASSES
from olclassify.progress import Progress
from olclassify.store import Database, scans

FREQUENCIES, _WORDS = "frequencies", "words"


def prune_records(corpus: Corpus) -> None:
    recipe, vocabularies = corpus.plan.recipe, {}
    for view, read in views.OF_RECORDS.items():
        examples = corpus.examples.all if (recipe.records if view == views.NAMES else recipe.records_per_class) else []
        progress, records = Progress(f"Reading the records' {view}", len(examples)), []
        for example in examples:
            records.append(read(example))
            progress.advance()
        vocabularies[view] = Vocabulary.learn((keys for keys, _ in records), 2, views.MAX_TERMS)
        save_arrays(corpus.path(view), {view: views.terms_matrix(records, vocabularies[view])})
    views.save_vocabularies(corpus.folder / "record-vocabulary.npz", **vocabularies)


def count_frequencies(corpus: Corpus, db: Database, part: int) -> None:
    """How many of one part's texts have each n-gram."""
    stems, phrases = FrequencyCounter(), FrequencyCounter()
    for document in _documents(corpus, db, part, "Counting frequencies"):
        stems.add(document.stem_keys)
        phrases.add(views.ngrams_of(document, range(2, corpus.plan.recipe.ngram_order + 1))[0])
    views.save_vocabularies(corpus.path(FREQUENCIES, part), **{STEMS: stems.counted(), PHRASES: phrases.counted()})


def prune_texts(corpus: Corpus) -> None:
    counters, min_books = {STEMS: FrequencyCounter(), PHRASES: FrequencyCounter()}, corpus.plan.recipe.min_books
    for part in range(len(corpus.parts(STEMS))):
        for view, counted in views.load_vocabularies(corpus.path(FREQUENCIES, part)).items():
            counters[view].add_counted(counted)
    sizes = {STEMS: views.MAX_STEMS, PHRASES: views.MAX_PHRASES}
    pruned = {view: counter.prune(min_books, sizes[view]) for view, counter in counters.items()}
    views.save_vocabularies(corpus.folder / "text-vocabulary.npz", **pruned)


def vectorise(corpus: Corpus, db: Database, part: int) -> None:
    """One part's matrices, and the words of the surviving features that it has."""
    seen = corpus.folder.views
    terms = np.full(len(seen.keys(NGRAMS)), "", object)
    named = np.zeros(len(terms), bool)

    def naming(documents: Iterator[Document]) -> Iterator[Document]:
        for document in documents:
            for order, columns, _, places, _ in seen.known_ngrams(document):
                new = ~named[columns]
                terms[columns[new]] = [document.term(place, order) for place in places[new].tolist()]
                named[columns] = True
            yield document

    matrices, keywords = seen.of_texts(naming(_documents(corpus, db, part, "Vectorising")))
    for view, matrix in matrices.items():
        save_arrays(corpus.path(view, part), {view: matrix})
    write_json(corpus.path(_WORDS, part, "json"), terms.tolist())
    write_json(corpus.path(KEYWORDS, part, "json"), keywords)


def list_features(corpus: Corpus) -> None:
    """Each feature's words, its books, and its information gain for the subclass that it tells most about."""
    seen, parts = corpus.folder.views, range(len(corpus.parts(STEMS)))
    books = np.concatenate([seen.stems.books, seen.phrases.books])
    terms, gain = [""] * len(books), np.zeros(len(books))
    for part in parts:
        terms = list(map(max, terms, read_json(corpus.path(_WORDS, part, "json"), list[str])))
    if parts:
        matrix = corpus.view(NGRAMS)
        having = doc_freq(matrix)
        targets = corpus.targets[: corpus.plan.texts, corpus.folder.labels.columns(SUBCLASSES)].tocsc()
        for rows in np.split(targets.indices, targets.indptr[1:-1]):
            own = doc_freq(matrix[rows])
            used = np.flatnonzero(own)
            gain[used] = np.maximum(gain[used], information_gain(having[used], own[used], matrix.shape[0], len(rows)))
    write_json(corpus.folder / "features.json", list(zip(terms, books.tolist(), gain.round(6).tolist(), strict=True)))


def _documents(corpus: Corpus, db: Database, part: int, doing: str) -> Iterator[Document]:
    texts = corpus.examples.texts[corpus.parts(STEMS)[part]]
    progress = Progress(doing, len(texts), "books")
    for packed in scans.packed_ngrams(db, (example.scan for example in texts)):
        yield Document.unpack(packed or b"")
        progress.advance()
