import random

import numpy as np
import pytest
from msgspec.structs import replace

import olclassify
from lcc_mapping import builtin_outline
from olclassify import Example, TrainingConfig
from olclassify.evaluation.figures import evaluation_of
from olclassify.headings.authority import Authority
from olclassify.jobs.promotion import compare
from olclassify.model.cross_validation import Folds
from olclassify.model.held_out import HeldOut
from olclassify.model.labels import Labels, nodes_of
from olclassify.model.probabilities import LabelProbabilities
from olclassify.model.stacking import Stacker
from olclassify.model.thresholds import choose_thresholds, is_right, stopping_thresholds, threshold_for, wilson_interval
from tests.books import demo_examples, records

OUTLINE = builtin_outline()
LINEAR = TrainingConfig(model="linear")


def test_a_fold_learns_from_no_duplicate_and_knows_an_author_only_where_it_says_so():
    rng = np.random.default_rng(0)
    books = [
        Example(f"A long title of book {n // 2}", groups=list(map(str, rng.integers(1, 400, n % 3))), id=str(n))
        for n in range(600)
    ]
    folds = Folds.draw(books, np.arange(300), 0, None)
    splits = folds.allowed(600)
    for row, fold, knows_author in zip(folds.rows, folds.fold, folds.knows_author, strict=True):
        learned = [books[n] for n in np.flatnonzero(splits[fold % len(splits)])]
        assert books[row].title not in {book.title for book in learned}
        assert knows_author == any(set(books[row].groups) & set(book.groups) for book in learned)
    assert 30 < folds.knows_author.sum() < 150


def test_twin_texts_with_random_classes_teach_nothing():
    rng = random.Random(0)
    words = ["".join(rng.choices("bcdfghklmnprstvz", k=3)) + ending for ending in ("ana", "olo", "imi") * 500]
    twins = []
    for n in range(100):
        text, classes = (
            " and the ".join(rng.choices(rng.sample(words, 40), k=200)),
            [rng.choice(["QK", "QL", "TX", "PS"])],
        )
        twins += [
            Example(f"{kind} {words[n + at]}", text + kind, authors=[f"{kind} {words[n]}"], classes=classes)
            for at, kind in ((0, " one"), (200, " two"))
        ]
    assert olclassify.train(twins, LINEAR).files.manifest()["subclass"] < 0.45


def test_a_stacker_turns_an_overconfident_score_into_the_true_probability():
    rng = np.random.default_rng(0)
    probability = rng.random(6_000)
    scores, rows = (probability[:, None] * 50).astype(np.float32), np.arange(6_000)
    stacker = Stacker.fit(scores, rows, rng.random(6_000) < probability, rows % 15)
    assert np.abs(stacker.predict_proba(scores, rows, rows % 15) - probability).mean() < 0.03


def test_a_stacker_that_is_too_sure_is_cooled():
    rng = np.random.default_rng(0)
    logits, groups, folds = rng.normal(2, 1, (6_000, 1)).astype(np.float32), np.arange(6_000), np.arange(6_000) % 5
    truth = rng.random(6_000) < 1 / (1 + np.exp(-0.88 * logits[:, 0]))
    stacker = Stacker(np.zeros(1), np.ones(1), np.tile([1.0, 0, 0, 0, 0], (5, 1)))
    assert stacker.predict_proba(logits, groups).mean() - truth.mean() > 0.01
    cooled = stacker.fit_temperature(logits, groups, truth, folds)
    assert cooled.predict_proba(logits, groups).mean() == pytest.approx(truth.mean(), abs=0.003)


def test_a_few_lucky_books_set_no_threshold():
    assert threshold_for([(0.99, True)] * 10, 0.95) > 1
    assert threshold_for([(0.99, True)] * 30, 0.95) == pytest.approx(0.99)


