"""Cut a study's questions into batches of test rows, and join the answers."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from interval import IntervalArray
from knn.core import Indices
from knn.shortlist import BATCH

from .._parallel.runner import Result, Runner
from ..uncertainty import Uncertain
from .certified import METHODS, Block, Bounds, Outcome, Question, as_errors, joined
from .covering import covering
from .problem import Folds
from .values import Recent

TIGHT_BATCH = 1024
"""Tuned: test rows in a batch of tight bounds, which cost far more for each row."""

FEW_ALPHAS = 3
"""Tuned: a sweep over so few gains nothing, and each may be remembered."""

REMEMBERED_ERRORS = 6
"""Tuned: enough that those at α = 0 outlast a guided search."""


NEW_ROWS = -1
"""In place of a fold, for rows that all the training rows predict."""


class Batch(NamedTuple):
    """Some rows of one fold."""

    fold: int
    tests: Indices
    """Their numbers among the fold's test rows."""
    places: Indices
    """Where their results go."""
    queries: Uncertain | None = None
    """Raw inputs that take the place of theirs."""


def _answer(folds: Folds, batch: Batch, bounds: Bounds, question: Question) -> list[Block]:
    is_new, tests, places = batch.fold == NEW_ROWS, batch.tests, batch.places
    problem = folds.whole if is_new else folds[batch.fold]
    problem = problem.with_task(question.outcome.task(problem.task))
    if batch.queries is None:
        places = folds.tests[batch.fold]
    else:
        problem = problem.asked(batch.queries, None if is_new else tests)
        tests = problem.order
    return [(places[at], part) for at, part in covering(METHODS[bounds], problem, tests, question)]


