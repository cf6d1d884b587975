"""Each row's own bounds under errors that no box describes well.

The box around a row of which any one input may fail is the whole range of every input. The row's
answers are far narrower if it is taken with each choice in turn. Nor are wrong labels a box.
"""

from collections.abc import Callable
from functools import partial, reduce
from operator import or_
from typing import Any

import numpy as np

from interval import IntervalArray
from knn.core import Indices, Mask, chunks
from knn.shortlist import BATCH

from .._inputs.model.features import Features
from ..uncertainty import Uncertain
from ..uncertainty.shared import Shared
from . import wrong_labels
from .candidates import Case
from .certified import Block, Question, joined, nominal, refined
from .halving import Cover
from .problem import Problem
from .tasks import Classification
from .tight import can_refine, listing
from .tight.dominance import settle
from .tight.regions import Regions

Method = Callable[[Problem, Indices, Question], list[Block]]

LARGEST = 1e299
"""The searches take no larger values than about this."""

MOST_PARTS = 256
"""Tuned: with more choices than this, a row is taken with several of them at once."""


def has_image(features: Features, rows: Uncertain) -> Mask:
    """Whether the model's steps give each row numbers of a usable size. A row that has a range
    needs only some: across a pole, its features are unbounded."""
    values = rows.values
    is_usable = np.all(values.is_empty | (values.mag < LARGEST), axis=1)
    if features.linear is not None and not (values.mag > LARGEST**0.25).any():
        return is_usable
    image = features.for_rows(rows).of_boxes(values)
    is_finite = np.all(image.mag < LARGEST, axis=1)
    return is_usable & ~image.is_empty.any(axis=1) & (is_finite | rows.is_range.any(axis=1))


def covering(method: Method, problem: Problem, tests: Indices, question: Question) -> list[Block]:
    """What `method` finds, for all the errors that the rows share."""
    if method is nominal or problem.data.fills_hull:
        return method(problem, tests, question)
    results = []
    for alpha in question.alphas:
        count = problem.data.wrong_labels_at(alpha)
        way = partial(_with_wrong_labels, count, method is refined) if count else method
        single = question._replace(alphas=[alpha])
        found = _part_by_part(way, problem, tests, single)
        results.append(joined(way(problem, tests, single), tests) if found is None else found)
    return [(tests, np.concatenate(results))]


def _part_by_part(method: Method, problem: Problem, tests: Indices, question: Question) -> Any:
    """The union of what `method` finds in each part of the shared errors, at one α.

    It is None if there are no such errors, or if a part takes some row out of the domain of a
    step. The rows then keep the bounds of their hull.
    """
    if (shared := problem.data.X_test.shared) is None:
        return None
    (alpha,), m, found = question.alphas, len(tests), list[Any]()
    boxes = parts(shared, alpha)
    for some in chunks(len(boxes), max(BATCH // m, 1)):
        rows = np.tile(tests, len(boxes[some]))
        queries = shared.take(rows).confined(alpha, boxes[some][np.arange(len(rows)) // m])
        if not has_image(problem.model.features, queries).all():
            return None
        asked = problem.asked(queries, None if problem.data.y_test is None else rows)
        answers = joined(method(asked, asked.order, question))
        found += [answers[..., start : start + m] for start in range(0, len(rows), m)]
    return reduce(or_, found)


def parts(shared: Shared, alpha: float) -> IntervalArray:
    """A few parts that cover the unknowns, each about as narrow as their kinds ask, (p, c)."""
    cover = Cover(shared.whole(alpha).outer[None], np.zeros(1))
    finest = shared.trait("finest", alpha)

    def tops(halves: IntervalArray) -> Any:
        return np.where(shared.is_needed(alpha, halves[0]), 0, -np.inf)[None]

    while True:
        needed = np.flatnonzero(cover.tops[0] == 0)
        boxes = cover.at(needed[None])[0]
        wide = needed[(boxes.width > finest).any(axis=1)][: MOST_PARTS - len(needed)]
        if not wide.size:
            return boxes
        cover.halve(wide[None], 1 / finest, tops)


def settled(problem: Problem, case: Case) -> Case:
    """The case without the candidates that dominance rules out."""
    if not can_refine(problem, case):
        return case
    return settle(case, Regions.of_queries(problem, case.tests, case.alpha))


def _with_wrong_labels(
    count: int, is_tight: bool, problem: Problem, tests: Indices, question: Question
) -> list[Block]:
    (alpha,), task, blocks = question.alphas, problem.task, []
    assert isinstance(task, Classification)
    for case in listing.cases(problem, tests, alpha, max(question.ks)):
        cases = (case.with_k(k) for k in question.ks)
        if is_tight:
            cases = (settled(problem, each) for each in cases)
        found = (wrong_labels.answers(task, each, count) for each in cases)
        results = [question.outcome.of(task, case.tests, alpha, answers) for answers in found]
        blocks.append((case.tests, np.stack(results)))
    return blocks
