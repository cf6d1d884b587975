"""The part of the plane in which uncertain data leave a classifier's answer open."""

from typing import Any

from sklearn.base import is_classifier

from interval import IntervalArray
from knn.canvas import ClassMap

from ._checks import checked_number
from ._inputs.model.scaler import Normalize
from .study import UnscoredStudy
from .uncertainty import Uncertainty


def decision_regions(
    model: Any,
    X: Any,
    y: Any,
    alpha: float,
    *,
    normalize: Normalize | None = None,
    uncertainty: Uncertainty | None = None,
    resolution: int = 200,
    ax: Any = None,
) -> Any:
    """Draw the decision regions for `X`, (n, 2), with the band that is undecided at α in grey.

    Each pixel is one interval query, so its colour is certified for every point in it and for all
    data within α.

    Parameters
    ----------
    model, X, y, normalize, uncertainty
        As in `Study`, for a classifier. `Uncertainty(test_x=...)` makes only the query uncertain.
    alpha : float
        The horizon of uncertainty.
    resolution : int
        The pixels along each side.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on new axes.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    TypeError
        If `model` is not a classifier that a `Study` takes.
    ValueError
        If `X` does not have two numeric columns.
    """
    horizon, chart = checked_number(alpha, "alpha").hi, ClassMap(X, y)
    # With the rows as a test set too, none is left out, and so k may be as large as the table.
    study = UnscoredStudy(model, X, y, X, y, normalize=normalize, uncertainty=uncertainty)
    if not is_classifier(study.model):
        raise TypeError(f"model must be a classifier, not {model!r}")
    code_of = {label: code for code, label in enumerate(chart.classes.tolist())}
    possible = study.possible_labels(horizon, IntervalArray(*chart.pixels(resolution)))
    codes = [{code_of[label] for label in labels} for labels in possible]
    return chart.paint(codes, f"undecided at α = {horizon:.3g}", ax)
