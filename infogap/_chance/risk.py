"""Draw the errors, bound the loss in each draw, and count the draws that miss the requirement.

Sampling cannot cover an error that is only known to be bounded, and a worst case overstates one
that is random. So noise is drawn, and the study's own errors are bounded on top of each draw.
"""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from interval import Interval, IntervalArray
from knn.core import Floats, Mask, chunks

from .._bounds.engine import Engine
from .._bounds.problem import Folds
from .._checks import checked_count, checked_number
from .._decisions.examiner import Examiner
from .._decisions.requirement import Requirement
from .._decisions.search import BOUNDS, new_search
from .._parallel.runner import checkpoint
from .._witness.draws import Draws
from .._witness.moves import engine_of
from .._witness.witness import Sample
from ..results import Risk
from ..uncertainty import Uncertain
from .binomial import chance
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

    shifts = plan.deviations * random.standard_normal((count, *plan.deviations.shape))
    rows = np.tile(np.arange(len(data.X_test)), count)
    queries = data.X_test.take(rows).moved(shifts.reshape(len(rows), -1))
    at_rest = Sample(*(np.broadcast_to(t, (count, *t.shape)) for t in own_errors.at_rest))
    sample = at_rest._replace(X_test=queries.centres.reshape(shifts.shape))
    losses = _simulated(folds, plan, sample, True)
    if not (plan.alpha.hi and (own_errors.moving or own_errors.wrong_labels)):
        return losses

    engine = Engine(folds, plan.effort * EFFORT, 1, False)
    return _with_own_errors(engine, plan, losses, queries, shifts)


def _with_own_errors(
    engine: Engine, plan: _Plan, losses: IntervalArray, queries: Uncertain, shifts: Floats
) -> IntervalArray:
    """The worst loss in each draw. It is at least `losses`, which has no error but the noise."""
    (count, size, _), requirement = shifts.shape, plan.requirement
    rows, budget = np.tile(np.arange(size), count), plan.budget_per_draw * count
    errors = engine.errors("certified", plan.alpha.hi, rows=rows, queries=queries)

    def bounded() -> tuple[IntervalArray, Mask]:
        upper = np.maximum(engine.loss(errors.reshape(count, size)).hi, losses.hi)
        worst = IntervalArray(losses.lo, upper)
        return worst, ~(requirement.is_met_by(worst) | requirement.is_broken_by(worst))

    worst, is_open = bounded()
    wanted = np.flatnonzero(is_open.repeat(size) & (errors.lo < (1 - 1e-9) * errors.hi))
    if 0 < (price := len(wanted) * BOUNDS[1].price) < budget:
        asked: Any = {"rows": rows[wanted], "queries": queries.take(wanted), "upper_only": True}
        errors[wanted] &= engine.with_effort(0).errors("tight", plan.alpha.hi, **asked)
        (worst, is_open), budget = bounded(), budget - price
    for draw in np.flatnonzero(is_open):
        if budget > 0:
            worst[draw], work = _examined(engine, shifts[draw], worst[draw], plan)
            budget -= work
    return worst


def _simulated(folds: Folds, plan: _Plan, sample: Sample, is_fixed: bool) -> IntervalArray:
    losses = folds.loss.of_floats(plan.simulation.errors(folds, sample, is_fixed))
    return losses if folds[0].task.has_verdicts else losses * ROUNDING


def _examined(
    engine: Engine, shifts: Floats, known: Interval, plan: _Plan
) -> tuple[Interval, float]:
    """A narrower enclosure of the worst loss in one draw, by the search of `Study.check`."""
    moved = engine_of(engine.data.moved(shifts), engine)
    search = new_search(Examiner(moved), plan.requirement)
    check = search.decide(plan.alpha)
    upper = min(known.hi, check.bound.hi)
    lower = max(known.lo, check.witness.loss_bound.lo if check.witness else 0)
    return Interval(min(lower, upper), upper), search.spent + len(engine.data.X)
