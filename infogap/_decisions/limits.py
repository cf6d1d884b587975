"""The search over all α: close in on the true robustness from both sides.

One bracket says where to try the next proof, and another where to attack next. The wider of the
two always gets the next step, until both are narrow or the budget is spent.
"""

import math

import numpy as np

from .._bounds.certified import Bounds
from .._bounds.shared import next_step
from .._horizon import Bracket, last_holding
from ..results import Limits
from .search import Search

# All these constants are tuned. A width is the logarithm of the ratio of two α.

PILOT_ROWS = 2000
"""On a table with many more rows, a sample of this size proposes the first α."""
USUAL_GAP = 1.7
"""The first attack is this far beyond the α that certified bounds prove."""
COARSE = 0.1
"""The width to which a rung narrows its bracket before the next takes over."""
FINEST_PROOF, FINEST_ATTACK = 0.004, 0.01
"""The widths at which tight proofs end, and attacks."""
PROOF_SHARE, ATTACK_SHARE = 0.02, 0.08
"""Nor need they be narrower than these shares of the gap between the proved and the broken α."""


def limits(search: Search, bounds: Bounds, attacks: bool = True) -> Limits:
    if not search.requirement.is_met_by(search.examiner.loss.possible):
        search.allow(search.budget)
        sides: list[_Proofs | _Attacks] = [_Proofs(search, search.top_rung(bounds))]
        sides += [_Attacks(search)] if attacks else []
        while sides := [side for side in sides if not side.is_over]:
            for side in sides:
                side.bracket.narrow(*side.ends)
            max(sides, key=lambda side: side.bracket.width).step()
        search.confirm()
    return search.record.limits


class _Side:
    def __init__(self, search: Search) -> None:
        self.search, self.scale = search, search.engine.first.scale

    @property
    def ends(self) -> tuple[float, float]:
        found = self.search.record.limits
        return found.proved or 0.0, found.broken

    @property
    def gap(self) -> float:
        """The width between the proved and the broken α, or a usual one while that is unknown."""
        proved, broken = self.ends
        return min(math.log(broken / proved), 1) if 0 < proved < broken < math.inf else 0.5

    def start_at(self, first: float) -> None:
        at_zero = self.search.requirement.margin(self.search.record.loss(0))
        gentle = self.scale.gentle
        self.bracket = Bracket(self.scale, at_zero, first or gentle, 1e-12 * gentle)
        self.bracket.narrow(*self.ends)

    def proposal(self, tolerance: float, is_attack: bool) -> float:
        """A count of faults steps with α. Attack at such a step, and prove just short of one."""
        alpha, holds = self.bracket.proposal(tolerance), self.bracket.holds
        data, starts = self.search.engine.data, (alpha, (alpha + holds) / 2, holds)
        steps = [step for start in starts if (step := next_step(data, start)) < math.inf]
        short = [math.nextafter(step, 0) for step in steps]
        each = steps + short if is_attack else short + steps
        return next((at for at in each if holds < at < self.bracket.fails), alpha)


class _Proofs(_Side):
    def __init__(self, search: Search, top: int) -> None:
        """Some α above 0 is proved at once if certified bounds can prove any, whatever the cost."""
        super().__init__(search)
        self.rung, self.top = 0, top
        self.finest = max(search.finest, FINEST_PROOF if top else 0)
        self.is_over = not any(search.bound(0, rung) >= 0 for rung in range(top + 1))
        if not self.is_over:
            self.start_at(self._pilot())
            while self.bracket.width > COARSE:
                if self.bracket.holds and search.left < search.budget / 2:
                    break
                self._try(self.finest)

    def step(self) -> None:
        search, proved, width = self.search, self.ends[0], self.bracket.width
        tolerance = max(self.finest, PROOF_SHARE * self.gap * (self.top > 0))
        may_climb = self.rung < self.top and self.gap > self.finest and width <= COARSE
        if may_climb and 3 * search.price_of_bound(proved, self.rung + 1) < search.left:
            self.rung = self.rung + 1 if search.has_separate_rows else self.top
            self.start_at(proved * math.exp(self.gap / 2))
        elif width <= tolerance or search.price_of_bound(proved, self.rung) > search.left:
            self.is_over = True
        else:
            self._try(tolerance)

    def _try(self, tolerance: float) -> None:
        alpha = self.proposal(tolerance, is_attack=False)
        self.bracket.tell(alpha, self.search.bound(alpha, self.rung))
        if self.bracket.may_never_fail and self.search.bound(math.inf) >= 0:
            self.bracket.narrow(math.inf, math.inf)

    def _pilot(self) -> float:
        """The first α to try. On a large table, a little below the one that a sample suggests."""
        search, loss = self.search, self.search.examiner.loss
        exact = search.record.errors(0)
        if len(exact) < 2 * PILOT_ROWS or not search.has_separate_rows:
            return self.scale.gentle
        rows = np.sort(np.random.default_rng(0).choice(len(exact), PILOT_ROWS, replace=False))
        start = loss(exact).hi

        def margin(alpha: float) -> float:
            errors = exact.copy()
            errors[rows] = search.engine.errors("certified", alpha, rows=rows)
            growth = (loss(errors).hi - start) * len(exact) / PILOT_ROWS
            return search.requirement.largest_loss - start - growth

        guess = last_holding(margin, self.scale, 0.02)
        return 0.98 * guess if guess and guess < math.inf else self.scale.gentle


class _Attacks(_Side):
    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self.is_over = search.record.limits.proved is None and search.attack(0) < 0
        self.start_at(USUAL_GAP * self.ends[0])

    def step(self) -> None:
        search, bracket = self.search, self.bracket
        tolerance = max(FINEST_ATTACK, ATTACK_SHARE * self.gap)
        is_done = bracket.width <= tolerance or bracket.has_levelled_off
        if is_done or search.price_of_attack() > search.left:
            self.is_over = True
        else:
            alpha = self.proposal(tolerance, is_attack=True)
            bracket.tell(alpha, search.attack(alpha))
