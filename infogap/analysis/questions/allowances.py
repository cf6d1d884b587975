"""How far each column may be off at α = 1, as the options say, or else by its range."""

import math
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import numpy as np

from interval import Interval
from knn.core import Floats

from ..._inputs.errors.radii import ANY
from ..._inputs.errors.sizes import Size, Sum
from ..._views.display import down, text
from ...uncertainty import Uncertainty
from ..naming import option
from ..reading.dataset import Dataset
from ..reading.table import Column
from .settings import Settings, with_points

Kind = Literal["tolerance", "drift", "common_drift", "noise"]
BOUNDED: tuple[Kind, ...] = "tolerance", "drift", "common_drift"

_JSON_DIGITS = 12
_NO_LIMIT = re.compile(r"|none|[-+−]?(inf(inity)?|∞)", re.IGNORECASE)


class Allowance(NamedTuple):
    column: Column
    kind: Kind
    given: str | None
    """As it was typed, but with decimal points. None where the column's range stands in for it."""
    extent: Size
    """For a category that may be any, it is 0."""

    @property
    def radius(self) -> Interval | str:
        """As `Uncertainty` takes it."""
        return self.given or self.extent.up.amount

    def reach(self, readings: Floats) -> Floats:
        """About how far each of these readings may move."""
        sides = self.extent.up, self.extent.down
        return np.maximum(*(side.share.mid * abs(readings) + side.amount.mid for side in sides))

    def words(self, alpha: float) -> str:
        """How far a value may be off at α, rounded down."""
        if self.given == ANY:
            return "any category"

        def side(terms: Sum) -> str:
            units = {"percent": "% of the reading", "absolute": ""}
            sizes = _parts(terms).items()
            return " + ".join(text(down(_covered(size, alpha))) + units[key] for key, size in sizes)

        above, below = side(self.extent.up), side(self.extent.down)
        if " + " in above + below:
            above, below = f"({above})", f"({below})"
        return f"±{above}" if self.extent.is_even else f"+{above}/-{below}"

    def as_dict(self, alpha: float | None) -> dict[str, Any]:
        """The same for JSON, which has no infinite number."""
        if self.given == ANY:
            return {"any": bool(alpha)}

        def figure(size: Interval) -> float | str | None:
            if alpha is None or alpha == math.inf:
                return None if alpha is None else "inf"
            return float(down(_covered(size, alpha), _JSON_DIGITS))

        above, below = (
            {key: figure(size) for key, size in _parts(terms).items()}
            for terms in (self.extent.up, self.extent.down)
        )
        return above if self.extent.is_even else {"above": above, "below": below}


def _covered(size: Interval, alpha: float) -> float:
    """A proof covers the whole enclosure of a size, so 0.1 need not be shown as 0.0999."""
    return (Interval(size.hi) * alpha).lo


def _parts(terms: Sum) -> dict[str, Interval]:
    parts = {"percent": terms.percent, "absolute": terms.amount}
    return {key: size for key, size in parts.items() if size.hi} or {"absolute": Interval(0)}


def allowances(dataset: Dataset, settings: Settings) -> tuple[list[Allowance], list[Allowance]]:
    """The bounded errors that are not 0, and the standard deviations of the noise."""
    if settings.wrong_labels and not dataset.labelled:
        raise ValueError(
            f"{option('wrong_labels')} is for classes, but {dataset.train.target.name!r} holds "
            f"numbers. If they stand for classes, pass {option('task', 'classification')}"
        )
    if not settings.describes_errors:
        if not dataset.measured:
            example = option("tolerance", ANY)
            raise ValueError(
                f"every column holds categories: say which may be wrong, as in {example}"
            )
        return [Allowance(c, "tolerance", None, _range(dataset, c)) for c in dataset.measured], []
    found = [allowance for kind in BOUNDED for allowance in _given(dataset, settings, kind)]
    noises = _given(dataset, settings, "noise")
    needs_a_size = "must be above 0 for at least one column that is used"
    if settings.noise is not None and not noises:
        raise ValueError(f"{option('noise')} {needs_a_size}")
    if not (found or noises or settings.failed or settings.wrong_labels):
        given = next(kind for kind in BOUNDED if getattr(settings, kind) is not None)
        raise ValueError(f"{option(given)} {needs_a_size}")
    return found, noises


def _range(dataset: Dataset, column: Column) -> Size:
    numbers, kept = dataset.train.numbers[column], dataset.train.kept
    if numbers.is_missing[kept].all():  # Only a user's own model is given an empty column.
        return Size.read(0, "a range")
    return Size.read(Interval(np.nanmax(numbers.hi[kept])) - np.nanmin(numbers.lo[kept]), "a range")


