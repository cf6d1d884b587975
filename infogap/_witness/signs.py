"""Data that keep each column's sign, which people are quicker to believe.

Bounds assume nothing that the user has not said. But a witness with negative masses or pixels looks
like no real data, so the search for one can be told to keep away from them.
"""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from knn.core import Floats

from .._arrays import where
from .._bounds.tasks import kind_of_task
from .._inputs.data import Data
from .._inputs.errors.limits import OPEN
from ..uncertainty import Ends, Uncertain


def _tables(data: Data) -> list[tuple[dict[str, Uncertain], list[Hashable]]]:
    """The tables that have the same columns, under their names in `Data`, and those columns."""
    inputs = {"X": data.X, "X_test": data.X_test}
    targets = dict(kind_of_task(data).uncertain(data))
    if data.model.held is not None:  # The rows that it holds are exact, and in its own units.
        del inputs["X"]
        targets.pop("y", None)
    return [(inputs, data.columns), *([(targets, [data.target])] if targets else [])]


def signs_of(tables: list[Uncertain]) -> Floats:
    """For each column, 1 if it has no negative value, −1 if it has no positive one, and else 0.

    A column of which the user has stated a limit has 0: its limits say what it may be.
    """
    values = [table.centres.reshape(len(table), -1) for table in tables]
    below, above = (np.any([(s * v < 0).any(axis=0) for v in values], axis=0) for s in (1, -1))
    signs = np.where(below, -1.0 * ~above, 1.0) * tables[-1].is_number
    if (limits := tables[-1].limits) is not None:
        signs *= (limits.low == OPEN.low) & (limits.high == OPEN.high)
    return signs


def sign_changes(data: Data, sample: dict[str, Any]) -> list[Hashable]:
    """The columns of one sign in which `sample` has a value of the other."""
    changed = []
    for tables, names in _tables(data):
        signs = signs_of(list(tables.values()))
        crossed = [sample[name].reshape(len(sample[name]), -1) * signs < 0 for name in tables]
        changed += [names[j] for j in np.flatnonzero(np.vstack(crossed).any(axis=0))]
    return changed


def with_signs_kept(given: Data, data: Data) -> Data:
    """`data`, which share no errors, with a limit of 0 in each column of one sign in `given`."""
    changes: dict[str, Any] = {}
    for tables, _ in _tables(given):
        signs = signs_of(list(tables.values()))
        for name in tables:
            rows = getattr(data, name)
            low, high = rows.limits or OPEN
            limits = Ends(where(signs > 0, 0, low), where(signs < 0, 0, high))
            changes[name] = replace(rows, limits=limits) if signs.any() else rows
    return replace(data, **changes)
