"""The loss of a study from both sides: a bound above it, and witnesses below."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from interval import Interval, IntervalArray

from .. import equations
from .._bounds.certified import Bounds
from .._bounds.engine import Engine
from .._bounds.shared import Total, total
from .._horizon import TOLERANCE
from .._witness.adversary import Adversary
from .._witness.witness import Sample, score
from .requirement import Requirement

SHARED_TOLERANCE = 1e-2
"""Tuned: relative, on a robustness under shared errors, whose bounds are no finer than that."""

SAMPLE = 200
"""Tuned: the test rows that are looked at for ties."""


class Constant(NamedTuple):
    """The best constant answer for the training rows, and its loss on the scored rows."""

    answer: Any
    loss: float


class Examiner:
    """Puts a study's questions to its engine and its adversary."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.loss, self.adversary = engine, engine.loss, Adversary(engine, engine.loss)

    def total(
        self,
        bounds: Bounds,
        alpha: float,
        errors: IntervalArray | None,
        requirement: Requirement | None = None,
        *,
        k: int | None = None,
    ) -> Total:
        """The loss of the rows' `errors` at α, narrowed by whatever they share, but no further
        than `requirement` needs."""
        is_enough = requirement.is_met_by if requirement else None
        return total(self.engine, self.loss, bounds, alpha, errors, is_enough, k=k)

    def totals(
        self,
        bounds: Bounds,
        alphas: Sequence[float],
        errors: IntervalArray,
        ks: Sequence[int | None] | None = None,
    ) -> IntervalArray:
        """`total` for each line of `errors`, which has its own α and k."""
        if not self.engine.data.shared:
            return self.loss(errors)
        lines = zip(alphas, errors, ks or [None] * len(alphas), strict=True)
        return IntervalArray([self.total(bounds, a, e, k=k).bound for a, e, k in lines])

    def bound(self, bounds: Bounds, alpha: float, requirement: Requirement | None = None) -> Total:
        return self.total(bounds, alpha, None, requirement)

    def loss_at_rest(self) -> float:
        """That of the user's own model on the data as given."""
        data = self.engine.data
        return score(self.engine, self.loss, data, 0, Sample.at_rest(data), None).loss

    def best_constant(self) -> Constant:
        y, truth = self.engine.first.task.at_rest(self.engine.data)
        answer = self.loss.best_constant(y)
        answers = np.fromiter([answer] * len(truth), y.dtype, len(truth))
        return Constant(answer, self.loss.of_floats(self.loss.crisp_errors(answers, truth)).mid)

    def share_left_open_by_ties(self) -> float:
        """Of a sample of test rows, those whose error on exact data depends on how a model that
        does not share ties breaks them."""
        data = self.engine.data
        if data.model.shares_ties or not data.points.all():
            return 0
        rows = np.arange(0, len(data.X_test), -(-len(data.X_test) // SAMPLE))
        errors = self.engine.errors("certified", 0, rows=rows)
        return float(np.mean(errors.width > 1e-6 * errors.hi.max()))

    def robustness(self, bounds: Bounds, requirement: Requirement) -> float | None:
        if requirement.is_met_by(self.loss.possible):
            return math.inf
        errors_at = self.engine.error_function(bounds, upper_only=True)

        def merit(alpha: float) -> Interval:
            return requirement.merit(self.total(bounds, alpha, errors_at(alpha), requirement).bound)

        tolerance = SHARED_TOLERANCE if self.engine.data.shared else TOLERANCE
        return equations.robustness(merit, requirement.level, self.engine.first.scale, tolerance)

    def opportuneness(self, bounds: Bounds, windfall: Requirement) -> float | None:
        errors_at = self.engine.error_function(bounds)

        def merit(alpha: float) -> Interval:
            return windfall.merit(self.loss(errors_at(alpha)))

        return equations.opportuneness(merit, windfall.level, self.engine.first.scale)
