"""The one search over α. It proves and attacks a requirement, and keeps a record of both.

`check` is this search at one α, `limits.py` leads it over all α, and an analysis reads its figures
from the same record. Bounds come on three *rungs*: certified, dominance alone, and fully tight.
The search climbs only where a lower rung leaves the answer open, and only while its budget lasts.

Nothing here is part of a proof: this file chooses what to try, and `Record` says what follows.
"""

import math
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from interval import Interval
from knn.core import Floats, Indices

from .._bounds.certified import Bounds
from .._horizon import TOLERANCE
from .._inputs.model.replay import check_at
from .._witness.one_row import rows_in_reach
from .._witness.witness import Witness
from ..results import Check, Limits
from .examiner import SHARED_TOLERANCE, Examiner
from .record import Proof, Record
from .requirement import Requirement
from .second_look import look_again

Found = TypeVar("Found", Check, Limits)


class Rung(NamedTuple):
    bounds: Bounds
    effort: float
    """A share of the study's."""
    price: float
    """The work for one row, where its certified bound is 1."""


# All these constants are tuned.

BOUNDS = Rung("certified", 0, 1), Rung("tight", 0, 3), Rung("tight", 1, 40)
QUICK = 0.25
"""The share of the effort that goes into a first attack."""
ATTACK_PRICE, ASCENT_PRICE = 3.5, 60_000
"""The work of an attack: so much for each row, and so much more at `effort=1`."""
BUDGET = 1.2e6
"""The work of one goal at `effort=1`, for a table of a few columns."""
USUAL_CROWD = 2500
"""The rows within a query's reach, times k. Beyond it, a tight bound is dearer in proportion."""
ALMOST = 1.01
"""A proved α is rounded down to three digits for people, which changes it by less than this."""

FIRST_ROWS = 16
"""The rows that a verdict refines first. Each later round takes twice as many."""


