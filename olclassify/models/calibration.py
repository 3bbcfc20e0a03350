"""Fit one case's blends and thresholds on the members' held-out scores."""

from dataclasses import asdict, replace

import numpy as np

from olclassify.arrays import Array, load_arrays, save_arrays
from olclassify.headings import heading_key
from olclassify.headings.authority import build_authority
from olclassify.headings.unattended import choose_unattended, may_be_literature
from olclassify.models.blend import Blend
from olclassify.models.candidates import Candidates, Opinions
from olclassify.models.corpus import Corpus
from olclassify.models.evaluation import MAX_SUBJECTS, heading_f1
from olclassify.models.folder import HeldOut, ModelFolder, Thresholds, write_json
from olclassify.models.labels import HEADINGS, RANGES, SUBCLASSES, nodes_of
from olclassify.models.recipe import RECORD
from olclassify.models.training import opinions_path
from olclassify.models.verdicts import decide, stopping_thresholds, threshold_for

_MIN_BOOKS = 10  # held out with a range, or a heading, before any is predicted
_HEADING_CUTOFFS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)


def _held_out_opinions(corpus: Corpus, case: str) -> tuple[Array, Opinions]:
    folder, folds = corpus.folder, corpus.folds
    rows = folds.records if case == RECORD else folds.texts
    scores = {}
    for name, view in folder.opinions(case):
        parts = [load_arrays(opinions_path(folder, name, part))[view] for part in folder.parts(name)]
        scores[f"{name}/{view}"] = sum(parts[1:], parts[0])[np.searchsorted(folds.held_out, rows)].sorted_indices()
    counts = load_arrays(folder / "learned.npz")["counts"]
    return rows, Opinions(folder.labels, scores, folder.speaking(case), counts, folds.fold[rows], case != RECORD)


def calibrate(folder: ModelFolder, case: str) -> None:
    corpus, labels = Corpus(folder), folder.labels
    rows, opinions = _held_out_opinions(corpus, case)
    targets = corpus.targets[rows]
    examples = list(map(corpus.examples.all.__getitem__, rows))

    taught = {SUBCLASSES: opinions.shortlist(SUBCLASSES)}
    books, ranges = targets[:, labels.columns(RANGES)].nonzero()
    numbered = {(b, str(labels.nodes[len(labels.subclasses) + r].subclass)) for b, r in zip(books, ranges, strict=True)}
    if len(numbered) >= _MIN_BOOKS and RANGES in opinions.speaking:
        taught[RANGES] = opinions.ranges(sorted(numbered))
    with_headings = np.array([bool(example.headings) for example in examples])
    if with_headings.sum() >= _MIN_BOOKS and labels.headings:
        _, *columns = candidates = opinions.shortlist(HEADINGS)
        taught[HEADINGS] = Candidates(HEADINGS, *(column[with_headings[candidates.books]] for column in columns))
    blends = {}
    for kind, c in ((kind, c) for kind, c in taught.items() if len(c.books)):
        given = opinions.features(c), c.groups, targets[c.books, c.labels] > 0, opinions.folds[c.books]
        blends[kind] = Blend.fit(*given).tempered(*given) if kind == SUBCLASSES else Blend.fit(*given)

    verdicts = decide(opinions, blends, held_out=True)
    held_out = [
        HeldOut(e.work, e.edition, e.title, e.classes, e.headings, v) for e, v in zip(examples, verdicts, strict=True)
    ]
    truths = [nodes_of(example.classes, labels.outline) for example in examples]
    recipe = folder.plan.recipe
    thresholds = Thresholds(
        stopping_thresholds(verdicts, truths, recipe.precision, labels.outline),
        max(_HEADING_CUTOFFS, key=lambda cutoff: heading_f1(held_out, cutoff)),
        _unattended_threshold(held_out, folder),
    )
    arrays = {f"{kind}.{name}": array for kind, blend in blends.items() for name, array in asdict(blend).items()}
    save_arrays(folder / f"cases/{case}.npz", arrays)
    write_json(folder / f"cases/{case}.held-out.json", held_out)
    write_json(folder / f"cases/{case}.json", thresholds)


def _unattended_threshold(held_out: list[HeldOut], folder: ModelFolder) -> float:
    """Return the lowest score from which on the headings that would be written meet the target. 2 if none does.

    They are judged without the generic ones, since an easy "Fiction" would hide the errors among real topics.
    """
    recipe = folder.plan.recipe
    authority = folder.plan.authority or build_authority([("", heading) for heading in folder.labels.headings])
    judged = []
    for book in (book for book in held_out if book.headings):
        scores, wanted = dict(book.verdict.headings[:MAX_SUBJECTS]), set(map(heading_key, book.headings))
        sure = [heading for heading, score in scores.items() if score >= lowest_unattended(recipe.subject_precision)]
        is_literature = may_be_literature(book.verdict.subclasses[:5], scores.items())
        chosen = choose_unattended(sure, authority, is_literature, recipe.subjects_per_work)
        judged += [(scores[h], heading_key(h) in wanted) for h in chosen if not authority.is_generic(h)]
    return threshold_for(judged, recipe.subject_precision)


def lowest_unattended(target: float) -> float:
    return target - 0.05


def appraise(folder: ModelFolder) -> None:
    """Each member's worth for subclasses: its accuracy alone, and what a linear blend loses without it."""
    corpus = Corpus(folder)
    rows, opinions = _held_out_opinions(corpus, folder.plan.cases[0])
    candidates, names = opinions.shortlist(SUBCLASSES), opinions.speaking[SUBCLASSES]
    truth, folds = corpus.targets[rows][candidates.books, candidates.labels] > 0, opinions.folds[candidates.books]

    def top1(scores: Array) -> float:
        order = np.lexsort((-scores, candidates.books))
        return float(truth[order][np.diff(candidates.books, prepend=-1) > 0].sum() / len(rows))

    def blended(speaking: list[str]) -> float:
        features = replace(opinions, speaking={SUBCLASSES: speaking}).features(candidates)
        return top1(
            Blend.fit(features, candidates.groups, truth, folds, 0).probabilities(features, candidates.groups, folds)
        )

    whole, worth = blended(names), []
    for member in dict.fromkeys(name.partition("/")[0] for name in names):
        own = [name for name in names if name.startswith(f"{member}/")]
        alone = max(top1(opinions.scores[name][candidates.books, candidates.labels]) for name in own)
        worth.append({"member": member, "alone": alone, "adds": whole - blended([n for n in names if n not in own])})
    write_json(folder / "worth.json", worth)
