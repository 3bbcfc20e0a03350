"""Train a network in a few passes over the shards. Memory holds its vectors and one shard, however many there are."""

import math
from collections.abc import Iterator

import numpy as np

from olclassify.estimators.learner import Branch, Learner, NetworkSpec
from olclassify.estimators.network import Network
from olclassify.kernels import NONE, Bags, Flags, Floats, Ints, Lists, kernel
from olclassify.model.config import TrainingConfig
from olclassify.model.labels import HEADINGS, KINDS, NUMBERS, RANGES, SUBCLASSES, Tree
from olclassify.model.parts import FEATURES
from olclassify.progress import Progress
from olclassify.training import masking
from olclassify.training.records import SHARD
from olclassify.training.workspace import Shard, Workspace

_MAX_BATCH, _MIN_BATCHES = 256, 20  # books; and batches in a pass
_MAX_TARGETS = 12  # headings of one book
_SECONDS_A_BOOK = 6e-5  # of one pass, with room for a slower machine
_WEIGHTS = {SUBCLASSES: 1.0, RANGES: 0.5, NUMBERS: 0.3, HEADINGS: 0.7}  # of each loss
_HASTE = {SUBCLASSES: 1.0, RANGES: 2.0, NUMBERS: 4.0, HEADINGS: 2.0}


def pass_count(books: int, config: TrainingConfig) -> int:
    """Return how many passes to make: fewer over a larger catalogue, and no more than fit in half of the hours."""
    effort = 5 if config.records else 2  # more passes add nothing to what is said of a text
    wanted = round(float(np.clip(effort * (850_000 / books) ** 0.25, 2, 40)))
    return max(min(wanted, int(config.training_hours * 3600 / 2 / (books * _SECONDS_A_BOOK))), 1)


