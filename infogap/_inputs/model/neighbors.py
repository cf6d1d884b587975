"""The kNN step of a user's model: its rule in our terms, and scikit-learn's float distances.

scikit-learn's distance δ is not quite the true d. A study covers that by widening the boxes
until they hold points whose true distance is δ.

- Summed column by column, δ = d·(1 + θ) for a tiny θ. That is the distance of a row that has moved
  by θ times its gap to the query.
- Its Euclidean brute force takes δ² = |q|² − 2q·x + |x|², which errs by up to γ·(|q| + |x|)² for
  γ = (columns + 3) roundings. Now |q| ≤ |x| + d. If d ≤ |x|, then |δ − d| ≤ √|δ² − d²| ≤ 3√γ·|x|.
  Otherwise |δ − d| ≤ |δ² − d²| / d ≤ 9γ·d, which is the first case with a larger θ.

In each column the gap is at most |q − c| + |x − c|, for any centre c. So it is enough to widen
every box, the query's too, by θ times its own gap to c. That serves certified bounds, in which the
query may be elsewhere for each row. Tight bounds hold it at one point for all rows. For them the
training rows are widened on the query's behalf as well, which covers all queries that are `near`.
"""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from interval import IntervalArray
from knn import KNNClassifier, KNNRegressor
from knn.core import METRICS, Floats, Indices, Metric, metric_named

from .overrides import check_not_overridden
from .sphere import ON_A_SPHERE, Sphere
from .steps import BINARY64, LIBRARY_ROUNDINGS, Cells, relative_error

Rule: TypeAlias = KNNRegressor | KNNClassifier

NEIGHBORS = (KNNRegressor, KNNClassifier, KNeighborsRegressor, KNeighborsClassifier)

NEAR = 64
"""Tuned: tight bounds refine queries that are within this many ranges of the training rows."""

MOST_COLUMNS_OF_A_TREE = 15
"""Beyond this, scikit-learn's `algorithm="auto"` is brute force."""


_INSTEAD = {
    "Radius": "KNeighborsRegressor or KNeighborsClassifier",
    "Bagging": "the kNN estimator inside it, on its own",
    "Calibrated": "FixedThresholdClassifier around the kNN classifier",
    "MultiOutput": "one study for each target, of the kNN estimator that predicts it",
    "Chain": "one study for each target, of a kNN estimator that predicts it",
    "OneVs": "the kNN classifier inside it, which takes any number of classes",
    "Voting": "one study for each kNN estimator inside it",
    "Outlier": "knn.KNNDensity on intervals, which bounds how dense the data are around a row",
    "NearestNeighbors": "KNeighborsRegressor or KNeighborsClassifier",
    "NearestCentroid": "KNeighborsClassifier(1), fitted on the centroids",
}
"""For models that are refused, by a part of their class's name: the nearest thing that works."""


def is_fitted(estimator: Any) -> bool:
    return any(name.endswith("_") and not name.startswith("__") for name in vars(estimator))