def _given(dataset: Dataset, settings: Settings, kind: Kind) -> list[Allowance]:
    name, found = option(kind), []
    typed = {
        key: with_points(size, name).removeprefix("±") for key, size in settings.sizes(kind).items()
    }
    if kind != "tolerance" and ANY in typed.values():
        raise ValueError(f"{name} is for numbers, so it cannot be {ANY!r}")
    sizes = {size: Size.read(0 if size == ANY else size, name) for size in typed.values()}
    if not all(size.is_even for size in sizes.values()):
        if kind == "noise":
            raise ValueError(f"{name} gives standard deviations, so it cannot be uneven")
        if kind == "tolerance" and settings.shape == "ellipsoid":
            raise ValueError(f"{option('shape', 'ellipsoid')} cannot have an uneven tolerance")

    def is_nothing(size: str) -> bool:
        return size != ANY and sizes[size].is_zero

    for column, size in _by_column(dataset, typed, kind, is_nothing).items():
        if not is_nothing(size):
            found.append(Allowance(column, kind, size, sizes[size]))
    return found


def _by_column(
    dataset: Dataset, given: dict[str, str], kind: str, is_nothing: Callable[[str], bool]
) -> dict[Column, str]:
    """A column's own name counts before a pattern, and a pattern before the value for all."""
    train, name = dataset.train, option(kind)
    takes_target = kind in ("tolerance", "within") and not dataset.labelled
    usable = dict.fromkeys(train.inputs + [train.target] * takes_target)

    def fitting(columns: Collection[Column], value: str) -> list[Column]:
        return [c for c in columns if c in usable and (c in train.labels) == (value == ANY)]

    chosen: dict[Column, str] = {}
    if "" in given:  # As in the library, limits without a name are for the inputs.
        columns = fitting(train.inputs if kind == "within" else usable, given[""])
        chosen = dict.fromkeys(columns, given[""])
    named: dict[Column, str] = {}
    for pattern, value in given.items():
        if "*" in pattern and not train.table.matching(pattern):
            if not (matched := fitting(train.table.selected(pattern), value)):
                raise ValueError(f"{name}: no column that can have it fits {pattern!r}")
            chosen |= dict.fromkeys(matched, value)
        elif pattern:
            if (column := train.table.column(pattern)) in named:
                raise ValueError(f"{name} names {column.name!r} twice")
            is_harmless = dataset.left_out.get(column) == "constant" or is_nothing(value)
            if not (fitting([column], value) or is_harmless):
                raise ValueError(f"{name} names {column.name!r}, which {_why_not(dataset, column)}")
            named[column] = value
    chosen |= named
    return {column: chosen[column] for column in usable if column in chosen}


def _why_not(dataset: Dataset, column: Column) -> str:
    train = dataset.train
    if column is train.target:
        return "holds class labels" if dataset.labelled else "is the target"
    if column not in train.inputs:
        return "is not used"
    if column in train.labels:
        return f"holds categories: they are exact, or with the tolerance {ANY!r} anything"
    return f"holds numbers, and {ANY!r} is for categories"


def limits(dataset: Dataset, settings: Settings) -> dict[Column, list[Interval | None]]:
    """The lower and upper limit of each column that has any. No cell may lie outside them."""
    given = _by_column(dataset, settings.sizes("within"), "within", lambda _: False)
    if settings.metric == "haversine":
        given.setdefault(dataset.train.inputs[0], "[-90,90]")
    pairs = {column: _pair(limits) for column, limits in given.items()}
    ours = [*dataset.train.inputs, dataset.train.target]
    for part in dataset.parts:
        theirs = dict(zip(ours, [*part.inputs, part.target], strict=True))
        for column, (low, high) in pairs.items():
            values = part.values(theirs[column])
            is_below = low is not None and values.hi < low.lo
            outside = ~values.is_empty & (is_below | (high is not None and values.lo > high.hi))
            if outside.any():
                index = part.kept[outside.argmax()]
                raise ValueError(
                    f"{part.table.place(index, column)}: {theirs[column].cells[index]} lies "
                    f"outside the limits {given[column]} of {option('within')}"
                )
    return pairs


def _pair(given: str) -> list[Interval | None]:
    name, inside = option("within"), given.removeprefix("[").removesuffix("]")
    ends = [end.strip() for end in re.split(";|, " if re.search(";|, ", inside) else ",", inside)]
    with suppress(ValueError):
        low, high = (
            None if _NO_LIMIT.fullmatch(end) else Interval(with_points(end, name).replace("−", "-"))
            for end in ends
        )
        if low is None or high is None or low.lo <= high.hi:
            return [low, high]
    example = "such as [0,100] or [0,]"
    raise ValueError(f"{name} takes a lower and an upper limit, {example}, not {given!r}")


def uncertainty(
    chosen: Collection[Allowance], target: Column, rows: str, **more: Any
) -> Uncertainty:
    """`rows` is "new" if a row is uncertain only when it is predicted."""
    x, drift, common = ({a.column.name: a.radius for a in chosen if a.kind == k} for k in BOUNDED)
    y = x.pop(target.name, 0)
    more |= {"drift": drift or None, "common_drift": common or None}
    if rows == "new" or not (x or y):
        return Uncertainty(test_x=x or 0, test_y=y, **more)
    return Uncertainty(x or 0, y, **more)
