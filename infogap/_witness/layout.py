"""Queries and the rows that they list, at one step of the search in `all_rows`.

A large table has too many such pairs to hold their gaps, so those are computed block by block.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knn.core import Floats, Indices, Metric
from knn.shortlist import take_rows

from .._bounds.ascent import Smoothed, mean_weights, parts
from .._bounds.problem import Problem


class Block:
    """`some` of the queries, with their `gaps`, (d, m, w), and `distances` to the listed rows."""

    def __init__(self, layout: "Layout", some: slice) -> None:
        self.some, self._k, self._softness = some, layout.problem.k, layout.softness
        self.gaps = layout.queries[some].T[..., None] - take_rows(layout.X, layout.rows[some])
        self.distances = np.nan_to_num(layout.problem.metric.length(self.gaps))

    @cached_property
    def smoothed(self) -> Smoothed:
        return Smoothed.of(self.distances, self._k, self._softness)

    def directions(self, metric: Metric) -> Floats:
        """The way in which each distance grows, (d, m, w).

        Coarse readings put rows right on top of a query, where no way is better than another. They
        get a seeded one, or else they would never move.
        """
        directions = metric.gradient(self.gaps, self.distances)
        if (on_top := self.distances == 0).any():
            gaps = np.random.default_rng(0).normal(size=directions[:, on_top].shape)
            directions[:, on_top] = metric.gradient(gaps, metric.length(gaps))
        return directions

    def members(self, smooth: bool) -> Floats:
        """How far each row is a neighbour. Unless `smooth`, the nearest must be listed first."""
        if smooth:
            return self.smoothed.members
        return np.where(self.distances <= self.distances[:, self._k - 1, None], 1.0, 0.0)


@dataclass(frozen=True, eq=False)
class Layout:
    problem: Problem
    X: Floats
    queries: Floats
    rows: Indices
    softness: float

    @cached_property
    def _first(self) -> Block:
        """It is kept, since a small table has no other."""
        return Block(self, parts(self.rows, self.X.shape[1])[0])

    def __iter__(self) -> Iterator[Block]:
        yield self._first
        yield from (Block(self, some) for some in parts(self.rows, self.X.shape[1])[1:])

    def weights(self, smooth: bool) -> Floats:
        """Each listed row's weight in its query's mean."""
        problem, weights = self.problem, np.empty(self.rows.shape)
        for block in self:
            distances = problem.metric.distance(block.distances * problem.index.unit)
            members = block.members(smooth)
            weights[block.some] = mean_weights(distances, members, problem.k, problem.weights)
        return weights
