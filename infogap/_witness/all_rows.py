"""Search for one data set, within the radii, that is bad for all the test rows at once.

Training rows are shared between queries, so a move that hurts one prediction may help another.
This is projected gradient ascent on the smoothed loss: each step adds up what every query wants of
every row, and moves them all that way. The smoothing and the steps shrink, as in annealing.
"""

import copy
from dataclasses import replace

import numpy as np

from interval import IntervalArray
from knn.core import Floats, Indices, chunks
from knn.shortlist import Memory

from .._bounds.ascent import CELLS, TINY, bounded
from .._bounds.engine import Engine
from .._bounds.problem import Problem
from .._bounds.tight.regions import Regions
from .._inputs.model.features import Boxes
from .._parallel.runner import checkpoint
from ..losses import Loss
from ..uncertainty import Uncertain
from .layout import Layout
from .placing import can_move, in_boxes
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
FARTHEST = 1e100
"""In units of the data's spread. The search takes larger values to be this, so none overflows."""


_Offsets = tuple[Floats, Floats, dict[str, Floats]]
"""Of the training inputs, of the test inputs, and of any targets."""


def between(ends: tuple[float, float], progress: float) -> float:
    return float(ends[0] * (ends[1] / ends[0]) ** progress)


def worst_sample(engine: Engine, loss: Loss, alpha: float, effort: float) -> Sample:
    """The worst data that the search comes across."""
    data = engine.data
    with np.errstate(all="ignore"):
        ascent = _Ascent(engine, loss, alpha)
        X, X_test, targets = ascent.run(effort)
    sample = Sample.at_rest(data)._replace(X=ascent.X.placed(X))
    if not data.one_table:
        sample = sample._replace(X_test=ascent.queries.placed(X_test))
    return sample.with_targets(data, alpha, targets)


class _Rows:
    """Rows that move in their regions, by the steps of Adam (Kingma and Ba, 2015)."""

    def __init__(self, problem: Problem, rows: Uncertain, boxes: Boxes, alpha: float) -> None:
        """`boxes` are the features of the raw `rows`."""
        self.problem, self.rows, self.alpha, self.moves = problem, rows, alpha, can_move(rows)
        if self.moves and _has_raw_offsets(problem, rows, alpha):
            regions = Regions.slanted(problem, rows, alpha)
        else:
            regions = Regions.around(bounded(boxes, alpha))
        self.unit = problem.index.unit
        radii = np.minimum(regions.radii, FARTHEST * self.unit)
        self.regions, self.centres = replace(regions, radii=radii), regions.centres.mid
        self.offsets, self.momentum, self.power = np.zeros((3, *radii.shape))
        self.steps = 0
        self.room = problem.metric.length(self.regions.shifts(np.ones(radii.shape)).T / self.unit)

    def placed(self, offsets: Floats) -> Floats:
        """Raw floats for the rows, at these offsets in their regions."""
        if not self.moves:
            return self.rows.centres.copy()
        if self.regions.matrix is None:
            return in_boxes(self.problem, self.rows, self.alpha, offsets)
        return self.rows.member(self.alpha, offsets)

    def features(self) -> Floats:
        features = (self.centres + self.regions.shifts(self.offsets)) / self.unit
        return np.nan_to_num(features).clip(-FARTHEST, FARTHEST)

    def step(self, pulls: Floats, stride: float) -> None:
        gradient = np.nan_to_num(self.regions.pull_back(pulls) / self.unit)
        self.steps += 1
        self.momentum = 0.8 * self.momentum + 0.2 * gradient
        self.power = 0.9 * self.power + 0.1 * np.square(gradient)
        # In a box each offset goes its own way, but in a ball they must keep their proportions.
        shape = self.regions.shape
        power = self.power if shape.is_box else self.power.sum(axis=1, keepdims=True)
        direction = self.momentum / np.sqrt(power / (1 - 0.9**self.steps) + TINY)
        self.offsets = shape.confined(self.offsets + stride * direction / (1 - 0.8**self.steps))


def _has_raw_offsets(problem: Problem, rows: Uncertain, alpha: float) -> bool:
    """Whether the rows fill only a little of their features' boxes, and map linearly to them."""
    features = problem.model.features
    if features.linear is None or rows.at(alpha).width[:, ~rows.is_number].any():
        return False
    return not (features.columnwise and rows.shape.is_box)