def rule_of(model: Any) -> Rule:
    """An unfitted estimator of ours, with the k, weights and metric that `model` uses."""
    known = next((kind for kind in NEIGHBORS if isinstance(model, kind)), None)
    if known is None:
        name = type(model).__name__
        instead = next((text for part, text in _INSTEAD.items() if part in name), None)
        raise TypeError(
            f"model must be a kNN regressor or classifier, or end in one, but it has {model!r}"
            + (f". The nearest thing that can be certified is {instead}" if instead else "")
        )
    check_not_overridden(model, known)
    if callable(model.weights) and not isinstance(model, Rule):  # Ours check their own.
        raise ValueError(
            f"model's weights must be 'uniform' or 'distance', but they are the function "
            f"{model.weights!r}, which cannot be followed"
        )
    if is_fitted(model) and remembered(model)[1].shape[1:] not in ((), (1,)):
        raise ValueError("model has several outputs: fit and study one model for each target")
    kind = KNNClassifier if is_classifier(model) else KNNRegressor
    if isinstance(model, Rule):
        rule = kind(**{name: getattr(model, name) for name in kind().get_params()})
        is_changed = is_fitted(model) and repr(model.memory_.metric) != repr(metric_of(rule))
    else:
        rule = _translated(kind, model, model.metric, model.metric_params)
        if is_changed := is_fitted(model):
            then = _translated(kind, model, model.effective_metric_, model.effective_metric_params_)
            is_changed = not _is_same_metric(rule, then)
        if kind is KNNClassifier and model.p not in (
            None,
            (model.metric_params or {}).get("p", model.p),
        ):
            raise ValueError(
                "model has one p as a parameter and another in metric_params, and scikit-learn's "
                "classifier uses now the one and now the other: give p only once"
            )
    if is_changed:
        raise ValueError("model's metric was changed after it was fitted: fit it again")
    return clone(rule)


def _is_same_metric(one: Rule, other: Rule) -> bool:
    first, second = metric_of(one), metric_of(other)
    return repr(first) == repr(second) and np.array_equal(first.stretch, second.stretch)  # type: ignore[arg-type]


def _translated(kind: type[Rule], model: Any, metric: Any, params: Any) -> Rule:
    params = {name: value for name, value in (params or {}).items() if value is not None}
    p = params.pop("p", model.p)
    if params.get("w") is not None and (metric != "minkowski" or p == np.inf):
        raise ValueError(
            f"model has column weights, which need a finite p and 'minkowski': {model!r}"
        )
    options = {"weights": model.weights or "uniform", "n_jobs": model.n_jobs}
    options |= {"metric": metric, "p": p if metric == "minkowski" else 2}
    return kind(model.n_neighbors, metric_params=params or None, **options)


def metric_of(rule: Rule) -> Metric:
    return metric_named(rule.metric, rule.p, rule.metric_params)


def sphere_of(rule: Rule) -> Sphere | None:
    return Sphere(str(rule.metric)) if rule.metric in ON_A_SPHERE else None


def remembered(model: Any) -> tuple[Any, Any]:
    """The rows and the targets or labels that a kNN estimator was fitted on."""
    if isinstance(model, KNNClassifier):
        return model.memory_.X, model.classes_[model.examples_.y]
    if isinstance(model, KNNRegressor):
        return model.memory_.X, model.examples_.y
    is_one = is_classifier(model) and not model.outputs_2d_
    return model._fit_X, model.classes_[model._y] if is_one else model._y


def predictions(fitted: Any, queries: Any, own: Indices | None, shares: bool = False) -> Any:
    """What an estimator says of the queries, each without its `own` training row if it has one.

    With `shares`, a classifier gives its probabilities.
    """
    predict = fitted.predict_proba if shares else fitted.predict
    if own is None:
        return predict(queries)
    if isinstance(fitted, Rule):
        return predict(queries, leave_out=own)
    distances, rows = fitted.kneighbors(queries, fitted.n_neighbors + 1)
    counts = rows != own[:, None]
    counts[:, -1] &= ~counts.all(axis=1)
    weights = 1.0 * counts
    if fitted.weights == "distance":
        on_top = counts & (distances == 0)
        inverse = weights / np.where(distances > 0, distances, 1)
        weights = np.where(on_top.any(axis=1, keepdims=True), on_top, inverse)
    if not is_classifier(fitted):
        return np.average(fitted._y[rows], axis=1, weights=weights)
    votes = np.zeros((len(rows), len(fitted.classes_)))
    np.add.at(votes, (np.arange(len(rows))[:, None], fitted._y[rows]), weights)
    return votes / votes.sum(axis=1)[:, None] if shares else fitted.classes_[votes.argmax(axis=1)]


