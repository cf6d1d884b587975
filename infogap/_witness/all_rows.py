"""Search for one data set, within the radii, that is bad for all the test rows at once.

Training rows are shared between queries, so a move that hurts one prediction may help another.
This is projected gradient ascent on the smoothed loss: each step adds up what every query wants of
every row, and moves them all that way. The smoothing and the steps shrink, as in annealing.
"""

import copy
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from interval import IntervalArray
from knn import KNNRegressor
from knn.core import Floats, Indices, chunks
from knn.shortlist import take_rows

from .._bounds.ascent import TINY, Smoothed, mean_weights
from .._bounds.engine import Engine
from .._bounds.problem import Problem
from .._bounds.tasks import Classification, Regression
from .._bounds.tight.regions import Regions, slant_of
from .._parallel.runner import checkpoint
from ..losses import Loss
from ..uncertainty import Uncertain
from .placing import bounded, in_regions
from .witness import Sample

# All these constants are tuned, and no proof rests on any.

STEPS = 200
"""At `effort=1`."""
WORK = 4e7
"""At `effort=1`, the coordinates that all steps together may handle. Large tables get fewer."""
WORK_PER_FOLD = 5000
"""What it costs a step to set up the searches of one more fold."""
FEWEST_STEPS = 2
"""However large the table is."""
SPARE_ROWS, MANY_ROWS = 17, 10_000
"""Each query lists its 2k nearest rows and this many more. Among many queries, it lists its k
nearest and at most this many more."""
STEPS_PER_SEARCH = 10
"""Rows move little in a step, so the lists of near rows last for several."""
SOFTNESS = 0.35, 0.006
"""The first and the last width of the smoothing, as a share of how far rows can move."""
STRIDE = 1.5, 0.15
"""The first and the last length of a step, as a share of the radii."""
HESITATION = 0.5, 0.02
"""The first and the last error, as a share of the median, at which a row may yet change sign."""
LEAN, LEAN_UNTIL = 0.3, 0.4
"""Errors add up best if neighbours err the same way. So for the first part of the search, those
under this share of the mean one are turned towards the long tail of the targets."""
CELLS = 2**21
"""The coordinates that are held at once."""
FARTHEST = 1e100
"""In units of the data's spread. The search takes larger values to be this, so none overflows."""


def _between(ends: tuple[float, float], progress: float) -> float:
    return float(ends[0] * (ends[1] / ends[0]) ** progress)


def worst_sample(engine: Engine, loss: Loss, alpha: float, effort: float) -> Sample:
    """The worst data that the search comes across."""
    problem, data = engine.folds.whole, engine.data
    with np.errstate(all="ignore"):
        X, X_test, *targets = _Ascent(engine, loss, alpha).run(effort)
    sample = Sample.at_rest(data)._replace(
        X=in_regions(problem, data.X, alpha, X),
        X_test=in_regions(problem, data.X_test, alpha, X_test),
    )
    if not targets:
        return sample
    y, y_test = data.y.member(alpha, targets[0]), data.y_test.member(alpha, targets[1])
    return sample._replace(y=y, y_test=y_test)


class _Rows:
    """Rows that move in their regions, by the steps of Adam (Kingma and Ba, 2015)."""

    def __init__(self, problem: Problem, rows: Uncertain, alpha: float) -> None:
        if slant_of(problem) is None:
            regions = Regions.around(bounded(problem.model.features.enclose(rows), alpha))
        else:
            regions = Regions.slanted(problem, rows, alpha)
        self.unit = problem.index.unit
        radii = np.minimum(regions.radii, FARTHEST * self.unit)
        self.regions, self.centres = replace(regions, radii=radii), regions.centres.mid
        self.offsets, self.momentum, self.power = np.zeros((3, *radii.shape))
        self.steps = 0
        self.room = problem.metric.length(self.regions.shifts(np.ones(radii.shape)).T / self.unit)

    def features(self) -> Floats:
        features = (self.centres + self.regions.shifts(self.offsets)) / self.unit
        return np.nan_to_num(features).clip(-FARTHEST, FARTHEST)

    def step(self, pulls: Floats, stride: float) -> None:
        gradient = np.nan_to_num(self.regions.pull_back(pulls) / self.unit)
        self.steps += 1
        self.momentum = 0.8 * self.momentum + 0.2 * gradient
        self.power = 0.9 * self.power + 0.1 * np.square(gradient)
        direction = self.momentum / np.sqrt(self.power / (1 - 0.9**self.steps) + TINY)
        self.offsets = (self.offsets + stride * direction / (1 - 0.8**self.steps)).clip(-1, 1)


