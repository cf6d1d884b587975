"""For each test row by itself, the worst places for it and for its candidates.

The search for tight bounds finds real points as it goes. Each is turned into raw floats and tried
with the crisp rule, since only what happens on those very floats counts.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np

from interval import Interval
from knn.core import Floats, Indices, OrderedDistances

from .._arrays import or_empty
from .._bounds.candidates import Case
from .._bounds.certified import Question, as_answers, certified
from .._bounds.covering import has_image
from .._bounds.problem import Problem
from .._bounds.tight import Aim, Refiner, listing
from .._bounds.tight.categories import Variants, variants_of
from .._bounds.tight.extremes import Extremes
from .._bounds.tight.regions import is_linear
from ..uncertainty import Uncertain
from .placing import can_move, in_boxes

SAMPLED_ROWS = 16
"""Tuned: test rows that show how many training rows are within reach."""

CROWD = 10_000
"""Tuned: at `effort=1`, the most rows within an average query's reach, times k, for a search of
each query. A k below 5 saves nothing more."""

CANDIDATE_CELLS = 2e6
"""Tuned: however many are within reach, a table with no more coordinates of them is searched."""

RANDOM_TRIALS = 8
"""Tuned: the random points that are tried for each row, where the search for tight bounds has no
programme that finds the worst one."""

Stability = Literal["stable", "unstable", "unknown"]


class Move(NamedTuple):
    """Raw floats for one test row and for the training `rows` that may be its neighbours."""

    test: int
    query: Floats
    rows: Indices
    places: Floats
    error: float
    """About the test row's error after the move."""
    lean: int
    """For a regressor, 1 if the training targets are to rise and the row's own to fall, else −1."""


def _usable(problem: Problem, rows: Uncertain, readings: Floats) -> Floats:
    """The `readings` of the `rows`, of which those that the model cannot answer are put back."""
    usable = has_image(problem.model.features, replace(rows, values=or_empty(readings)))
    return np.where(usable[:, None], readings, rows.centres)


class _Trials(NamedTuple):
    """Some moves, of which a test row may have several, and the crisp rule's answers after them."""

    case: Case
    queries: Floats
    places: Floats | None
    """(n, w, d), or None if the training rows stay where they are."""
    answers: Any

    @classmethod
    def of(cls, problem: Problem, case: Case, queries: Floats, places: Floats | None) -> "_Trials":
        model, (n, w) = problem.model, case.rows.shape
        if places is None:
            rows = problem.memo.made(
                "centres", lambda: model.row_features.transform(problem.data.X.centres).T.copy()
            ).take(case.rows, axis=1)
        else:
            rows = model.features.transform(places.reshape(n * w, -1)).T.reshape(-1, n, w)
        asked = model.features.transform(queries).T[..., None]
        distances = OrderedDistances(asked, rows, problem.metric, case.distances.unit)
        answers = problem.task.answers(replace(case, distances=distances))
        return cls(case, queries, places, answers)

    @classmethod
    def at_rest(cls, problem: Problem, case: Case) -> "_Trials":
        return cls.of(problem, case, problem.data.X_test.take(case.tests).centres, None)

    @classmethod
    def at_extremes(cls, problem: Problem, extremes: Extremes, alpha: float) -> "_Trials":
        case, regions, places = extremes.case, extremes.regions, None
        X, rows = problem.data.X, problem.data.X_test.take(case.tests)
        if regions.matrix is None:
            offsets = regions.in_columns(extremes.points, regions.centres.shape[1])
            queries = in_boxes(problem, rows, alpha, offsets)
        else:
            queries = rows.member(alpha, regions.in_columns(extremes.points, rows.values.shape[1]))
        if problem.memo.made("can move", lambda: can_move(X)):
            offsets = extremes.row_offsets().reshape(case.rows.size, -1)
            places = in_boxes(problem, X.take(case.rows.ravel()), alpha, offsets)
            places = places.reshape(*case.rows.shape, -1)
        return cls.of(problem, case, _usable(problem, rows, queries), places)

    @classmethod
    def at_random(cls, problem: Problem, case: Case, alpha: float, seed: int) -> "_Trials":
        """Half of the offsets lie at an end of their range."""
        rows = problem.data.X_test.take(case.tests)
        offsets = np.random.default_rng(seed).uniform(-2, 2, rows.values.shape).clip(-1, 1)
        return cls.of(problem, case, _usable(problem, rows, rows.member(alpha, offsets)), None)

    def move(self, i: int, test: int, error: float = 1, lean: int = 0) -> Move:
        if self.places is None:
            return Move(test, self.queries[i], self.case.rows[i, :0], self.queries[:0], error, lean)
        return Move(test, self.queries[i], self.case.rows[i], self.places[i], error, lean)


