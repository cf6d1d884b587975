"""Which rows are scored, and the folds of a scikit-learn splitter."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import LeaveOneGroupOut, PredefinedSplit, check_cv

from knn.core import Indices, encoded

MOST_FOLDS = 20_000
MOST_ROWS = 2 * 10**8
"""Limits on the folds, and on their training rows together."""


class Split(NamedTuple):
    """Places among the kept rows."""

    train: Indices
    tests: Indices


def splits_of(
    cv: Any, groups: Any, rows: Any, y: Any, labelled: bool, kept: Indices, size: int
) -> list[Split]:
    """The folds of the `kept` rows, whose inputs and targets are `rows` and `y`, among `size`."""
    if groups is not None and np.shape(groups) != (size,):
        raise ValueError(f"groups has the shape {np.shape(groups)}, but X has {size} rows")
    if groups is not None and isinstance(cv, int | np.integer):
        raise ValueError(f"cv={cv} would ignore groups: pass GroupKFold({cv})")
    splitter = LeaveOneGroupOut() if cv is None else check_cv(cv, y, classifier=labelled)
    # Folds that are given as numbers of rows count in the user's table, dropped rows included.
    is_given = isinstance(cv, PredefinedSplit) or not (
        splitter is cv or np.isscalar(cv) or cv is None
    )
    places = np.full(size, -1) if is_given else np.arange(len(kept))
    places[kept if is_given else slice(None)] = np.arange(len(kept))
    groups = None if groups is None else np.asarray(groups)[kept]
    count = splitter.get_n_splits(rows, y, groups) if hasattr(splitter, "get_n_splits") else 0
    splits: list[Split] = []
    total = 0
    for done, fold in enumerate(splitter.split(rows, y, groups), 1):
        try:
            train, tests = (chosen[chosen >= 0] for chosen in (places[np.asarray(p)] for p in fold))
        except (IndexError, ValueError):
            raise ValueError(f"cv must give pairs of lists of rows from 0 to {size - 1}") from None
        if tests.size:
            splits.append(Split(train, tests))
        total += len(train)
        # The folds so far tell how large all will be, so that a refusal comes at the first.
        if max(count, done) > MOST_FOLDS or total * max(count / done, 1) > MOST_ROWS:
            raise ValueError(
                f"cv has over {MOST_FOLDS:,} folds or {MOST_ROWS:,} training rows in all. For "
                "leave-one-out, pass no cv"
            )
    if not splits:
        raise ValueError("cv has no fold with a test row")
    return splits


def chosen_rows(rows: Any, kept: Indices, n: int) -> Indices:
    """The places, among the `kept` of n rows, of those that the user wants scored."""
    if rows is None:
        return np.arange(len(kept))
    rows = np.asarray(rows)
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or not ((rows >= 0) & (rows < n)).all():
        raise ValueError(f"rows must be a sequence of row numbers from 0 to {n - 1}")
    if len(np.unique(rows)) < len(rows):
        raise ValueError("rows must name each row at most once")
    chosen = np.searchsorted(kept, rows[np.isin(rows, kept)])
    if not chosen.size:
        raise ValueError("rows names no row that is left to score")
    return chosen


def seeded_sample(count: int, size: int, labels: Any = None, seed: int = 0) -> Indices:
    """The places of `size` out of `count` rows, and of one for each of the `labels` that those
    lack, since a loss may be about a rare class."""
    order = np.random.default_rng(seed).permutation(count)
    if labels is None:
        return np.sort(order[:size])
    firsts = np.unique(encoded(labels, "y")[1][order], return_index=True)[1]
    return np.union1d(order[:size], order[firsts])


def scored_rows(chosen: Indices, splits: list[Split], size: int) -> tuple[Indices, list[Indices]]:
    """The chosen rows, once for each fold that tests them, and each fold's places among them."""
    rank = np.full(size, -1)
    rank[chosen] = np.arange(len(chosen))
    ranks = [np.sort(rank[split.tests][rank[split.tests] >= 0]) for split in splits]
    tested = np.concatenate(ranks)
    if not tested.size:
        raise ValueError("rows names no row that cv tests")
    order = np.argsort(tested, kind="stable")
    stops = np.cumsum([len(part) for part in ranks])
    return chosen[tested[order]], np.split(np.argsort(order), stops[:-1])
