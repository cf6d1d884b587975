"""Losses: what counts as a test row's error, and how those errors add up to one figure.

A loss never falls when an error grows. So running it on intervals, in each of which a row's error
occurs once, gives its exact range.

To add one, write a subclass of `NumberLoss` or `LabelLoss`, and enter it in the table at the end.
"""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from interval import Interval, IntervalArray, midrad
from knn.core import Floats, Indices, Mask, codes_of, encoded

from . import equations
from ._arrays import where
from .uncertainty import Uncertain

__all__ = ["F1", "Missed", "Precision"]

TaskName = Literal["regression", "classification"]


@dataclass(frozen=True)
class OfOneClass:
    """Names a loss that is about one class."""

    label: Hashable

    @property
    def name(self) -> str:
        return type(self).__name__.lower()


class Missed(OfOneClass):
    """The loss 1 − recall: the share of the rows of one class that get another label.

    Parameters
    ----------
    label : hashable
        The class that matters, as it stands in `y`.

    Examples
    --------
    >>> import infogap, knn
    >>> X, y = [0, 1, 2, 3, 9], ["well", "well", "well", "ill", "ill"]
    >>> study = infogap.Study(knn.KNNClassifier(1), X, y, [2.8, 2.1], ["ill", "ill"],
    ...                       loss=Missed("ill"))
    >>> print(study.loss(0))
    [0.5, 0.5]
    """


class Precision(OfOneClass):
    """The loss 1 − precision: of the rows that are given one label, the share that lack it.

    If no row is given the label, the loss is 1, as in scikit-learn.

    Parameters
    ----------
    label : hashable
        The class that matters, as it stands in `y`.

    Examples
    --------
    >>> import infogap, knn
    >>> X, y = [0, 1, 2, 3, 9], ["well", "well", "well", "ill", "ill"]
    >>> study = infogap.Study(knn.KNNClassifier(1), X, y, [2.8, 3.1], ["well", "ill"],
    ...                       loss=Precision("ill"))
    >>> print(study.loss(0))
    [0.5, 0.5]
    """


class F1(OfOneClass):
    """The loss 1 − F1, where F1 is the harmonic mean of one class's precision and recall.

    Parameters
    ----------
    label : hashable
        The class that matters, as it stands in `y`.

    Examples
    --------
    >>> import infogap, knn
    >>> X, y = [0, 1, 2, 3, 9], ["well", "well", "well", "ill", "ill"]
    >>> study = infogap.Study(knn.KNNClassifier(1), X, y, [2.8, 3.1, 2.1], ["well", "ill", "ill"],
    ...                       loss=F1("ill"))
    >>> print(study.loss(0))
    [0.5, 0.5]
    """


LossName = Literal["mae", "rmse", "max", "mape", "r2", "error", "balanced"]
LossLike: TypeAlias = LossName | Missed | F1 | Precision


class Loss(ABC):
    """A monotone aggregate of the errors of a study's test rows."""

    task: ClassVar[TaskName]
    title: str
    """What people call it."""
    in_reports: ClassVar[str]
    """Its name in a report, with {} for the target or the class."""
    possible = Interval(0, math.inf)
    """Every value that it can take."""
    is_share: ClassVar[bool] = True
    """Whether it is a pure number, and not in the target's units."""
    unit = Interval(1)
    """What it is divided by in a quality."""
    has_plain_errors: ClassVar[bool] = False
    """Whether a row's error is the size of its miss, or for a classifier any wrong label."""
    by_one_row: ClassVar[bool] = False
    """Whether the worst row alone sets it."""
    counted_rows = 0
    """If it is the share of some rows that are wrong, how many rows those are."""

    @abstractmethod
    def __call__(self, errors: IntervalArray) -> Any:
        """The loss along the last axis: an `Interval` for one set of errors."""

    def of_floats(self, errors: Floats) -> Any:
        """The same for errors that are plain floats. An infinite one counts as the largest."""
        return self(IntervalArray(errors.clip(max=sys.float_info.max)))

    @abstractmethod
    def slopes(self, errors: Floats) -> Floats:
        """About how much each row's error counts at `errors`. It only guides searches."""

    @abstractmethod
    def crisp_errors(self, answers: Any, truths: Any) -> Floats:
        """The errors of one real answer for each test row. All the rows lie along the last axis."""

    @abstractmethod
    def best_constant(self, y: Any) -> Any:
        """The one answer for all rows that does best on the training targets or labels `y`."""

    def check(self) -> None:  # noqa: B027
        """Raise if the loss has no meaning on the test rows."""