class _Ascent:
    """Under folds a query sees only its fold's rows, though with the whole table's scaling."""

    def __init__(self, engine: Engine, loss: Loss, alpha: float) -> None:
        self.problem, self.data = problem, data = engine.folds.whole, engine.data
        self.loss, self.n_jobs = loss, engine.n_jobs
        self.sources = data.sources if data.one_table else None
        """If the queries are training rows and move with them, which ones."""
        self.X = _Rows(problem, data.X, problem.X, alpha)
        self.queries = self.X
        if self.sources is None:
            self.queries = _Rows(problem, data.X_test, problem.queries, alpha)
        self.tests = np.arange(len(data.X_test)) if self.sources is None else self.sources
        self.side = problem.task.side(alpha, self.sources)
        fewest, leaves_one_out = engine.folds.fewest_rows
        k, is_large = problem.k, len(self.tests) > MANY_ROWS
        spare = min(k + 2, SPARE_ROWS) if is_large else k + SPARE_ROWS
        self.width = min(k + spare, fewest - leaves_one_out)

    def _list(self, X: Floats, queries: Floats, lists: Indices) -> None:
        """Fill `lists` with each query's nearest rows as they now lie, and some to spare."""
        for train, every_test, _ in self.data.folds:
            train = np.arange(len(X)) if train is None else train
            memory = Memory(X[train], self.problem.metric, "auto")
            for some in chunks(len(every_test), CELLS // self.width):
                tests = every_test[some]
                own = None if self.data.own is None else self.data.own[tests]
                lists[tests] = train[
                    memory.nearest_rows(queries[tests], self.width, own, self.n_jobs)
                ]

    def _scored(self, layout: Layout) -> tuple[float, _Offsets]:
        """The loss of the real rule once the targets suit the fresh lists, and the state."""
        rows, weights, side = layout.rows, layout.weights(smooth=False), copy.copy(self.side)
        side.worths(rows, weights, None)
        loss = self.loss(IntervalArray(side.errors(rows, weights))).mid
        return loss, (self.X.offsets, self.queries.offsets[self.tests], side.state())

    def run(self, effort: float) -> _Offsets:
        """The offsets that gave the largest loss."""
        (n, d), m = self.X.centres.shape, len(self.tests)
        work = m * self.width * d + len(self.data.folds) * (n * d + WORK_PER_FOLD)
        steps = max(int(effort * min(STEPS, WORK / work)), FEWEST_STEPS * (effort > 0))
        room = float(np.median(self.X.room) + np.median(self.queries.room))
        room = room or float(self.X.room.max() + self.queries.room.max())
        worst, rows = None, np.empty((m, self.width), np.intp)
        for step in range(steps + 1):
            checkpoint()
            progress, X = step / max(steps, 1), self.X.features()
            queries = (X if self.queries is self.X else self.queries.features())[self.tests]
            if is_fresh := step % STEPS_PER_SEARCH == 0 or step == steps:
                self._list(X, queries, rows)
            layout = Layout(self.problem, X, queries, rows, room * between(SOFTNESS, progress))
            if is_fresh:
                found = self._scored(layout)
                worst = found if worst is None or found[0] > worst[0] else worst
            if step < steps:
                self._step(layout, progress)
        assert worst is not None
        return worst[1]

    def _step(self, layout: Layout, progress: float) -> None:
        """The targets take their step, and then the rows take theirs."""
        rows, stride = layout.rows, between(STRIDE, progress)
        worths = self.side.worths(rows, layout.weights(smooth=True), progress)
        on_rows, on_queries = np.zeros(layout.X.shape), np.empty(layout.queries.shape)
        for block in layout:
            attraction = block.smoothed.attraction(worths(block.some))
            pulls = block.directions(self.problem.metric) * attraction
            listed = rows[block.some].ravel()
            on_rows += np.array([np.bincount(listed, p.ravel(), len(on_rows)) for p in pulls]).T
            on_queries[block.some] = -pulls.sum(axis=2).T
        if self.queries is self.X:
            np.add.at(on_rows, self.tests, on_queries)
        else:
            self.queries.step(on_queries, stride)
        self.X.step(on_rows, stride)
