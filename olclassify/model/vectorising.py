"""The stages that turn the training books into matrices: count their terms, prune them, and transform every view."""

from collections import defaultdict

import numpy as np

from olclassify.arrays import Matrix, doc_freq, load_arrays, save_arrays, slices, stack_rows
from olclassify.book import Book
from olclassify.estimators import LabelTextSimilarity
from olclassify.estimators.selection import information_gain
from olclassify.features import TextNgrams
from olclassify.features.vocabulary import FrequencyCounter, Vocabulary
from olclassify.files import read_json, write_json
from olclassify.model.labels import HEADINGS, SUBCLASSES
from olclassify.model.scores import context_views
from olclassify.model.spec import PHRASES, STEMS
from olclassify.model.workspace import Workspace

_ARRAYS = ("keys", "doc_freq", "total")


def count_terms(workspace: Workspace, part: int) -> None:
    """Count how many of one part's books have each term of each view."""
    views, counters = workspace.spec.views, defaultdict[str, FrequencyCounter](FrequencyCounter)
    for batch in workspace.batches(part, views, "Counting terms"):
        for name, view in views.items():
            if (counted := view.count(batch)) is not None:
                counters[name].add(counted)
    arrays = {f"{name}.{a}": getattr(counter.counted(), a) for name, counter in counters.items() for a in _ARRAYS}
    save_arrays(workspace / f"work/counts/{part}.npz", arrays)


def fit_views(workspace: Workspace) -> None:
    """Prune each view's terms, and put the labels' own words through the views that are compared with them."""
    spec, counters = workspace.spec, defaultdict[str, FrequencyCounter](FrequencyCounter)
    for part in range(len(workspace.parts)):
        arrays = load_arrays(workspace / f"work/counts/{part}.npz")
        for name in {stored.partition(".")[0] for stored in arrays}:
            counters[name].add(Vocabulary(*(arrays[f"{name}.{a}"] for a in _ARRAYS)))
    views = {name: view.clone() for name, view in spec.views.items()}
    for name, counter in counters.items():
        views[name].fit(counter.counted())
    headings = workspace.batch([Book(text) for text in spec.labels.texts(HEADINGS)], views)
    for name, view in views.items():
        view.fit_headings(headings, doc_freq(workspace.training.targets[HEADINGS]))
        view.save(workspace / f"views/{name}.npz")
    matrices = {}
    for member in (member for member in spec.members if isinstance(member.estimator, LabelTextSimilarity)):
        texts = spec.labels.texts(member.label_types[0])
        matrices[member.name] = workspace.batch(list(map(Book, texts)), views)[member.view]
    save_arrays(workspace / "work/label-texts.npz", matrices)


def transform(workspace: Workspace, part: int) -> None:
    """Make the matrices of one part, in each view that something will read of it."""
    spec, start = workspace.spec, workspace.parts[part].start
    wanted = [member.view for member in spec.members if start < workspace.training.extent(member)]
    if start in workspace.held_out_rows:
        wanted += [view for member in spec.members for view in (member.view, *member.also_reads)]
        wanted += [view for basis in spec.bases for view in context_views(basis).values() if view]
    has_texts = start < spec.texts
    leaves = [
        name
        for name in spec.leaves(wanted + [STEMS, PHRASES] * has_texts)
        if has_texts or "text" not in spec.needs(name)
    ]
    views, matrices = workspace.views, defaultdict[str, list[Matrix]](list)
    ngrams = {name: view for name in (STEMS, PHRASES) if has_texts and isinstance(view := views[name], TextNgrams)}
    names = {name: np.full(len(view.vocabulary), "", object) for name, view in ngrams.items()}
    for batch in workspace.batches(part, views, "Making features"):
        for name in leaves:
            matrices[name].append(batch[name])
        for name, view in ngrams.items():
            view.name_terms(batch, names[name])
    write_json(workspace / f"work/terms/{part}.json", [term for own in names.values() for term in own.tolist()])
    save_arrays(workspace / f"work/features/{part}.npz", {name: stack_rows(own) for name, own in matrices.items()})


def list_ngrams(workspace: Workspace) -> None:
    """Write each kept n-gram of the texts, with its books and its information gain for the subclass it says most of."""
    spec = workspace.spec
    rows: list[tuple[str, int, float]] = []
    if spec.texts:
        parts = [part for part, span in enumerate(workspace.parts) if span.start < spec.texts]
        terms = read_json(workspace / "work/terms/0.json", list[str])
        for part in parts[1:]:
            terms = list(map(max, terms, read_json(workspace / f"work/terms/{part}.json", list[str])))
        targets = workspace.training.targets[SUBCLASSES][: spec.texts].T.tocsr()
        for name in (STEMS, PHRASES):
            matrix = workspace.matrix(name, np.arange(spec.texts)).sign()
            having, gain = doc_freq(matrix), np.zeros(matrix.shape[1])
            for some in slices(targets.shape[0], 20):
                both = (targets[some] @ matrix).tocoo()
                sizes = np.diff(targets[some].indptr)[both.row]
                np.maximum.at(gain, both.col, information_gain(having[both.col], both.data, spec.texts, sizes))
            books = load_arrays(workspace / f"views/{name}.npz")["doc_freq_"]
            rows += zip(terms[len(rows) :], books.tolist(), gain.round(6).tolist(), strict=False)
    write_json(workspace / "ngrams.json", rows)