class _Targets:
    """A regressor's side of the search: it moves the targets, and says what each row is worth."""

    def __init__(self, task: Regression, alpha: float, sources: Indices | None) -> None:
        self.task, self.sources = task, sources
        y, truth = bounded(task.y, alpha), task.truth.at(alpha)
        self.y, self.truth = (y.mid, y.rad.clip(max=1e300)), (truth.mid, truth.rad.clip(max=1e300))
        self.unit = float(np.ptp(y.mid) + self.y[1].max()) or 1.0
        self.offsets, self.own = np.zeros(len(y)), np.zeros(len(truth))
        """Of the training targets, and of the test rows' own, in the direction of the raw ones."""
        lowest, highest = task.shown(IntervalArray([y.mid.min(), y.mid.max()])).mid
        self.way = -1 if highest < lowest else 1
        """Whether a transformed target rises or falls with the raw one."""
        self.tail = self.way * (-1 if y.mid.mean() < np.median(y.mid) else 1)

    def _values(self, rows: Indices) -> Floats:
        return (self.y[0] + self.way * self.offsets * self.y[1])[rows]

    def _residuals(self, rows: Indices, weights: Floats) -> Floats:
        means = np.nan_to_num((weights * self._values(rows)).sum(axis=1))
        shown = means if self.task.transform is None else self.task.shown(IntervalArray(means)).mid
        return np.nan_to_num(shown - self.truth[0] - self.own * self.truth[1])

    def errors(self, rows: Indices, weights: Floats) -> Floats:
        return abs(self._residuals(rows, weights))

    def worths(self, rows: Indices, weights: Floats, loss: Loss, progress: float | None) -> Floats:
        """Move the targets by a step, or without `progress` to their ends. Returns how much the
        loss gains, per unit of weight, from each row on each query's list."""
        residuals = self._residuals(rows, weights)
        if progress is not None and progress < LEAN_UNTIL:
            residuals += self.tail * LEAN * abs(residuals).mean()
        pushes = np.where(residuals < 0, -1.0, 1.0)
        if progress is not None:
            scale = np.median(abs(residuals)) * _between(HESITATION, progress)
            pushes *= np.tanh(abs(residuals) / (scale + TINY) + 1e-3)
        pushes *= loss.slopes(abs(residuals) + TINY)
        gradient = np.bincount(rows.ravel(), (weights * pushes[:, None]).ravel(), len(self.offsets))
        if self.sources is not None:
            np.subtract.at(gradient, self.sources, pushes)
        moved = np.sign(gradient) if progress is None else self.offsets + gradient
        self.offsets = np.nan_to_num(moved).clip(-1, 1)
        own = -np.sign(pushes) if progress is None else (self.own - pushes).clip(-1, 1)
        self.own = own if self.sources is None else self.offsets[self.sources]
        return self.way * pushes[:, None] * (self._values(rows) / self.unit)

    def state(self) -> tuple[Floats, ...]:
        return self.offsets, self.own


class _Labels:
    """A classifier's side of the search. Labels do not move."""

    def __init__(self, task: Classification) -> None:
        self.task = task

    def _sides(self, rows: Indices, weights: Floats) -> Floats:
        """For each listed row, −1 if it has the true class and 1 if it has the strongest other."""
        labels = self.task.y[rows]
        is_true = labels == self.task.truth[:, None]
        ballots = np.arange(len(rows))[:, None] * self.task.classes + labels
        places = np.unique(ballots, return_inverse=True)[1].reshape(ballots.shape)
        votes = np.bincount(places.ravel(), weights.ravel())[places]
        rivals = np.take_along_axis(labels, np.where(is_true, -1, votes).argmax(axis=1)[:, None], 1)
        return np.where(is_true, -1.0, labels == rivals)

    def errors(self, rows: Indices, weights: Floats) -> Floats:
        leads = (weights * self._sides(rows, weights)).sum(axis=1)
        return np.where(abs(leads) < 1e-9, 0.5, leads > 0)

    def worths(self, rows: Indices, weights: Floats, loss: Loss, progress: float | None) -> Floats:
        """A row is worth most where the vote is close, and still right."""
        sides = self._sides(rows, weights)
        leads = (weights * sides).sum(axis=1)
        urgency = np.where(leads > 0, 0.1, 1) * np.exp(-2 * abs(leads))
        return sides * (urgency * loss.slopes(1.0 * (leads > 0)))[:, None]

    def state(self) -> tuple[Floats, ...]:
        return ()