class Search:
    """Each question starts a new one, so that no answer depends on what was asked before."""

    finest = TOLERANCE
    """The relative accuracy beyond which its bounds say no more about α."""
    has_separate_rows = True
    """Whether a sample of the rows, or one rung after another, tells anything of the whole."""

    def __init__(self, examiner: Examiner, requirement: Requirement) -> None:
        self.examiner, self.engine, self.requirement = examiner, examiner.engine, requirement
        self.record = Record(requirement, examiner.loss.possible)
        self._certified = self.engine.error_function("certified")
        self._rows, columns = len(self.engine.data.X_test), len(self.engine.data.columns)
        self.spent = self._limit = 0.0
        self._scale = 16 / max(10 + columns, 16)
        """Wide rows cost more, so the budget has fewer of them. Work that has a limit of its own
        is scaled to match."""
        self.budget = BUDGET * self.engine.effort * self._scale
        self._confirmed: float | None = None
        self._tried: list[Witness] = []
        self._crowds: dict[float, float] = {}

    @property
    def left(self) -> float:
        return self._limit - self.spent

    def allow(self, work: float) -> None:
        """Begin a goal, which may take so much work."""
        self._limit = self.spent + work

    def top_rung(self, bounds: Bounds) -> int:
        """Under faults it is the first, since their bounds refine themselves where that matters."""
        return (len(BOUNDS) - 1) * (bounds == "tight" and self.engine.data.fills_hull)

    # The steps.

    def bound(self, alpha: float, rung: int = 0) -> float:
        """Bound every row at α, as far as `rung`. Returns the margin to the requirement."""
        if alpha not in self.record.proofs:
            errors, rungs = self._certified(alpha), np.zeros(self._rows, np.int8)
            self.record.proofs[alpha] = Proof(errors, rungs, self.examiner.loss.possible)
            self.spent += self._rows
            self._add_up(alpha, 0)
        if rung:
            self._climb(alpha, rung)
        return self.requirement.margin(self.record.loss(alpha))

    def _climb(self, alpha: float, rung: int) -> None:
        if (rows := self._open_rows(alpha, rung)).size:
            self._refine(alpha, rung, rows)
        self._add_up(alpha, rung)

    def _open_rows(self, alpha: float, rung: int) -> Indices:
        """The rows whose bounds that rung may lower, those that may lower the loss most first."""
        upper = self.record.errors(alpha).hi.clip(max=np.finfo(float).max)
        room = upper * (1 - 1e-9) - self.record.floors(alpha, rung)
        gains = self.examiner.loss.slopes(upper) * room
        return np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]

    def _refine(self, alpha: float, rung: int, rows: Indices) -> None:
        bounds, effort, _ = BOUNDS[rung]
        proof, rows = self.record.proofs[alpha], np.sort(rows)
        engine = self.engine.with_effort(effort * self.engine.effort)
        proof.errors = self.record.errors(alpha).copy()
        proof.errors[rows] &= engine.errors(bounds, alpha, rows=rows, upper_only=True)
        proof.rungs[rows] = rung
        self.spent += self._price_of_row(alpha, rung) * len(rows)

    def _add_up(self, alpha: float, rung: int) -> None:
        """Each row counts with its best bound on record, which may be one at a larger α."""
        self.record.proofs[alpha].loss &= self.examiner.loss(self.record.errors(alpha))

    def _hint(self, alpha: float) -> Floats | None:
        """Where an attack should start."""
        return None

    def attack(self, alpha: float, share: float = 1) -> float:
        """Look for bad data within α. Returns a margin that is negative if any break it."""
        hint = self._hint(alpha)
        bounds: Bounds = "tight" if share == 1 else "certified"
        effort, adversary = share * self.engine.effort, self.examiner.adversary
        witness = adversary.witness(bounds, Interval(alpha), effort=effort, hint=hint)
        self.record.witnesses.append(witness)
        self.spent += self.price_of_attack(share)
        check = self.record.check(Interval(alpha))
        margin = self.requirement.margin(Interval(0, witness.loss))
        return min(margin, -1e-300) if check.verdict == "fails" else max(margin, 0)

    def price_of_attack(self, share: float = 1) -> float:
        return ATTACK_PRICE * self._rows + share * ASCENT_PRICE * self.engine.effort * self._scale

    def price_of_bound(self, alpha: float, rung: int) -> float:
        """Judged by the nearest α on record."""
        near = min(self.record.proofs, key=lambda at: abs(at - alpha))
        spread = np.count_nonzero(self.record.proofs[near].errors.width) if rung else 0
        return self._rows + self._price_of_row(alpha, rung) * spread

    def _price_of_row(self, alpha: float, rung: int) -> float:
        if not rung:
            return BOUNDS[rung].price
        if alpha not in self._crowds:
            problem = self.engine.first
            reach = min(rows_in_reach(problem, alpha), len(problem.data.X))
            self._crowds[alpha] = reach * problem.k * self._scale
        return BOUNDS[rung].price * max(self._crowds[alpha] / USUAL_CROWD, 1)

    # The goals.

    def check(self, alpha: Interval) -> Check:
        check = self.decide(alpha)
        self.confirm()
        return check

    def decide(self, alpha: Interval) -> Check:
        """Try the cheapest evidence first, and stop at the first that settles the verdict."""
        self.allow(self.budget / 4 + self._rows + self.price_of_attack(QUICK))
        for step in (
            lambda: self.bound(alpha.hi),
            lambda: self.attack(alpha.lo, QUICK),
            lambda: self._refine_until_met(alpha.hi, 1),
            lambda: self._refine_until_met(alpha.hi, 2),
            lambda: self.attack(alpha.lo),
        ):
            step()
            if (check := self.record.check(alpha)).verdict != "undecided":
                break
        return check

    def _refine_until_met(self, alpha: float, rung: int) -> None:
        """Or until it would not be, even if each row that the budget allows fell to its floor."""
        loss, is_met, count = self.examiner.loss, self.requirement.is_met_by, FIRST_ROWS
        while not is_met(loss(errors := self.record.errors(alpha))):
            affordable = max(int(self.left / self._price_of_row(alpha, rung)), 0)
            rows = self._open_rows(alpha, rung)[:affordable]
            at_best = errors.hi.copy()
            at_best[rows] = self.record.floors(alpha, rung)[rows]
            if not (rows.size and is_met(loss.of_floats(at_best))):
                break
            self._refine(alpha, rung, rows[:count])
            count *= 2
        if count > FIRST_ROWS:
            self._add_up(alpha, rung)

    def believable(self, found: Found) -> Found:
        """With a witness that keeps each column's sign, if one breaks the requirement too."""
        witness = found.witness
        if witness is None or not self.record.breaks(witness) or witness in self._tried:
            return found
        kept = self.examiner.adversary.keeping_signs(witness, self.requirement.is_broken_by)
        self.record.witnesses.append(kept)
        self._tried += [witness, kept]
        return replace(found, witness=kept)

    def confirm(self) -> None:
        """Take a second look at the largest α that is proved, on which all smaller ones rest."""
        alpha = self.record.limits.proved
        if alpha in self.record.proofs and alpha != self._confirmed:
            check_at(self.engine.data, alpha)
            look_again(self.engine, alpha, self._certified(alpha))
            self._confirmed = alpha

    @property
    def is_cheap(self) -> bool:
        """Whether the budget allows a survey of several α."""
        return self.has_separate_rows and 100 * self._rows < self.budget

    def survey(self, alpha: Interval, bounds: Bounds) -> int:
        """Bound and attack one α as well as a share of the budget allows. Returns the rung."""
        # A pass over a large table is dear, and one at an α just above says almost the same.
        near = (at for at in self.record.proofs if alpha.hi <= at <= alpha.hi * ALMOST)
        upper = alpha.hi if self.is_cheap else min(near, default=alpha.hi)
        self.bound(upper)
        has_new_hint = self._narrowed_in_full(upper)
        rungs = range(self.top_rung(bounds) + 1)
        rung = max(r for r in rungs if not r or self.price_of_bound(upper, r) < self.budget / 8)
        is_new = has_new_hint or all(found.alpha != alpha.lo for found in self.record.witnesses)
        if alpha.lo and is_new and self.price_of_attack(QUICK) < self.budget / 8:
            self.attack(alpha.lo, QUICK)
        self.bound(upper, rung)
        return rung

    def _narrowed_in_full(self, alpha: float) -> bool:
        """Go on where the bound at α stopped as soon as the verdict was plain, if it did."""
        return False