# A regressor's losses.


class NumberLoss(Loss):
    """A loss on test rows whose targets are `truth`. Their usual size is `scale`."""

    task = "regression"
    is_share, has_plain_errors = False, True

    def __init__(self, truth: Uncertain, scale: Interval) -> None:
        self.truth, self.unit = truth, Interval(1) if self.is_share else scale

    def errors(self, answers: IntervalArray, truth: IntervalArray, alpha: Any) -> IntervalArray:
        """The errors of some test rows, whose targets lie in `truth` at α."""
        return equations.error(truth, answers)

    def crisp_errors(self, answers: Floats, truths: Floats) -> Floats:
        return abs(answers - truths)


class Mean(NumberLoss):
    """Eq. 5."""

    title, in_reports = "mean error", "mean error in {}"

    def __call__(self, errors: IntervalArray) -> Any:
        return equations.mean_absolute_error(errors)

    def slopes(self, errors: Floats) -> Floats:
        return np.ones(len(errors))

    def best_constant(self, y: Floats) -> float:
        return float(np.median(y))


def _root_mean_square(values: IntervalArray) -> Any:
    # Dividing by a power of two near the largest value keeps the squares within range.
    unit = 2.0 ** (np.frexp(values.mag.max(axis=-1))[1] - 1)
    squares: Any = np.square(values / unit[..., None])
    return np.sqrt(squares.mean(axis=-1)) * unit


class RootMeanSquare(NumberLoss):
    title, in_reports = "root mean square error", "RMS error in {}"

    def __call__(self, errors: IntervalArray) -> Any:
        return _root_mean_square(errors)

    def slopes(self, errors: Floats) -> Floats:
        return errors / (errors.max() or 1)

    def best_constant(self, y: Floats) -> float:
        return float(y.mean())


class Largest(NumberLoss):
    title, in_reports, by_one_row = "largest error", "largest error in {}", True

    def __call__(self, errors: IntervalArray) -> Any:
        return errors.max(axis=-1)

    def slopes(self, errors: Floats) -> Floats:
        return (errors / (errors.max() or 1)) ** 8  # The maximum, softened.

    def best_constant(self, y: Floats) -> float:
        return float(y.min() / 2 + y.max() / 2)


class MeanRelative(Mean):
    """A row's error is its miss as a share of its target, which has no bound where that is 0."""

    title, is_share, has_plain_errors = "mean relative error", True, False
    in_reports = "mean relative error in {}"

    def errors(self, answers: IntervalArray, truth: IntervalArray, alpha: Any) -> IntervalArray:
        # The target occurs once, so the range is exact.
        return where(truth.mig > 0, abs(answers / truth - 1), self.possible)

    def crisp_errors(self, answers: Floats, truths: Floats) -> Floats:
        return _ratio(abs(answers - truths), abs(truths))

    def best_constant(self, y: Floats) -> float:
        """The median, if each target has the weight 1/|y|."""
        y = np.sort(y[y != 0] if y.any() else [1.0])
        weights = np.cumsum(abs(y).min() / abs(y))
        return float(y[np.searchsorted(weights, weights[-1] / 2)])

    def check(self) -> None:
        if zeros := np.count_nonzero(self.truth.values.mig == 0):
            raise ValueError(
                f"loss 'mape' divides by the targets, but that of {zeros} of the scored rows is 0: "
                "use 'mae', or leave those rows out"
            )


