"""What makes a model fragile: its k, its rows, its columns, its classes, ties and order."""

import dataclasses
import math
from decimal import Decimal
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import KFold

from interval import Interval, IntervalArray

from ..._views.display import down, near, up
from ...results import RobustK
from ...study import Study
from ..reading.cells import TEXT, factorized
from .allowances import ANY, Allowance
from .answer import VANISHING, Answer, is_sizeable

# All are tuned.
FRAGILE_ROWS = 10
WEIGHED_COLUMNS = 12
COLUMNS_MADE_EXACT = 3
WEIGHED_ROWS, FEWEST_WEIGHED_ROWS, WEIGHED_CELLS = 350, 60, 50_000
"""Columns are weighed with tight bounds, and so on fewer rows, above all in a wide table."""
CELLS_OF_A_CLASSIFIER = 6250
"""Few of a classifier's rows can change at all, so in a narrow table more of them are weighed."""
QUICK = 0.03
"""Tight bounds get most of their gain at this effort."""
BLOCKS = 10
JUST_PAST = 1.0005
"""More than the relative tolerance of a robustness."""


class FragileRow(NamedTuple):
    place: int
    """Among the rows of the scored table."""
    error_at_zero: float
    worst_error: float
    right_up_to: Decimal | None
    """For a classifier, the last α tried at which the row cannot be wrong."""


class ColumnCost(NamedTuple):
    """The bound on the loss with only this allowance, and with all the others."""

    allowance: Allowance
    alone: float
    if_exact: float | None


class Weighing(NamedTuple):
    rows: int
    with_none: float
    with_all: float
    costs: list[ColumnCost]
    """The costliest first."""


class BestK(NamedTuple):
    scan: RobustK
    alpha: Decimal
    robustness: float | None
    """That of the best k. If that is another k on a sample, it is not known."""
    is_estimate: bool = False


class ClassMisses(NamedTuple):
    label: str
    rows: int
    at_zero: Interval
    compared: Interval


class ByBlocks(NamedTuple):
    at_zero: Interval
    robustness: float | None


