"""The three kinds of bounds on what the model answers. Each works on one batch of test rows."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product
from operator import or_
from typing import Any, Literal, NamedTuple

import numpy as np

from interval import IntervalArray
from knn.core import Indices
from knn.shortlist import Neighbourhood

from .._parallel.runner import checkpoint
from .candidates import Case
from .problem import Problem
from .sweep import over_alphas, sieved
from .tasks import Classification, Task
from .tight import Refiner, listing
from .tight.categories import variants_of
from .tight.regions import is_curved

CROWD = 4096
"""Tuned: at no effort, a test row with more rows than this within its reach may keep its certified
bounds. At `effort=1` it takes nine times as many."""

Bounds = Literal["certified", "tight", "nominal"]

Block = tuple[Indices, Any]
"""Some test rows, and the results for them, with the rows along the last axis."""


class Outcome(NamedTuple):
    """What a question asks about each test row."""

    of: Callable[[Task, Indices, Any, Any], Any]
    """Turns the answers for some test rows at their α into the results."""
    task: Callable[[Any], Task]
    """From the study's task to the one that gives those answers."""


def _itself(task: Task) -> Task:
    return task


def _shown(task: Task, tests: Indices, alpha: Any, answers: Any) -> Any:
    return task.shown(answers)


def _errors(task: Task, tests: Indices, alpha: Any, answers: Any) -> IntervalArray:
    return task.errors(tests, alpha, answers)


as_answers = Outcome(_shown, _itself)
as_errors = Outcome(_errors, _itself)
as_probabilities = Outcome(_shown, Classification.probabilities)


class Question(NamedTuple):
    """What to find for each test row: at several descending α, or at one α for several k."""

    outcome: Outcome
    alphas: Sequence[float]
    ks: Sequence[int]
    effort: float = 1
    upper_only: bool = False
    """Both are for tight bounds: see `Refiner`."""


def certified(problem: Problem, tests: Indices, question: Question) -> list[Block]:
    """The generic rule on intervals. One list of candidates serves every smaller k."""

    def result(case: Case) -> Any:
        return question.outcome.of(problem.task, case.tests, case.alpha, problem.task.answers(case))

    if len(question.alphas) > 1:
        return [(tests, over_alphas(problem, tests, question.alphas, result))]
    cases = sieved(problem, tests, list(question.alphas), max(question.ks))
    return [(case.tests, np.stack([result(case.with_k(k)) for k in question.ks])) for case in cases]


def refined(problem: Problem, tests: Indices, question: Question) -> list[Block]:
    """As `certified`, and then narrowed."""
    tests, each = np.sort(tests), product(question.alphas, question.ks)
    singles = (question._replace(alphas=[alpha], ks=[k]) for alpha, k in each)
    return [(tests, np.stack([_refined_once(problem, tests, single) for single in singles]))]


def _refined_once(problem: Problem, tests: Indices, question: Question) -> Any:
    """The results at one α and one k."""
    outcome, (alpha,), (k,), effort, upper_only = question
    asked, rows = variants = variants_of(problem, tests, alpha)
    refiner, blocks = Refiner(variants, effort, "largest error" if upper_only else "answers"), []
    for case in listing.cases(asked, rows.ravel(), alpha, k, int(CROWD * (1 + 8 * effort))):
        blocks.append(
            (case.tests, outcome.of(asked.task, case.tests, alpha, refiner.answers(case)))
        )
    if (crowded := np.setdiff1d(rows, np.concatenate([tests[:0], *(at for at, _ in blocks)]))).size:
        blocks += [(at, results[0]) for at, results in certified(asked, crowded, question)]
    results = joined(blocks, rows)
    if is_curved(asked):  # A remainder may be wider than the box that the steps give.
        results &= joined(certified(asked, rows.ravel(), question), rows)[0]
    return reduce(or_, np.moveaxis(results, -2, 0))


def joined(blocks: list[Block], rows: Indices | None = None) -> Any:
    """The results for the test `rows`, whose axes take the place of the last. By default they are
    all the rows of the blocks, in ascending order."""
    tests, results = zip(*blocks, strict=True)
    order = np.argsort(listed := np.concatenate(tests))
    order = order if rows is None else order[np.searchsorted(listed[order], rows)]
    return np.concatenate(results, axis=-1).take(order, axis=-1)


def nominal(problem: Problem, tests: Indices, question: Question) -> list[Block]:
    """The paper's way: every row keeps the neighbours that it has at α = 0."""
    outcome, alphas, ks, *_ = question
    data, centres = problem.data, problem.centres

    def results(near: Neighbourhood) -> Any:
        checkpoint()
        return np.stack(
            [
                outcome.of(problem.task, tests[near.queries], alpha, answers)
                for k in ks
                for alpha, answers in zip(
                    alphas,
                    problem.task.with_fixed_neighbours(centres, near, alphas, k, problem.weights),
                    strict=True,
                )
            ]
        )

    queries = problem.model.features.transform(data.X_test.values[tests].mid)
    own = None if data.own is None else data.own[tests]
    return [(tests[at], part) for at, part in centres.visit(queries, max(ks), results, own=own)]


METHODS = {"certified": certified, "tight": refined, "nominal": nominal}