class Unexplained(RootMeanSquare):
    """1 − R². A row's error is its miss in standard deviations of all the test rows' targets."""

    title, is_share, has_plain_errors = "unexplained share of the variance", True, False
    in_reports = "unexplained variance (1 − R²) of {}"

    def __call__(self, errors: IntervalArray) -> Any:
        return _root_mean_square(errors) ** 2

    @cached_property
    def deviation(self) -> Uncertain:
        """The standard deviation of the targets, which moves with them.

        Taking away the mean is a projection, so it lengthens no vector. By the triangle inequality
        the deviation then changes by no more than the root mean square of the targets' moves.
        """
        values = self.truth.values
        moves = _root_mean_square(IntervalArray(values.rad))
        rate = _root_mean_square(self.truth.radii + np.zeros(len(values)))
        at_rest = _deviation(values.mid) + midrad(0, moves.hi)
        return Uncertain(IntervalArray([at_rest]), IntervalArray([rate]))

    def errors(self, answers: IntervalArray, truth: IntervalArray, alpha: Any) -> IntervalArray:
        return equations.error(truth, answers) / (self.deviation.at(alpha) & self.possible)

    def crisp_errors(self, answers: Floats, truths: Floats) -> Floats:
        return _ratio(abs(answers - truths), np.expand_dims(_deviation(truths).mid, -1))

    def check(self) -> None:
        if self.truth.values.lo.max() <= self.truth.values.hi.min():
            raise ValueError("loss 'r2' needs scored rows whose targets differ: use 'rmse'")


def _deviation(y: Floats) -> Any:
    values = IntervalArray(y)
    return _root_mean_square(values - values.mean(axis=-1, keepdims=True))


def _ratio(misses: Floats, sizes: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return misses / np.maximum(sizes, sys.float_info.min)


# A classifier's losses.


class LabelLoss(Loss):
    """A loss on test rows whose labels are `truth`, for a model that knows `classes`."""

    task = "classification"
    possible, has_plain_errors = Interval(0, 1), True

    def __init__(self, truth: Any, classes: Any) -> None:
        self.truth, self.classes = truth, classes

    def is_wrong(self, given: Indices, truth: Indices) -> Mask:
        """Whether a row's error is 1. Both are codes of classes, and they broadcast."""
        return np.not_equal(given, truth)

    def crisp_errors(self, answers: Any, truths: Any) -> Floats:
        return 1.0 * (answers != truths)

    def best_constant(self, y: Any) -> Any:
        labels, codes = encoded(y, "y")
        return labels[np.bincount(codes).argmax()]


class ErrorRate(LabelLoss):
    title, in_reports = "share of wrong labels", "error rate"

    def __init__(self, truth: Any, classes: Any) -> None:
        super().__init__(truth, classes)
        self.counted_rows = len(truth)

    def __call__(self, errors: IntervalArray) -> Any:
        return errors.mean(axis=-1)

    def slopes(self, errors: Floats) -> Floats:
        return np.ones(len(errors))


class MeanMissRate(LabelLoss):
    """The mean, over some classes, of the share of each one's rows that are wrong."""

    title, in_reports = "balanced error", "balanced error rate"

    @cached_property
    def groups(self) -> list[Indices]:
        """The test rows of each class that counts."""
        _, codes = encoded(self.truth, "y_test")
        return np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])

    def __call__(self, errors: IntervalArray) -> Any:
        rates = sum(errors[..., rows].mean(axis=-1) for rows in self.groups)
        return np.minimum(rates / len(self.groups), 1)

    def slopes(self, errors: Floats) -> Floats:
        slopes = np.zeros(len(errors))
        for rows in self.groups:
            slopes[rows] = 1 / len(rows)
        return slopes / slopes.max()


class OneClassLoss(LabelLoss):
    """A loss about the class `label`. The test rows that have it are its `members`."""

    heading: ClassVar[str]

    def __init__(self, truth: Any, classes: Any, label: Hashable) -> None:
        super().__init__(truth, classes)
        self.label, self.title = label, self.heading.format(repr(label))
        self._only = np.fromiter([label], object, 1)
        self.members = codes_of(truth, self._only) == 0

    def check(self) -> None:
        if not self.members.any():
            known = list(dict.fromkeys(self.truth.tolist()))[:10]
            raise ValueError(
                f"loss is about {self.label!r}, but no test row has that label. They have {known}"
            )


class MissRate(OneClassLoss, MeanMissRate):
    heading, in_reports = "share of {} that is missed", "miss rate of {}"

    def __init__(self, truth: Any, classes: Any, label: Hashable) -> None:
        super().__init__(truth, classes, label)
        self.counted_rows = int(self.members.sum())

    @cached_property
    def groups(self) -> list[Indices]:
        return [np.flatnonzero(self.members)]

    def best_constant(self, y: Any) -> Any:
        """Always naming the class would miss none of it, but tell nothing. So this is another."""
        others = y[codes_of(y, self._only) < 0]
        return super().best_constant(others if len(others) else y)