def _searched(
    variants: Variants, alpha: Interval, effort: float, aim: Aim
) -> Iterator[tuple[Any, list[_Trials]]]:
    """For each case, its tight answers and its trials, of which the first is at rest."""
    problem, refiner = variants.problem, Refiner(variants, effort, aim, seeks_points=True)
    for case in listing.cases(problem, variants.rows.ravel(), alpha.hi, problem.k):
        answers, trials = refiner.answers(case), [_Trials.at_rest(problem, case)]
        if refiner.extremes is not None:
            trials.append(_Trials.at_extremes(problem, refiner.extremes, alpha.lo))
        if effort and not is_linear(problem, case.k):
            trials += [_Trials.at_random(problem, case, alpha.lo, i) for i in range(RANDOM_TRIALS)]
        yield answers, trials


def rows_in_reach(problem: Problem, alpha: float) -> float:
    """How many training rows may be neighbours of an average test row, judged by a sample."""
    some = np.sort(problem.order[:: -(-len(problem.order) // SAMPLED_ROWS)])
    asked, tests = variants_of(problem, some, alpha)
    if np.isinf(asked.queries.take(tests[0]).at(alpha).mag).any():
        return np.inf
    lists = asked.candidates.lists(asked.queries, tests[0], asked.data.own, alpha, asked.k)
    return sum(listed.size for _, listed in lists) / len(some)


def is_affordable(problem: Problem, alpha: float, effort: float, rows: int) -> bool:
    """Whether each of so many test `rows` can be searched, in a time linear in their number."""
    width = rows_in_reach(problem, alpha)
    cells = width * rows * problem.queries.values.shape[1]
    is_sparse = width * max(problem.k, 5) <= CROWD * effort**0.5
    return effort > 0 and (is_sparse or cells <= CANDIDATE_CELLS * effort)


def worst_moves(problem: Problem, tests: Indices, alpha: float, effort: float) -> list[Move]:
    """For each of the test rows, the move that gives it the largest error."""
    tests, worst = np.sort(tests), dict[int, Move]()
    variants = variants_of(problem, tests, alpha)
    for _, trials in _searched(variants, Interval(alpha), effort, "largest error"):
        for trial in trials:
            errors, leans = variants.problem.task.harm(trial.case, trial.answers)
            owners = tests[variants.owners(trial.case.tests)]
            for i, (test, error) in enumerate(zip(owners.tolist(), errors.tolist(), strict=True)):
                if test not in worst or error > worst[test].error:
                    worst[test] = trial.move(i, test, error, leans[i])
    return list(worst.values())


def verdicts(
    problem: Problem, tests: Indices, alpha: Interval, effort: float | None
) -> Iterator[tuple[int, Stability, Move | None]]:
    """For each test row of a classifier, its verdict and the move that shows it to be unstable.

    A row is stable by tight bounds, or by certified ones if there is no `effort`.
    """
    blocks = certified(problem, tests, Question(as_answers, [alpha.hi], [problem.k]))
    doubtful = np.concatenate([at[problem.task.is_open(answers[0])] for at, answers in blocks])
    unsettled, changing = set(doubtful.tolist()), dict[int, Move]()
    if doubtful.size:
        doubtful.sort()
        variants = variants_of(problem, doubtful, alpha.hi)
        possible, trials = np.zeros((len(blocks[0][1][0]), len(doubtful)), bool), []
        for answers, found in _searched(variants, alpha, effort or 0, "verdict"):
            np.logical_or.at(possible.T, variants.owners(found[0].case.tests), answers.T)
            trials.append(found)
        changing = _changing(doubtful, variants, trials)
        if effort is not None:
            unsettled = set(doubtful[problem.task.is_open(possible)].tolist())
    for test in tests.tolist():
        move = changing.get(test)
        yield test, "unstable" if move else "unknown" if test in unsettled else "stable", move


def _changing(tests: Indices, variants: Variants, trials: list[list[_Trials]]) -> dict[int, Move]:
    """For each test row, a move under which a class wins or ties that is not the only winner
    without it. An outright change is preferred, since it survives any way to break a tie."""
    resting = {
        row: answer
        for at_rest, *_ in trials
        for row, answer in zip(at_rest.case.tests.tolist(), at_rest.answers.T, strict=True)
    }
    changing: dict[int, Move] = {}
    for trial in chain.from_iterable(trials):
        for i, owner in enumerate(variants.owners(trial.case.tests).tolist()):
            test, after = int(tests[owner]), trial.answers[:, i]
            before = resting[variants.rows[0, owner]]
            is_outright = not (after & before).any()
            if is_outright or (test not in changing and (after | before).sum() > 1):
                changing[test] = trial.move(i, test)
    return changing
