"""The worst that a study's own errors can do on top of each draw of noise.

A search in each draw would be slow, so the draws are bounded together. They are also much alike:
data that break the requirement in one of them, moved into the others, mostly break it there too.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from interval import Interval, IntervalArray
from knn.core import Floats, Indices

from .._bounds.engine import Engine
from .._decisions.examiner import Examiner
from .._decisions.requirement import Requirement
from .._decisions.search import BOUNDS, new_search
from .._witness.moves import engine_of
from .._witness.witness import Sample, Witness
from ..uncertainty import Uncertain


def with_noise(rows: Uncertain, shifts: Floats) -> Uncertain:
    """The `rows` in each draw of `shifts`, (draws, rows, columns), one draw after another."""
    copies = rows.take(np.tile(np.arange(len(rows)), len(shifts)))
    return copies.moved(shifts.reshape(len(copies), -1))


class WorstLosses:
    """`simulated` gives the model's loss in each draw of the test inputs, with a sample's other
    tables. The `budget` counts certified bounds of single rows."""

    def __init__(
        self,
        engine: Engine,
        alpha: Interval,
        requirement: Requirement,
        shifts: Floats,
        simulated: Callable[[Sample, Floats], IntervalArray],
        budget: float,
    ) -> None:
        self.engine, self.alpha, self.requirement = engine, alpha, requirement
        self.shifts, self.simulated, self.budget = shifts, simulated, budget
        self.lower, self.upper = np.zeros(len(shifts)), np.full(len(shifts), np.inf)
        self._carrying_pays = True

    def above(self, losses: IntervalArray) -> IntervalArray:
        """The worst loss in each draw, given its `losses` with no error but the noise."""
        (count, size, _), engine, alpha = self.shifts.shape, self.engine, self.alpha.hi
        rows, queries = np.tile(np.arange(size), count), with_noise(engine.data.X_test, self.shifts)
        errors = engine.errors("certified", alpha, rows=rows, queries=queries)
        self.lower[:] = losses.lo
        self._cap(errors, losses)
        # If the requirement fails, one witness may save all the tight bounds.
        first = self._open()[:1]
        self._examine(first)
        is_open = np.isin(np.arange(count), self._open())
        wanted = np.flatnonzero(is_open.repeat(size) & (errors.lo < (1 - 1e-9) * errors.hi))
        if 0 < (price := len(wanted) * BOUNDS[1].price) < self.budget:
            asked: Any = {"rows": rows[wanted], "queries": queries.take(wanted), "upper_only": True}
            errors[wanted] &= engine.with_effort(0).errors("tight", alpha, **asked)
            self._cap(errors, losses)
            self.budget -= price
        self._examine(np.setdiff1d(self._open(), first))
        return self._enclosures()

    def _enclosures(self) -> IntervalArray:
        return IntervalArray(np.minimum(self.lower, self.upper), self.upper)

    def _open(self) -> Indices:
        worst, requirement = self._enclosures(), self.requirement
        return np.flatnonzero(~(requirement.is_met_by(worst) | requirement.is_broken_by(worst)))

    def _cap(self, errors: IntervalArray, losses: IntervalArray) -> None:
        bounds = self.engine.loss(errors.reshape(len(losses), -1))
        self.upper = np.minimum(self.upper, np.maximum(bounds.hi, losses.hi))

    def _examine(self, draws: Indices) -> None:
        """Put each to the search of `Study.check`, unless an earlier one has settled it."""
        for draw in draws:
            if self.budget <= 0 or draw not in self._open():
                continue
            moved = engine_of(self.engine.data.moved(self.shifts[draw]), self.engine)
            search = new_search(Examiner(moved), self.requirement)
            check = search.decide(self.alpha)
            self.budget -= search.spent + len(moved.data.X)
            self.upper[draw] = min(self.upper[draw], check.bound.hi)
            if check.witness is not None:
                reached = self.engine.loss.of_floats(check.witness.errors)
                self.lower[draw] = max(self.lower[draw], reached.lo)
                if self._carrying_pays and self.requirement.is_broken_by(reached):
                    self._carry(check.witness)

    def _carry(self, witness: Witness) -> None:
        """Score each open draw on the data nearest to the witness that its errors allow."""
        if not (draws := self._open()).size:
            return
        shifts, alpha, sample = self.shifts[draws], witness.alpha, witness._sample
        rows = with_noise(self.engine.data.X_test, shifts)
        if rows.shared is not None and witness._hint is not None:
            rows = rows.shared.fixed(alpha, witness._hint[None])
        queries = rows.nearest(alpha, np.tile(sample.X_test, (len(draws), 1)))
        with suppress(ValueError):  # They may lie outside the domain of one of the model's steps.
            losses = self.simulated(sample, queries.reshape(shifts.shape))
            self.lower[draws] = np.maximum(self.lower[draws], losses.lo)
        self._carrying_pays = len(self._open()) < len(draws)
