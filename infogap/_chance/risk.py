"""Draw the errors, bound the loss in each draw, and count the draws that miss the requirement.

Sampling cannot cover an error that is only known to be bounded, and a worst case overstates one
that is random. So noise is drawn, and the study's own errors are bounded on top of each draw.
"""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from interval import Interval, IntervalArray
from knn.core import Floats, chunks

from .._bounds.engine import Engine
from .._bounds.problem import Folds
from .._checks import checked_count, checked_number
from .._decisions.requirement import Requirement
from .._parallel.runner import checkpoint
from .._witness.draws import Draws
from .._witness.witness import Sample
from ..results import Risk
from .binomial import chance
from .own_errors import WorstLosses, with_noise
from .simulation import Simulation

MOST_DRAWS = 10**6

CELLS, MOST_AT_ONCE = 2**21, 125
"""Tuned: the drawn cells that are held at once, and the most draws in a batch."""

BUDGET, EFFORT = 6e7, 0.1
"""Tuned: at `effort=1`, the work on draws that their first bounds leave open, in certified bounds
of single rows, and the effort that goes into each."""

ROUNDING = Interval(1 - 2.0**-30, 1 + 2.0**-30)
"""A regressor's loss is widened by this factor, since its predictions are rounded."""


class _Plan(NamedTuple):
    """All that a worker needs beside the data."""

    alpha: Interval
    requirement: Requirement
    deviations: Floats | None
    seed: int
    effort: float
    budget_per_draw: float
    simulation: Simulation


def risk(
    engine: Engine,
    alpha: Interval,
    requirement: Requirement,
    deviations: Floats | None,
    draws: int,
    confidence: object,
    seed: int,
) -> Risk:
    """See `Study.risk`. `deviations` has the noise in each cell of the test inputs."""
    data, level = engine.data, checked_number(confidence, "confidence", most=1)
    if not 0 < level.lo <= level.hi < 1:
        raise ValueError(f"confidence must be above 0 and below 1, not {confidence}")
    if isinstance(draws, bool) or not isinstance(draws, Integral) or not 1 <= draws <= MOST_DRAWS:
        raise ValueError(f"draws must be a whole number from 1 to {MOST_DRAWS:,}, not {draws!r}")
    checked_count(seed, "seed", 2**64)
    budget = BUDGET * engine.effort / draws
    plan = _Plan(alpha, requirement, deviations, seed, engine.effort, budget, Simulation())
    is_fixed = deviations is not None or Draws(data, alpha.lo).only_new_readings
    rows = len(data.X_test) + len(data.X) * (not is_fixed)
    width = max(len(data.columns), engine.first.X.values.shape[1], engine.first.k)
    batches = [range(draws)[s] for s in chunks(draws, min(CELLS // (rows * width), MOST_AT_ONCE))]
    found = engine.map(_losses, batches, [len(b) * len(data.X_test) for b in batches], plan)
    losses: Any = np.concatenate(found)
    met = int(np.sum(requirement.is_met_by(losses)))
    missed = int(np.sum(requirement.is_broken_by(losses)))
    return Risk(chance(missed, draws - met, draws, level), losses, met, missed)


def _losses(folds: Folds, batch: range, plan: _Plan) -> IntervalArray:
    """Each batch has its own stream of random numbers, so no result depends on the workers."""
    checkpoint()
    random, data, count = np.random.default_rng([plan.seed, batch.start]), folds.data, len(batch)
    own_errors = Draws(data, plan.alpha.lo)
    if plan.deviations is None:
        sample = own_errors.take(random, count)
        return _simulated(folds, plan, sample, own_errors.only_new_readings)

    def simulated(sample: Sample, queries: Floats) -> IntervalArray:
        tables = Sample(*(np.broadcast_to(t, (len(queries), *t.shape)) for t in sample))
        return _simulated(folds, plan, tables._replace(X_test=queries), True)

    shifts = plan.deviations * random.standard_normal((count, *plan.deviations.shape))
    queries = with_noise(data.X_test, shifts).centres.reshape(shifts.shape)
    losses = simulated(own_errors.at_rest, queries)
    if not (plan.alpha.hi and (own_errors.moving or own_errors.wrong_labels)):
        return losses

    engine, budget = Engine(folds, plan.effort * EFFORT, 1, False), plan.budget_per_draw * count
    worst = WorstLosses(engine, plan.alpha, plan.requirement, shifts, simulated, budget)
    return worst.above(losses)


def _simulated(folds: Folds, plan: _Plan, sample: Sample, is_fixed: bool) -> IntervalArray:
    losses = folds.loss.of_floats(plan.simulation.errors(folds, sample, is_fixed))
    return losses if folds[0].task.has_verdicts else losses * ROUNDING