class _Ascent:
    """Under folds a query sees only its fold's rows, though with the whole table's scaling."""

    def __init__(self, engine: Engine, loss: Loss, alpha: float) -> None:
        self.problem, self.data = problem, data = engine.folds.whole, engine.data
        self.loss, self.n_jobs = loss, engine.n_jobs
        self.sources = data.sources if data.one_table else None
        """If the queries are training rows and move with them, which ones."""
        self.X = _Rows(problem, data.X, alpha)
        self.queries = self.X if self.sources is not None else _Rows(problem, data.X_test, alpha)
        self.tests = np.arange(len(data.X_test)) if self.sources is None else self.sources
        task = problem.task
        self.side = (
            _Targets(task, alpha, self.sources) if isinstance(task, Regression) else _Labels(task)
        )
        fewest = min(len(data.X if fold.train is None else fold.train) for fold in data.folds)
        k, is_large = problem.k, len(self.tests) > MANY_ROWS
        spare = min(k + 2, SPARE_ROWS) if is_large else k + SPARE_ROWS
        self.width = min(k + spare, fewest - (data.own is not None))

    def _lists(self, X: Floats, queries: Floats) -> Indices:
        """Each query's nearest rows as they now lie, with some to spare."""
        lists, own = np.empty((len(queries), self.width), np.intp), self.data.own
        count = self.width + (own is not None)
        search = KNNRegressor(count, metric=self.problem.metric, n_jobs=self.n_jobs)
        for fold in self.data.folds:
            train = np.arange(len(X)) if fold.train is None else fold.train
            search.fit(X[train], np.zeros(len(train)))
            rows = train[search.kneighbors(queries[fold.tests], return_distance=False)]
            if own is not None:
                rows = np.take_along_axis(rows, np.argsort(rows == own[:, None], kind="stable"), 1)
            lists[fold.tests] = rows[:, : self.width]
        return lists

    def _weights(self, distances: Floats, members: Floats) -> Floats:
        problem = self.problem
        return mean_weights(distances * problem.index.unit, members, problem.k, problem.weights)

    def _scored(self, rows: Indices, distances: Floats) -> tuple[float, tuple[Floats, ...]]:
        """The loss of the real rule once the targets suit the fresh lists `rows`, and the state."""
        members = np.where(distances <= distances[:, self.problem.k - 1, None], 1.0, 0.0)
        weights, side = self._weights(distances, members), copy.copy(self.side)
        for _ in range(2):
            side.worths(rows, weights, self.loss, None)
        loss = self.loss(IntervalArray(side.errors(rows, weights))).mid
        return loss, (self.X.offsets, self.queries.offsets[self.tests], *side.state())

    def run(self, effort: float) -> tuple[Floats, ...]:
        """The offsets of the inputs, and a regressor's targets, that gave the largest loss."""
        (n, d), m, metric = self.X.centres.shape, len(self.tests), self.problem.metric
        work = m * self.width * d + len(self.data.folds) * (n * d + WORK_PER_FOLD)
        steps = max(int(effort * min(STEPS, WORK / work)), FEWEST_STEPS * (effort > 0))
        room = float(np.median(self.X.room) + np.median(self.queries.room))
        room = room or float(self.X.room.max() + self.queries.room.max())
        worst = None
        for step in range(steps + 1):
            checkpoint()
            progress, X = step / max(steps, 1), self.X.features()
            queries = (X if self.queries is self.X else self.queries.features())[self.tests]
            is_early = step in (2, 4) and steps > STEPS_PER_SEARCH  # Rows move most at first.
            if is_fresh := step % STEPS_PER_SEARCH == 0 or is_early or step == steps:
                rows = self._lists(X, queries)
            blocks = [metric.length(gaps) for _, gaps in _gaps(X, queries, rows)]
            distances = np.nan_to_num(np.concatenate(blocks))
            if is_fresh:
                found = self._scored(rows, distances)
                worst = found if worst is None or found[0] > worst[0] else worst
            if step < steps:
                softness = room * _between(SOFTNESS, progress)
                wishes = self._wishes(rows, distances, softness, progress)
                self._step(X, queries, rows, distances, wishes, _between(STRIDE, progress))
        assert worst is not None
        return worst[1]

    def _wishes(self, rows: Indices, distances: Floats, softness: float, progress: float) -> Floats:
        """How much the loss gains as each listed row comes closer. The targets take their step."""
        smoothed = Smoothed.of(distances, self.problem.k, softness)
        weights = self._weights(distances, smoothed.members)
        return smoothed.attraction(self.side.worths(rows, weights, self.loss, progress))

    def _step(
        self,
        X: Floats,
        queries: Floats,
        rows: Indices,
        distances: Floats,
        wishes: Floats,
        stride: float,
    ) -> None:
        on_rows, on_queries = np.zeros(X.shape), np.empty(queries.shape)
        for some, gaps in _gaps(X, queries, rows):
            pulls = self.problem.metric.gradient(gaps, distances[some]) * wishes[some]
            listed = rows[some].ravel()
            on_rows += np.array([np.bincount(listed, p.ravel(), len(X)) for p in pulls]).T
            on_queries[some] = -pulls.sum(axis=2).T
        if self.queries is self.X:
            np.add.at(on_rows, self.tests, on_queries)
        else:
            self.queries.step(on_queries, stride)
        self.X.step(on_rows, stride)


def _gaps(X: Floats, queries: Floats, rows: Indices) -> Iterator[tuple[slice, Floats]]:
    """For a block of queries at a time, their differences from the listed `rows`, (d, m, w)."""
    for some in chunks(len(rows), CELLS // (rows.shape[1] * X.shape[1])):
        yield some, queries[some].T[..., None] - take_rows(X, rows[some])
