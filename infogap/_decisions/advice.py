"""Greedy searches for looser tolerances and for a more robust model.

They see a study only through a function from a proposal to its proved loss.
"""

import heapq
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from interval import Interval

Factors = dict[Hashable, float]

LAST_STEP = 1.1
"""The promise: no one factor can grow by this much."""

FIRST_STEP = 1.5
"""Tuned: larger steps cost fewer trials, and share the room less evenly."""

HEADROOM = 4
"""Tuned: the search starts this far inside the robustness, so that the columns can trade."""

MOST_GROWTH = 2.0**20
"""A factor stops at this many times the robustness: its column hardly matters."""


def loosest_factors(
    columns: Sequence[Hashable],
    robustness: float,
    proved_loss: Callable[[Factors], Interval],
    is_enough: Callable[[Interval], bool],
) -> Factors:
    """Grow the factor that costs the least loss, in ever smaller steps, until none can grow.

    That spends the room evenly, and so makes the product of the factors large.
    """
    factors = dict.fromkeys(columns, robustness / HEADROOM)
    if not is_enough(loss := proved_loss(factors)):  # Refined bounds need not nest.
        factors = dict.fromkeys(columns, robustness)

    def grow(step: float) -> bool:
        """Costs seldom fall, so only the cheapest of the last ones is worked out anew."""
        nonlocal factors, loss
        # Of equally cheap columns, as under a stepped loss, the least grown goes first.
        queue, before = sorted((0.0, factors[c], place) for place, c in enumerate(columns)), factors
        priced: set[int] = set()
        while queue:
            _, factor, place = heapq.heappop(queue)
            trial = factors | {columns[place]: factor * step}
            if factor * step > MOST_GROWTH * robustness or not is_enough(new := proved_loss(trial)):
                continue
            cost = new.hi - loss.hi if new.hi > loss.hi else 0.0
            if not queue or cost <= queue[0][0] or place in priced:
                factors, loss = trial, new
                priced.clear()
            else:
                priced.add(place)
            heapq.heappush(queue, (cost, factors[columns[place]], place))
        return factors is not before

    grow(FIRST_STEP)
    while grow(LAST_STEP):  # The promise is about the final factors, so the last pass changes none.
        pass
    return factors


class Design(NamedTuple):
    """The choices that `best_design` makes."""

    k: int
    weights: Any
    columns: tuple[Hashable, ...]


LADDER = (1, 2, 3, 4, 5, 7, 10, 14, 20, 28, 40, 56, 80, 112, 160)
"""Tuned: the k to try. The loss changes slowly with a large k."""

ROUNDS = 3
"""Tuned."""

MOST_GROUPS = 24
"""Tuned: among more columns than this, they are dropped in groups."""


def best_design(
    start: Design,
    droppable: Sequence[Hashable],
    most_k: int,
    proved_losses: Callable[[Design, list[int]], Sequence[float]],
) -> Design:
    """Choose k, the weights and the columns in turn, while that lowers the proved loss.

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
        near = (k for k in LADDER if design.k / 2 - 2 <= k <= min(most_k, 2 * design.k + 4))
        ks = list(dict.fromkeys([design.k, *near]))
        best = design._replace(k=ks[int(np.argmin(costs(design, ks)))])
        return with_best_k(best) if design.k != best.k in (min(ks), max(ks)) else best

    def without(design: Design, group: Sequence[Hashable]) -> Design:
        kept = tuple(column for column in design.columns if column not in group)
        return design._replace(columns=kept) if kept else design

    best = start
    for _ in range(ROUNDS):
        before = best
        for weights in dict.fromkeys([best.weights, "uniform", "distance"]):
            best = min(best, with_best_k(best._replace(weights=weights)), key=cost)
        left = [column for column in best.columns if column in droppable]
        size = -(-len(left) // MOST_GROUPS) or 1
        groups = [left[i : i + size] for i in range(0, len(left), size)]
        base = best
        for group in sorted(groups, key=lambda group: cost(without(base, group))):
            if cost(without(base, group)) < cost(base):
                best = min(best, without(best, group), key=cost)
        if best == before:
            break
    return best
