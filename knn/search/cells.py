"""A search for rows that fall into many well-separated cells.

One-hot categories beside a few scaled numbers are like that: each combination of categories is a
cell. A k-d tree is quick there in any number of columns, as long as the rows asked for lie in the
query's own cell. Beyond it, thousands of rows are about equally far, and the tree is very slow.
"""

import numpy as np

from ..core.blas import one_blas_thread
from ..core.kinds import Floats, Indices
from .base import Search
from .kd_tree import KDTree

CELL = 64
"""The rows that a typical cell must have, and the most that the tree is asked for. Tuned."""


class InCells(KDTree):
    """Asks the tree for a few rows, and the search `for_many` for more."""

    def __init__(self, for_many: Search) -> None:
        super().__init__(for_many.X, for_many.metric)
        self.for_many = for_many

    @staticmethod
    def suits(search: Search) -> bool:
        """Whether, seen from a few of the rows, nearly all others lie far beyond a cell. Tuned."""
        if (n := len(search.X)) < 256 * CELL:
            return False
        with one_blas_thread():  # Once woken, its threads would spin through the queries to come.
            distances = search.bounds(search.X[n // 16 :: n // 8], n // 64)[1]
        return bool(np.median(distances[:, -1] - 4 * distances[:, CELL]) > 0)

    def bounds(self, queries: Floats, k: int) -> tuple[Floats, Floats, Indices]:
        return super().bounds(queries, k) if k <= CELL else self.for_many.bounds(queries, k)
