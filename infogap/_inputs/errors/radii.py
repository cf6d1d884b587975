"""From each form in which a user may give radii to the errors of a table's rows."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from interval import Interval, IntervalArray
from knn.core import Mask

from ..._arrays import side_by_side, where
from ..._checks import checked_radii
from ...uncertainty import Ends, Uncertain
from ..tables.columns import Columns
from ..tables.table import Table
from .sizes import Size, Sum

ANY = "any"
"""The radius of a category that may take any of its values."""


def is_any(radius: object) -> bool:
    return isinstance(radius, str) and radius == ANY


def sizes_of(spec: Any, name: str, columns: Columns) -> list[Size | None]:
    """Each column's radius, or None for a category that may be any of its values."""
    sizes, categories = [], columns.categories
    read: dict[int, Size] = {}  # One radius for many columns is read once.
    each = _by_column(spec, name, columns.names, categories)
    for column, is_category, radius in zip(columns.names, categories, each, strict=True):
        if not is_any(radius) and id(radius) not in read:
            read[id(radius)] = Size.read(radius, name)
        size = read.get(id(radius))
        if size is None and not is_category:
            raise ValueError(
                f"{name} is 'any' for {column!r}, which is not a category: give that column "
                "as text or with a categorical dtype"
            )
        if size is not None and is_category and not size.is_zero:
            raise ValueError(f"{name} must be 0 or 'any' for the category {column!r}")
        sizes.append(size)
    return sizes


def uncertain_inputs(table: Table, spec: Any, name: str, columns: Columns) -> Uncertain:
    """The kept rows of `table` with the radii `spec`. A missing cell stays missing."""
    check_same_rows(spec, name, table)
    sizes = [size or Size.read(1, name) for size in sizes_of(spec, name, columns)]
    absent = table.values.is_empty if table.treatment == "pass" else np.False_

    def radii_of(sides: list[Sum]) -> IntervalArray:
        each = [_radii(side, table.values, j, name) for j, side in enumerate(sides)]
        if all(isinstance(radii, Interval) for radii in each) and not absent.any():
            return IntervalArray(each)
        radii = side_by_side([np.broadcast_to(radii, (len(table.values),)) for radii in each])
        return table.keep(where(absent, 0, radii) if absent.any() else radii)

    rows = columns.uncertain(table.keep(table.values), radii_of([size.up for size in sizes]))
    if all(size.is_even for size in sizes):
        return rows
    return _with_lower_side(rows, radii_of([size.down for size in sizes]))


def uncertain_targets(table: Table, spec: Any, name: str) -> Uncertain:
    check_same_rows(spec, name, table)
    size, values = Size.read(spec, name), table.y.values[:, 0]

    def radii_of(side: Sum) -> IntervalArray:
        radii = _radii(side, table.y.values, 0, name) + np.zeros(1)
        return table.keep(radii) if len(radii) > 1 else radii

    targets = Uncertain(table.keep(values), radii_of(size.up))
    return targets if size.is_even else _with_lower_side(targets, radii_of(size.down))


def _with_lower_side(rows: Uncertain, down: IntervalArray) -> Uncertain:
    radii: Any = np.maximum(rows.radii, down)
    sides = Ends(np.broadcast_to(-down, radii.shape), np.broadcast_to(rows.radii, radii.shape))
    return replace(rows, radii=radii, sides=sides)


def _radii(side: Sum, values: IntervalArray, column: int, name: str) -> Any:
    """One radius for a column of `values`, or one for each of its cells."""
    amount = checked_amount(side, len(values), name)
    if not side.share.hi:
        return amount
    return side.share * IntervalArray(np.nan_to_num(values[:, column].mag, posinf=np.inf)) + amount


def checked_amount(side: Sum, rows: int, name: str) -> Any:
    if (shape := np.shape(amount := side.amount)) not in ((), (rows,)):
        raise ValueError(f"{name} has {shape} radii for a column, but must have one or {rows}")
    return amount


def _by_column(spec: Any, name: str, columns: Sequence[Hashable], categories: Mask) -> list[Any]:
    """What `spec` says of each column: one radius, or one for each row."""
    keys = list(getattr(spec, "columns", ()))
    is_unnamed = list(columns) == list(range(len(columns)))
    if keys and (not is_unnamed or set(keys) <= set(columns)):
        return by_name([(key, spec[key]) for key in keys], name, columns)
    if isinstance(spec, Mapping) or (hasattr(spec, "items") and np.ndim(spec) == 1):
        return by_name(list(spec.items()), name, columns)
    if is_any(spec):
        if not categories.any():
            raise ValueError(f"{name} is 'any', but no column is a category")
        return [ANY if is_category else 0 for is_category in categories]
    if isinstance(spec, np.ndarray) and spec.dtype.kind in "OU":
        spec = spec.tolist()
    radii: Any
    if isinstance(spec, list | tuple) and any(isinstance(radius, str) for radius in spec):
        radii, shape = spec, (len(spec),)
    else:
        radii = spec if isinstance(spec, str) else checked_radii(spec, name)
        shape = np.shape(radii)
    if not shape:
        return [0 if is_category else spec for is_category in categories]
    if len(shape) > 2 or shape[-1] != len(columns):
        raise ValueError(
            f"{name} has the shape {shape}, but must be a number, or one for each of the "
            f"{len(columns)} columns or for each cell"
        )
    return list(radii.T if len(shape) == 2 else radii)


def by_name(
    given: list[tuple[Any, Any]], name: str, columns: Sequence[Hashable], otherwise: Any = 0
) -> list[Any]:
    """For each column, what is `given` under its name or its index."""
    places = {j: j for j in range(len(columns))} | {column: j for j, column in enumerate(columns)}
    radii: dict[int, Any] = {}
    for column, radius in given:
        if column not in places:
            raise ValueError(f"{name} names {column!r}, but the columns are {list(columns)}")
        if list(columns).count(column) > 1:
            raise ValueError(f"{name} names {column!r}, but several columns have that name")
        if places[column] in radii:
            raise ValueError(f"{name} names the column {columns[places[column]]!r} twice")
        radii[places[column]] = radius
    return [radii.get(j, otherwise) for j in range(len(columns))]


def check_same_rows(spec: Any, name: str, table: Table) -> None:
    """Refuse pandas radii that have the rows of the data in another order."""
    theirs: Any = getattr(spec, "index", None)
    index = table.inputs.index
    comparable = index is not None and hasattr(theirs, "equals") and len(theirs) == len(index)
    if comparable and not index.equals(theirs) and index.isin(theirs).all():
        raise ValueError(f"{name} has the rows in another order than the data: reindex it")
