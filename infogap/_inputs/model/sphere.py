"""The cosine and haversine metrics, as the Euclidean metric between points on the unit sphere.

With c for the chord between two points, the cosine distance is c²/2, and the haversine distance is
2·asin(c/2). Both rise with c, so they have the same neighbours, and only weights need more.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from interval import EMPTY, IntervalArray
from knn.core import is_off_the_globe

from ..._arrays import where
from .steps import EITHER_WAY, Cells, Column, computed, of_unit_length, relative_error

ON_A_SPHERE = ("cosine", "haversine")

HAVERSINE_ROUNDINGS = 256
"""scikit-learn's c² is 4·(sin²a + cos·cos·sin²b), which is at most 4, and whose few operations
and elementary functions err by less than this many roundings of 1 together."""


@dataclass(frozen=True)
class Sphere:
    metric: str
    margin: Any = 0
    """How far a row that the kNN step holds may lie from its box, in each column."""
    slack: float = 0
    """If this is not 0, there is one more feature, which may be anything from −slack to slack.

    It stands for scikit-learn's rounding, which may change each c² by up to slack²/2. To add the
    same amount to every c² changes no neighbour, so add slack²/2 to them all. Each error is then
    from 0 to slack², and the square of the gap in this feature can be just that.
    """
    has_edges: bool = False
    """Whether the kNN step has no answer for a place beyond a pole, as ours has none."""

    def error(self, width: int, dtype: np.dtype) -> float:
        """Bounds scikit-learn's error in c², on rows of this width.

        Its cosine distance is 1 − u·v, for rows u and v that it has normalised. Twice that is
        |u − v|² + (1 − |u|²) + (1 − |v|²). Each bracket has width + 4 roundings, and twice the
        distance has 2·(width + 2).
        """
        count = 4 * (width + 4) if self.metric == "cosine" else HAVERSINE_ROUNDINGS
        return relative_error(count, dtype)

    def enclose(self, x: Cells) -> Cells:
        x = x + IntervalArray(self.margin) * EITHER_WAY if np.any(self.margin) else x
        x = _of_directions(x) if self.metric == "cosine" else _of_angles(x, self.has_edges)
        if not self.slack:
            return x
        slack = IntervalArray(np.full((len(x.values), 1), self.slack)) * EITHER_WAY
        extra = replace(x[[0]], values=slack, columns=(Column(),))
        return Cells.joined([x, replace(extra, changes=IntervalArray(np.zeros((1, 1))))])


def _of_directions(x: Cells) -> Cells:
    """A row of zeros is at the distance 1 from every row. So a row that may be one may be any
    point of a cube, which has points at that distance from every point of the sphere."""
    x, short = of_unit_length(x, "l2")
    return x + IntervalArray(4.0 * short) * EITHER_WAY


def _of_angles(x: Cells, has_edges: bool) -> Cells:
    def on_the_sphere(angles: Any) -> Any:
        latitude, longitude = angles[:, 0], angles[:, 1]
        across = np.cos(latitude)
        return np.column_stack(
            [across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)]
        )

    if x.width != 2:
        raise ValueError(
            f"model's haversine metric needs a latitude and a longitude, not {x.width} columns"
        )
    if has_edges:
        x = replace(x, values=where(is_off_the_globe(x.boxes), EMPTY, x.values))
    # A difference of two angles that is rounded is that of two angles that are each rounded.
    return computed(x * x.rounded(1, 1), on_the_sphere)
