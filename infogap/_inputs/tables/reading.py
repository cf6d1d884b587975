"""The one way in for a study's tables: each cell is enclosed, kept as a label, or refused."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Number
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from interval import EMPTY, Interval, IntervalArray
from knn.core import Mask, as_numbers, as_table, check_finite, is_missing, is_nan, names_of

from ..._arrays import where

Objects = NDArray[np.object_]


class Decimals(NamedTuple):
    """A column of enclosed numbers, in which cells that have the same ends are the same number."""

    values: IntervalArray


class Named(NamedTuple):
    """Targets, with a name that they do not carry themselves."""

    name: str
    values: Any


class Form(NamedTuple):
    """How the user holds a table."""

    library: str
    """"pandas", "polars", "dict" or "numpy"."""
    dtypes: list[np.dtype]
    """Of each column, as NumPy sees it."""
    own_dtypes: list[Any]
    """Of each column, in the library's terms."""


@dataclass(frozen=True)
class Sheet:
    """A private copy of a table, as it was given."""

    values: IntervalArray
    """The numbers, with 0 where one is missing and in each category."""
    holes: Mask
    """Where a cell is missing."""
    form: Form
    names: list[Hashable] | None = None
    index: Any = None
    """pandas' names for the rows."""
    labels: dict[int, Objects] = field(default_factory=dict)
    """The cells of each column that is a category."""
    exact: dict[int, Objects | Decimals] = field(default_factory=dict)
    """The cells of each column of numbers that floats can only enclose."""
    marked: Mask | None = None
    """Which of the holes are a marker such as -999. `values` still has the marker there."""

    def with_markers(self, markers: Mapping[int, float], name: str) -> Self:
        """The same table, in which these columns are missing just where they have their markers."""
        blank = self.holes if self.marked is None else self.holes & ~self.marked
        marked = np.zeros(blank.shape, bool)
        for j, marker in markers.items():
            if blank[:, j].any():
                place = f"row {blank[:, j].argmax()}, column {self.names[j] if self.names else j!r}"
                raise ValueError(f"{name} has NaN at {place}, but the model expects {marker}")
            lo, hi = self.values.lo[:, j], self.values.hi[:, j]
            marked[:, j] = (lo <= marker) & (marker <= hi) & ((lo == hi) | (j in self.exact))
        return replace(self, holes=blank | marked, marked=marked)

    def with_categories(self, columns: set[int]) -> Self:
        """The same table, with the numbers in these columns taken as labels."""
        labels = dict(self.labels)
        for j in columns - labels.keys():
            given = self.exact.get(j)
            if given is None and not self.values[:, j].is_singleton.all():
                name = self.names[j] if self.names else j
                raise ValueError(f"column {name!r} is a category, so it cannot hold intervals")
            numbers = given if isinstance(given, np.ndarray) else self.values[:, j].mid
            cells = [int(x) if x == int(x) else x for x in numbers.tolist()]
            labels[j] = np.where(self.holes[:, j], np.nan, np.array(cells, object))
        exact = {j: cells for j, cells in self.exact.items() if j not in labels}
        return replace(self, labels=labels, exact=exact)


def columns_in(X: Any) -> list[tuple[Hashable, Any]] | None:
    """The names and columns of a data frame or a mapping. None for any other kind of table."""
    if isinstance(X, Mapping) or (hasattr(X, "iloc") and hasattr(X, "columns")):
        return list(X.items())  # In pandas, two columns may share a name.
    names = names_of(X)
    return None if names is None else [(name, X[name]) for name in names]


def read_inputs(X: Any, name: str) -> Sheet:
    """A text, Boolean or categorical column of a frame is a category, as is text in an array."""
    if (named := columns_in(X)) is not None:
        library = "pandas" if hasattr(X, "iloc") else type(X).__module__.partition(".")[0]
        library = "dict" if isinstance(X, Mapping) else library
        sheet = _of_columns([c for _, c in named], name, library, [key for key, _ in named])
        return replace(sheet, index=getattr(X, "index", None))
    try:
        numbers = as_table(X, name)
    except (TypeError, ValueError):
        cells = np.array(X, object)
        if cells.ndim not in (1, 2) or not any(isinstance(cell, str) for cell in cells.flat):
            raise
        return _of_columns(list(cells.reshape(len(cells), -1).T), name, "numpy", None)
    return _of_numbers(numbers, name, getattr(X, "dtype", None))


