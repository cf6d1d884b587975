"""Checks of a study's arguments, and of the numbers that it is asked about."""

import math
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from interval import Interval, IntervalArray


def as_intervals(data: Any, name: str) -> Any:
    """An `Interval` for one number, else an `IntervalArray`."""
    if isinstance(data, Interval | IntervalArray):
        return data
    try:
        if isinstance(data, Real | Decimal | str):
            return Interval(data)
        return IntervalArray(data)[()]
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must hold finite numbers: {error}") from None


def checked_radii(radii: Any, name: str) -> Any:
    """Enclosures of one or more finite numbers, none of them negative."""
    radii = as_intervals(radii, name)
    if not np.all((radii.lo >= 0) & (radii.hi < math.inf) & (radii.lo <= radii.hi)):
        raise ValueError(f"{name} must be finite and not negative, but it has {np.min(radii.lo)}")
    return radii


def checked_number(value: Any, name: str, most: float = math.inf) -> Interval:
    """An enclosure of one finite number from 0 to `most`."""
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        raise TypeError(f"{name} must be a number, not {value!r}")
    allowed = "finite and not negative" if most == math.inf else f"from 0 to {most:g}"
    try:
        number = Interval(value)
    except ValueError:
        raise ValueError(f"{name} must be {allowed}, not {value}") from None
    if number.mag == math.inf:
        raise ValueError(f"{name} must be {allowed}, but it is beyond the range of floats")
    if number.lo < 0 or number.hi > most:
        raise ValueError(f"{name} must be {allowed}, not {value}")
    return number


def checked_alphas(alphas: Any) -> list[float]:
    if np.ndim(alphas) != 1 or len(alphas) == 0:
        raise ValueError(f"alphas must be a sequence of at least one α, not {alphas!r}")
    return [checked_number(alpha, "each α in alphas").hi for alpha in alphas]


def checked_choice(value: Any, name: str, choices: tuple[Any, ...]) -> Any:
    if not isinstance(value, str | bool | np.bool_) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def checked_count(value: Any, name: str, stop: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not 0 <= value < stop:
        raise ValueError(f"{name} must be a whole number from 0 to {stop - 1}, not {value!r}")
    return int(value)
