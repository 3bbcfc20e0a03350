"""Known answers, gradients and invariants."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import ridge_regression

from lcc_mapping import builtin_outline
from olclassify.estimators import ridge
from olclassify.estimators.forest import Forests
from olclassify.estimators.learner import Branch, Learner, NetworkSpec
from olclassify.estimators.network import Vectors, sum_features
from olclassify.estimators.reranker import Reranker
from olclassify.estimators.retrieval import Index, tally, top_votes
from olclassify.kernels import NONE, Bags, Lists, Ranking, offsets


def bags_of(dense):
    rows = sparse.csr_array(dense)
    return Bags(offsets(np.diff(rows.indptr)), rows.indices.astype(np.int32), rows.data.astype(np.uint8))


def random_weights(seed, books, features):
    rng = np.random.default_rng(seed)
    return rng.integers(20, 60, (books, features)) * (rng.random((books, features)) < 0.15)


@given(st.integers(0, 1_000))
def test_a_search_with_enough_postings_finds_the_nearest_books(seed):
    books, queries = random_weights(seed, 40, 30), random_weights(seed + 1, 5, 30)
    barred = np.arange(40) % 7 == 0
    found = Index.build([bags_of(books)], 30, 1_000).search(bags_of(queries), 4, 1_000, barred)
    products = queries @ books.T * ~barred / 255**2
    assert found.scores == pytest.approx(-np.sort(-products)[:, :4], abs=1e-6)
    assert not barred[found.ids[found.ids != NONE]].any()


def test_a_search_reads_the_rarest_feature_first():
    books = np.zeros((100, 2), int)
    books[:, 0], books[99, 1] = 100, 100
    found = Index.build([bags_of(books)], 2, 1_000).search(bags_of(np.array([[100, 100]])), 1, 5)
    assert (found.ids[0, 0], found.scores[0, 0]) == (99, pytest.approx(100**2 / 255**2))


def test_votes_add_up_by_label():
    labels = Lists.of([[0], [1, 2], [1], [NONE]])
    voters = Ranking(np.array([[0, 1, 2, 3, NONE]], np.int32), np.array([[0.4, 0.3, 0.2, 0.9, 0]], np.float32))
    best = top_votes(voters, labels, 3, 4)
    assert (best.ids.tolist(), best.scores[0]) == ([[1, 0, 2, NONE]], pytest.approx([0.5, 0.4, 0.3, 0]))
    assert tally(best.ids, voters, voters.scores, labels, 3)[:, 0, 0] == pytest.approx([0.5, 2, 0.3])


def test_a_vector_in_bytes_is_within_a_step_of_the_exact_one():
    exact = np.random.default_rng(0).standard_normal((9, 16), np.float32)
    values, scales = Vectors.of(exact)
    assert np.abs(values * scales[:, None] - exact).max() <= scales.max() / 2 + 1e-6


def test_a_step_of_the_network_goes_down_the_true_gradient():
    rng, bags = np.random.default_rng(0), bags_of(np.array([[255, 128, 0]]))
    learner = Learner(
        NetworkSpec(8, 16, 0, 0, feature_rate=1e-3, label_rate=0, layer_rate=0, first_squares=0.3), 3, 4, 0
    )
    learner.features[:] = rng.standard_normal((3, 8))
    learner.layers.outer[:] = rng.standard_normal((16, 8)) * 0.3
    nothing = np.empty((1, 0), np.float32)

    def loss(features):
        vector = learner.layers.forward(sum_features(features, np.ones(3, np.float32), bags), nothing)[2][0]
        logits = learner.labels @ vector
        return np.log(np.exp(logits).sum()) - logits[2]

    before, nudges = learner.features.copy(), np.eye(24, dtype=np.float32).reshape(24, 3, 8) * np.float32(1e-2)
    gradient = np.array([loss(before + nudge) - loss(before - nudge) for nudge in nudges]).reshape(3, 8)
    branch = Branch(Lists.of([range(4)]), 0, np.zeros(1, np.int32), np.array([[2]], np.int32), 1.0, 1.0)
    learner.step(bags, nothing, [branch], 1.0)
    moved = learner.features - before
    cosines = [-moved[n] @ gradient[n] / np.linalg.norm(moved[n]) / np.linalg.norm(gradient[n]) for n in (0, 1)]
    assert (cosines, moved[2].any()) == (pytest.approx([1, 1], abs=0.01), False)


@pytest.mark.parametrize("exclusive", [True, False])
def test_the_reranker_turns_an_overconfident_guess_into_the_true_probability(exclusive):
    rng = np.random.default_rng(0)
    probability = rng.uniform(0.05, 0.95, (6_000, 1))
    signals = (4 * np.log(probability / (1 - probability)))[:, :, None].astype(np.float32)
    present, right = np.ones((6_000, 1), bool), rng.random((6_000, 1)) < probability
    several = [Reranker.fit(signals, present, right, exclusive, seed) for seed in range(2)]
    assert np.abs(Reranker.mean_of(several).probabilities(signals, present, exclusive) - probability).mean() < 0.03


@pytest.mark.parametrize("exact_up_to", [0, 100])
def test_both_solvers_of_ridge_agree_with_scikit_learn(monkeypatch, exact_up_to):
    monkeypatch.setattr(ridge, "EXACT_UP_TO", exact_up_to)
    X = sparse.csr_array(random_weights(0, 60, 30) / 100, dtype=np.float32)
    Y = sparse.csr_array(np.eye(3, dtype=np.float32)[np.arange(60) % 3])
    wanted = X @ ridge_regression(X.toarray(), Y.toarray(), 1.0).T
    assert ridge.Ridge.fit(X, Y, 1.0).scores(X) == pytest.approx(wanted, abs=0.01)


def test_forests_kept_as_arrays_agree_with_scikit_learn():
    X = sparse.csr_array((random_weights(0, 80, 12) / 64).astype(np.float32))
    positive = X.toarray()[:, :3].sum(axis=1) > 0
    nodes = [builtin_outline().subclass(letters) for letters in ("QK", "QL")]
    forests = Forests.fit(X, sparse.csr_array(np.c_[positive, ~positive]), nodes, 10, "gain", 12)
    wanted = RandomForestClassifier(10, criterion="entropy", random_state=0).fit(X.tocsc(), positive).predict_proba(X)
    assert forests.scores(X, np.zeros((80, 1), np.int32))[:, 0] == pytest.approx(wanted[:, 1].clip(0.002), abs=1e-5)
