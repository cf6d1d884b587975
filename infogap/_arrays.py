"""A few operations on arrays of intervals, with the types that NumPy's annotations do not give."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from interval import EMPTY, IntervalArray


def where(condition: Any, x: Any, y: Any) -> IntervalArray:
    chosen: Any = np.where(condition, x, y)
    return chosen


def side_by_side(tables: list[Any]) -> IntervalArray:
    """As `np.column_stack`. Stacks of tables join likewise."""
    joined: Any = np.concatenate(tables, -1) if np.ndim(tables[0]) > 2 else np.column_stack(tables)
    return joined


def times(rows: Any, matrix: Any) -> IntervalArray:
    """Each row times the matrix, which may have a first axis with one matrix for each row."""
    return rows @ matrix if matrix.ndim == 2 else (rows[:, None] @ matrix)[:, 0]


def or_empty(numbers: ArrayLike) -> IntervalArray:
    """Each number as an interval, which is empty for NaN."""
    floats = np.asarray(numbers, float)
    absent = np.isnan(floats)
    return where(absent, EMPTY, IntervalArray(np.where(absent, 0, floats)))
