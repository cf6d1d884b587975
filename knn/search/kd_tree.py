"""Search in SciPy's k-d tree."""

import numpy as np
from scipy.spatial import cKDTree

from ..core.kinds import Floats, Indices
from ..core.metric_names import MetricLike
from .brute import Brute


def build_tree(X: Floats) -> cKDTree:
    # Sliding midpoints build several times faster than medians and search as fast.
    return cKDTree(X, leafsize=40, balanced_tree=False, compact_nodes=False)


def local_order(points: Floats) -> Indices:
    """An order in which successive points lie close together, and so share cached memory."""
    columns = min(points.shape[1], 8)
    bits, cells = min(16, len(points).bit_length()) // columns, np.zeros(len(points), np.uint16)
    sample = np.sort(points[:: max(1, len(points) // 128), :columns], axis=0)
    lows, highs = sample[len(sample) // 32], sample[-1 - len(sample) // 32]
    with np.errstate(all="ignore"):  # Any order is a right one.
        for column, low, span in zip(points.T, lows, highs - lows, strict=False):
            places = column - low
            places *= 2**bits / (span + 1e-300)
            cells <<= bits
            cells += places.clip(0, 2**bits - 1, out=places).astype(np.uint16)
    return np.argsort(cells, kind="stable")


class KDTree(Brute):
    """The fastest search in few dimensions."""

    def __init__(self, X: Floats, metric: MetricLike = "euclidean") -> None:
        super().__init__(X, metric)
        n = len(self.X)
        self._rows = local_order(self.X) if n > 10_000 else np.arange(n)
        self.tree = build_tree(self.X.take(self._rows, axis=0))

    def query(self, queries: Floats, k: int) -> tuple[Floats, Indices]:
        if k > 16 and 16 * k > len(self.X):  # With so many rows wanted, the tree can skip few.
            return super().query(queries, k)
        distances, rows = self.tree.query(queries, k, p=self.metric.order)
        return distances.reshape(-1, k), self._rows[rows.reshape(-1, k)]
