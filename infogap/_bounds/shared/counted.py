"""The way to bound a part when training labels may be wrong too: they are counted jointly."""

import math
from typing import Any

import numpy as np

from interval import Interval, IntervalArray
from knn.core import Indices, encoded

from ...losses import LabelLoss, Score
from ..covering import has_image, settled
from ..engine import Batch
from ..problem import Folds
from ..tasks import Classification
from ..tight import listing
from ..wrong_labels import Contest, Needs, most_wrong
from .ways import DOMINANCE_PER_ROW, Certified

ROUNDS, FEWEST_ROUNDS = 200, 20
"""Tuned: the rounds of `most_wrong` at `effort=1`, on a small table and on the largest."""

CELLS = 2e7
"""Tuned: at `effort=1`, the candidates that all the rounds together may handle."""

CELLS_PER_ROW = 300
"""Tuned: so many of those cost as much as one certified row."""


class Counted(Certified):
    def bounded(
        self, parts: IntervalArray, outer: IntervalArray
    ) -> tuple[IntervalArray, IntervalArray]:
        engine, errors = self.engine, outer.copy()
        count, losses = engine.data.wrong_labels_at(self.alpha), self.loss(errors)
        for i, part in enumerate(parts):
            queries = self.shared.confined(self.alpha, part[None])
            if self.shared.kinds and not has_image(engine.data.model.features, queries).all():
                continue
            batches = [
                b._replace(queries=queries.take(b.places)) for b in engine.batches("certified")
            ]
            found = engine.gathered(_contests, batches, self.alpha, self.k, count)
            for places, narrower, _ in found:
                errors[i, places] &= narrower
            needs = Needs.joined([needs for *_, needs in found])
            losses[i] = self._loss(errors[i], needs.take(errors[i].hi[needs.tests] > 0), count)
            self.work += len(queries) * DOMINANCE_PER_ROW
        return errors, losses

    def _most(self, needs: Needs, worths: Any, count: int) -> float:
        rounds = min(ROUNDS, max(FEWEST_ROUNDS, CELLS / (needs.gains.size + 1)))
        rounds = max(int(rounds * self.engine.effort), FEWEST_ROUNDS)
        self.work += rounds * (needs.gains.size + 1000) / CELLS_PER_ROW
        return most_wrong(needs, worths, count, rounds)

    def _loss(self, errors: IntervalArray, needs: Needs, count: int) -> Interval:
        """The loss of `errors`, if only some of the rows in `needs` can be wrong at once."""
        loss, alone, upper = self.loss, self.loss(errors), errors.hi.copy()
        assert isinstance(loss, LabelLoss)
        upper[needs.tests] = 0
        if isinstance(loss, Score):  # It is no sum, but depends on two counts. Each is bounded.
            groups = [loss.members[needs.tests], ~loss.members[needs.tests]]
        else:
            worths = _worths(loss)[needs.tests]
            groups = [worths > 0]
            if len(np.unique(worths[worths > 0])) > 1:
                most = loss(IntervalArray(upper)) + self._most(needs, worths, count)
                return Interval(alone.lo, min(alone.hi, most.hi))
        for group in map(needs.take, groups):  # Rows that count alike go wrong in whole numbers.
            most_rows = self._most(group, np.ones(len(group.tests)), count)
            upper[group.tests[: math.floor(most_rows)]] = 1
        return Interval(alone.lo, loss(IntervalArray(upper)).hi)


def _worths(loss: LabelLoss) -> Any:
    """Upper bounds on the weights of a loss that is a sum. A row's class sets its own."""
    codes = encoded(loss.truth, "y_test")[1]
    firsts = np.unique(codes, return_index=True)[1]
    return np.array([loss(IntervalArray(1.0 * (np.arange(len(codes)) == i))).hi for i in firsts])[
        codes
    ]


def _contests(
    folds: Folds, batch: Batch, alpha: float, k: int, count: int
) -> list[tuple[Indices, IntervalArray, Needs]]:
    """For some test rows at a time: their places, errors and needs, numbered as in the study."""
    assert batch.queries is not None
    problem, found = folds[batch.fold].asked(batch.queries, batch.tests), []
    task, train = problem.task, folds.data.folds[batch.fold].train
    assert isinstance(task, Classification)
    for case in listing.cases(problem, np.arange(len(batch.places)), alpha, k):
        contest = Contest(task, settled(problem, case))
        errors = task.errors(case.tests, alpha, contest.possible(count))
        needs = contest.needs(count)
        rows = needs.rows if train is None else train[needs.rows]
        needs = needs._replace(tests=batch.places[needs.tests], rows=rows)
        found.append((batch.places[case.tests], errors, needs))
    return found
