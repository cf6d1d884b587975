"""Searches that try real readings with the crisp rule. No proof rests on them."""

from dataclasses import replace

import numpy as np

from knn.core import Floats, Indices

from .._arrays import or_empty
from .._bounds.covering import has_image, parts
from .._bounds.engine import Engine
from .._bounds.shared.search import ALL_ALIKE
from ..losses import Loss
from ..uncertainty import Uncertain
from ..uncertainty.shared import Shared

ROWS, READINGS = 300, 8
"""Tuned: the test rows on which a choice is tried, and the readings in each."""

SWAPS = 500
"""Tuned: at `effort=1`, the most choices that are tried by swapping one column for another."""


CLEARLY = 1.02
"""Tuned: a drift replaces the one that the bounds suggest if it scores this much worse."""

ROUNDS, GAIN = 32, 0.002
"""Tuned: the most readings that are tried in every row, and the share that each must add."""


def _random_offsets(rng: np.random.Generator, rows: Uncertain) -> Floats:
    """A third of them lie at an end of their range."""
    return rng.uniform(-1.5, 1.5, rows.values.shape).clip(-1, 1)


def _errors(engine: Engine, tests: Indices, rows: Uncertain, readings: Floats) -> Floats:
    """The errors of the `tests` if their `rows` read so, or 0 where the model has no answer."""
    queries = replace(rows.without_radii(), values=or_empty(readings))
    errors = np.zeros(len(tests))
    if (at := np.flatnonzero(has_image(engine.data.model.features, queries))).size:
        errors[at] = engine.errors("nominal", 0, rows=tests[at], queries=queries.take(at)).mid
    return np.nan_to_num(errors)


def worst_readings(engine: Engine, rows: Uncertain, alpha: float, start: Floats) -> Floats:
    """For each of the test `rows`, the worst of its reading in `start` and a few random ones.

    These reach beyond the nearest rows, which are all that a gradient knows of. That pays where
    few columns move, and elsewhere the search ends at once.
    """
    rng, tests, worst = np.random.default_rng(0), np.arange(len(rows)), start
    errors = _errors(engine, tests, rows, start)
    for _ in range(ROUNDS):
        readings = rows.member(alpha, _random_offsets(rng, rows))
        gains = (_errors(engine, tests, rows, readings) - errors).clip(0)
        worst = np.where(gains[:, None] > 0, readings, worst)
        with np.errstate(over="ignore"):
            errors += gains
            if gains.sum() <= GAIN * errors.sum():
                break
    return worst


def worst_point(engine: Engine, loss: Loss, shared: Shared, alpha: float, start: Floats) -> Floats:
    """Where the errors that the rows share do most harm, setting out from `start`.

    A bound can be wide where no harm is done: for a harmless input that fails, or at a drift under
    which some rows tie. So each point is tried with a few readings in every row, and each row
    counts with its worst.
    """
    rng, is_choice = np.random.default_rng(0), shared.trait("is_choice", alpha)
    rows = np.sort(rng.permutation(len(shared.own))[:ROWS]).repeat(READINGS)
    sample, scores = shared.take(rows), {}
    offsets = _random_offsets(rng, sample.own)

    def score(point: Floats) -> float:
        if (key := point.tobytes()) not in scores:
            moved, errors = sample.fixed(alpha, point[None]), np.zeros(len(shared.own))
            np.maximum.at(errors, rows, _errors(engine, rows, moved, moved.member(alpha, offsets)))
            scores[key] = float(loss.of_floats(errors).mid)
        return scores[key]

    if not is_choice.all():
        box = shared.whole(alpha).outer
        drift = max(np.where(is_choice, start, ALL_ALIKE[:, None].clip(box.lo, box.hi)), key=score)
        start = drift if score(drift) > CLEARLY * score(start) else start
    if not is_choice.any():
        return start

    def best_of(points: Floats) -> Floats:
        return max(shared.around(alpha, np.where(is_choice, points, start)).mid, key=score)

    # The parts name every choice if there are few. Otherwise swaps go on from the best of them.
    best = best_of(np.vstack([start, parts(shared, alpha).mid]))
    most, finest = len(scores) + SWAPS * engine.effort, shared.trait("finest", alpha)
    for unknown in np.tile(np.flatnonzero(is_choice), 2):
        if len(scores) < most:
            cells = np.arange(-1, 1, finest[unknown])[:, None]
            best = best_of(np.where(np.arange(len(best)) == unknown, cells, best))
    return best
