"""The moves of single test rows, for a whole study and whatever its rows share.

A question about one row does not care what the others meet. So each row may have the shared errors
at a point of its own, and only the row that a witness is for sets them for all.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from interval import Interval
from knn.core import Floats, Indices

from .._bounds.certified import Bounds, as_answers
from .._bounds.covering import has_image, parts
from .._bounds.engine import Batch, Engine
from .._bounds.problem import Folds
from .._inputs.data import Data
from . import one_row
from .labels import changes_for_each_row
from .one_row import Move, Stability
from .witness import Sample


class Attack(NamedTuple):
    """What was found against one test row."""

    move: Move | None = None
    point: Floats | None = None
    """Where the unknowns of the shared errors lie."""
    labels: tuple[Indices, int] | None = None
    """The training rows whose labels change, and the code that they get."""
    verdict: Stability = "unknown"


def engine_of(data: Data, like: Engine) -> Engine:
    return (
        like if data is like.data else Engine(Folds(data), like.effort, like.n_jobs, like.progress)
    )


def moves_of(engine: Engine, rows: Indices | None, alpha: float, effort: float) -> list[Move]:
    """The worst move for each of the test `rows`, or for each of all."""
    return engine.gathered(_worst, engine.batches("tight", rows), alpha, effort)


def applied(data: Data, alpha: float, found: list[Move]) -> Sample:
    """The data after the moves, which must not compete for any training row or target."""
    X, y, X_test, y_test = Sample.at_rest(data)
    leans, own_leans = np.zeros(len(y)), np.zeros(len(y_test))
    for move in found:
        X_test[move.test], own_leans[move.test] = move.query, -move.lean
        if move.rows.size:
            X[move.rows] = move.places
    if len(found) == 1:
        leans[:] = found[0].lean
    if data.one_table and data.sources is not None:
        tests = [move.test for move in found]
        X[data.sources[tests]], leans[data.sources[tests]] = X_test[tests], own_leans[tests]
    return Sample(X, y, X_test, y_test).with_targets(data, alpha, {"y": leans, "y_test": own_leans})


def _in_study(folds: Folds, fold: int, move: Move) -> Move:
    """A fold's move, with its rows numbered as in the study."""
    train = folds.data.folds[fold].train
    rows = move.rows if train is None else train[move.rows]
    return move._replace(test=int(folds.tests[fold][move.test]), rows=rows)


def _worst(folds: Folds, batch: Batch, alpha: float, effort: float) -> list[Move]:
    found = one_row.worst_moves(folds[batch.fold], batch.tests, alpha, effort)
    return [_in_study(folds, batch.fold, move) for move in found]


def worst_attacks(engine: Engine, rows: Indices, alpha: float) -> dict[int, Attack]:
    """For each of the test `rows`, the inputs that give it the largest error."""
    data, shared = engine.data, engine.data.X_test.shared
    if data.wrong_labels:
        engine = engine_of(data := replace(data, wrong_labels=0), engine)
    if shared is None or shared.fills_hull:
        moves = moves_of(engine, rows, alpha, engine.effort)
        return {move.test: _within_hull(data, alpha, move) for move in moves}
    points = _worst_points(engine, rows, alpha)
    engine = engine_of(replace(data, X_test=shared.fixed(alpha, points)), engine)
    moves = moves_of(engine, rows, alpha, engine.effort)
    return {move.test: Attack(move, points[move.test]) for move in moves}


def _within_hull(data: Data, alpha: float, move: Move | None) -> Attack:
    """For rows that fill their hull, so that any move within it is a real one."""
    if move is None or data.X_test.shared is None:
        return Attack(move)
    row = data.X_test.shared.take(np.array([move.test]))
    return Attack(move, row.point_for(alpha, move.query))


def _worst_points(engine: Engine, rows: Indices, alpha: float) -> Floats:
    """For each test row a point, which for the `rows` is the worst of a few."""
    data, shared = engine.data, engine.data.X_test.shared
    assert shared is not None
    boxes, is_choice = parts(shared, alpha), shared.trait("is_choice", alpha)
    tried = np.vstack([np.where(is_choice, boxes.mid, end) for end in (boxes.lo, boxes.hi)])
    points, worst = np.tile(shared.rest(alpha), (len(data.X_test), 1)), np.full(len(rows), -1.0)
    for point in np.unique(tried, axis=0):
        queries = shared.take(rows).fixed(alpha, point[None])
        if (at := np.flatnonzero(has_image(data.model.features, queries))).size:
            errors = engine.errors("tight", alpha, rows=rows[at], queries=queries.take(at))
            harm = errors.hi + 1e-9 * errors.lo
            is_worse = harm > worst[at]
            points[rows[at[is_worse]]], worst[at[is_worse]] = point, harm[is_worse]
    return points


def verdicts_of(
    engine: Engine, bounds: Bounds, alpha: Interval, batches: list[Batch]
) -> dict[int, Attack]:
    """For the test rows in `batches`, whether their label can change, and what changes it."""
    effort = engine.effort if bounds == "tight" else None
    if engine.data.fills_hull:
        return dict(engine.gathered(_judged, batches, alpha, effort))
    # Take each row's answer on the given data for its truth. Then any error is a change.
    data, attacks = engine.data, dict[int, Attack]()
    assert data.labels is not None
    given = engine.answers("nominal", as_answers, [0.0])[0].argmax(axis=0)
    labels = data.labels[0], data.classes[given]
    engine = engine_of(replace(data, y_test=given, labels=labels, loss=None), engine)
    for batch in batches:
        rows = np.sort(batch.places)
        attacks |= dict.fromkeys(rows.tolist(), Attack(verdict="stable"))
        if not (rows := rows[engine.errors(bounds, alpha.hi, rows=rows).hi > 0]).size:
            continue
        for test, attack in worst_attacks(engine, rows, alpha.lo).items():
            assert attack.move is not None
            attacks[test] = attack._replace(verdict="unstable") if attack.move.error else Attack()
        for test, change in changes_for_each_row(engine, rows, data.wrong_labels_at(alpha.lo)):
            attacks[test] = Attack(labels=change, verdict="unstable")
    return attacks


def _judged(
    folds: Folds, batch: Batch, alpha: Interval, effort: float | None
) -> list[tuple[int, Attack]]:
    attacks = []
    for test, verdict, move in one_row.verdicts(folds[batch.fold], batch.tests, alpha, effort):
        attack = _within_hull(folds.data, alpha.lo, move and _in_study(folds, batch.fold, move))
        attacks.append((int(folds.tests[batch.fold][test]), attack._replace(verdict=verdict)))
    return attacks
