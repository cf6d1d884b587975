"""What the user needs of the model: a least quality, or a largest loss."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from interval import Interval, IntervalArray

from .. import equations
from .._checks import checked_number
from ..losses import Loss


@dataclass(frozen=True)
class Requirement:
    """It is met where the merit of the loss is at least `level`."""

    level: Interval
    target_scale: Interval | None
    """The unit of the loss in a quality. None if the loss itself is limited."""

    @classmethod
    def of(cls, name: str, quality: object, max_error: object, loss: Loss) -> "Requirement":
        if (quality is None) == (max_error is None):
            raise TypeError(f"give either the quality {name} or max_error")
        if max_error is None:
            return cls(checked_number(quality, name, most=1), loss.unit)
        limit = checked_number(max_error, "max_error")
        if loss.counted_rows and (share := Fraction(str(max_error))) * loss.counted_rows % 1 == 0:
            # 12 rows of 40 meet a limit of 0.3, which no float equals. The float above it is far
            # below 13 of 40, so to meet that is to meet the limit.
            limit = Interval(Interval(share).hi)
        return cls(-limit, None)

    def merit(self, loss: Any) -> Any:
        """Higher is better, so a loss counts by its negative."""
        return -loss if self.target_scale is None else equations.quality(loss / self.target_scale)

    def margin(self, loss: Interval) -> float:
        """How far the worst value of `loss` is on the right side. Its sign is exact."""
        return max(self.merit(loss).lo - self.level.hi, -1e300)

    def is_met_by(self, loss: Interval | IntervalArray) -> Any:
        """Whether every value of `loss` meets it; for an array, of each."""
        return self.merit(loss).lo >= self.level.hi

    def is_broken_by(self, loss: Interval | IntervalArray) -> Any:
        """Whether every value of `loss` misses it."""
        return self.merit(loss).hi < self.level.lo

    @property
    def largest_loss(self) -> float:
        """About the largest loss that meets it. It only guides searches."""
        if self.target_scale is None:
            return -self.level.mid
        return (1 / max(self.level.mid, 1e-300) - 1) * self.target_scale.mid
