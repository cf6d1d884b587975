"""Figures and lists in words. A guaranteed figure is rounded to its safe side."""

import math
from collections.abc import Iterable
from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction

from interval import Interval

from ..._views.display import Grid, down, near, text, up
from ..questions.allowances import Allowance
from ..questions.answer import NEGLIGIBLE, Answer

Block = str | Grid

_LISTED = 20


def listed(items: Iterable[object], most: int = _LISTED) -> str:
    names = list(map(str, items))
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: Decimal) -> str:
    return text(share.scaleb(2)) + "%" * share.is_finite()


def extent(alpha: float) -> str:
    if alpha <= NEGLIGIBLE:
        return "only on the data as given"
    return "at every α" if alpha == math.inf else f"up to α = {text(down(alpha))}"


def name_of(allowance: Allowance) -> str:
    kind = allowance.kind.replace("_", " ")
    return allowance.column.name + ("" if kind == "tolerance" else f" ({kind})")


class Losses:
    """One analysis's loss: its name, and its values as text."""

    def __init__(self, answer: Answer) -> None:
        experiment, self._answer = answer.experiment, answer
        self.are_shares = answer.measure.is_share
        target = experiment.dataset.train.target.name
        self.name = answer.measure.in_reports.format(experiment.label or target)
        self.short_name = self.name.removesuffix(f" in {target}")
        """For the head of a table."""
        self.bound = "proved bound" if answer.is_guaranteed else "nominal bound"
        # Digits far below the requirement are rounding errors, such as 1.4e-14.
        usual = Decimal(answer.required_error.hi or answer.constant.loss or 1)
        self._last_place = Decimal(1).scaleb(usual.adjusted() - 5)

    def exactly(self, loss: Decimal) -> str:
        return percent(loss) if self.are_shares else text(loss)

    def _as_counted(self, bound: float) -> Decimal:
        """A share of n rows is a fraction, and two such differ by at least 1/n². So a bound that
        is within a rounding of one stands for it, and 8 rows of 40 are 20% and not 20.01%."""
        if self._answer.measure.counted_rows:
            share = Fraction(bound).limit_denominator(len(self._answer.study.test_rows))
            if abs(share - Fraction(bound)) < 2**-50:
                return Context(prec=30).divide(share.numerator, share.denominator)
        return Decimal(bound)

    def at_most(self, loss: float, digits: int = 4) -> str:
        bound = self._as_counted(loss)
        if bound < 10_000 * self._last_place:
            bound = bound.quantize(self._last_place, ROUND_CEILING)
        return self.exactly(up(bound, digits))

    def at_least(self, loss: float, digits: int = 4) -> str:
        return self.exactly(down(self._as_counted(loss) if loss >= self._last_place else 0, digits))

    def about(self, loss: float) -> str:
        return self.exactly(near(loss if loss >= self._last_place else 0, 4))

    def between(self, loss: Interval) -> str:
        ends = dict.fromkeys([self.at_least(loss.lo), self.at_most(loss.hi)])
        return " to ".join(ends)

    def about_or_between(self, loss: Interval) -> str:
        """One figure, unless ties or wide cells leave the loss open."""
        return self.about(loss.mid) if loss.width < self._last_place else self.between(loss)

    def digits_beside_required(self, loss: float) -> int:
        """Enough to tell the loss from the requirement."""
        required = self._answer.required_error.mid
        gap = abs(loss - required) / (required or 1)
        return min(max(4, 2 - Decimal(gap or 1).adjusted()), 15)

    @property
    def required(self) -> str:
        error = self._answer.required.error
        return (
            self.at_most(self._answer.required_error.hi) if error is None else self.exactly(error)
        )
