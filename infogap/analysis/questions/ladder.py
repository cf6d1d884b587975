"""The same requirement under ever harsher errors: none, random ones, and the worst.

All of these are true at once, and they can lead to different decisions.
"""

import math
from collections.abc import Hashable
from decimal import Decimal
from functools import cached_property

from interval import Interval

from ..._chance.risk import risk
from ..._horizon import Bracket, Scale
from ..._views.display import down
from ...results import Check, Risk, Verdict
from ...study import examiner_of, search_of
from .allowances import Allowance
from .answer import Answer

CONFIDENCE = Decimal("0.99")
DRAWS, FEWEST_DRAWS, MOST_DRAWS = 1000, 30, 10**6

DRAWN_CELLS = 1.3e7
"""Tuned: unless the verdict is about chance, a large table gets so few draws that they take a
small part of the run."""

MOST_NOISE = 1000
"""The advice scales the noise by no more than this."""


class Ladder:
    def __init__(self, answer: Answer) -> None:
        self.answer, self.experiment = answer, answer.experiment
        self._say, self._study = self.experiment.progress.say, answer.study

    @property
    def draws(self) -> int:
        experiment = self.experiment
        if experiment.risk is not None:  # Enough for a few to miss, and the verdict still hold.
            return min(max(DRAWS, math.ceil(10 / experiment.risk)), MOST_DRAWS)
        rows = len(self._study.test_rows)
        rows += len(experiment.dataset.train.kept) * experiment.moves_training_rows
        affordable = DRAWN_CELLS / (rows * (len(experiment.dataset.train.inputs) + 4))
        return min(max(int(down(affordable, 1)), FEWEST_DRAWS), DRAWS)

    @cached_property
    def random(self) -> Risk:
        self._say(f"drawing random errors {self.draws:,} times")
        (quality, error), settings = self.answer.required, self.experiment.settings
        return self._study.risk(
            1,
            quality,
            max_error=error,
            noise=self.experiment.noise,
            draws=self.draws,
            confidence=CONFIDENCE,
            seed=settings.seed,
        )

    @property
    def verdict(self) -> Verdict | None:
        """About chance if the user asked about that, and otherwise about the worst case."""
        if self.experiment.risk is not None:
            return self._verdict_on(self.random.probability)
        return None if self.answer.gate is None else self.answer.gate.verdict

    def _verdict_on(self, probability: Interval) -> Verdict:
        accepted = Interval(self.experiment.risk or 0)
        if probability.hi <= accepted.lo:
            return "holds"
        return "fails" if probability.lo > accepted.hi else "undecided"

    @cached_property
    def new_readings(self) -> Check | None:
        """The worst case if the training rows are exact."""
        everywhere, experiment = self.answer.check, self.experiment
        if everywhere is None or not experiment.moves_training_rows:
            return everywhere
        self._say("checking the tolerances in new readings alone")
        study = experiment.only(self._study, experiment.allowances, "new")
        search, one = search_of(study, *self.answer.required), Interval(1)
        search.survey(one, study.bounds)
        # A row's bound lets it move by itself, so the bound for every cell covers this too.
        search.record.proofs[1].loss &= everywhere.bound
        if (check := search.record.check(one)).verdict == "undecided":
            return search.check(one)
        return check

    @cached_property
    def failures(self) -> dict[Hashable, Check]:
        """If not every input may fail, the worst case when only one does, for each of them."""
        if not self.experiment.settings.failed or self.answer.check is None or self.answer.check:
            return {}
        self._say("letting each input fail")
        quality, error = self.answer.required
        return self._study.failures(1, quality, max_error=error)

    @cached_property
    def loosest_noise(self) -> list[tuple[Allowance, float]]:
        """Each noise with a factor at which the verdict holds. Empty if none was found.

        The search sees the same draws again and again, so fresh ones confirm what it finds.
        """
        self._say("finding the most noise that is acceptable")
        seed, draws = self.experiment.settings.seed, self.draws
        engine = examiner_of(self._study).engine.with_effort(0.01)
        requirement = search_of(self._study, *self.answer.required).requirement
        deviations = engine.data.deviations(self.experiment.noise)

        def drawn(factor: float, draws: int, seed: int) -> Risk:
            asked = requirement, factor * deviations, draws, CONFIDENCE, seed
            return risk(engine, Interval(1), *asked)

        def margin(factor: float, draws: int) -> float:
            return requirement.margin(Interval(0, drawn(factor, draws, seed).losses.hi.max()))

        if (without_noise := margin(0, 1)) < 0:
            return []
        bracket = Bracket(Scale(1, math.inf), without_noise, 1, 1 / MOST_NOISE)
        while bracket.width > 0.1 and bracket.holds < MOST_NOISE:
            bracket.tell(factor := bracket.proposal(0.1), margin(factor, draws // 2))
        for step in range(4 * (bracket.holds > 0)):
            factor = bracket.holds * 0.8**step
            if self._verdict_on(drawn(factor, draws, seed + 1 + step).probability) == "holds":
                return [(noise, factor) for noise in self.experiment.noises]
        return []