class Score(OneClassLoss):
    """One minus a score, which depends on how many members are found, and on how many other rows
    are given their label. To confuse two other classes is no error."""

    has_plain_errors = False

    @abstractmethod
    def score(self, found: Any, false: Any) -> Any:
        """It never falls as more are `found`, nor rises as more are `false`."""

    def _loss_of(self, errors: Floats) -> Any:
        exact = IntervalArray(errors)
        found = (1 - exact[..., self.members]).sum(axis=-1)
        return 1 - self.score(found, (exact * ~self.members).sum(axis=-1))

    def __call__(self, errors: IntervalArray) -> Any:
        """`found` occurs twice in a score, so each end is worked out by itself."""
        return (self._loss_of(errors.lo) | self._loss_of(errors.hi)) & self.possible

    def slopes(self, errors: Floats) -> Floats:
        found, false = (1 - errors[self.members]).sum() + 2, errors[~self.members].sum() + 1
        worse = np.where(self.members, self.score(found - 1, false), self.score(found, false + 1))
        falls = self.score(found, false) - worse
        return falls / falls.max()

    @cached_property
    def code(self) -> int:
        return int(codes_of(self._only, self.classes)[0])

    def is_wrong(self, given: Indices, truth: Indices) -> Mask:
        return np.not_equal(given == self.code, truth == self.code)

    def crisp_errors(self, answers: Any, truths: Any) -> Floats:
        return 1.0 * ((answers == self._only) != (truths == self._only))

    def best_constant(self, y: Any) -> Any:
        return self.label

    def check(self) -> None:
        super().check()
        if self.code < 0:
            raise ValueError(f"loss is about {self.label!r}, but no training row has that label")


class LostPrecision(Score):
    heading, in_reports = "share of the answers {} that is wrong", "share of false alarms for {}"

    def score(self, found: Any, false: Any) -> Any:
        return found / np.maximum(found + false, 1)


class LostF1(Score):
    heading, in_reports = "shortfall of the F1 score of {}", "shortfall in F1 (1 − F1) of {}"

    def score(self, found: Any, false: Any) -> Any:
        return 2 * found / (found + false + np.count_nonzero(self.members))


# The table of losses. The first of each task is its usual one.

BY_NAME: dict[str, type[Loss]] = {
    "mae": Mean,
    "rmse": RootMeanSquare,
    "max": Largest,
    "mape": MeanRelative,
    "r2": Unexplained,
    "error": ErrorRate,
    "balanced": MeanMissRate,
}
BY_CLASS: dict[type[OfOneClass], type[Loss]] = {
    Missed: MissRate,
    F1: LostF1,
    Precision: LostPrecision,
}
NAMES = [*BY_NAME, *(f"{kind.__name__.lower()}=LABEL" for kind in BY_CLASS)]
"""How each is spelt on a command line."""


def kind_of(loss: object) -> type[Loss] | None:
    """The class of a loss as a study takes it, or None if it is no such thing."""
    return BY_NAME.get(loss) if isinstance(loss, str) else BY_CLASS.get(type(loss))  # type: ignore[arg-type]


def task_of(loss: LossLike) -> TaskName:
    kind = kind_of(loss)
    assert kind is not None
    return kind.task


def parsed(text: Any) -> Any:
    """The loss as a study takes it, from one of `NAMES`. A label stays text."""
    if kind_of(text) is not None:
        return text
    name, has_label, label = str(text).partition("=")
    for kind in BY_CLASS:
        if has_label and (loss := kind(label.strip())).name == name.strip().lower():
            return loss
    raise ValueError(f"loss is {', '.join(NAMES[:-1])} or {NAMES[-1]}, not {text!r}")


def built(loss: object, task: TaskName, estimator: str, *test_rows: Any) -> Any:
    """The loss that the user named, on `test_rows` as its class takes them."""
    names = [name for name, kind in BY_NAME.items() if kind.task == task]
    kind: Any = kind_of(names[0] if loss is None else loss)
    if kind is None or kind.task != task:
        *some, last = [repr(name) for name in names] + [
            f"{form.__name__}(label)" for form, kind in BY_CLASS.items() if kind.task == task
        ]
        raise ValueError(
            f"loss must be {', '.join(some)} or {last} for a {estimator}, not {loss!r}"
        )
    return kind(*test_rows, loss.label) if isinstance(loss, OfOneClass) else kind(*test_rows)
