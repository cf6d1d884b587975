"""Searches for looser tolerances and for a more robust model.

They see a study only through a function from a proposal to its proved loss.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from interval import Interval
from knn.core import Floats

from .._horizon import Bracket, Scale
from .requirement import Requirement

Factors = dict[Hashable, float]

LAST_STEP = 1.1
"""The promise: no one factor can grow by this much."""

MOST_GROWTH = 2.0**20
"""A factor stops at this many times the robustness: its column hardly matters."""

TRADES = 8.0, 2.0
"""Tuned: in each round of trading, the most by which one factor may change."""

CLOSE = 0.005
"""Tuned: the relative accuracy with which all the factors are scaled to the requirement."""


def loosest_factors(
    columns: Sequence[Hashable],
    robustness: float,
    proved_loss: Callable[[Factors], Interval],
    requirement: Requirement,
) -> Factors:
    """Factors that meet the requirement, have a large product, and of which none can grow.

    The product is largest where each column costs the same: where to halve any one factor would
    save the same loss. So dear columns give room to cheap ones, and then all are scaled together.
    """

    @cache
    def loss_of(*factors: float) -> Interval:
        return proved_loss(dict(zip(columns, map(float, factors), strict=True)))

    def margin(factors: Floats) -> float:
        return requirement.margin(loss_of(*factors))

    def scaled_to_fit(factors: Floats) -> Floats:
        bracket = Bracket(Scale(1, math.inf), margin(0 * factors), 1, 1 / 64)
        while bracket.width > CLOSE and bracket.holds < 64:
            scale = bracket.proposal(CLOSE)
            bracket.tell(scale, margin(np.minimum(scale * factors, most)))
        return np.minimum(bracket.holds * factors, most)

    most, each = MOST_GROWTH * robustness, np.eye(len(columns), dtype=bool)
    best = np.full(len(columns), robustness)
    # Refined bounds need not nest, and a count of faults does not shrink with the factors.
    if margin(best) < 0 and not (best := scaled_to_fit(best)).all():
        raise ValueError("the requirement leaves no room for error beside the faults")
    for limit in TRADES if len(columns) > 1 else ():
        costs = np.array([margin(np.where(one, best / 2, best)) for one in each]) - margin(best)
        if not (costs > 0).any():
            break
        usual = costs[costs > 0].mean()
        traded = scaled_to_fit(best * (usual / costs.clip(usual / limit, usual * limit)))
        if not traded.all() or np.log(traded / best).sum() <= 0:
            break
        best = traded

    # The promise is about the final factors, so the last pass over the columns changes none.
    before = None
    while best is not before:
        before = best
        for one in each:
            step = LAST_STEP
            while best[one] * step <= most and margin(trial := best * step**one) >= 0:
                best, step = trial, step * step
    return dict(zip(columns, best.tolist(), strict=True))


class Design(NamedTuple):
    """The choices that `best_design` makes."""

    k: int
    weights: Any
    columns: tuple[Hashable, ...]


LADDER = (1, 2, 3, 4, 5, 7, 10, 14, 20, 28, 40, 56, 80, 112, 160)
"""Tuned: the k to try. The loss changes slowly with a large k."""

JUDGED_ROWS = 1000
"""Tuned: on a larger table, designs are compared on a sample of this size."""

MOST_GROUPS = 24
"""Tuned: among more columns than this, they are dropped in groups."""


def best_design(
    start: Design,
    droppable: Sequence[Hashable],
    most_k: int,
    proved_losses: Callable[[Design, list[int]], Sequence[float]],
) -> Design:
    """Choose k, the columns and the weights in turn, wherever that lowers the proved loss.

    `proved_losses(design, ks)` gives the upper bound for each of `ks`.
    """
    known: dict[Design, float] = {}

    def costs(design: Design, ks: list[int]) -> list[float]:
        if new := [k for k in ks if design._replace(k=k) not in known]:
            losses = zip(new, proved_losses(design, new), strict=True)
            known.update({design._replace(k=k): loss for k, loss in losses})
        return [known[design._replace(k=k)] for k in ks]

    def cost(design: Design) -> float:
        return costs(design, [design.k])[0]

    def with_best_k(design: Design) -> Design:
        """Walk along the ladder while the best of a few steps either way is at their edge."""
        lower = [k for k in LADDER if k < design.k][-2:]
        ks = [design.k, *lower, *[k for k in LADDER if design.k < k <= most_k][:2]]
        best = design._replace(k=ks[int(np.argmin(costs(design, ks)))])
        return with_best_k(best) if design.k != best.k in (min(ks), max(ks)) else best

    def without(design: Design, group: Sequence[Hashable]) -> Design:
        kept = tuple(column for column in design.columns if column not in group)
        # The other columns reach no feature, and the model needs one.
        return design if set(droppable).isdisjoint(kept) else design._replace(columns=kept)

    def with_fewer_columns(base: Design, groups: list[Sequence[Hashable]]) -> Design:
        """Leaves the `groups` in the order of what it costs to drop each alone."""
        groups.sort(key=lambda group: cost(without(base, group)))
        best = base
        for group in groups:
            if cost(without(base, group)) < cost(base):
                best = min(best, without(best, group), key=cost)
        return best

    size = -(-len(droppable) // MOST_GROUPS) or 1
    groups = [droppable[i : i + size] for i in range(0, len(droppable), size)]
    best = with_fewer_columns(with_best_k(start), groups)
    # The columns that came closest to being dropped get a second chance.
    closest = [group for group in groups if group[0] in best.columns][:3]
    best = with_fewer_columns(best, closest)
    best = min(best, *(best._replace(weights=w) for w in ("uniform", "distance")), key=cost)
    best = with_best_k(best)
    return best._replace(weights=start.weights) if best.k == 1 else best  # One row has all weight.
