"""A model flatters itself on rows whose targets it has seen, so it is not scored on them."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree
from scipy.special import bdtrc
from sklearn.preprocessing import TargetEncoder

from knn.core import Floats, Indices

from .neighbors import is_fitted
from .parts import Parts
from .steps import dense

ALIKE = 1e-3
"""Tuned: two rows count as one if they differ by less than this share of each column's range."""

MOST_COLUMNS = 16
"""Tuned: wider rows are compared by this many random mixtures of their columns. Rows that are alike
stay so, others hardly ever become so, and a tree is quick only in few columns."""

BY_CHANCE = 1e-5
"""Tuned: at most this share of honest splits of a table are taken for leaks."""


class HoldsRows(ValueError):
    """The rows to score include training rows."""

    def __init__(self, message: str, rows: Any = (), is_training_table: bool = False) -> None:
        super().__init__(message)
        self.rows = rows
        """Their places in the table that was given."""
        self.is_training_table = is_training_table
        """Whether that table has as many rows as the model holds, and it holds every one."""


def check_unseen_targets(parts: Parts, has_folds: bool) -> None:
    """For a study that scores its training rows. Leaving a row out of the kNN step does not take
    it out of the steps before."""
    for step in parts.learners:
        if not has_folds or is_fitted(step):
            raise ValueError(
                f"model has {step!r}, which learns from the targets, so it would be scored on "
                "rows that it has seen. Pass a test set, or cv= with an unfitted model such as "
                "clone(model)"
            )


def check_unseen_rows(data: Any) -> None:
    """For the test set of a study's `Data`, if the user cannot see the training table, or if a
    step has learnt from it."""
    training, model = data._fitted.training, data.model
    if data.sources is not None or (training.has_table and not training.parts.learners):
        return
    scored = data.X_test.centres
    truth = data.y_test if data.labels else data.y_test.centres
    if training.has_table:
        trained = training.X.centres
        y = training.labels[1] if training.labels else training.targets.mid
    else:
        features = model.features.as_computed
        scored, trained = dense(features.computed(scored)), data.X.centres
        y = data.y if data.labels else data.y.centres
        if model.targets is not None:
            with np.errstate(all="ignore"):
                y = model.targets.computed_inverse(y)
        if training.parts.steps_among((TargetEncoder,)):  # It encodes a training row differently.
            numeric = ~features.depends[features.columns.categories].any(axis=0)
            scored, trained = scored[:, numeric], trained[:, numeric]
    twins = _twins(np.column_stack([scored, truth]), np.column_stack([trained, y]))
    if twins.size:
        rows = data.test_rows[twins]
        raise HoldsRows(
            f"model was fitted on {len(rows):,} of the {len(scored):,} rows to score, such as row "
            f"{rows[0]}, and would flatter itself on them. Leave them out, or pass its training "
            "table as X and y with no test set, so that each row is predicted without itself",
            rows,
            len(rows) == len(scored) == len(trained),
        )


def _twins(scored: Floats, trained: Floats) -> Indices:
    """The `scored` rows that are `trained` rows too, unless chance explains their number.

    Coarse readings repeat, so twins alone prove nothing. Put both tables together, and look at the
    pairs of twins that have no third. After an honest split into m and n rows, a pair lies across
    the two tables with a chance of 2mn / (m + n)², which is at most a half. A leaked row always
    does. Readings that occur more often, such as those of a machine at rest, are no evidence: their
    share may change from one table to the next.
    """
    (m, width), n = scored.shape, len(trained)
    rows = np.nan_to_num(np.vstack([scored, trained]), copy=False)
    ranges = np.ptp(rows[m:], axis=0)
    rows /= np.where(ranges > 0, ranges, 1)
    if width > MOST_COLUMNS:
        rows = rows @ np.random.default_rng(0).normal(0, width**-0.5, (width, MOST_COLUMNS))
    if m == n and (abs(rows[:m] - rows[m:]) < ALIKE).all():
        return np.arange(m)
    distinct, places = np.unique(rows, axis=0, return_inverse=True)
    places = places.ravel()
    # For each row, the places of itself and two rows like it. A place past the end stands for none.
    alike = KDTree(distinct).query(distinct, 3, p=np.inf, distance_upper_bound=ALIKE)[1][places]
    in_both, in_training = (
        np.bincount(some, minlength=len(distinct) + 1)[alike].sum(axis=1)
        for some in (places, places[m:])
    )
    pairs, across = (in_both == 2).sum() // 2, ((in_both == 2) & (in_training == 1)).sum() // 2
    is_leak = bdtrc(across - 1, pairs, 2 * m * n / (m + n) ** 2) < BY_CHANCE
    return np.flatnonzero(is_leak & (in_training[:m] > 0))
