"""Where the errors that the rows share do most harm, judged on real readings. No proof rests on it.

A bound can be wide where no harm is done: for a harmless input that fails, or at a drift under
which some rows tie. So here each point is tried with a few readings in every row, and each row
counts with its worst.
"""

from dataclasses import replace

import numpy as np

from knn.core import Floats

from .._arrays import or_empty
from .._bounds.covering import has_image, parts
from .._bounds.engine import Engine
from .._bounds.shared.search import ALL_ALIKE
from ..losses import Loss
from ..uncertainty.shared import Shared

ROWS, READINGS = 300, 8
"""Tuned: the test rows on which a choice is tried, and the readings in each."""

SWAPS = 500
"""Tuned: at `effort=1`, the most choices that are tried by swapping one column for another."""


CLEARLY = 1.02
"""Tuned: a drift replaces the one that the bounds suggest if it scores this much worse."""


def worst_point(engine: Engine, loss: Loss, shared: Shared, alpha: float, start: Floats) -> Floats:
    """The worst point that was found, setting out from `start`."""
    rng, is_choice = np.random.default_rng(0), shared.trait("is_choice", alpha)
    rows = np.sort(rng.permutation(len(shared.own))[:ROWS]).repeat(READINGS)
    sample, scores = shared.take(rows), {}
    # A third of the readings lie at an end of their range.
    offsets = rng.uniform(-1.5, 1.5, sample.own.values.shape).clip(-1, 1)

    def score(point: Floats) -> float:
        if (key := point.tobytes()) not in scores:
            moved = sample.fixed(alpha, point[None])
            readings = or_empty(moved.member(alpha, offsets))
            queries = replace(moved.without_radii(), values=readings)
            errors = np.zeros(len(shared.own))
            usable = has_image(engine.data.model.features, queries)
            if (at := np.flatnonzero(usable)).size:
                found = engine.errors("nominal", 0, rows=rows[at], queries=queries.take(at))
                np.maximum.at(errors, rows[at], np.nan_to_num(found.mid))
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