class Diagnosis:
    """Each finding is worked out once, when it is first needed."""

    def __init__(self, answer: Answer) -> None:
        self.answer, self.experiment = answer, answer.experiment
        self.dataset, self._say = self.experiment.dataset, self.experiment.progress.say

    @cached_property
    def errors(self) -> IntervalArray:
        """Of each scored row, at the α of comparison."""
        return self.answer.errors(self.answer.compared_at)

    @cached_property
    def _quick(self) -> Study:
        """For questions about a few rows, each of which takes several passes."""
        return self.answer.study.replace(effort=QUICK)

    @cached_property
    def best_k(self) -> BestK:
        """Just past α̂, is there a k that still holds? If so, go on to its α̂ and ask again."""
        answer, experiment, scout = self.answer, self.experiment, self.experiment.scout
        k, robustness, (quality, error) = experiment.k, answer.robustness, answer.required

        def scan_at(alpha: Decimal) -> RobustK:
            self._say("comparing the values of k")
            return experiment.scan(partial(scout.most_robust_k, alpha), k)

        if (
            experiment.sample is not None
            or experiment.drifts
            or experiment.settings.model is not None
        ):
            # Under drift, unrefined bounds are so wide that they would favour the largest k.
            is_telling = robustness is not None and not experiment.drifts
            scan = scan_at(alpha := answer.focus if is_telling else Decimal(0))
            return BestK(scan, alpha, answer.robustness if scan.k == k else None, is_estimate=True)
        if scout.bounds != answer.study.bounds:
            robustness = scout.robustness(quality, max_error=error)
        while True:
            scan = scan_at(alpha := self._just_past(robustness))
            is_better = scan.k != k and scan.loss.hi.min() <= answer.required_error.lo
            if robustness == math.inf or not is_better:
                break
            k = scan.k
            theirs = scout.replace(model=experiment.model(k)).robustness(quality, max_error=error)
            robustness = max(theirs or 0, Interval(alpha).lo)
        if k != experiment.k:
            rival = self._quick.replace(model=experiment.model(k))
            robustness = answer.robustness_of(rival, answer.robustness)
        if k == experiment.k or (robustness or 0) < (answer.robustness or 0):
            k, robustness = experiment.k, answer.robustness
        best = dataclasses.replace(scan, k=scan.k if robustness is None else k)
        return BestK(best, alpha, robustness)

    def _just_past(self, robustness: float | None) -> Decimal:
        if robustness is None:
            return Decimal(0)
        if robustness == math.inf:
            return self.answer.focus
        return (
            up(robustness * JUST_PAST, 4) if is_sizeable(robustness) else self.answer.focus / 1000
        )

    @cached_property
    def fragile_rows(self) -> list[FragileRow]:
        """Those whose error can grow most. A classifier's rows can all go from 0 to 1, so there
        it is those that can soonest."""
        answer, places = self.answer, self.dataset.scored.kept
        start, end = answer.errors(Decimal(0)).hi, self.errors.hi
        growth = np.minimum((end - start) / answer.study.target_scale.hi, 1e290).round(12)
        rows = np.argsort(-growth, kind="stable")[: np.count_nonzero(growth > 0)]
        if not self.dataset.labelled:
            return [FragileRow(int(places[i]), start[i], end[i], None) for i in rows[:FRAGILE_ROWS]]

        self._say("finding the fragile rows")
        found: list[FragileRow] = []
        ladder = [down(answer.compared_at / 2**halvings) for halvings in range(1, 8)]
        for alpha in [*ladder, Decimal(0)]:
            if not rows.size:
                break
            is_right = self._quick.replace(rows=rows, loss="error").errors(alpha).hi == 0
            found[:0] = [FragileRow(int(places[i]), 0, 1, alpha) for i in rows[is_right]]
            rows = rows[~is_right]
        return found[:FRAGILE_ROWS]

    @cached_property
    def weighing(self) -> Weighing:
        """Certified bounds jump at the least doubt in any column, so tight ones do the weighing."""
        experiment, alpha, everything = self.experiment, self.answer.compared_at, self._weighed()
        rows = experiment.sample_of(self.dataset.scored, self._rows_to_weigh)
        study = self._quick.replace(rows=rows)

        def bound(chosen: list[Allowance], work: str) -> float:
            self._say(work)
            # What holds for all the errors holds for some of them.
            return min(experiment.only(study, chosen).loss(alpha).hi, with_all)

        loss_at = self.answer.loss if rows is None else study.loss
        with_all = loss_at(alpha).hi
        with_none = min(loss_at(Decimal(0)).hi, with_all)
        if len(experiment.allowances) <= 1:
            costs = [ColumnCost(allowance, with_all, with_none) for allowance in everything]
            return Weighing(len(study.test_rows), with_none, with_all, costs)
        alone = [(bound([a], f"weighing {a.column.name!r}"), a) for a in everything]
        alone.sort(key=lambda pair: -near(pair[0], 10))
        costs = [ColumnCost(allowance, cost, None) for cost, allowance in alone]
        for place, (allowance, cost, _) in enumerate(costs[:COLUMNS_MADE_EXACT]):
            others = [other for other in experiment.allowances if other is not allowance]
            left = bound(others, f"making {allowance.column.name!r} exact")
            costs[place] = ColumnCost(allowance, cost, left)
        return Weighing(len(study.test_rows), with_none, with_all, costs)

    @property
    def _rows_to_weigh(self) -> int:
        width = len(self.dataset.train.inputs)
        wanted = max(WEIGHED_ROWS, CELLS_OF_A_CLASSIFIER // width * self.dataset.labelled)
        affordable = max(WEIGHED_CELLS // width, FEWEST_WEIGHED_ROWS)
        return min(wanted, affordable, self.experiment.sample_size)

    def _weighed(self) -> list[Allowance]:
        """Of many allowances, those likeliest to cost most.

        Moving a row by r in one column changes the difference of two squared distances by 2·r times
        the gap between those two neighbours in that column. Swapping them costs the gap between
        their targets. The product of these, in floats, only picks the columns to weigh.
        """
        # A common drift has one unknown, so its columns cannot be told apart.
        everything = [a for a in self.experiment.allowances if a.kind != "common_drift"]
        train = self.dataset.train
        if len(everything) <= WEIGHED_COLUMNS:
            return everything
        near_rows = self._neighbours
        if not self.experiment.has_training_table:  # Then any two of its rows must do.
            near_rows = near_rows % len(train.kept)
        y = train.values(train.target)
        first, second = near_rows[:, -1], np.roll(near_rows[:, 0], near_rows.shape[1] == 1)
        stake = (
            y[first] != y[second] if self.dataset.labelled else abs(y.mid[first] - y.mid[second])
        )

        def likely_cost(allowance: Allowance) -> float:
            if allowance.column is train.target or allowance.column in train.labels:
                return math.inf
            x = train.numbers[allowance.column].lo[train.kept]
            span = np.nanmax(x) - np.nanmin(x) or 1
            radius = allowance.reach(x[first])
            return np.nansum(radius / span * abs(x[first] - x[second]) / span * stake)

        return sorted(everything, key=likely_cost, reverse=True)[:WEIGHED_COLUMNS]

    @cached_property
    def _neighbours(self) -> np.ndarray:
        return self.experiment.scout.neighbors()

    @cached_property
    def miss_rates(self) -> list[ClassMisses]:
        """Of each class, the worst first."""
        if not (self.dataset.labelled and self.answer.measure.has_plain_errors):
            return []
        scored = self.dataset.scored
        labels, codes = factorized(scored.values(scored.target).astype(TEXT))
        sizes = np.bincount(codes)

        def rates(alpha: Decimal) -> IntervalArray:
            # The errors are 0 and 1, so their sums are exact.
            errors = self.answer.errors(alpha)
            wrong = IntervalArray(np.bincount(codes, errors.lo), np.bincount(codes, errors.hi))
            if self.experiment.loss_name == "error":  # No class has more wrong rows than all have.
                wrong &= Interval(0, math.floor((self.answer.loss(alpha) * len(codes)).hi))
            return wrong / sizes

        at_zero, compared = rates(Decimal(0)), rates(self.answer.compared_at)
        found = map(ClassMisses, labels, sizes.tolist(), at_zero, compared)
        return sorted(found, key=lambda rate: (-rate.compared.hi, rate.label))

    @cached_property
    def tied_bound(self) -> float | None:
        """The bound at a vanishing α, if ties alone use up much of the room that there is."""
        answer = self.answer
        room = abs(answer.required_error.hi - answer.as_given)
        if not answer.is_guaranteed or any(a.given == ANY for a in self.experiment.allowances):
            return None
        scout = self.experiment.scout  # Most tables have few ties, which a sample soon shows.
        if scout.loss(VANISHING).hi <= 1.05 * scout.with_bounds("nominal").loss(0).mid:
            return None
        before = answer.as_given
        after = answer.affordable.loss(VANISHING) & answer.loss(answer.focus)
        is_wide = after.hi - before > max(room / 2, before / 20, 1e-6 * answer.constant.loss)
        return after.hi if is_wide else None

    @cached_property
    def by_blocks(self) -> ByBlocks | None:
        """If most rows have a nearest neighbour close by in the file, as in a time series."""
        experiment, settings = self.experiment, self.experiment.settings
        count = len(self.dataset.train.kept)
        is_left_out_singly = not (self.dataset.test or settings.group or settings.blocks)
        is_left_out_singly = is_left_out_singly and experiment.has_training_table
        if not is_left_out_singly or count < BLOCKS * max(BLOCKS, experiment.k):
            return None
        gaps = abs(self._neighbours[:, 0] - experiment.scout.test_rows)
        if np.mean(gaps <= 2) <= 0.5:
            return None
        self._say("leaving out blocks of rows")
        study: Study = experiment.new_study(self.dataset.parts, cv=KFold(BLOCKS))
        if settings.model is None:
            study = study.replace(model=experiment.model(experiment.k))
        return ByBlocks(
            study.with_bounds(experiment.scout.bounds).loss(0), self.answer.robustness_of(study)
        )
