"""The user's tables with their missing cells settled: refused, dropped, bounded or passed on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from interval import EMPTY, IntervalArray
from knn.core import Indices, Mask, as_labels, check_length, checked_labels, is_missing

from ..._arrays import where
from .columns import Columns
from .reading import Decimals, Sheet, read_inputs, read_targets

Treatment = Literal["raise", "range", "drop", "pass"]
"""What becomes of a missing input. With "pass", the user's own steps get it."""


class Missing(NamedTuple):
    """What `missing=` did, in the training and test tables together."""

    cells: int
    """Missing inputs and targets."""
    dropped_rows: int
    filled_cells: int


@dataclass(frozen=True)
class Table:
    """Inputs with their targets or labels."""

    inputs: Sheet
    y: Any
    """A `Sheet` of targets, or an array of labels, or None for new rows."""
    suffix: str
    """What follows X and y in the names of the user's arguments."""
    treatment: Treatment = "raise"
    values: Any = None
    """Once settled: the inputs of all rows, as an `IntervalArray` of numbers and codes."""

    @classmethod
    def read(cls, X: Any, y: Any, suffix: str, labelled: bool) -> "Table":
        inputs, name = read_inputs(X, f"X{suffix}"), f"y{suffix}"
        targets = as_labels(y, name).copy() if labelled else read_targets(y, name)
        column = targets if labelled else targets.values[:, 0]
        check_length(column, name, len(inputs.values), f"X{suffix}")
        return cls(inputs, targets, suffix)

    @cached_property
    def y_holes(self) -> Mask:
        if self.y is None:
            return np.zeros(len(self.inputs.values), bool)
        return self.y.holes[:, 0] if isinstance(self.y, Sheet) else is_missing(self.y)

    @cached_property
    def kept(self) -> Indices:
        """The rows that are not dropped."""
        if self.treatment != "drop":
            return np.arange(len(self.inputs.values))
        return np.flatnonzero(~(self.inputs.holes.any(axis=1) | self.y_holes))

    def keep(self, rows: Any) -> Any:
        return rows if len(self.kept) == len(rows) else rows.take(self.kept, axis=0)

    @property
    def missing(self) -> Missing:
        holes, dropped = int(self.inputs.holes.sum()), len(self.inputs.values) - len(self.kept)
        return Missing(
            holes + int(self.y_holes.sum()), dropped, holes * (self.treatment == "range")
        )

    def check_complete(self) -> None:
        X, y, holes = f"X{self.suffix}", f"y{self.suffix}", self.inputs.holes
        if self.treatment == "raise" and holes.any():
            row, j = np.argwhere(holes)[0].tolist()
            column = self.inputs.names[j] if self.inputs.names else j
            advice = "fill it" if self.y is None else "pass missing='range' or 'drop'"
            raise ValueError(f"{X} has NaN at row {row}, column {column!r}: {advice}")
        if self.treatment != "drop" and self.y_holes.any():
            raise ValueError(f"{y} has NaN at row {self.y_holes.argmax()}: pass missing='drop'")
        if not self.kept.size:
            raise ValueError(f"every row of {X} and {y} has a missing value")
        if isinstance(self.y, np.ndarray):
            checked_labels(self.keep(self.y), y, len(self.kept), X)

    def observed_range(self) -> tuple[Any, Any]:
        """The least and the greatest value in each column; inf and -inf if it has none."""
        present = ~self.inputs.holes
        return (
            self.values.lo.min(axis=0, where=present, initial=np.inf),
            self.values.hi.max(axis=0, where=present, initial=-np.inf),
        )

    def points(self) -> Mask:
        """Which kept rows are single points, such that rows with the same ends are identical."""
        known = np.zeros(self.values.shape[1], bool)
        for j, cells in self.inputs.exact.items():
            ends = zip(self.inputs.values.lo[:, j], self.inputs.values.hi[:, j], strict=True)
            known[j] = isinstance(cells, Decimals) or len(set(cells)) == len(set(ends))
        wide = self.values.lo < self.values.hi
        return self.keep(~(wide & (self.inputs.holes | ~known)).any(axis=1))


def settled(
    tables: list[Table],
    treatment: Treatment,
    columns: Columns | None = None,
    markers: Mapping[int, float] | None = None,
) -> tuple[list[Table], Columns]:
    """The tables as numbers and codes, and their columns: those given, or else the first's.

    `markers` are those of `Columns`. They count only if missing cells are passed on.
    """
    coded, markers = [], markers or (columns.markers if columns else {})
    markers = markers if treatment == "pass" else {}
    for table in tables:
        sheet = columns.matched(table.inputs, f"X{table.suffix}") if columns else table.inputs
        if markers or sheet.marked is not None:
            sheet = sheet.with_markers(markers, f"X{table.suffix}")
        table = replace(table, inputs=sheet, treatment=treatment)
        table.check_complete()
        columns, values = (columns or Columns.of(sheet)).coded(sheet, treatment == "pass")
        coded.append(replace(table, values=values))
    assert columns is not None
    columns = replace(columns, markers=markers)
    if treatment in ("raise", "drop") or not any(table.inputs.holes.any() for table in coded):
        return coded, columns
    # A missing label that is passed on is a level of its own.
    filling = EMPTY if treatment == "pass" else _ranges(coded, columns)
    fills = ~columns.categories | (treatment == "range")
    return [
        replace(table, values=where(table.inputs.holes & fills, filling, table.values))
        for table in coded
    ], columns


def _ranges(tables: list[Table], columns: Columns) -> IntervalArray:
    lows, highs = zip(*(table.observed_range() for table in tables), strict=True)
    if (blank := lows[0] > highs[0]).any():
        name = columns.names[blank.argmax()]
        raise ValueError(f"column {name!r} of X has no values, so it has no range")
    return IntervalArray(np.min(lows, axis=0), np.max(highs, axis=0))
