"""The answer, which is always for all the scored rows: the verdict, and the limits of α."""

import math
from dataclasses import replace
from decimal import Decimal
from functools import cache, cached_property
from typing import Any

import numpy as np

from interval import Interval

from ... import equations
from ..._views.display import down, near, text, up
from ..._witness.witness import Witness
from ...results import Check, Curve, Limits
from ...study import Study
from .experiment import Experiment
from .searches import breaking, confirmed, refined
from .settings import Goal
from .yardsticks import best_constant

NEGLIGIBLE = 1e-12
"""A smaller α is of the size of rounding errors."""
VANISHING = 1000 * NEGLIGIBLE
"""An α that only breaks ties."""
_CHECKED_CELLS, _CHECKS = 60_000, 2
"""Tuned: the largest table whose robustness is refined by checks, and their number."""
_WITNESS_WORK, _WITNESS_ROWS = 3e7, 250_000
"""Tuned: rows × columns × k, for the time of a search, and rows, for its memory."""
_REFINING_EFFORT = 0.03
"""Tuned: tight bounds get most of their gain, at a quarter of the cost of the worst rows."""
_SEARCH_EFFORT = 0.2
"""Tuned: witnesses get within a few percent of those at full effort."""


class Answer:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.study = experiment, experiment.study
        settings, study, self._say = experiment.settings, self.study, experiment.progress.say
        labelled = experiment.dataset.labelled
        asked = settings.goal("quality", "max_error", labelled)
        self.hoped_for = settings.goal("windfall", "windfall_error", labelled)
        self.is_guaranteed, self.is_default = study.bounds != "nominal", asked is None

        self.is_large = len(study.test_rows) > 2 * experiment.sample_size
        """Whether a sample guides the searches over α."""
        self.searcher = study
        """For searches over α. Unless tight bounds were asked for, it is a quicker one."""
        if settings.bounds != "tight":
            self.searcher = study.replace(
                bounds="certified" if self.is_guaranteed else "nominal", effort=_SEARCH_EFFORT
            )

        self.viewer = self.searcher
        """For curves and columns: it has the study's bounds, but may refine them less."""
        if study.bounds != self.searcher.bounds:
            self.viewer = self._brief(study)

        self._say(f"scoring {len(study.test_rows):,} rows as they are")
        self.constant = best_constant(experiment)
        self.exact_errors = study.errors(0)
        self.at_zero = study.loss(0)
        self.as_given = self._loss_as_given()
        self.has_advantage = self.as_given < self.constant.loss * (1 - NEGLIGIBLE)
        halfway = self.as_given / 2 + self.constant.loss / 2
        self.required = asked or Goal(None, near(min(halfway, self.constant.loss), 4))

        self.check: Check | None = None
        self.broken_at: float | None = None
        self.witness: Witness | None = None
        """It breaks the requirement: within the tolerances if that fails, else at `broken_at`."""
        self.searched: float | None = None
        """The robustness by the `searcher`'s bounds."""
        if self.is_guaranteed:
            self._find_limits()
        else:
            self.searched = self.robustness = self.robustness_of(study)

    def _loss_as_given(self) -> float:
        """One figure, where ties leave the bounds open. Our own model shares a tie between rows."""
        if self.at_zero.width <= VANISHING * self.at_zero.hi:
            return self.at_zero.mid
        if self.experiment.settings.model is not None:  # It breaks them in a way of its own.
            return self.searcher.witness(0).loss
        return self.study.with_bounds("nominal").loss(0).mid

    def _brief(self, study: Study) -> Study:
        """A classifier's rows are soon settled for good, so only a regressor's effort is cut."""
        return study if self.experiment.dataset.labelled else study.replace(effort=_REFINING_EFFORT)

    def _find_limits(self) -> None:
        quality, error = self.required
        check = None
        if self.experiment.has_tolerances:
            self._say("checking the tolerances")
            check = self.study.check(1, quality, max_error=error)
        self._say("finding the robustness")
        if self.is_large and self.searcher.bounds == "certified":
            limits = self._guided_limits(check)
        else:
            limits = self.searcher.limits(quality, max_error=error)
        self.searched, self.witness = limits.proved, limits.witness
        self.robustness = self.further(self.study, limits.proved)
        self.broken_at = None if limits.witness is None else limits.broken
        settings, rows = self.experiment.settings, len(self.study.test_rows)
        is_affordable = rows * max(len(self.experiment.dataset.train.inputs), 5) <= _CHECKED_CELLS
        if (
            settings.bounds is None
            and self.study.bounds == "certified"
            and is_affordable
            and not self.experiment.drifts
        ):
            self._close_in()
        if check is not None:
            self._settle(check)

    def _close_in(self) -> None:
        """Where tight bounds for all rows cost too much, a check refines those that matter."""
        ceiling = self.broken_at or math.inf
        for _ in range(_CHECKS):
            if not (self.robustness and is_sizeable(self.robustness)):
                return
            alpha = up(math.sqrt(self.robustness * min(ceiling, 16 * self.robustness)), 2)
            if alpha >= ceiling:
                return
            self._say(f"checking α = {text(alpha)}")
            check = self.study.check(alpha, self.required.quality, max_error=self.required.error)
            if check.witness is None:
                self.robustness = Interval(alpha).hi
                continue
            ceiling = Interval(alpha).lo
            if check.verdict == "fails" and alpha < (self.broken_at or math.inf):
                self.witness, self.broken_at = check.witness, check.witness.alpha

    def _settle(self, check: Check) -> None:
        """The two searches differ, so either may settle what the other leaves open."""
        bound = check.bound
        if self.study.bounds == "tight" or self.experiment.drifts:
            # A check stops refining once its verdict is plain.
            bound &= self.viewer.loss(1)
        allowed = self.required_error
        if check.verdict == "holds" or bound.hi <= allowed.lo or (self.robustness or 0) >= 1:
            self.robustness = max(self.robustness or 0, 1.0)
            self.check = Check("holds", bound & self._meeting, None)
        elif check.verdict == "fails":
            self.witness, self.broken_at = (
                check.witness,
                min(self.broken_at if self.broken_at is not None else 1.0, 1.0),
            )
            self.check = Check("fails", bound, self.witness)
        elif self.broken_at is not None and self.broken_at <= 1:
            self.check = Check("fails", bound, self.witness)
        else:
            self.check = Check("undecided", bound, check.witness)

    def _guided_limits(self, check: Check | None) -> Limits:
        proved, allowed = self._guided(self.searcher), self.required_error.hi
        if proved == math.inf:
            return Limits(proved, math.inf, None)
        if check is not None and check.verdict == "fails":
            return Limits(proved, 1.0, check.witness)
        if self.is_too_large_to_break:
            return Limits(proved, math.inf, None)
        self._say("searching for data that break the requirement")
        guess = 0.0
        if self.as_given <= allowed:
            # Where neighbours move too, no one table is the worst for every row.
            gap = 4 if self.experiment.moves_training_rows else 1.5
            guess = gap * proved if proved and is_sizeable(proved) else VANISHING
            guess = guess if check is None else max(guess, gap)
        witness = breaking(self.searcher.witness, guess, self.as_given, allowed)
        return Limits(proved, math.inf if witness is None else witness.alpha, witness)

    @property
    def is_too_large_to_break(self) -> bool:
        """Whether a search for witnesses would take several times the proof's time or memory."""
        rows = len(self.study.test_rows)
        work = rows * len(self.experiment.dataset.train.inputs) * self.experiment.k
        return self.is_large and (work > _WITNESS_WORK or rows > _WITNESS_ROWS)

    def _guided(self, study: Study) -> float | None:
        """A sample proposes the robustness, and all the rows confirm it."""
        bound_at, allowed = cache(lambda alpha: study.loss(alpha).hi), self.required_error.lo
        if (room := allowed - bound_at(0)) <= 0:
            return None if room else 0.0
        experiment = self.experiment
        pilot = study.replace(
            rows=experiment.drawn(experiment.dataset.scored, experiment.sample_size)
        )
        guess = pilot.robustness(max_error=pilot.loss(0).hi + room)
        if guess == math.inf:
            return study.robustness(self.required.quality, max_error=self.required.error)
        if not (guess and is_sizeable(guess)):
            return 0.0
        self._say(f"confirming it on {len(study.test_rows):,} rows")
        # A pass at a decimal is made at the float above it, and that float prints as the decimal.
        return Interval(confirmed(bound_at, guess, allowed)).hi

    def robustness_of(self, study: Study) -> float | None:
        quick = study.with_bounds(self.searcher.bounds)
        if self.experiment.drifts:
            quick = quick.replace(effort=_SEARCH_EFFORT)
        if self.is_large and quick.bounds == "certified":
            return self._guided(study)
        return self.further(
            study, quick.robustness(self.required.quality, max_error=self.required.error)
        )

    def further(self, study: Study, proved: float | None) -> float | None:
        """A robustness that the `searcher`'s bounds have `proved`, refined by the study's own."""
        if study.bounds == self.searcher.bounds or proved == math.inf:
            return proved
        allowed = self.required_error.lo
        if proved and is_sizeable(proved):
            brief = self._brief(study)
            return refined(lambda alpha: brief.loss(alpha).hi, proved, allowed)
        if study.loss(VANISHING).hi > allowed:
            return 0.0 if study.loss(0).hi <= allowed else None
        return study.robustness(self.required.quality, max_error=self.required.error)

    def error_of(self, goal: Goal) -> Interval:
        """The goal as a loss: eq. 9, solved for it."""
        if goal.quality is None:
            return Interval(goal.error or 0)
        return (1 / Interval(goal.quality) - 1) * self.study.target_scale

    @property
    def required_error(self) -> Interval:
        return self.error_of(self.required)

    @property
    def _meeting(self) -> Interval:
        """It holds each loss that is proved to meet the requirement. A decimal is proved by the
        float below it."""
        allowed = self.required_error
        return Interval(0, allowed.hi if self.required.error is None else allowed.lo)

    @cached_property
    def opportuneness(self) -> float | None:
        if self.hoped_for is None:
            return None
        self._say("finding the opportuneness")
        return self.searcher.opportuneness(self.hoped_for.quality, max_error=self.hoped_for.error)

    @cached_property
    def focus(self) -> Decimal:
        """α̂, if there is one to see. Otherwise 1, or where the bound has grown by half.

        It is a decimal, so it prints exactly.
        """
        alpha = self.robustness
        if not is_sizeable(alpha) and not self.experiment.has_tolerances:
            scout = self.experiment.scout
            start = scout.loss(VANISHING).hi
            grown = min(
                1.5 * start, (start + 1) / 2 if self.experiment.dataset.labelled else math.inf
            )
            alpha = scout.robustness(max_error=grown)
        if alpha and is_sizeable(alpha):
            return down(alpha)
        return Decimal("1" if self.experiment.has_tolerances else "0.01")

    @property
    def compared_at(self) -> Decimal:
        """The α at which rows and columns are compared."""
        return Decimal(1) if self.experiment.has_tolerances else self.focus

    @cached_property
    def alphas(self) -> list[Decimal]:
        """Round steps to just past the focus, the focus, and the tolerances as given."""
        if self.is_large or self.experiment.drifts:
            return sorted({Decimal(0), self.focus, self.compared_at})
        least = self.focus / 3
        unit = Decimal(1).scaleb(least.adjusted())
        step = next(n * unit for n in (1, 2, 5, 10) if n * unit > least)
        steps = (n * step for n in range(int(self.focus / step) + 2))
        return sorted({*steps, self.focus, self.compared_at})

    @cached_property
    def curve(self) -> Curve:
        self._say("tracing the curve")
        curve = self.viewer.curve(self.alphas)
        if not self.is_guaranteed:
            return curve
        # A check may have proved more than these bounds show, and so for every smaller α too.
        loss = curve.loss.copy()
        for place, alpha in enumerate(self.alphas):
            if self.robustness is not None and alpha <= self.robustness:
                loss[place] &= self._meeting
            if self.check is not None and alpha <= 1:
                loss[place] &= Interval(0, self.check.bound.hi)
        return replace(curve, loss=loss, quality=equations.quality(loss / self.study.target_scale))

    @cached_property
    def plotted(self) -> list[Curve]:
        """A guaranteed curve, with more points if they are cheap, and the paper's."""
        self._say("tracing the curves for the report")
        marked = map(float, self.alphas)
        alphas: Any = sorted({*np.linspace(0, float(self.alphas[-1]), 9).tolist(), *marked})
        alphas = self.alphas if self.is_large else alphas
        nominal = self.study.with_bounds("nominal").curve(alphas)
        if self.is_guaranteed and (
            self.is_large or self.experiment.drifts or self.study.bounds == "tight"
        ):
            return [self.curve, nominal]
        return [self.study.with_bounds("certified").curve(alphas), nominal]

    @cached_property
    def witnessed(self) -> dict[Decimal, float]:
        """The loss on the worst real data found within each α of the table."""
        at_one = None if self.check is None else self.check.witness
        known = [witness for witness in (self.witness, at_one) if witness is not None]
        if self.is_too_large_to_break:
            return {}
        losses, worst = {Decimal(0): self.as_given}, self.as_given
        for alpha in self.alphas[1:]:
            self._say(f"searching for the worst real data within α = {text(alpha)}")
            found = [self.searcher.witness(alpha), *(w for w in known if w.alpha <= alpha)]
            losses[alpha] = worst = max(worst, *(witness.loss for witness in found))
        return losses


def is_sizeable(alpha: float | None) -> bool:
    """Whether α is neither missing, nor infinite, nor as good as 0."""
    return alpha is not None and NEGLIGIBLE < alpha < 1e200
