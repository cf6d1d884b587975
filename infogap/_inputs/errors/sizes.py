"""One radius, as a number or as a data sheet writes it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from interval import Interval

from ..._checks import checked_radii

FORMS = "a number, or text such as '5%', '1% of 250', '0.5% + 0.2', '±0.5' or '+2/-1'"

ZERO = Interval(0)

_EITHER_WAY = re.compile(r"\A(±|\+\s*/?\s*-|\+)\s*")
_UNEVEN = re.compile(r"(?P<sign>[+-])(?P<first>[^/]+)/\s*(?!(?P=sign))[+-](?P<second>[^/]+)")
_PLUS = re.compile(r"(?<![\d.][eE])\+")
_SHARE = re.compile(r"(?P<number>[^%]+)%(\s*of\s+((the\s+)?reading|(?P<scale>[^%]+)))?")


class Term(NamedTuple):
    """An amount, or a percentage of the reading or of a full scale."""

    number: Any
    """An `Interval`, or for an amount in each row an `IntervalArray`."""
    is_percent: bool = False
    scale: Interval | None = None

    def __str__(self) -> str:
        of = "" if self.scale is None else f" of {self.scale.mid:.12g}"
        return f"{self.number.mid:.12g}{'%' * self.is_percent}{of}"


@dataclass(frozen=True)
class Sum:
    """The terms of a radius in one direction."""

    terms: tuple[Term, ...]

    @cached_property
    def percent(self) -> Interval:
        """Of the reading."""
        return _total(
            [term.number for term in self.terms if term.is_percent and term.scale is None]
        )

    @cached_property
    def share(self) -> Interval:
        return self.percent / 100

    @cached_property
    def amount(self) -> Any:
        plain = [term.number for term in self.terms if not term.is_percent]
        of_scales = [t.number * t.scale / 100 for t in self.terms if t.scale is not None]
        return _total(plain + of_scales)

    def times(self, factor: float) -> "Sum":
        return Sum(tuple(term._replace(number=term.number * factor) for term in self.terms))

    def __str__(self) -> str:
        return " + ".join(map(str, self.terms))


@dataclass(frozen=True)
class Size:
    """How far the true value may lie above the given one, and how far below it."""

    up: Sum
    down: Sum

    @classmethod
    def read(cls, radius: Any, name: str) -> "Size":
        """`radius` is text, a number, or one number for each row. Errors call it `name`."""
        if not isinstance(radius, str):
            return cls(only := Sum((Term(checked_radii(radius, name)),)), only)
        text = radius.strip().replace("−", "-")
        try:
            if uneven := _UNEVEN.fullmatch(text):
                sums = _sum(uneven["first"]), _sum(uneven["second"])
                return cls(*(sums if uneven["sign"] == "+" else sums[::-1]))
            return cls(only := _sum(_EITHER_WAY.sub("", text)), only)
        except ValueError:
            raise ValueError(
                f"{name} must be finite and not negative: {FORMS}, but it is {radius!r}"
            ) from None

    @property
    def is_even(self) -> bool:
        return self.up is self.down

    @property
    def is_relative(self) -> bool:
        """Whether it depends on the reading."""
        return bool(self.up.share.hi or self.down.share.hi)

    @property
    def is_zero(self) -> bool:
        return not (self.is_relative or np.any(self.up.amount.hi) or np.any(self.down.amount.hi))

    def times(self, factor: float) -> Any:
        """The radius scaled, in the form in which it was given, to 12 digits."""
        up = self.up.times(factor)
        if not self.is_even:
            return str(Size(up, self.down.times(factor)))
        if len(up.terms) > 1 or up.terms[0].is_percent:
            return str(up)
        return up.amount.mid if np.ndim(up.amount) else float(str(up))

    def __str__(self) -> str:
        if self.is_even:
            return str(self.up)
        up, down = (f"({side})" if len(side.terms) > 1 else side for side in (self.up, self.down))
        return f"+{up}/-{down}"


def _total(numbers: list[Any]) -> Any:
    return sum(numbers[1:], numbers[0]) if numbers else ZERO


def _sum(text: str) -> Sum:
    text = text.strip()
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1]
    return Sum(tuple(_term(part.strip()) for part in _PLUS.split(text)))


def _term(text: str) -> Term:
    if not (share := _SHARE.fullmatch(text)):
        return Term(checked_radii(text, "a term"))
    scale = checked_radii(share["scale"], "a scale") if share["scale"] else None
    return Term(checked_radii(share["number"], "a percentage"), True, scale)
