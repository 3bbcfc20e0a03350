import numpy as np
import pytest
from olclassify.models.blend import Blend
from olclassify.models.folds import Folds
from olclassify.models.verdicts import Verdict, accepted_node, is_right, stopping_thresholds, threshold_for

from lcc_mapping import builtin_outline
from olclassify.jobs.training_set import Example, Examples
from olclassify.model.labels import Labels, nodes_of
from olclassify.records import HASH_RANGE

OUTLINE = builtin_outline()


def test_no_fold_learns_from_a_held_out_books_authors():
    rng = np.random.default_rng(0)
    books = [
        Example(n, n, "A title", "", rng.integers(1, 200, n % 3).tolist(), ["QK"], [], "scan") for n in range(1, 300)
    ]
    folds = Folds(Examples(books[:100], books[100:], HASH_RANGE), records=4_000)
    for fold, allowed in enumerate(folds.training()):
        held_out = [row for row in folds.held_out if folds.fold[row] == fold]
        learned = {author for row in np.flatnonzero(allowed) for author in books[row].authors}
        assert held_out
        assert not allowed[held_out].any()
        assert learned.isdisjoint(author for row in held_out for author in books[row].authors)


def test_a_blend_turns_an_overconfident_score_into_the_true_chance():
    rng = np.random.default_rng(0)
    probability = rng.random(6_000)
    scores, rows = (probability[:, None] * 50).astype(np.float32), np.arange(6_000)
    blend = Blend.fit(scores, rows, rng.random(6_000) < probability, rows % 5)
    assert np.abs(blend.probabilities(scores, rows, rows % 5) - probability).mean() < 0.03


def test_a_few_lucky_books_set_no_threshold():
    assert threshold_for([(0.99, True)] * 10, 0.95) > 1
    assert threshold_for([(0.99, True)] * 30, 0.95) == pytest.approx(0.99)


def test_a_prediction_stops_where_its_level_is_sure():
    verdicts = [Verdict([], [("Q", 0.99), ("QK", 0.99 if n < 50 else 0.6)], []) for n in range(100)]
    truths = [nodes_of(["QK" if n < 50 or n % 2 else "QL"], OUTLINE) for n in range(100)]
    thresholds = stopping_thresholds(verdicts, truths, 0.95, OUTLINE)
    assert [accepted_node(verdicts[n].path, thresholds, OUTLINE) for n in (0, 99)] == ["QK", "Q"]


def test_bare_letters_cannot_judge_a_range():
    ferns = OUTLINE["QK504-638"]
    assert [is_right(ferns, nodes_of([given], OUTLINE)) for given in ("QK524", "QK", "QK650", "QL")] == [
        True,
        None,
        False,
        False,
    ]


def test_headings_are_learned_in_their_commonest_spelling():
    spelt = ["Ferns", "Ferns.", "ferns", "Fern", "Fern", "Rare"]
    assert Labels.learn([Example(1, 1, "", "", [], ["QK"], [one], None) for one in spelt], OUTLINE).headings == [
        "Ferns"
    ]


def test_a_blend_that_is_too_sure_is_tempered():
    rng = np.random.default_rng(0)
    logits, groups, folds = rng.normal(2, 1, (6_000, 1)).astype(np.float32), np.arange(6_000), np.arange(6_000) % 5
    truth = rng.random(6_000) < 1 / (1 + np.exp(-0.88 * logits[:, 0]))
    blend = Blend(np.zeros(1), np.ones(1), np.tile([1.0, 0, 0, 0, 0], (5, 1)))
    assert blend.probabilities(logits, groups).mean() - truth.mean() > 0.01
    tempered = blend.tempered(logits, groups, truth, folds)
    assert tempered.probabilities(logits, groups).mean() == pytest.approx(truth.mean(), abs=0.003)
