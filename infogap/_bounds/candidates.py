"""For each query at α, the training rows that may be its neighbours, and their distances."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from interval import IntervalArray
from knn.core import Distances, Floats, Indices, OrderedDistances, Spherical, Weights, metric_named
from knn.shortlist import FloatBoxes, Index, Sieve, builder_of, local_order, take_rows

from .._inputs.model.features import Boxes
from .._inputs.model.models import Model
from .._parallel.runner import checkpoint
from ..uncertainty import Uncertain
from .values import Recent, Values

WIDENED_CELLS = 2**22
"""Tuned: a larger training table is never widened as a whole if its rows can be one by one."""


@dataclass(frozen=True)
class Case:
    """Some test rows at some α, each with the training rows that the rule has to see."""

    alpha: Any
    """One number, or one per test row, (m, 1)."""
    tests: Indices
    """Which test rows, (m,)."""
    rows: Indices
    """Their candidates, (m, w)."""
    distances: Distances
    k: int
    weights: Weights
    own: Indices | None = None
    """The training row that each test row leaves out."""
    complete: bool = True
    """Whether its candidates also serve every smaller α."""

    def with_k(self, k: int) -> "Case":
        return replace(self, k=k)

    def at_centres(self) -> "Case":
        """The crisp case in which each query and each row lies at the centre of its box."""
        boxes = self.distances
        centres = OrderedDistances(boxes.queries.mid, boxes.rows.mid, boxes.metric, boxes.unit)
        return replace(self, distances=centres)

    def select(self, some: Indices) -> "Case":
        own = None if self.own is None else self.own[some]
        tests, rows, distances = self.tests[some], self.rows[some], self.distances.select(some)
        return replace(self, tests=tests, rows=rows, distances=distances, own=own)


class Candidates:
    """The training rows `X` as the model sees them.

    If their boxes grow linearly with α, one index serves every α. Otherwise each α has its own.
    If `earlier` candidates under the same model differ only in their radii, searches are shared.
    """

    index: Index

    def __init__(self, X: Boxes, model: Model, earlier: "Candidates | None" = None) -> None:
        rule = model.rule
        self.X, self.weights, self.linear = X, rule.weights, isinstance(X, Uncertain)
        self.metric = metric_named(rule.metric, rule.p, rule.metric_params, X.values.shape[1])
        if isinstance(self.metric, Spherical):  # All that follows takes a norm of the gaps.
            raise ValueError(f"metric must be one of the norms of the gaps, not {rule.metric!r}")
        if isinstance(X, Uncertain) and earlier is not None and earlier.X.values is X.values:
            self.index = earlier.index.growing(X.radii.hi)
        else:
            rows = _described(X) if isinstance(X, Uncertain) else FloatBoxes.of(X.values)
            self.index = Index(rows, self.metric, builder_of(rule.search))
        self.index.check_exact()
        self._tables, self._indexes, self._sieves = Recent(), Recent(), Recent()

    def local_order(self, queries: Boxes) -> Indices:
        """An order of the queries in which near ones come together."""
        if queries is self.X and self.index.unit == 1:
            return local_order(self.index.rows.centres)
        return local_order(queries.values.mid / self.index.unit)

    def gentle_alpha(self, queries: Boxes, k: int) -> float:
        """An α that adds few candidates to the k nearest, or 0 if the data do not say."""
        search = self.index.search
        sample = search.X[:: max(1, len(search.X) // 16)]
        spacing = float(np.median(search.query(sample, min(k + 1, len(search.X)))[0][:, -1]))
        return spacing / (8 * (self._usual_rate(self.X) + self._usual_rate(queries)))

    def _usual_rate(self, boxes: Boxes) -> float:
        sample = boxes.take(np.arange(0, len(boxes), max(1, len(boxes) // 64)))
        rates = sample.radii.hi if isinstance(sample, Uncertain) else sample.at(1.0).rad
        return float(np.median(self.index.reach_of(np.atleast_2d(rates))))

    def _table(self, alpha: float) -> IntervalArray:
        return self._tables.made(alpha, lambda: self.X.at(alpha))

    def _index(self, alpha: float) -> Index:
        if self.linear or alpha == 0:
            return self.index
        return self._indexes.made(
            alpha,
            lambda: Index(FloatBoxes.of(self._table(alpha)), self.metric, self.index.build),
        )

    def lists(
        self,
        queries: Boxes,
        tests: Indices,
        own: Indices | None,
        alpha: float,
        k: int,
        most: int | None = None,
    ) -> Iterator[tuple[Indices, Indices]]:
        """Blocks of the rows `tests` of `queries`, (m,), with every training row that may be a
        neighbour at α, (m, w).

        `own` names the training row that each of the queries must leave out. A query whose list
        would be longer than `most` may be missing from the blocks.
        """
        boxes, mine = _chosen(queries, tests, alpha), None if own is None else own[tests]
        for block in self._index(alpha).shortlists(boxes, k, mine, alpha, most):
            yield tests[block.queries], block.rows

    def sieved(
        self,
        queries: Boxes,
        tests: Indices,
        own: Indices | None,
        alphas: list[float],
        k: int,
        values: Values,
    ) -> Iterator[Case]:
        """The cases at the first of `alphas`, with only the rows that can change a certified
        bound on `values`. A case that is `complete` can be narrowed to the other α."""
        alpha, index = alphas[0], self._index(alphas[0])
        sieve = self._sieves.made(
            (k, values, values.key(alpha), self.linear or alpha),
            lambda: Sieve(index, values.stake(alpha), k, self.weights != "uniform"),
        )
        lasting = len(alphas) > 1 and self._lists_last(queries, values, sieve)
        boxes, mine = _chosen(queries, tests, alpha), None if own is None else own[tests]
        for block in sieve.shortlists(boxes, k, mine, alpha, len(alphas) if lasting else 1):
            # If a row is on many lists, it is quicker to widen all the rows once.
            is_busy = 2 * len(tests) * block.rows.shape[1] > len(self.X)
            at_once = is_busy and self.X.values.size <= WIDENED_CELLS
            case = self.case(queries, tests[block.queries], block.rows, alpha, k, own, at_once)
            yield replace(case, complete=lasting and block.complete)

    def _lists_last(self, queries: Boxes, values: Values, sieve: Sieve) -> bool:
        """Whether a complete list at one α can be used at all the smaller ones together.

        Boxes nest, so a row that is out of reach at α is out of reach at any smaller α. To work at
        many α at once, the rows, the queries and the values must all grow linearly. One thing can
        still go wrong. Of many rows with the same box, the sieve keeps only those with the most
        extreme values at α, so if it has dropped any, the order of the values must not change.
        """
        all_linear = self.linear and isinstance(queries, Uncertain) and values.linear
        return all_linear and (values.steady or not sieve.drops_copies)

    def case(
        self,
        queries: Boxes,
        tests: Indices,
        rows: Indices,
        alpha: float | Floats,
        k: int,
        own: Indices | None = None,
        at_once: bool = False,
    ) -> Case:
        """These test rows and candidates at α.

        If the boxes grow linearly, `alpha` may be an array. The case then holds all the test rows
        at the first α, followed by all of them at the second, and so on. With `at_once`, the
        candidates are taken from the whole table at α, which gives the same boxes.
        """
        checkpoint()
        if isinstance(queries, Uncertain):
            asked = _boxes(queries, tests[:, None], alpha)
        else:
            asked = queries.take(tests).at(alpha).T[:, :, None]
        if isinstance(self.X, Uncertain) and not at_once:
            listed = _boxes(self.X, rows, alpha)
        else:
            listed = take_rows(self._table(float(alpha)), rows)
        if isinstance(alpha, np.ndarray):
            alpha, times = np.repeat(alpha, len(tests))[:, None], len(alpha)
            tests, rows = np.tile(tests, times), np.tile(rows, (times, 1))
        distances = Distances(asked, listed, self.metric, self.index.unit)
        return Case(
            alpha, tests, rows, distances, k, self.weights, None if own is None else own[tests]
        )


def _described(boxes: Uncertain) -> FloatBoxes:
    return FloatBoxes.of(boxes.values, boxes.radii.hi)


def _chosen(queries: Boxes, tests: Indices, alpha: float) -> FloatBoxes:
    chosen = queries.take(tests)
    return _described(chosen) if isinstance(chosen, Uncertain) else FloatBoxes.of(chosen.at(alpha))


def _boxes(data: Uncertain, rows: Indices, alpha: float | Floats) -> IntervalArray:
    """The boxes of `rows`, (d, α × m, w)."""
    values = take_rows(data.values, rows)[:, None]
    radii = (
        take_rows(data.radii, rows)[:, None] if data.per_cell else data.radii.reshape(-1, 1, 1, 1)
    )
    boxes = Uncertain(values, radii).at(np.reshape(alpha, (-1, 1, 1)))
    return boxes.reshape(len(boxes), -1, rows.shape[1])
