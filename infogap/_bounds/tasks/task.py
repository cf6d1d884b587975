"""What a task has to say, so that bounds and witnesses need never ask which task it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

import numpy as np

from interval import IntervalArray
from knn.core import Floats, Indices, Mask, Weights
from knn.shortlist import Memory, Neighbourhood

from ..._inputs.data import Data
from ...losses import Loss, TaskName
from ...uncertainty import Uncertain
from ..candidates import Case


class Goals(NamedTuple):
    """What a task asks of tight bounds. Each *goal* is to find how large the mean of some values
    can be at the k nearest candidates of one test row."""

    rows: Indices
    """For each goal, which test row of the case it is about, (g,)."""
    values: Floats
    """One for each candidate, (g, w)."""
    bounds: Floats
    """Upper bounds on the means that are known already."""
    harm: Callable[[Indices, Floats], Floats]
    """For some of the goals, the test row's error if the mean is as large as given."""
    is_vote: bool = False
    """Whether only the sign of a mean matters."""

    def take(self, some: Indices) -> "Goals":
        def harm(goals: Indices, means: Floats) -> Floats:
            return self.harm(some[goals], means)

        return Goals(self.rows[some], self.values[some], self.bounds[some], harm, self.is_vote)


Lower: TypeAlias = Callable[[Goals], Floats]
"""Gives upper bounds for the goals, which are no larger than the known ones."""

Worths: TypeAlias = Callable[[slice], Floats]
"""For some queries, how much the loss gains, per unit of weight, from each row on their lists."""


class Side(Protocol):
    """A task's side of the search for data that are bad for all test rows at once.

    `rows` has the training rows that each query lists, and `weights` their shares in its mean.
    """

    def errors(self, rows: Indices, weights: Floats) -> Floats:
        """About the error of each query."""

    def worths(self, rows: Indices, weights: Floats, progress: float | None) -> Worths:
        """First move any targets by a step, or without `progress` to their ends."""

    def state(self) -> dict[str, Floats]:
        """Where the targets lie, from −1 to 1, under their names in `Task.uncertain`."""


@dataclass(frozen=True)
class Task(ABC):
    """What the model answers for a test row, and the error of that answer.

    The last axis of answers runs over the test rows, and `|` covers two sets of answers.
    """

    name: ClassVar[TaskName]
    estimator: ClassVar[str]
    """What a model for this task is called."""
    has_verdicts: ClassVar[bool]
    """Whether an answer is one of a few, so that it either stays the same or changes."""

    y: Any
    """What the training rows bring to the mean."""
    truth: Any
    """The right answers for the test rows."""
    values: Any
    """`y` as the shortlists and the rule take it."""
    loss: Any

    @classmethod
    @abstractmethod
    def of(cls, data: Data, loss: Loss) -> "Task":
        """The task on the rows of one fold. The loss is that of the whole study."""

    @classmethod
    @abstractmethod
    def loss_of(cls, data: Data) -> Loss:
        """The loss that `data` name, on their test rows."""

    @staticmethod
    @abstractmethod
    def at_rest(data: Data) -> tuple[Any, Any]:
        """The training and the test rows' targets or labels, as a model takes them."""

    @staticmethod
    def uncertain(data: Data) -> dict[str, Uncertain]:
        """The targets that move with α, under their names in `Data`."""
        return {}

    @property
    def labels(self) -> Indices | None:
        """Identical training rows may be merged, unless these differ."""
        return None

    @abstractmethod
    def answers(self, case: Case) -> Any:
        """All that the kNN step may answer, by the one rule on the case's distances."""

    @abstractmethod
    def with_fixed_neighbours(
        self,
        centres: Memory,
        near: Neighbourhood,
        alphas: Sequence[float],
        k: int,
        weights: Weights,
    ) -> list[Any]:
        """The answers at each α if every test row keeps its neighbours `near`."""

    def shown(self, answers: Any) -> Any:
        """The answers of the whole model, given those of its kNN step."""
        return answers

    @abstractmethod
    def errors(self, tests: Indices, alpha: Any, answers: Any) -> IntervalArray:
        """The errors of these answers for the rows `tests`, as the loss counts them."""

    @abstractmethod
    def averaged(self, y: Any) -> Any:
        """What the kNN step averages, from the training rows' raw targets or labels, (..., n)."""

    @abstractmethod
    def crisp_answers(self, values: Any, weights: Floats) -> tuple[Any, Any]:
        """The model's answers in floats, from the neighbours' `averaged` values and their weights,
        (..., k), which add up to 1; and whether each is clear of a tie."""

    def is_open(self, answers: Any) -> Mask:
        """Whether each test row's answers could be narrower."""
        return np.ones(answers.shape[-1], bool)

    @abstractmethod
    def narrowed(self, case: Case, answers: Any, lower: Lower) -> Any:
        """The `answers` for the case, less what `lower` rules out."""

    @abstractmethod
    def harm(self, case: Case, answers: Any) -> tuple[Floats, Indices]:
        """For the answers at real inputs, how bad each is, and which way the training targets
        should lean to make it worse: 1, −1 or 0."""

    @abstractmethod
    def side(self, alpha: float, sources: Indices | None) -> Side:
        """If the test rows move with the training rows that they are, `sources` names those."""


def narrowed_means(
    rows: Indices,
    values: IntervalArray,
    means: IntervalArray,
    lower: Lower,
    errors: Callable[[Indices, Floats], Floats],
) -> IntervalArray:
    """Narrow both ends of n `means` of `values`. Goal i raises mean i, and goal n + i lowers it.

    `errors` gives those of some of the means, if they are as given.
    """
    n = len(rows)
    upper = lower(
        Goals(
            np.tile(rows, 2),
            np.vstack([values.hi, -values.lo]),
            np.concatenate([means.hi, -means.lo]),
            lambda goals, means: errors(goals % n, np.where(goals < n, means, -means)),
        )
    )
    return IntervalArray(-upper[n:], upper[:n])