def is_brute(model: Any, width: int, fewest: int) -> bool:
    by_size = width > MOST_COLUMNS_OF_A_TREE or model.n_neighbors >= fewest // 2
    method = getattr(model, "_fit_method", model.algorithm)
    return method == "brute" or (model.algorithm == "auto" and by_size)


@dataclass(frozen=True)
class Blur:
    """How far to widen the boxes so that they cover scikit-learn's distances, as proved above.

    Each cell grows by three amounts: its column's `margin`, `theta` times its gap to the `centre`,
    and a `share` of its row's Euclidean norm.
    """

    margin: Floats
    theta: float = 0
    share: float = 0
    centre: Floats | float = 0
    near: Floats | float = np.inf
    """How far from the centre a query may be for the training rows' margins alone to suffice."""

    @classmethod
    def of(
        cls, model: Any, boxes: IntervalArray, dtype: np.dtype, sparse: bool, fewest: int
    ) -> "Blur":
        """For scikit-learn's `model` on training rows in `boxes`, or on some `fewest` of them."""
        metric, width = metric_of(rule_of(model)), boxes.shape[1]
        brute = sparse or is_brute(model, width, fewest)
        # A tree works in binary64. Brute force may subtract in the rows' own type, and for sparse
        # rows it may keep the distances in that type too.
        dtype = dtype if brute else BINARY64
        theta, share = (
            relative_error(width + LIBRARY_ROUNDINGS, BINARY64) + relative_error(4, dtype),
            0.0,
        )
        if not metric.monotone:  # The terms of gᵀMg cancel, for scikit-learn as they do for us.
            theta += 4 * metric.key_error(width)
        is_product = brute and repr(metric) == repr(METRICS["euclidean"])
        if is_product:
            gamma = relative_error(width + 3, BINARY64)
            theta, share = theta + 9 * gamma, 3.01 * gamma**0.5

        hull = IntervalArray(boxes.lo.min(axis=0), boxes.hi.max(axis=0))
        ranges, limits = hull.width, np.finfo(BINARY64 if is_product and not sparse else dtype)
        lost = 0.0
        if (order := getattr(metric, "p", 2)) < np.inf:
            # A p-th power may overflow, or underflow as if its gap were 0.
            if ranges.max() > (float(limits.max) / width) ** (1 / order) / 2:
                raise ValueError(
                    f"model's distances overflow on X, whose range is {ranges.max():g}"
                )
            lost = (width * float(limits.tiny)) ** (1 / order)
        # A constant column, whose range is only rounding, borrows the least range of the others.
        varies = boxes.lo.max(axis=0) > boxes.hi.min(axis=0)
        near = NEAR * np.where(varies, ranges, ranges[varies].min() if varies.any() else 1)
        return cls(theta * near + lost, theta, share, hull.mid, near)

    def enclose(self, x: Cells) -> Cells:
        x = replace(x, values=x.values + self._spread(x.boxes, self.centre, self.margin))
        if x.moves is not None:
            return x
        return replace(x, changes=x.changes + self._spread(x.changes, 0, 0))

    def _spread(self, rows: IntervalArray, centre: Any, margin: Any) -> IntervalArray:
        """In floats, whose few roundings the slack in each of the three terms covers."""
        with np.errstate(all="ignore"):
            spread = margin + self.theta * np.maximum(rows.hi - centre, centre - rows.lo)
            if self.share:
                sizes = np.maximum(rows.hi, -rows.lo)
                spread += self.share * np.sqrt(np.einsum("ij,ij->i", sizes, sizes))[:, None]
        spread = np.where(spread >= 0, spread, np.inf)  # NaN, from an unbounded or empty cell.
        return IntervalArray(-spread, spread)

    def is_near(self, queries: IntervalArray) -> bool:
        """Whether the training rows' own boxes cover the errors for these queries, (d, ...)."""
        lo, hi = queries.lo.T - self.centre, queries.hi.T - self.centre
        return bool((np.maximum(hi, -lo) <= self.near).all())
