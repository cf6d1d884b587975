"""Dominance: one row is nearer than another wherever the query lies.

A row that k others dominate is never a neighbour. A row that dominates all but k − 1 always is.
"""

import sys
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from knn.core import Distances, Indices, Mask, chunks
from knn.shortlist import BLOCK_CELLS

from ..._parallel.runner import checkpoint
from ..candidates import Case
from .lines import key_lines
from .regions import Regions

SPARE_ROWS = 24
"""Tuned: far rows dominate few, so only the nearest 2k and this many more are tried."""


@dataclass
class Settled(Distances):
    """Distances whose keys also say which rows are proved to be neighbours, or not to be."""

    inside: Mask = field(kw_only=True)
    outside: Mask = field(kw_only=True)

    @cached_property
    def keys(self) -> Any:
        keys = self.plain_keys()
        return np.where(self.outside, sys.float_info.max, np.where(self.inside, -1, keys))

    def select(self, queries: Indices) -> Self:
        inside, outside = self.inside[queries], self.outside[queries]
        return replace(super().select(queries), inside=inside, outside=outside)


def settle(case: Case, regions: Regions) -> Case:
    """The case with `Settled` distances, and without most of the rows that are ruled out."""
    outside = ~case.distances.possible(case.k)
    case = _compacted(case, np.zeros_like(outside), outside)
    distances, k = case.distances, case.k
    assert isinstance(distances, Settled)
    if not (distances.metric.additive or distances.metric.quadratic):
        return case
    near, far = key_lines(distances, regions)
    inside, outside = distances.inside.copy(), distances.outside.copy()
    tried = slice(2 * k + SPARE_ROWS)
    cells = near.slopes[:, 0].size * len(inside[0, tried])
    for part in chunks(len(inside), BLOCK_CELLS // cells):
        checkpoint()
        dominates = far.at(part, tried, None).always_below(near.at(part, None))
        outside[part] |= dominates.sum(axis=1) >= k
        # A row that is ruled out never takes a place from another.
        rivals = (~dominates & ~outside[part, None, :]).sum(axis=2)
        inside[part, tried] = (rivals <= k) & ~outside[part, tried]
    # Weights are computed from the keys, so there a row that is ruled in must keep its true key.
    return _compacted(case, inside & (case.weights == "uniform"), outside)


def _compacted(case: Case, inside: Mask, outside: Mask) -> Case:
    """The case, nearest rows first, with as few that are out as its rectangular shape allows."""
    order = np.lexsort((case.distances.keys.hi, outside))
    columns = order[:, : (~outside).sum(axis=1).max()]
    each, old = np.arange(len(columns))[:, None], case.distances
    distances = Settled(
        old.queries,
        old.rows[:, each, columns],
        old.metric,
        old.unit,
        inside=inside[each, columns],
        outside=outside[each, columns],
    )
    return replace(case, rows=case.rows[each, columns], distances=distances)
