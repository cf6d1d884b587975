"""Bounds on the test rows' errors when the shared unknowns are confined to a part of their box.

The general way is the certified bound of the confined rows. But if keys are linear in a drift,
each row's candidates and their lines are found once, and a part costs only some comparisons. Those
remember that all of a row's distances move together, so they are also far tighter.
"""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from interval import IntervalArray
from knn.core import METRICS, Distances, Floats, Indices, Mask, chunks
from knn.shortlist import BLOCK_CELLS, alike

from ..._arrays import where
from ...losses import Loss
from ...uncertainty import Uncertain
from ...uncertainty.shared import Drift, Shared
from ..candidates import Case
from ..certified import Bounds, as_errors
from ..covering import has_image
from ..engine import Engine
from ..problem import Problem
from ..tight import can_refine, listing
from ..tight.dominance import Settled, settle
from ..tight.lines import Lines, key_lines
from ..tight.regions import Regions, is_linear

MOST_CELLS = 2**23
"""Tuned: the most coordinates of candidates for which lines are kept."""

PAIRS_PER_ROW = 4000
"""Tuned: comparing so many pairs of lines costs as much as one certified row."""

RULE_PER_ROW = 0.2
"""Tuned: the cost of the rule on given ranks, in certified rows."""

DOMINANCE_PER_ROW = 3
"""Tuned: the cost of a tight bound at no effort, in certified rows."""


class Certified:
    """The general way. `work` counts what has been spent, in certified rows."""

    def __init__(self, engine: Engine, loss: Loss, shared: Shared, alpha: float, k: int) -> None:
        self.engine, self.loss, self.shared, self.alpha, self.k = engine, loss, shared, alpha, k
        self.influence, self.work = shared.influence(alpha), 0.0

    def bounded(
        self, parts: IntervalArray, outer: IntervalArray
    ) -> tuple[IntervalArray, IntervalArray]:
        """The errors, (p, m), and the loss on `parts`, (p, c), from errors that hold on them."""
        errors = outer.copy()
        # Where the neighbours are settled, only rounding is left of the width.
        self.narrow(errors, parts, outer.lo < (1 - 1e-9) * outer.hi)
        return errors, self.loss(errors)

    def narrow(self, errors: IntervalArray, parts: IntervalArray, wanted: Mask) -> None:
        """Narrow the `wanted` ones of the `errors`."""
        which, rows = np.nonzero(wanted)
        if rows.size:
            queries = self.shared.take(rows).confined(self.alpha, parts[which])
            errors[which, rows] = self.of_rows("certified", rows, queries, errors[which, rows])

    def of_rows(
        self, bounds: Bounds, rows: Indices, queries: Uncertain, outer: IntervalArray
    ) -> IntervalArray:
        """The errors `outer` of the test `rows`, narrowed to their inputs being `queries`."""
        self.work += len(rows) * (DOMINANCE_PER_ROW if bounds == "tight" else 1)
        errors, engine = outer.copy(), self.engine.with_effort(0)
        # A row that may leave the domain of a step keeps the bound that it has.
        if (at := np.flatnonzero(has_image(engine.data.model.features, queries))).size:
            errors[at] &= engine.answers(
                bounds, as_errors, [self.alpha], [self.k], rows=rows[at], queries=queries.take(at)
            )[0]
        return errors


class _Block(NamedTuple):
    """Some test rows, with their candidates' lines in the drift's unknowns and then the noise."""

    problem: Problem
    case: Case
    places: Indices
    near: Lines
    far: Lines


class Ranked(Certified):
    """The way for drifts under quadratic keys, affine steps and equal weights."""

    blocks: list[_Block]

    @classmethod
    def of(cls, engine: Engine, loss: Loss, shared: Shared, alpha: float, k: int) -> Self | None:
        """None if this way does not apply, or there are too many candidates."""
        way, cells, seen = cls(engine, loss, shared, alpha, k), 0, 0
        way.blocks = []
        if not _is_straight(shared, alpha):
            return None
        for batch in engine.batches("tight"):
            problem = engine.folds[batch.fold]
            if not is_linear(problem, k):
                return None
            for case in listing.cases(problem, batch.tests, alpha, k):
                # The rows so far show what all of them would need.
                cells, seen = cells + case.distances.rows.size, seen + len(case.tests)
                is_large = cells / seen * len(engine.data.X_test) > MOST_CELLS
                is_large |= way._matrix_cells(case) > MOST_CELLS
                if is_large or not can_refine(problem, case):
                    return None
                way.blocks += _blocks(problem, case, engine.folds.tests[batch.fold])
        # Parts of one unknown soon become tiny. Then lines add nothing, and long lists cost more.
        pairs = sum(block.case.rows.size * block.case.rows.shape[1] for block in way.blocks)
        is_segment = len(way.influence) == 1 and not shared.own.radii.hi.any()
        if is_segment and pairs > PAIRS_PER_ROW * len(shared.own):
            return None
        slopes = (block.near.slopes[: len(way.influence), :, : 2 * k] for block in way.blocks)
        way.influence = np.sum([np.ptp(each, axis=2).sum(axis=1) for each in slopes], axis=0)
        return way

    def _matrix_cells(self, case: Case) -> int:
        """A common drift gives each row a matrix of its own."""
        noisy = np.atleast_2d(self.shared.own.radii.hi).any(axis=0).sum()
        matrices = 1 if self.shared.fills_hull else len(case.tests)
        return matrices * (len(self.influence) + noisy) * len(case.distances.rows)

    def narrow(self, errors: IntervalArray, parts: IntervalArray, wanted: Mask) -> None:
        for problem, case, places, near, far in self.blocks:
            pairs = case.rows.shape[1] ** 2
            rows = np.flatnonzero(wanted[:, places].any(axis=0))
            if not rows.size:
                continue
            size = BLOCK_CELLS // (pairs * max(len(parts), len(near.slopes)))
            cuts, noise = (rows[s] for s in chunks(len(rows), size)), self.shared.own.shape
            ranks = np.concatenate(
                [_ranks(far.at(c).below_on(near.at(c), parts, noise), case.k) for c in cuts]
            )
            at, which = np.nonzero(wanted[:, places[rows]].T)
            errors[which, places[rows[at]]] &= _errors(problem, case, rows[at], ranks[at, which])
            self.work += len(rows) * len(parts) * pairs / PAIRS_PER_ROW + len(at) * RULE_PER_ROW


