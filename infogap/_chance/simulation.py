"""What the user's model answers in many draws, in floats.

The user's own steps make the features. Where the neighbours are clear, their mean is taken here,
for all draws at once. Every other row goes to the user's own estimator, which breaks its own ties.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from knn.core import Floats

from .._bounds.ascent import mean_weights
from .._bounds.problem import Folds, Problem
from .._inputs.model.features import Features
from .._inputs.model.steps import dense
from .._witness.witness import Sample
from .neighbours import Lists


class Simulation:
    """The lists of near rows are made once for each fold, and serve all draws."""

    def __init__(self) -> None:
        self._lists: dict[int, Lists] = {}

    def errors(self, folds: Folds, sample: Sample, is_fixed: bool) -> Floats:
        """(draws, test rows). If the training table `is_fixed`, all draws have the same one."""
        X, y = (table[:1] if is_fixed else table for table in (sample.X, sample.y))
        parts = []
        for number, (train, tests, _) in enumerate(folds.data.folds):
            problem, rows = folds[number], slice(None) if train is None else train
            training = X[:, rows], y[:, rows]
            if problem.model.held is not None:  # Each fold's kNN step holds rows of its own.
                held = Sample.at_rest(problem.data)
                training = held.X[None], held.y[None]
            lists = self._lists.get(number) or self._lists.setdefault(number, _lists_of(problem))
            parts.append(_answers(problem, lists, *training, sample.X_test[:, tests]))
        return folds.loss.crisp_errors(folds.joined(parts), sample.y_test)


def _in_domain(steps: Callable[[Any], Any], drawn: Any) -> Any:
    """What the `steps` make of the `drawn` values, which must be numbers."""
    cause = (
        "some random errors take a row where the model's steps give no number: keep the "
        "values in their domain by giving limits with the option `within`"
    )
    try:
        with np.errstate(all="ignore"):
            result = steps(drawn)
    except ValueError as error:  # One step has refused what another made of the row.
        raise ValueError(cause) from error
    if not np.isfinite(result).all():
        raise ValueError(cause)
    return result


def _features(steps: Features, tables: Floats) -> Floats:
    compute = steps.computed if steps.sphere is None else steps.transform
    features = _in_domain(lambda rows: dense(compute(rows)), tables.reshape(-1, tables.shape[-1]))
    return np.asarray(features, float).reshape(*tables.shape[:-1], -1)


def _seen(problem: Problem, X: Floats, queries: Floats) -> tuple[Floats, Floats]:
    return _features(problem.model.row_features, X), _features(problem.model.features, queries)


def _lists_of(problem: Problem) -> Lists:
    data = problem.data
    X, queries = _seen(problem, data.X.centres, data.X_test.centres)
    return Lists(X, queries, data.own, problem.metric, problem.k)


def _answers(problem: Problem, lists: Lists, X: Floats, y: Any, queries: Floats) -> Any:
    task, k, own = problem.task, problem.k, problem.data.own
    with np.errstate(all="ignore"):  # Whatever overflows is not clear.
        near = lists.nearest(*_seen(problem, X, queries))
        distances = problem.metric.distance(near.lengths.reshape(-1, k))
        weights = mean_weights(distances, np.ones(distances.shape), k, problem.weights)
    averaged = _in_domain(task.averaged, y)
    values = np.take_along_axis(averaged, near.rows.reshape(len(queries), -1), 1)
    answers, is_clear = task.crisp_answers(values.reshape(-1, k), weights)
    answers = answers.reshape(queries.shape[:2])
    draws, tests = np.nonzero(~(near.is_clear.ravel() & is_clear).reshape(answers.shape))
    tables = draws * (len(X) > 1)
    for table in np.unique(tables):
        at = draws[tables == table], tests[tables == table]
        mine = None if own is None else own[at[1]]
        answers[at] = problem.model.replay(X[table], y[table], queries[at], mine)
    return answers