def read_targets(y: Any, name: str) -> Sheet:
    """A regressor's targets, as a table of one column."""
    if isinstance(y, Named):
        return replace(read_targets(y.values, name), names=[y.name])
    numbers = as_numbers(y.values if isinstance(y, Decimals) else y, name)
    if numbers.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must be one target, but its shape is {numbers.shape}")
    dtype = np.asarray(y[:0]).dtype if hasattr(y, "to_numpy") else getattr(y, "dtype", None)
    sheet = _of_numbers(numbers.reshape(-1, 1), name, dtype)
    if isinstance(y, Decimals):
        sheet.exact[0] = Decimals(sheet.values[:, 0])
    title = getattr(y, "name", None) or (names_of(y) or ["y"])[0]
    return replace(sheet, names=[title])


def _of_numbers(numbers: Any, name: str, dtype: Any) -> Sheet:
    holes, width = is_nan(numbers), numbers.shape[1]
    numbers = np.where(holes, 0, numbers) if holes.any() else numbers
    check_finite(numbers, name)
    dtypes = [dtype if isinstance(dtype, np.dtype) else np.dtype(float)] * width
    exact = {j: numbers[:, j].copy() for j in range(width) if _holds_objects(numbers)}
    return Sheet(IntervalArray(numbers), holes, Form("numpy", dtypes, dtypes), exact=exact)


def _of_columns(columns: list[Any], name: str, library: str, names: list[Hashable] | None) -> Sheet:
    numbers: list[Any] = []
    exact: dict[int, Any] = {}
    dtypes, labels, decimals = [], {}, []
    for j, column in enumerate(columns):
        title = f"column {names[j] if names else j!r} of {name}"
        given = column.values if isinstance(column, Decimals) else column
        cells = np.empty(0) if isinstance(given, IntervalArray) else cells_of(given)
        dtypes.append(cells.dtype)
        ndim = given.ndim if isinstance(given, IntervalArray) else cells.ndim
        if ndim != 1 or (numbers and len(given) != len(numbers[0])):
            raise ValueError(f"{title} must have one cell for each row")
        if _is_category(given, cells, title):
            labels[j] = cells = cells.astype(object)
            # scikit-learn's steps look for NaN, unless the user's own column had None.
            if library == "dict" and not hasattr(column, "iloc"):
                cells[is_missing(cells)] = np.nan
            numbers.append(np.where(is_missing(cells), np.nan, 0))
        else:
            numbers.append(as_numbers(given, title))
        if isinstance(column, Decimals):
            decimals.append(j)
        elif _holds_objects(numbers[j]):
            exact[j] = np.where(is_nan(numbers[j]), 0, numbers[j])
            check_finite(exact[j], title)
    if not all(isinstance(part, np.ndarray) and part.dtype == float for part in numbers):
        numbers = [enclosed(part, name) for part in numbers]
    table = np.stack(numbers, axis=1) if numbers else np.zeros((1, 0))
    form = Form(library, dtypes, [getattr(column, "dtype", None) for column in columns])
    sheet = _of_numbers(table, name, None)
    exact |= {j: Decimals(sheet.values[:, j]) for j in decimals}
    return replace(sheet, form=form, names=names, labels=labels, exact=exact)


def cells_of(column: Any) -> NDArray[Any]:
    # From a list that mixes them, NumPy would make text of the numbers.
    return np.array(column, object) if isinstance(column, list | tuple) else np.asarray(column)


def _holds_objects(numbers: Any) -> bool:
    return isinstance(numbers, np.ndarray) and numbers.dtype == object


def enclosed(numbers: Any, name: str) -> IntervalArray:
    """The result of `as_numbers` as intervals, with the empty one for a missing number."""
    if isinstance(numbers, IntervalArray):
        return numbers
    holes = is_nan(numbers)
    known = np.where(holes, 0, numbers)
    check_finite(known, name)
    return where(holes, EMPTY, IntervalArray(known))


def has_category_type(column: Any) -> bool:
    """In the words of pandas, polars and Arrow."""
    dtype = getattr(column, "dtype", getattr(column, "type", ""))
    return str(dtype).lower().startswith(("categor", "enum", "dictionary"))


def _is_category(column: Any, cells: NDArray[Any], title: str) -> bool:
    if has_category_type(column):
        return True
    if cells.dtype != object:
        return cells.dtype.kind in "bUST"
    kinds = set(map(type, cells)) - {str}
    if not kinds:
        return True
    samples = {type(cell): cell for cell in cells[~is_missing(cells)]}.values()
    numbers = [cell for cell in samples if is_number(cell)]
    if numbers and len(numbers) < len(samples):
        other = next(cell for cell in samples if not is_number(cell))
        raise ValueError(
            f"{title} has both numbers, such as {numbers[0]!r}, and {other!r}: correct it, or "
            "make the whole column text if it is a category"
        )
    return len(numbers) < len(samples)


def is_number(cell: object) -> bool:
    """Whatever looks like one, so that `as_numbers` converts it or says why it cannot."""
    looks = isinstance(cell, Number | Decimal | Interval) or hasattr(cell, "__float__")
    return looks and not isinstance(cell, bool | np.bool_ | str)
