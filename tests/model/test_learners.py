import numpy as np
import pytest
from olclassify.features.entries import ENTRY
from olclassify.features.views import ENCODED
from olclassify.models.learners import Learner, Split, forest, ridge
from olclassify.models.recipe import MEMBERS
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import normalize

from lcc_mapping import builtin_outline
from olclassify.arrays import load_arrays, save_arrays
from olclassify.jobs.training_set import Example
from olclassify.model.labels import Labels

CLASSES = ["QK524", "QK650", "QL676", "QB501"]
EXAMPLES = [Example(n, n, "", "", [n], [CLASSES[n % 4]], [f"Topic {n % 4}"], None) for n in range(80)]
LABELS = Labels.learn(EXAMPLES, builtin_outline())
TARGETS = LABELS.targets(EXAMPLES)
OPTIONS = {"part": "Q", "min_books": 2, "selector": "gain", "node_features": 20, "trees": 10}


def books(seed):
    """Each class has five features of its own, among noise."""
    own = np.arange(40) // 5 == np.arange(80)[:, None] % 4
    return normalize(np.random.default_rng(seed).random((80, 40)) < np.where(own, 0.95, 0.05)).astype(np.float32)


@pytest.mark.parametrize("name", MEMBERS)
def test_every_member_keeps_the_contract(name, tmp_path):
    member = MEMBERS[name]
    shape = np.asarray if member.learns in (*ENCODED, ENTRY) else sparse.csr_array
    captions = shape(normalize(TARGETS.T @ books(0)).astype(np.float32))
    options = {**OPTIONS, **member.options, "captions": captions}
    learner = member.learner(LABELS, member.kinds, options)
    learner.fit(shape(books(0)), TARGETS)
    save_arrays(tmp_path / "member.npz", learner.arrays)
    loaded = member.learner(LABELS, member.kinds, options, load_arrays(tmp_path / "member.npz"))

    scores = loaded.scores(shape(books(1))).toarray()
    assert scores.shape == TARGETS.shape
    assert scores[3] == pytest.approx(learner.scores(shape(books(1)[3:4])).toarray()[0], abs=1e-5)
    assert not np.delete(scores, learner.wanted_columns(), axis=1).any()
    for kind in member.kinds:
        columns = LABELS.columns(kind)
        truth, said = TARGETS[:, columns].toarray(), scores[:, columns]
        if kind == "ranges":  # they are chosen within a subclass
            subclasses = np.array([code[:2] for code in LABELS.ranges])
            said = said * (subclasses == subclasses[truth.argmax(axis=1)][:, None])
        assert truth[np.arange(80), said.argmax(axis=1)].mean() > 0.9


def test_stored_trees_vote_as_scikit_learns_do():
    grown = RandomForestClassifier(10, random_state=0).fit(books(0), np.arange(80) % 3 == 0)
    arrays = forest._flatten([(0, tree.tree_, np.arange(40)) for tree in grown.estimators_])
    votes = forest.Forests(LABELS, (), arrays=arrays)._descend(books(1)[:, arrays["used"]])
    assert votes.mean(axis=1) == pytest.approx(grown.predict_proba(books(1))[:, 1])


def test_both_ridge_solvers_agree():
    exact, stepped = (
        solve(sparse.csr_array(books(0)), TARGETS, 1.0) for solve in (ridge.solve_exactly, ridge.solve_by_steps)
    )
    assert stepped == pytest.approx(exact, abs=5e-3)


def test_ridge_scores_folds_as_separate_fits_would():
    learner, matrix = ridge.Ridge(LABELS, ["subclasses"], {"penalty": 1.0}), sparse.csr_array(books(0))
    given = matrix, TARGETS, [Split(np.arange(80) >= 25, {"own": np.arange(20)})], {"own": matrix}
    (shared,), weights = learner.fit_with_folds(*given), learner.arrays["weights"]
    (separate,) = Learner.fit_with_folds(learner, *given)
    assert shared["own"].toarray() == pytest.approx(separate["own"].toarray(), abs=1e-5)
    assert weights == pytest.approx(learner.arrays["weights"], abs=1e-5)