class Trainer:
    def __init__(self, workspace: Workspace, spec: NetworkSpec, seed: int) -> None:
        self._workspace = workspace
        self._spec = spec
        self._random = np.random.default_rng(seed)
        design = workspace.spec.design
        catalogue = workspace.catalogue
        encoded = workspace.encoded(np.zeros(1, np.int32)).size if spec.reads_encoder else 0
        labels = sum(map(workspace.spec.labels.size, KINDS))
        self.learner = Learner(spec, len(catalogue.vocabularies[FEATURES]), labels, encoded, seed)
        self._field_bits = np.array([masking.bits_of(field.source) for field in design.fields], np.int32)
        self._phrase_bits = np.array([masking.bits_of(phrase.sources[0]) for phrase in design.phrases], np.int32)
        self._every_feature = np.ones(len(catalogue.vocabularies[FEATURES]), bool)
        self._has_text = workspace.has_text()

    def train(self, tree: Tree, used: Flags, passes: int, first_pace: float = 1) -> None:
        """Learn from the books that are used, at a pace that falls to nothing."""
        books = int(used.sum())
        total = passes * books
        done = 0
        size = min(_MAX_BATCH, math.ceil(books / _MIN_BATCHES))
        usable = self._usable_features(used)
        progress = Progress("Training the network", total)
        for _ in range(passes):
            for shard, first, rows in self._shards(used):
                labels = self._workspace.catalogue.labels
                has_headings = labels[HEADINGS].starts[first + rows + 1] > labels[HEADINGS].starts[first + rows]
                masks = masking.draw_masks(self._random, has_headings, self._has_text[first + rows])
                branches = self._branches(tree, first + rows, masks)
                for start in range(0, len(rows), size):
                    some = slice(start, start + size)
                    seed = int(self._random.integers(2**62))
                    dropout = self._spec.feature_dropout
                    bags = _sample(shard, rows[some], masks[some], self._field_bits, usable, dropout, seed)
                    own = [b._replace(parents=b.parents[some], targets=b.targets[some]) for b in branches]
                    self.learner.step(
                        bags, self._encoded(first + rows[some], masks[some]), own, first_pace * (1 - done / total)
                    )
                    done += len(rows[some])
                progress.advance(len(rows))

    def vectors(self, network: Network, used: Flags) -> Iterator[Floats]:
        """Yield the vectors of the used books in order, a shard at a time, with nothing hidden but their classes."""
        for number in range(self._workspace.shards):
            rows = np.flatnonzero(used[number * SHARD : (number + 1) * SHARD]).astype(np.int32)
            masks = np.full(len(rows), masking.CLASSES, np.int32)
            bags = self._whole_bags(self._workspace.shard(number), rows, masks)
            yield network.vectors(bags, self._encoded(number * SHARD + rows, masks))

    def _whole_bags(self, shard: Shard, rows: Ints, masks: Ints) -> Bags:
        return _sample(shard, rows, masks, self._field_bits, self._every_feature, 0.0, 0)

    def _shards(self, used: Flags) -> Iterator[tuple[Shard, int, Ints]]:
        """Yield the shards in random order, each with its first row and its used rows, shuffled."""
        for number in self._random.permutation(self._workspace.shards).tolist():
            if len(rows := np.flatnonzero(used[number * SHARD : (number + 1) * SHARD])):
                yield self._workspace.shard(number), number * SHARD, self._random.permutation(rows).astype(np.int32)

    def _usable_features(self, used: Flags) -> Flags:
        """Leave out the features that the vocabulary has only thanks to a held-out book, as it would for a new one."""
        counts = self._workspace.catalogue.vocabularies[FEATURES].doc_freq.copy()
        for shard, _, rows in self._shards(~used) if used.mean() > 0.5 else ():
            np.subtract.at(counts, self._whole_bags(shard, rows, np.zeros_like(rows)).features, 1)
        return counts >= 2

    def _encoded(self, rows: Ints, masks: Ints) -> Floats:
        if not self._spec.reads_encoder:
            return np.empty((len(rows), 0), np.float32)
        is_shown = masks[:, None] & self._phrase_bits == 0
        return (self._workspace.encoded(rows) * is_shown[:, :, None]).reshape(len(rows), -1)

    def _branches(self, tree: Tree, rows: Ints, masks: Ints) -> list[Branch]:
        """Return what these books should choose at each level. Of several call numbers, each pass takes one."""
        labels = self._workspace.spec.labels
        given = self._workspace.catalogue.labels
        starts = given[SUBCLASSES].starts
        chosen = self._random.integers(starts[rows], starts[rows + 1])
        subclass, range_, number = (given[kind].items[chosen] for kind in (SUBCLASSES, RANGES, NUMBERS))
        hides_classes, hides_subjects = masks & masking.CLASSES > 0, masks & masking.SUBJECTS > 0
        root = Lists.of([range(labels.size(SUBCLASSES))])
        levels = {
            SUBCLASSES: (root, np.where(hides_classes, 0, NONE), subclass[:, None]),
            RANGES: (tree.children[RANGES], np.where(hides_classes, subclass, NONE), range_[:, None]),
            NUMBERS: (tree.children[NUMBERS], np.where(hides_classes, range_, NONE), number[:, None]),
            HEADINGS: (
                tree.children[HEADINGS],
                np.where(hides_subjects, subclass, NONE),
                padded(given[HEADINGS], rows),
            ),
        }
        return [
            Branch(
                Lists(*map(np.array, children)),
                labels.first_row(kind),
                parents.astype(np.int32),
                targets.copy(),
                _WEIGHTS[kind],
                _HASTE[kind],
            )
            for kind, (children, parents, targets) in levels.items()
        ]


@kernel
def padded(lists: Lists, rows: Ints) -> Ints:
    """Return the first items of some rows, padded with NONE."""
    found = np.full((len(rows), _MAX_TARGETS), NONE, np.int32)
    for n, row in enumerate(rows):
        for place in range(min(lists.starts[row + 1] - lists.starts[row], _MAX_TARGETS)):
            found[n, place] = lists.items[lists.starts[row] + place]
    return found


@kernel
def _sample(shard: Shard, rows: Ints, masks: Ints, field_bits: Ints, usable: Flags, dropout: float, seed: int) -> Bags:
    """Return some books' bags without their hidden fields, and without a random share of their other features."""
    bags = shard.bags
    starts = np.zeros(len(rows) + 1, np.int64)
    state = np.uint64(seed)
    room = (bags.starts[rows + 1] - bags.starts[rows]).sum()
    features = np.empty(room, np.int32)
    weights = np.empty(room, np.uint8)
    kept = 0
    for n, row in enumerate(rows):
        for place in range(bags.starts[row], bags.starts[row + 1]):
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)  # Knuth's generator
            is_drawn = (state >> np.uint64(40)) >= dropout * 2**24
            features[kept] = bags.features[place]
            weights[kept] = bags.weights[place]
            kept += is_drawn & usable[bags.features[place]] & (masks[n] & field_bits[shard.fields[place]] == 0)
        starts[n + 1] = kept
    return Bags(starts, features[:kept], weights[:kept])
