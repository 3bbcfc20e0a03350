import random

import pytest
from msgspec.structs import replace

import olclassify
from lcc_mapping import builtin_outline
from olclassify import Example
from olclassify.evaluation.figures import evaluation_of
from olclassify.evaluation.metrics import wilson_interval
from olclassify.model.config import TrainingConfig
from olclassify.model.held_out import HeldOut
from olclassify.model.labels import nodes_of
from olclassify.model.probabilities import LabelProbabilities
from olclassify.model.thresholds import is_right
from olclassify.registry.promotion import compare
from olclassify.training.passes import pass_count
from olclassify.training.thresholds import choose_thresholds, stopping_thresholds, threshold_for
from tests.books import LINEAR, demo_examples, records

OUTLINE = builtin_outline()


def test_a_threshold_needs_the_promise_as_well_as_the_luck():
    assert threshold_for([(0.7, True)] * 100, 0.95) > 1


def test_a_threshold_cannot_part_equal_scores():
    assert threshold_for([(0.99, True)] * 50 + [(0.99, False)] * 50, 0.95) > 1


def test_no_class_is_accepted_far_below_the_target_however_many_sure_books_make_up_for_it():
    paths = [[(0, 0.999, True)]] * 2_000 + [[(0, 0.5, bool(n % 2))] for n in range(20)]
    assert stopping_thresholds(paths, 0.95)[0] >= 0.85


def test_a_range_must_meet_the_target_by_its_own_score():
    paths = [[(2, 0.999, True)]] * 2_000 + [[(2, 0.9, True)]] * 20
    assert stopping_thresholds(paths, 0.95)[2] >= 0.95


def test_short_of_hours_there_are_fewer_passes():
    many, few, fewest = (pass_count(850_000, TrainingConfig(training_hours=hours)) for hours in (4, 0.1, 0.001))
    assert many > few > fewest == 1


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
    books = [HeldOut(str(n), "", ["QK" if n % 5 else "TX"], [], [], "", "", n % 5, said) for n in range(200)]
    assert choose_thresholds(books, spec).levels[1] > 1
    assert {book.classes[0] for book in books if book.accepted} == {"TX"}


def test_the_interval_is_wilsons():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe's example, 1998


def test_the_report_gives_a_verdict_and_shows_kinds_of_record_apart():
    model = olclassify.train(records(1_500, noise=0.02), LINEAR)
    found = evaluation_of(model.files, model.curator)
    kinds = {kind["kind"]: kind for kind in found["kinds"]}
    assert "95% interval" in found["verdict"]
    assert kinds["Bare title"]["right"] < 0.85 < 0.93 < kinds["Dewey"]["right"]
    assert all(abs(kind["right"] - kind["score"]) < 0.1 for kind in kinds.values() if kind["books"] > 60)
    assert {"Known author", "New author", "Not literature"} < kinds.keys()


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
    books = [
        Example(f"Book {n}", classes=["QK"], subjects=[one])
        for n, one in enumerate(["Ferns", "Ferns.", "ferns", "Fern", "Fern", "Rare"])
    ]
    model = olclassify.train([*books, *(replace(book, subjects=[]) for book in records(20))], LINEAR)
    assert model.spec.label_names["headings"] == ["Ferns"]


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