class SharedSearch(Search):
    """For errors that the rows share. Their own search, in `_bounds/shared`, takes all the rows
    together and refines what it needs, so here no row is refined or priced by itself."""

    finest, has_separate_rows = SHARED_TOLERANCE, False

    def _add_up(self, alpha: float, rung: int, in_full: bool = False) -> None:
        proof, goal = self.record.proofs[alpha], None if in_full else self.requirement
        errors = None if rung else proof.errors
        total = self.examiner.total(BOUNDS[rung].bounds, alpha, errors, goal)
        proof.loss &= total.bound
        proof.hint = total.hint
        self.spent += total.work * self._scale

    def _climb(self, alpha: float, rung: int) -> None:
        rungs = self.record.proofs[alpha].rungs
        if rungs.min() < rung and self.engine.data.fills_hull:
            rungs[:] = len(BOUNDS) - 1
            self._add_up(alpha, rung)

    def _refine_until_met(self, alpha: float, rung: int) -> None:
        self.bound(alpha, rung)

    def _price_of_row(self, alpha: float, rung: int) -> float:
        return BOUNDS[rung].price

    def _hint(self, alpha: float) -> Floats | None:
        """The bound at α shows where the shared errors do most harm."""
        near = min((at for at in self.record.proofs if at >= alpha), default=math.inf)
        if not near <= alpha * (1 + 1e-9):
            self.bound(near := alpha)
        return self.record.proofs[near].hint

    def _narrowed_in_full(self, alpha: float) -> bool:
        if alpha == 1:  # The tolerances as given, whose bound people read.
            self._add_up(1, 0, in_full=True)
        return alpha == 1


def new_search(examiner: Examiner, requirement: Requirement) -> Search:
    return (SharedSearch if examiner.engine.data.shared else Search)(examiner, requirement)
