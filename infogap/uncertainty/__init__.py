"""The info-gap model: how far each value may be off, as a function of the horizon α (eq. 4).

`Uncertainty` is what a user writes. Applied to a table, it becomes the classes of these modules:

========  ==========================================================================
`rows`    a table whose rows each have errors of their own
`shapes`  how the errors in one row combine: a box or an ellipsoid
`shared`  errors that all the test rows have in common: a drift, or failed inputs
========  ==========================================================================

Each kind of error gives its *hull* at α, a box on which bounds rest, and its *members*, which are
real data: random ones for a risk, and bad ones for a witness.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, TypeAlias

from numpy.typing import ArrayLike

from interval import Interval, IntervalArray

from .rows import Coded as Coded
from .rows import Ends as Ends
from .rows import Levels as Levels
from .rows import Uncertain as Uncertain
from .rows import one_nan as one_nan

Radii: TypeAlias = (
    ArrayLike | Real | Decimal | Interval | IntervalArray | Sequence[Any] | Mapping[Any, Any]
)


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """How far the data may be off at α = 1, in their own units. What is left out is exact.

    A radius is a number, or text as a data sheet gives it: "5%" of the reading, "1% of 250", a sum
    such as "0.5% + 0.2", or an uneven "+2/-1". Radii are one radius, one for each column, a number
    for each cell, or a mapping from columns' names or indices to any of these. A `Series` or a data
    frame is matched by name.

    One radius for all columns applies to the numeric ones. A category is exact, unless its radius
    is "any": then at every α above 0 it may be any of its column's values.

    Parameters
    ----------
    x, y : radii, default 0
        Of the training inputs and targets. Class labels have no radius.
    test_x, test_y : radii, optional
        Of the test inputs and targets; by default `x` and `y`. Without a test set, they apply to a
        row while it is predicted, and `x` and `y` apply to it while it is a neighbour. So
        `test_x` alone means that only new readings are uncertain.
    drift : radii, optional
        One unknown error for each column, the same in every test row: an offset (0.5), a gain
        ("2%"), or both, which are then two unknowns. It grows with α, and adds to `test_x`.
    common_drift : radii, optional
        As `drift`, but with one unknown for all the columns that it names, as when a baseline
        shifts. If a column has a gain and an offset, there is one unknown for the gains and one
        for the offsets.
    failed : int, default 0
        Up to ⌊α·failed⌋ inputs have failed, the same ones in every test row. In each row, a failed
        input may read anything `within` its limits, or where it has none, in its training range.
    wrong_labels : int, default 0
        Up to ⌊α·wrong_labels⌋ of a classifier's training labels are wrong. A scored row's own
        label is right.
    within : pair or mapping, optional
        Limits that no value passes at any α: a pair such as (0, None) for every numeric input, or
        a mapping from columns, or the target's name, to pairs. Data outside them are refused.
    shape : {"box", "ellipsoid"}
        With "ellipsoid", the errors in a test row, each as a share of its radius, have a root sum
        of squares of at most α. In a box, each of them may reach α by itself.

    Examples
    --------
    >>> everywhere = Uncertainty(x={"wind": 0.5, "flow": "5%", "site": "any"}, y=2)
    >>> new_readings = Uncertainty(test_x="1% + 0.2", drift={"flow": "2%"}, within=(0, None))
    >>> new_readings
    Uncertainty(test_x='1% + 0.2', drift={'flow': '2%'}, within=(0, None))
    """

    x: Radii = 0
    y: Radii = 0
    _: KW_ONLY
    test_x: Radii | None = None
    test_y: Radii | None = None
    drift: Radii | None = None
    common_drift: Radii | None = None
    failed: int = 0
    wrong_labels: int = 0
    within: Sequence[Any] | Mapping[Any, Sequence[Any]] | None = None
    shape: Literal["box", "ellipsoid"] = "box"

    def __repr__(self) -> str:
        defaults = vars(Uncertainty())
        given = [(name, r) for name, r in vars(self).items() if repr(r) != repr(defaults[name])]
        return f"Uncertainty({', '.join(f'{name}={r!r}' for name, r in given)})"