class Engine(Runner):
    """The batches never depend on the number of workers, so no result does."""

    def __init__(
        self, folds: Folds, effort: float, n_jobs: int | None, progress: bool | None
    ) -> None:
        super().__init__(folds, n_jobs, progress)
        self.folds, self.data, self.loss, self.effort = folds, folds.data, folds.loss, effort
        self.first = folds[0]
        """The first fold's problem. Its k, its kind of task and its scale stand for all."""
        self._errors = Recent(REMEMBERED_ERRORS)

    def with_effort(self, effort: float) -> "Engine":
        """It shares the errors that this one remembers."""
        other = copy.copy(self)
        other.effort = effort
        return other

    def with_loss(self, name: Any) -> "Engine":
        """An engine whose errors are as the loss `name` counts them. It shares them likewise."""
        other = self
        if name is not self.data.loss:
            other = Engine(self.folds.with_loss(name), self.effort, self.n_jobs, self.progress)
            other._errors = self._errors
        other.loss.check()
        return other

    @property
    def plain(self) -> "Engine":
        """The engine for the task's usual loss, which is the mean of the plain errors."""
        return self.with_loss(None)

    def _cut(self, rows: Indices, bounds: Bounds) -> list[Indices]:
        # Among many rows, a few tight bounds can take long. Certified ones gain from company.
        fewest = 32 if bounds == "tight" and len(self.data.X) >= 5000 else 256
        size = BATCH if len(rows) >= 4 * BATCH else max(len(rows) // 8, fewest)
        size = min(size, TIGHT_BATCH) if bounds == "tight" else size
        return np.array_split(rows, -(-len(rows) // size)) if len(rows) else []

    def batches(self, bounds: Bounds, rows: Indices | None = None) -> list[Batch]:
        """The test rows, or those among `rows`, with near ones together."""
        wanted = np.full(len(self.data.X_test), rows is None)
        wanted[rows] |= rows is not None
        batches = []
        for fold, places in enumerate(self.folds.tests):
            order = self.first.order if len(self.folds) == 1 else np.arange(len(places))
            for tests in self._cut(order[wanted[places[order]]], bounds):
                batches.append(Batch(fold, tests, places[tests]))
        return batches

    def _standing_in(self, bounds: Bounds, queries: Uncertain, rows: Indices | None) -> list[Batch]:
        if rows is None:
            parts = self._cut(self.folds.whole.asked(queries).order, bounds)
            return [Batch(NEW_ROWS, part, part, queries.take(part)) for part in parts]
        folds, numbers = (places[rows] for places in self.folds.places)
        return [
            Batch(fold, numbers[part], part, queries.take(part))
            for fold in np.unique(folds).tolist()
            for part in self._cut(np.flatnonzero(folds == fold), bounds)
        ]

    def gathered(
        self, task: Callable[..., list[Result]], batches: list[Batch], *args: Any
    ) -> list[Result]:
        """All that `task(folds, batch, *args)` lists for the batches, in one list."""
        sizes = [len(batch.places) for batch in batches]
        return [item for found in self.map(task, batches, sizes, *args) for item in found]

    def answers(
        self,
        bounds: Bounds,
        outcome: Outcome,
        alphas: Sequence[float],
        ks: Sequence[int] | None = None,
        *,
        rows: Indices | None = None,
        queries: Uncertain | None = None,
        upper_only: bool = False,
    ) -> Any:
        """The result for each test row, (alphas × ks, ..., m).

        `rows` chooses some of the test rows, in ascending order. `queries` are new rows, or with
        `rows`, other inputs for those test rows, which may then repeat. With `upper_only`,
        tight bounds are refined only as far as they set the largest errors.
        """
        ks, descending = ks or [self.first.k], sorted(set(alphas), reverse=True)
        question = Question(outcome, descending, ks, self.effort, upper_only)
        batches = (
            self.batches(bounds, rows)
            if queries is None
            else self._standing_in(bounds, queries, rows)
        )
        first = {alpha: i * len(ks) for i, alpha in enumerate(descending)}
        wanted = [first[alpha] + j for alpha in alphas for j in range(len(ks))]
        return joined(self.gathered(_answer, batches, bounds, question))[wanted]

    def errors(self, bounds: Bounds, alpha: float, **which: Any) -> IntervalArray:
        """The error of each test row at α. The keywords are those of `answers`.

        Questions often follow one another at the same α, so the last few results are remembered.
        """
        if which:
            return self.answers(bounds, as_errors, [alpha], **which)[0]
        counting = None if self.loss.has_plain_errors else self.data.loss
        key = bounds, alpha, counting, self.effort if bounds == "tight" else None
        return self._errors.made(key, lambda: self.answers(bounds, as_errors, [alpha])[0]).copy()

    def error_curve(self, bounds: Bounds, alphas: Sequence[float]) -> IntervalArray:
        """The errors at each of `alphas`, (len(alphas), m)."""
        if len(alphas) > FEW_ALPHAS:
            return self.answers(bounds, as_errors, alphas)
        return IntervalArray([self.errors(bounds, alpha) for alpha in alphas])

    def neighbors(self) -> Indices:
        """Each test row's nearest training rows, with all values at their centres."""
        found = np.empty((len(self.data.X_test), self.first.k), np.intp)
        for number, fold in enumerate(self.data.folds):
            rows = self.folds[number].neighbors()
            found[fold.tests] = rows if fold.train is None else fold.train[rows]
        return found

    def error_function(
        self, bounds: Bounds, upper_only: bool = False
    ) -> Callable[[float], IntervalArray]:
        """The errors as a function of α that learns from its earlier calls.

        Certified errors nest, so a row whose error is the same at two α has it between them.
        """
        seen: dict[float, IntervalArray] = {}
        options = {"upper_only": True} if upper_only and bounds == "tight" else {}

        def errors_at(alpha: float) -> IntervalArray:
            below, above = [a for a in seen if a <= alpha], [a for a in seen if a >= alpha]
            if bounds == "tight" or not (below and above):
                seen[alpha] = self.errors(bounds, alpha, **options)
                return seen[alpha]
            errors = seen[min(above)].copy()
            if (changing := np.flatnonzero(errors != seen[max(below)])).size:
                errors[changing] = self.errors(bounds, alpha, rows=changing)
            seen[alpha] = errors
            return errors

        return errors_at
