"""Search for the few training labels whose change does most harm. No proof rests on it.

A row may need several changes before it goes wrong, so a change is also worth something for each
row that it brings nearer to that. The search adds the best change until all are used, and then
again and again takes a few back and chooses anew. Changes that only do harm together are hard to
find one by one, so it also tries all the neighbours of one test row at once.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from interval import IntervalArray
from knn.core import Floats, Indices, OrderedDistances, Votes, vote_shares

from .._bounds.ascent import mean_weights
from .._bounds.engine import Engine
from .._bounds.tasks import Classification
from .._bounds.tight import listing
from .._parallel.runner import checkpoint
from ..losses import Loss

# All these constants are tuned.

ROUNDS = 100
"""How often some changes are taken back, at `effort=1`."""
WORK = 2e7
"""At `effort=1`, the votes that all the steps together may count."""
TAKEN_BACK = 4
"""At most, in one round."""
PATIENCE = 0.2, 1
"""Each change that a row still needs multiplies its worth by a factor drawn from this range."""
NOISE = 0.4
"""Each gain is lowered by a random share of up to this, so that the rounds differ."""
CLUSTERS = 2000
"""The most test rows whose neighbours are considered as a cluster."""
STEPS = 25
"""With more changes than this, each step adds several."""


class Ballots:
    """The neighbours of each test row, (m, k), and their votes, in a study without errors."""

    def __init__(self, engine: Engine, loss: Loss) -> None:
        data, problem = engine.data, engine.first
        assert isinstance(problem.task, Classification)
        self.task, self.loss = problem.task, loss
        self.given, self.truth = data.y, data.y_test
        self.rows, k = engine.neighbors(), problem.k
        self.votes = np.ones(self.rows.shape)
        for fold, places in enumerate(engine.folds.tests if problem.weights != "uniform" else ()):
            model = engine.data.folds[fold].model
            X = model.row_features.transform(data.X.centres)
            queries = model.features.transform(data.X_test.centres[places])
            gaps = queries.T[..., None] - X.T[:, self.rows[places]]
            metric = engine.folds[fold].metric
            distances = metric.distance(metric.length(gaps))
            self.votes[places] = k * mean_weights(distances, self.votes[places], k, problem.weights)
        classes = np.arange(self.task.classes)
        self.is_wrong = self.task.loss.is_wrong(classes, self.truth[:, None])
        # A tie goes to the first class.
        self.starts = k * self.task.head_starts() - 1e-9 * classes

    def standing(self, labels: Indices) -> tuple[Indices, Indices, Floats]:
        """For each test row, the strongest right class, the strongest wrong one, and the lead."""
        (m, classes), each = self.is_wrong.shape, np.arange(len(self.rows))
        ballots = (each[:, None] * classes + labels[self.rows]).ravel()
        votes = np.bincount(ballots, self.votes.ravel(), m * classes).reshape(m, -1) + self.starts
        right, wrong = (np.where(side, votes, -1e9) for side in (~self.is_wrong, self.is_wrong))
        return right.argmax(axis=1), wrong.argmax(axis=1), right.max(axis=1) - wrong.max(axis=1)

    def score(self, labels: Indices) -> float:
        return float(self.loss(IntervalArray(1.0 * (self.standing(labels)[2] < 0))).mid)

    def gains(self, labels: Indices, patience: float) -> Floats:
        """About how much the loss gains if each training row gets each label, (n, classes)."""
        standing: Any = self.standing(labels)
        leaders, rivals, leads = (column[:, None] for column in standing)
        slopes, classes = self.loss.slopes(1.0 * (leads[:, 0] < 0))[:, None], self.task.classes

        def worth(leads: Floats) -> Floats:
            return slopes * np.where(leads < 0, 1, patience ** (0.5 + leads.clip(0) / 2))

        listed = labels[self.rows]
        without = leads + self.votes * (1 * (listed == rivals) - (listed == leaders))
        neutral, size = worth(without), len(labels) * classes
        gains: Any = np.bincount(self.rows.ravel(), (neutral - worth(leads)).ravel(), len(labels))
        gains = gains.repeat(classes)
        for side, sign in ((rivals, -1), (leaders, 1)):
            more = worth(without + sign * self.votes) - neutral
            gains += np.bincount((self.rows * classes + side).ravel(), more.ravel(), size)
        return gains.reshape(-1, classes)

    def filled(self, labels: Indices, count: int, rng: np.random.Generator) -> Indices:
        """The labels with more changes, up to `count`."""
        labels, each, patience = labels.copy(), np.arange(len(labels)), rng.uniform(*PATIENCE)
        while left := count - np.count_nonzero(labels != self.given):
            checkpoint()
            gains = self.gains(labels, patience if left > 1 else 1e-3)
            gains *= rng.uniform(1 - NOISE, 1, gains.shape)
            gains[each, labels] = gains[labels != self.given] = -np.inf
            best = np.argsort(-gains.max(axis=1), kind="stable")[: min(left, 1 + count // STEPS)]
            if not (best := best[gains[best].max(axis=1) > 0]).size:
                break
            labels[best] = gains[best].argmax(axis=1)
        return labels

    def clusters(self, rng: np.random.Generator) -> Indices:
        """Test rows, first those whose neighbours' labels together decide the most rows."""
        leaders, _, leads = self.standing(self.given)
        swings = 2 * self.votes * (self.given[self.rows] == leaders[:, None]) * (leads > 0)[:, None]
        (m, k), some = self.rows.shape, rng.permutation(len(self.rows))[:CLUSTERS]
        votes = csr_array((swings.ravel(), self.rows.ravel(), k * np.arange(m + 1)))
        taken = (votes @ votes[some].sign().T).tocoo()
        decided = np.bincount(taken.col, taken.data > leads[taken.row], len(some))
        return some[np.argsort(-decided, kind="stable")]

    def worst(self, count: int, effort: float) -> Indices:
        """The codes of all the labels, of which at most `count` are changed."""
        rng, cells = np.random.default_rng(0), self.rows.size + self.is_wrong.size
        labels, loss, clusters = self.given, self.score(self.given), self.clusters(rng)
        rivals = self.standing(self.given)[1]
        for turn in range(1 + int(effort * min(ROUNDS, WORK / cells / TAKEN_BACK))):
            tried, changed = labels.copy(), rng.permutation(np.flatnonzero(labels != self.given))
            if turn % 2:
                row = clusters[turn // 2 % len(clusters)]
                cluster = rng.permutation(self.rows[row])[:count]
                back = changed[count - len(cluster) :]
                tried[back] = self.given[back]
                # The strongest rival is not always the one that harms most other rows too.
                others = np.flatnonzero(self.is_wrong[row])
                is_first = turn < 2 * len(clusters) or not others.size
                tried[cluster] = rivals[row] if is_first else rng.choice(others)
                back = self.by_harm(tried)[-rng.integers(1, 3) :]
            else:
                back = changed[: rng.integers(1, TAKEN_BACK + 1)]
            tried[back] = self.given[back]
            tried = self.filled(tried, count, rng)
            if (found := self.score(tried)) >= loss:
                labels, loss = tried, found
        return labels

    def by_harm(self, labels: Indices) -> Indices:
        """The changed rows. Mending the first lowers the loss most."""
        changed = np.flatnonzero(labels != self.given)
        mended = self.gains(labels, 1e-3)[changed, self.given[changed]]
        return changed[np.argsort(mended, kind="stable")]


def changes_for_each_row(
    engine: Engine, rows: Indices, count: int
) -> Iterator[tuple[int, tuple[Indices, int]]]:
    """For each of the test `rows` in which `count` changed labels let another class win or tie, on
    the given inputs: the training rows to change, and that class."""
    for batch in engine.batches("tight", rows) if count else ():
        problem, train = engine.folds[batch.fold], engine.data.folds[batch.fold].train
        task, k, weights = problem.task, problem.k, problem.weights
        assert isinstance(task, Classification)
        for case in listing.cases(problem, batch.tests, 0, k):
            distances, each = case.at_centres().distances, np.arange(len(case.tests))
            assert isinstance(distances, OrderedDistances)
            labels, truth = task.y[case.rows], task.truth[case.tests]
            shares = vote_shares(distances, labels, task.classes, k, weights)
            shares[truth, each] = -1
            rivals = shares.argmax(axis=0)[:, None]
            gains = mean_weights(distances.lengths(), distances.shares(k).astype(float), k, weights)
            gains *= 1 * (labels != rivals) + (labels == truth[:, None])
            is_changed = (np.argsort(-gains).argsort() < count) & (gains > 0)
            answers = task.decide(
                distances, Votes(np.where(is_changed, rivals, labels)), k, weights
            )
            for i in np.flatnonzero(answers[rivals[:, 0], each]).tolist():
                changed = case.rows[i, is_changed[i]]
                test = int(engine.folds.tests[batch.fold][case.tests[i]])
                yield test, (changed if train is None else train[changed], int(rivals[i, 0]))
