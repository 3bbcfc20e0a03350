"""Fit the members: without each fold, to see what they say of its books, and then to all the books."""

from itertools import chain

import numpy as np
from scipy import sparse

from olclassify.arrays import Sparse
from olclassify.estimators.exemplars import Exemplars, Projection
from olclassify.estimators.forest import Forests
from olclassify.estimators.network import Network
from olclassify.estimators.ridge import Ridge
from olclassify.features.bags import bags_of
from olclassify.features.fields import read_cells
from olclassify.kernels import NONE, Flags, Ints, Lists
from olclassify.model import inputs
from olclassify.model.labels import HEADINGS, KINDS, NUMBERS, SUBCLASSES, Kind, Tree
from olclassify.model.parts import FEATURES, OF_RECORDS, OF_TEXTS, Members
from olclassify.model.persistence import save_part
from olclassify.model.shortlists import HIDDEN_FOR_CLASSES, Shortlister
from olclassify.model.spec import HEADING_RIDGE, NETWORK, RECORD, STEMS, VECTORS
from olclassify.training import masking
from olclassify.training.cases import Cases
from olclassify.training.folds import fold_count
from olclassify.training.passes import Trainer, pass_count
from olclassify.training.records import SHARD
from olclassify.training.workspace import Workspace

_FOREST_SHARDS = 1  # the forests hold their records in memory, so they learn from this sample of them
_CATCHING_UP_PASSES, _CATCHING_UP_PACE = 2, 0.3


def fit_fold(workspace: Workspace, fold: int) -> None:
    """Write what the members say of a fold's books, having learned from the rest.

    A large catalogue has one fold and is not trained twice: its networks then catch up on the books that they missed.
    """
    barred = workspace.folds.barred[fold]
    tree = _tree(workspace, ~barred)
    trainers = _trained(workspace, tree, ~barred)
    shortlister = Shortlister(workspace, workspace.catalogue, _members(workspace, tree, trainers, ~barred), barred)
    for basis in workspace.spec.bases:
        Cases.find(workspace, shortlister, fold, basis).save(workspace, fold, basis)
    if fold_count(workspace.spec) == 1:
        everything = np.ones(workspace.books, bool)
        recalled = barred | (np.random.default_rng(0).random(workspace.books) < barred.mean())
        tree = _tree(workspace, everything)
        for trainer in trainers.values():
            trainer.train(tree, recalled, _CATCHING_UP_PASSES, _CATCHING_UP_PACE)
        save_part(workspace.root, "members", _members(workspace, tree, trainers, everything))


def fit_all(workspace: Workspace) -> None:
    """Write the members that the model serves with."""
    everything = np.ones(workspace.books, bool)
    tree = _tree(workspace, everything)
    save_part(workspace.root, "members", _members(workspace, tree, _trained(workspace, tree, everything), everything))


def _tree(workspace: Workspace, used: Flags) -> Tree:
    spec = workspace.spec
    return Tree.learn(spec.labels, workspace.catalogue.labels, used, spec.design.headings_per_subclass)


def _trained(workspace: Workspace, tree: Tree, used: Flags) -> dict[str, Trainer]:
    spec = workspace.spec
    trainers = {}
    for seed, (name, network) in enumerate(spec.design.networks.items()):
        trainers[name] = Trainer(workspace, network, seed)
        trainers[name].train(tree, used, pass_count(workspace.books, spec.config))
    return trainers