def test_a_prediction_stops_where_its_level_is_sure():
    paths = [[(0, 0.99, True), (1, 0.99 if n < 50 else 0.6, n < 50 or bool(n % 2))] for n in range(100)]
    assert stopping_thresholds(paths, 0.95)[:2] == pytest.approx([0.99, 0.99])


def test_the_reported_precision_can_miss_its_target():
    """One fold is all wrong, and as sure as the others, which chose its threshold."""
    spec = olclassify.train(records(60), LINEAR).spec
    said = LabelProbabilities([("QK", 0.99)], [("Q", 0.99), ("QK", 0.99)], [], [])
    books = [HeldOut(str(n), "", ["QK" if n % 5 else "TX"], [], [], n % 5, said) for n in range(200)]
    assert choose_thresholds(books, spec).levels[1] > 1
    assert {book.classes[0] for book in books if book.accepted} == {"TX"}


def test_the_interval_is_wilsons():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe's example, 1998


def test_the_report_gives_a_verdict_and_shows_kinds_of_record_apart():
    model = olclassify.train(records(1_500, noise=0.02), LINEAR)
    found = evaluation_of(model.files, model.curator)
    kinds = {kind["kind"]: kind for kind in found["kinds"]}
    assert "95% interval" in found["verdict"]
    assert kinds["Bare title"]["right"] < 0.85 < 0.93 < kinds["Dewey alone"]["right"]
    assert all(abs(kind["right"] - kind["score"]) < 0.1 for kind in kinds.values() if kind["books"] > 60)
    assert {"Known author", "New author"} < kinds.keys()


def test_a_better_model_wins_and_so_does_an_equal_one_but_not_one_that_lost_its_subjects():
    books = records(600)
    blurred = [replace(book, title="Essays " + book.id, authors=[]) for book in books]
    good, poor, grown = (olclassify.train(own, LINEAR).files for own in (books, blurred, records(640)))
    assert [compare(*pair)[0] for pair in ((good, poor), (poor, good), (grown, good), (good, grown))] == [
        True,
        False,
        True,
        True,
    ]
    assert "on the same" in compare(grown, good)[1]
    rng = random.Random(0)
    mixed = [
        replace(book, subjects=[*book.subjects, *(f"Topic {n}" for n in rng.sample(range(40), 6))]) for book in books
    ]
    assert not compare(olclassify.train(mixed, LINEAR).files, good)[0]


def test_bare_letters_cannot_judge_a_range():
    judged = [is_right(OUTLINE["QK504-638"], nodes_of([given], OUTLINE)) for given in ("QK524", "QK", "QK650", "QL")]
    assert judged == [True, None, False, False]


def test_headings_are_learned_in_their_commonest_spelling():
    books = [Example(classes=["QK"], subjects=[one]) for one in ("Ferns", "Ferns.", "ferns", "Fern", "Fern", "Rare")]
    assert Labels.learn(books, OUTLINE, Authority())[0].names["headings"] == ["Ferns"]


def test_a_classed_book_with_no_subjects_gets_them_though_it_was_learned_from():
    books = [replace(book, subjects=[]) if n % 8 in (0, 1, 2) else book for n, book in enumerate(demo_examples())]
    said = olclassify.train(books, LINEAR).predict(books[:3])
    assert [{subject.heading for subject in own.subjects} for own in said] == [{"Ferns", "Botany"}] * 3
    assert min(subject.score for own in said for subject in own.subjects) > 0.7


def test_a_book_that_may_be_a_novel_lists_its_form_however_far_that_trails():
    def listed(fiction):
        headings = [("World War, 1914-1918", 0.92), ("Personal narratives", 0.3), ("Fiction", fiction)]
        return [heading for heading, _ in LabelProbabilities([("D", 0.98)], [], [], headings).listed_headings(0.4)]

    assert listed(0.25) == ["World War, 1914-1918", "Fiction"], "or the war would be written alone"
    assert listed(0.15) == ["World War, 1914-1918"]
