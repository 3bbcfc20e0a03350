import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import normalize

from lcc_mapping import builtin_outline
from olclassify.arrays import dense, indicator
from olclassify.component import Component
from olclassify.estimators import (
    KNN,
    MLP,
    Centroid,
    Estimator,
    Forests,
    LabelInfo,
    LabelTextSimilarity,
    LinearSVM,
    LocalRidge,
    Ridge,
    Split,
    StandardisedRidge,
    WeightedKNN,
    WhitenedCentroid,
    ridge,
)

NODES = [builtin_outline().subclass(letters) for letters in ("QB", "QK", "QL", "TX")]
Y = indicator([[n % 4] for n in range(80)], 4)
SPARSE = [
    KNN(5),
    Centroid(),
    LabelTextSimilarity(),
    LinearSVM(),
    WeightedKNN(5),
    Ridge(),
    Ridge(max_labels=4),
    StandardisedRidge(),
    Forests(trees=10),
]
DENSE = [KNN(5), Centroid(), WhitenedCentroid(), LocalRidge(10), MLP(32)]


def books(seed):
    """Each class has five features of its own, among noise."""
    own = np.arange(40) // 5 == np.arange(80)[:, None] % 4
    return normalize(np.random.default_rng(seed).random((80, 40)) < np.where(own, 0.95, 0.05)).astype(np.float32)


@pytest.mark.parametrize(
    ("estimator", "shape"), [(e, sparse.csr_array) for e in SPARSE] + [(e, np.asarray) for e in DENSE], ids=str
)
def test_every_estimator_keeps_the_contract(estimator, shape, tmp_path):
    fitted = estimator.clone().fit(shape(books(0)), Y, LabelInfo(NODES, shape(normalize(Y.T @ books(0)))))
    fitted.save(tmp_path / "fitted.npz")
    loaded = Component.from_json(estimator.to_json()).load(tmp_path / "fitted.npz")

    scores = dense(loaded.decision_function(shape(books(1))))
    assert scores[3] == pytest.approx(dense(fitted.decision_function(shape(books(1)[3:4])))[0], abs=1e-5)
    assert loaded.decision_function(shape(books(1)[:0])).shape == (0, scores.shape[1])
    by_label = scores @ Y if isinstance(estimator, KNN) else scores
    assert (by_label.argmax(axis=1) == np.arange(80) % 4).mean() > 0.9


@pytest.mark.parametrize(
    ("estimator", "shape"), [(Ridge(), sparse.csr_array), (KNN(5), sparse.csr_array), (KNN(5), np.asarray)], ids=str
)
def test_shared_work_scores_folds_as_separate_fits_would(estimator, shape):
    given = shape(books(0)), Y, LabelInfo(), [Split(np.arange(80) < 55, [shape(books(0)[60:])])]
    ((shared,),) = estimator.clone().fit_and_cross_validate(*given)
    ((separate,),) = Estimator.fit_and_cross_validate(estimator.clone(), *given)
    assert np.sort(dense(shared))[:, -4:] == pytest.approx(np.sort(dense(separate))[:, -4:], abs=0.02)
    assert not dense(shared)[:, 55:].any()


def test_a_dense_index_of_many_cells_finds_nearly_all_the_true_neighbours():
    rng = np.random.default_rng(0)
    vectors = normalize(rng.normal(size=(60, 24))[rng.integers(0, 60, 12_100)] + rng.normal(size=(12_100, 24)) / 2)
    known, asked = np.split(vectors.astype(np.float32), [12_000])
    found = KNN(10).fit(known, None, LabelInfo()).decision_function(asked)
    assert (found[np.arange(100), (asked @ known.T).argmax(axis=1)] > 0).mean() > 0.95


def test_stored_trees_vote_as_scikit_learns_do():
    grown, forests = RandomForestClassifier(10, random_state=0).fit(books(0), np.arange(80) % 3 == 0), Forests()
    forests._flatten([(0, tree.tree_, np.arange(40)) for tree in grown.estimators_])
    assert forests._descend(books(1)[:, forests.used_]).mean(axis=1) == pytest.approx(
        grown.predict_proba(books(1))[:, 1]
    )


def test_both_ridge_solvers_agree(monkeypatch):
    X = sparse.csr_array(books(0))
    exact = Ridge().fit(X, Y, LabelInfo()).decision_function(X)
    monkeypatch.setattr(ridge, "EXACT_UP_TO", 0)
    assert Ridge().fit(X, Y, LabelInfo()).decision_function(X) == pytest.approx(exact, abs=0.02)
