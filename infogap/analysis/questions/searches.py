"""Searches over α that take only a few passes over the rows, for where each pass is dear.

They may stop short of the best α. Whatever they return has been tried on all the rows.
"""

import math
from collections.abc import Callable
from decimal import Decimal

from ..._views.display import down, up
from ..._witness.witness import Witness

PASSES = 4
"""Tuned. A full search takes about four times as many, and gains about a hundredth more."""
_AIM = 0.995
"""Tuned: a guess falls this far short of the crossing, since only one that holds is of use."""
_CLOSE = 1.1
"""Tuned: a search takes up to twice the passes while its bracket is wider than this factor."""
_ROOM_TO_USE = 0.95
_MOST_TRIES = 8
_PAST_THE_LINE = 1.15
"""Tuned: a witness's loss grows ever more slowly, and only one that breaks is of use."""


def refined(bound_at: Callable[[float], float], start: float, allowed: float) -> float:
    """The largest α tried whose bound is at most `allowed`, or else `start`, which is proved.

    This is the secant method, from the points 0 and `start`.
    """
    below, proved, above = (0.0, bound_at(0)), (start, bound_at(start)), None
    misses = 0
    for passes in range(1, 2 * PASSES):
        (a, at_a), (b, at_b) = proved, above or below
        if passes >= PASSES and (above is None or b <= _CLOSE * a):
            break
        slope = (at_b - at_a) / (b - a)
        guess = _AIM * min(a + (allowed - at_a) / slope, 4 * a) if slope > 0 else 2 * a
        if guess <= a:  # The bound is a staircase, or has reached the requirement.
            guess = (a + b) / 2 if above else 1.1 * a
        if misses > 1:  # On a step just above the requirement, the secant would only creep.
            guess = min(guess, a + 0.8 * (b - a))
        if (bound := bound_at(guess)) <= allowed:
            below, proved, misses = proved, (guess, bound), 0
        else:
            above, misses = (guess, bound), misses + 1
    return proved[0]


def confirmed(bound_at: Callable[[Decimal], float], guess: float, allowed: float) -> Decimal:
    """An α near a sample's `guess` whose bound is at most `allowed`, as that at 0 is."""
    start = bound_at(Decimal(0))
    proved, at_proved, failed, at_failed = Decimal(0), start, math.inf, math.inf
    for _ in range(_MOST_TRIES):
        if (alpha := down(guess * _AIM**4)) <= proved:
            break
        if (bound := bound_at(alpha)) <= allowed:
            proved, at_proved = alpha, bound
        else:
            failed, at_failed = float(alpha), bound
        used, low = (at_proved - start) / (allowed - start), float(proved)
        if used > _ROOM_TO_USE or failed <= _CLOSE * low:
            break
        if failed == math.inf:
            guess = low / max(used, 0.25)
        else:  # The secant, which must not creep along either end.
            share = (allowed - at_proved) / (at_failed - at_proved)
            guess = low + (failed - low) * min(max(share, 0.25), 0.75 if low else 1)
    return proved


def breaking(
    witness_at: Callable[[Decimal], Witness], guess: float, start: float, allowed: float
) -> Witness | None:
    """Data whose loss is above `allowed`. The loss at α = 0 is `start`."""
    found = None
    for tries in range(1, 4):
        witness = witness_at(up(guess))
        if witness.loss_bound.lo > allowed:
            found = witness
        growth = _PAST_THE_LINE * max(allowed - start, 0) / max(witness.loss - start, 1e-300)
        if found is not None and (tries > 1 or growth > 0.8):
            break
        guess *= min(growth, 8)
    return found