def _is_straight(shared: Shared, alpha: float) -> bool:
    """Whether the rows only drift and have noise in their numbers, and no limit stops a drift."""
    if shared.own.radii.hi[..., ~shared.own.is_number].any():
        return False
    if {type(kind) for kind in shared.kinds} != {Drift}:
        return False
    if shared.own.limits is None:
        return True
    free, box = replace(shared, own=shared.own.without_radii()), shared.whole(alpha).outer[None]
    return bool((free.confined(alpha, box).values == shared.confined(alpha, box).values).all())


def _blocks(problem: Problem, case: Case, places: Indices) -> list[_Block]:
    """The case's rows in blocks of like width, without the candidates that are never neighbours."""
    regions = _regions(problem, case)
    case = settle(case, regions)
    assert isinstance(case.distances, Settled)
    blocks, widths = [], (~case.distances.outside).sum(axis=1)
    for some in alike(widths, int(widths.max()) * 8):
        part, width = case.select(some), widths[some].max()
        distances = replace(part.distances, rows=part.distances.rows[..., :width])
        near, far = key_lines(distances, regions.take(some))
        part = replace(part, rows=part.rows[:, :width])
        blocks.append(_Block(problem, part, places[part.tests], near, far))
    return blocks


def _regions(problem: Problem, case: Case) -> Regions:
    """The rows' regions, whose offsets are the unknowns and then each noisy column's own error."""
    hull = problem.data.X_test.take(case.tests)
    assert hull.shared is not None
    own, boxes = hull.shared.own, hull.at(case.alpha)
    centres, slopes = problem.model.features.linearised(boxes)
    is_number = own.is_number & ~boxes.is_empty
    moves = own.moves.outer * case.alpha  # An uneven radius is an even one about its middle.
    centres += where(is_number, own.values + moves.mid - np.nan_to_num(boxes.mid), 0) @ slopes
    noise = moves.rad * is_number
    radii, matrices = [], []
    for drift in hull.shared.kinds:
        assert isinstance(drift, Drift)
        rates, matrix = drift.rates * case.alpha, slopes[drift.places]
        # Floats stand for the moves. What they miss of the exact ones widens the centres.
        if drift.is_common:  # Its columns add up to one direction, which is each row's own.
            directions = rates @ matrix
            centres += IntervalArray(-directions.rad, directions.rad)
            radii.append(np.ones((len(own), 1)))
            matrices.append(directions.mid[:, None])
        else:
            centres += IntervalArray(-rates.rad, rates.rad) @ matrix
            radii.append(rates.mid)
            matrices.append(matrix)
    radii.append(noise[:, noise.any(axis=0)])
    matrices.append(slopes[noise.any(axis=0)])
    if any(matrix.ndim == 3 for matrix in matrices):
        matrices = [np.broadcast_to(each, (len(own), *each.shape[-2:])) for each in matrices]
    return Regions(centres, np.hstack(radii), np.concatenate(matrices, axis=-2))


def _ranks(dominates: Mask, k: int) -> Floats:
    """0 for a candidate that is always a neighbour, 2 for one that never is, and otherwise 1."""
    beaten_by, beats = dominates.sum(axis=-2), dominates.sum(axis=-1)
    return 1.0 + (beaten_by >= k) - (beats >= dominates.shape[-1] - k)


def _errors(problem: Problem, case: Case, rows: Indices, ranks: Floats) -> IntervalArray:
    """The errors of the case's `rows` by the one rule, with `ranks` for distances.

    On intervals the rule covers every way to break a tie, so every choice among those of rank 1.
    """
    origin = IntervalArray(np.zeros((1, len(rows), 1)))
    distances = Distances(origin, IntervalArray(ranks[None]), METRICS["manhattan"])
    own = None if case.own is None else case.own[rows]
    case = Case(case.alpha, case.tests[rows], case.rows[rows], distances, case.k, "uniform", own)
    return problem.task.errors(case.tests, case.alpha, problem.task.answers(case))
