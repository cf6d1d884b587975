"""The training rows, and the walk that brings each query together with its candidates."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs

from ..core.blas import one_blas_thread
from ..core.distances import Distances, OrderedDistances, distances_between
from ..core.kinds import Indices, Numbers, balls, is_float, is_interval, lift, richest
from ..core.metric import Metric
from ..core.spherical import Spherical
from ..search import SearchLike, builder_of
from ..search.kd_tree import local_order
from .blocks import assemble, batched
from .boxes import FEW_COLUMNS, FloatBoxes
from .duplicates import Groups, groups_if_common, identical_rows
from .index import Index
from .sieve import Sieve
from .stakes import Labels, Targets


class Neighbourhood(NamedTuple):
    """Some queries, each with every row that can be among its k nearest."""

    queries: Indices
    rows: Indices
    distances: Distances
    k: int
    own: Indices | None
    """Under leave-one-out, the row that each query is."""


def take_rows(table: Any, rows: Indices) -> Any:
    """`table[rows]` with the columns along the first axis, where the metrics expect them."""
    taken = np.take(table, rows, axis=0).transpose(2, 0, 1)
    # With few columns NumPy's inner loops would be short, so lay the columns out one by one.
    return taken.flatten().reshape(taken.shape) if len(taken) <= FEW_COLUMNS else taken


class Memory:
    """The rows `X`, in any arithmetic, indexed for search.

    If many crisp rows are identical and have the same `labels`, one stands for each such group.
    """

    def __init__(
        self, X: Any, metric: Metric, search: SearchLike, labels: Indices | None = None
    ) -> None:
        self.X, self.metric, self.build = X, metric, builder_of(search)
        self.groups = groups = groups_if_common(X, labels) if is_float(X) else None
        merged = () if groups is None else (groups.leaders, groups.counts[groups.group_of])
        self._searched = metric.chordal if isinstance(metric, Spherical) else metric
        self.index = Index(self._boxes(X, X, False), self._searched, self.build, *merged)
        self._for_boxes: Index | None = None

    def _boxes(self, table: Numbers, like: Numbers, are_queries: bool) -> FloatBoxes:
        """`table` as the index sees it, for an answer in the arithmetic of `like`."""
        if not isinstance(metric := self.metric, Spherical):
            return FloatBoxes.of(table)
        if is_interval(like):
            return FloatBoxes.of(metric.points(lift(table, like), are_queries))
        points = metric.points(table, are_queries)
        radii = np.full((1, points.shape[1]), metric.point_error(table.shape[1]))
        return FloatBoxes(table, points, radii, None)

    def index_for(self, like: Numbers) -> Index:
        """The index for answers in the arithmetic of `like`. For intervals no rows are merged."""
        if not is_interval(like):
            return self.index
        self.index.check_exact()
        if is_interval(self.X) or (self.groups is None and self._searched is self.metric):
            return self.index
        if self._for_boxes is None:
            self._for_boxes = Index(self._boxes(self.X, like, False), self._searched, self.build)
        return self._for_boxes

    def _neighbourhoods(
        self, queries: Any, positions: Indices, k: int, own: Indices | None, sieve: Sieve | None
    ) -> Iterator[Neighbourhood]:
        queries = queries if len(queries) == 1 else np.take(queries, positions, axis=0)
        like = queries if is_interval(queries) else self.X
        index, boxes = self.index_for(like), self._boxes(queries, like, True)
        leaders = own = None if own is None else own[positions]
        if own is not None and self.groups is not None and index is self.index:
            leaders = self.groups.leader_of(own)
        for block in (sieve or index).shortlists(boxes, k, leaders):
            distances = distances_between(
                take_rows(boxes.values, block.queries[:, None]),
                take_rows(index.rows.values, block.rows),
                self._searched if is_interval(like) else self.metric,
                index.unit,
                block.counts,
            )
            mine = None if own is None else own[block.queries]
            yield Neighbourhood(positions[block.queries], block.rows, distances, k, mine)

    def nearest(self, near: Neighbourhood) -> tuple[Indices, Indices]:
        """The k nearest crisp rows of each query, with ties broken by index, and their columns in
        `near`. Merged rows share the column of the one that stands for them."""
        assert isinstance(near.distances, OrderedDistances)
        groups, n = self.groups, len(self.X)
        rows, exists = near.rows[..., None], np.True_
        if groups is not None:
            rows, exists = groups.first_members(near.rows, near.k + 1)
            exists = exists & (near.own is None or rows != near.own[:, None, None])
        ranks = np.where(exists, near.distances.nearer[..., None] * n + rows, n * (n + 1))
        first = np.argsort(ranks.reshape(len(rows), -1), axis=1)[:, : near.k]
        chosen = np.take_along_axis(rows.reshape(len(rows), -1), first, axis=1)
        return chosen, first // rows.shape[2]

    def nearest_rows(
        self, queries: Any, k: int, own: Indices | None = None, n_jobs: int | None = None
    ) -> Indices:
        """The k nearest rows of each crisp query but for its `own`, (m, k), nearest first."""
        found = self.visit(queries, k, lambda near: self.nearest(near)[0].T, own=own, n_jobs=n_jobs)
        return assemble(found).T

    def visit(
        self,
        queries: Any,
        k: Indices | int,
        task: Callable[[Neighbourhood], Any],
        *,
        own: Indices | None = None,
        n_jobs: int | None = None,
        sieve: Sieve | None = None,
    ) -> list[tuple[Indices, Any]]:
        """Run `task` on neighbourhoods that cover each query once. Return their queries, each with
        the task's result.

        With a `sieve`, the neighbourhoods hold only the rows that can change a bound on its values.
        """
        m = len(queries)
        order = np.arange(m) if m < 256 else local_order(balls(queries)[0])
        ks = np.asarray(k)
        by_k = [(j, order[ks[order] == j]) for j in np.unique(ks)] if ks.ndim else [(ks, order)]
        batches = [(int(j), part) for j, alike in by_k for part in batched(alike)]

        def run(batch: tuple[int, Indices]) -> list[tuple[Indices, Any]]:
            found = self._neighbourhoods(queries, batch[1], batch[0], own, sieve)
            return [(near.queries, task(near)) for near in found]

        if len(batches) == 1 or effective_n_jobs(n_jobs) == 1:
            return [part for batch in batches for part in run(batch)]
        # Not joblib.Parallel: it polls for results every 10 ms, as long as many a job takes.
        with one_blas_thread(), ThreadPoolExecutor(effective_n_jobs(n_jobs)) as pool:
            return [part for parts in pool.map(run, batches) for part in parts]


class Examples:
    """The rows in `memory` with their targets `y`, or with the codes of their `classes`."""

    def __init__(self, memory: Memory, y: Numbers, classes: int | None = None) -> None:
        self.memory, self.y, self.classes = memory, y, classes
        # A classifier's memory merges only rows of one class, so their votes need no pooling.
        self._crisp = self._values(memory.groups if classes is None else None, None)
        self._boxed: Targets | Labels | None = None
        self._sieve: Sieve | None = None

    def _values(self, ties: Groups | None, like: Numbers) -> Targets | Labels:
        if self.classes is None:
            return Targets(self.y, ties, like)
        return Labels(self.y, self.classes, ties)

    def answers(
        self,
        queries: Numbers,
        k: Indices | int,
        own: Indices | None,
        task: Callable[[Neighbourhood, Any], Any],
        weighted: bool,
        n_jobs: int | None,
    ) -> Any:
        """`task` on each neighbourhood and its targets or votes, joined along the last axis."""
        memory, values, sieve = self.memory, self._crisp, None
        if is_interval(like := richest(memory.X, queries)):
            values = self._boxed = self._boxed or self._values(identical_rows(memory.X), like)
            sieve, most = self._sieve, int(np.max(k))
            if sieve is None or (sieve.k, sieve.weighted) != (most, weighted):
                sieve = self._sieve = Sieve(memory.index_for(like), values, most, weighted)

        def answer(near: Neighbourhood) -> Any:
            return task(near, values.of(near.rows, near.own))

        return assemble(memory.visit(queries, k, answer, own=own, n_jobs=n_jobs, sieve=sieve))