def _members(workspace: Workspace, tree: Tree, trainers: dict[str, Trainer], used: Flags) -> Members:
    spec = workspace.spec
    is_used = used[workspace.text_rows]
    texts = {view: rows[is_used] for view, rows in workspace.texts().items()}
    text_rows = workspace.text_rows[is_used]
    ridges = {}
    for view, penalty in sorted(spec.design.ridges.items()):
        # A book with several classes is less typical of each.
        targets = _targets(workspace, SUBCLASSES, text_rows)
        ridges[view] = Ridge.fit(texts[view], (targets / np.sqrt(targets.sum(axis=1))[:, None]).tocsr(), penalty)
    if texts and spec.design.ridge_headings and spec.labels.size(HEADINGS):
        targets = _targets(workspace, HEADINGS, text_rows)
        has_any = targets.sum(axis=1) > 0
        common = targets[has_any][:, : spec.design.ridge_headings]
        ridges[HEADING_RIDGE] = Ridge.fit(texts[STEMS][has_any], common, spec.design.ridges[STEMS])
    forests = {}
    if spec.design.forests and texts:
        forests[OF_TEXTS] = _forests(workspace, inputs.ngram_rows(texts), text_rows)
    if spec.design.forests and (spec.config.records or not spec.design.network_says_classes):
        forests[OF_RECORDS] = _forests(workspace, *_record_rows(workspace, used))
    networks = {name: trainers[name].learner.network() for name in sorted(trainers)}
    exemplars = (
        {NETWORK: _exemplars(workspace, trainers[NETWORK], networks[NETWORK], used)}
        if VECTORS in spec.design.searches
        else {}
    )
    centroids = None
    if embeddings := workspace.catalogue.embeddings:
        rows = np.flatnonzero(used).astype(np.int32)
        given = [_targets(workspace, kind, rows)[:, : spec.labels.size(kind)] for kind in KINDS]
        centroids = embeddings.centroids(sparse.hstack(given, format="csr"), rows)
    return Members(tree, networks, exemplars, ridges, forests, centroids)


def _exemplars(workspace: Workspace, trainer: Trainer, network: Network, used: Flags) -> Exemplars:
    """Put each used book in the cell of its first class number, or in its subclass's if it has none."""
    labels = workspace.spec.labels
    given = workspace.catalogue.labels
    rows = np.flatnonzero(used).astype(np.int32)
    numbers, subclasses = (given[kind].items[given[kind].starts[rows]] for kind in (NUMBERS, SUBCLASSES))
    cells = np.where(numbers != NONE, numbers, labels.size(NUMBERS) + subclasses)
    vectors = trainer.vectors(network, used)
    first = next(vectors)
    projection = Projection.fit(first, workspace.spec.design.exemplar_dimensions)
    short = np.concatenate([projection.apply(own) for own in chain([first], vectors)])
    order = np.argsort(cells, kind="stable")
    sizes = np.bincount(cells, minlength=labels.size(NUMBERS) + labels.size(SUBCLASSES))
    return Exemplars(projection, Lists.cut(rows[order], sizes), short[order])


def _targets(workspace: Workspace, kind: Kind, rows: Ints) -> Sparse:
    """Return books by labels, with a one for each label that a book has."""
    given = workspace.catalogue.labels[kind]
    parts = (given.items != NONE).astype(np.float32), given.items.clip(0), given.starts
    found = sparse.csr_array(parts, shape=(workspace.books, max(workspace.spec.labels.size(kind), 1)))[rows]
    found.sum_duplicates()
    found.eliminate_zeros()
    return found.sign()


def _forests(workspace: Workspace, features: Sparse, rows: Ints) -> dict[Kind, Forests]:
    config = workspace.spec.config
    nodes = workspace.spec.labels.nodes
    options = config.trees, config.selector, config.node_features
    return {kind: Forests.fit(features, _targets(workspace, kind, rows), nodes[kind], *options) for kind in nodes}


def _record_rows(workspace: Workspace, used: Flags) -> tuple[Sparse, Ints]:
    """Return the first used records as sparse rows, with fields hidden as in a new book, and which books those are."""
    rows = np.flatnonzero(used[: _FOREST_SHARDS * SHARD]).astype(np.int32)
    cells = read_cells([masking.case_of(example, RECORD) for example in workspace.examples(rows)])
    vocabulary = workspace.catalogue.vocabularies[FEATURES]
    fields = workspace.spec.design.fields
    return inputs.as_rows(
        bags_of(cells, inputs.without(fields, HIDDEN_FOR_CLASSES), vocabulary).bags, len(vocabulary)
    ), rows
