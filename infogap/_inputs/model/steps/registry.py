"""Which function encloses which class of step. A step that has none is refused by name."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from knn.core import Floats

from ..overrides import check_not_overridden
from .cells import Cells

Enclosure = Callable[[Any, Cells], Cells]

_TRANSFORMS: dict[type, Enclosure] = {}
_INVERSES: dict[type, Enclosure] = {}

_FITTING = ("fit", "fit_transform", "partial_fit", "_get_support_mask", "get_feature_names_out")
"""A subclass may override these: however a step was fitted, its fitted numbers are read."""

_INSTEAD = {"IterativeImputer": "KNNImputer", "Binarizer": "KBinsDiscretizer"}
_INSTEAD |= dict.fromkeys(["KernelPCA", "Isomap", "NMF", "SparsePCA", "UMAP"], "PCA")
_INSTEAD |= dict.fromkeys(["CCA", "PLSCanonical", "PLSSVD"], "PLSRegression")

_KEEP_A_FRAME = (FunctionTransformer, Pipeline, FrozenEstimator)


def encloses(*kinds: type, inverse: bool = False) -> Callable[[Enclosure], Enclosure]:
    """Register a function for the `transform`, or the `inverse_transform`, of these classes."""

    def register(function: Enclosure) -> Enclosure:
        (_INVERSES if inverse else _TRANSFORMS).update(dict.fromkeys(kinds, function))
        return function

    return register


def kind_of(step: Any) -> type:
    """The known class that `step` behaves as."""
    known = next((kind for kind in type(step).__mro__ if kind in _TRANSFORMS), None)
    if known is None:
        instead = _INSTEAD.get(type(step).__name__)
        raise TypeError(
            f"model has the step {step!r}, which cannot be followed on intervals. "
            + (f"The nearest that can is {instead}. " if instead else "")
            + f"Supported are {_listed(_TRANSFORMS).replace('SelectorMixin', 'feature selectors')}"
        )
    check_not_overridden(step, known, but=_FITTING)
    return known


def _listed(kinds: dict[type, Enclosure]) -> str:
    return ", ".join(sorted(kind.__name__ for kind in kinds))


def through(step: Any, x: Cells) -> Cells:
    """Enclose what the fitted `step` makes of `x`."""
    if step is None or step == "passthrough":
        return x
    # Whichever step before it made a frame, a step that was fitted on one has kept its names.
    if not x.framed and "feature_names_in_" in vars(step):
        x = replace(x, framed=True)
    kind = kind_of(step)
    x = _TRANSFORMS[kind](step, x)
    return x if kind in _KEEP_A_FRAME or not x.framed else replace(x, framed=False)


def back_through(step: Any, x: Cells) -> Cells:
    """Enclose what the `inverse_transform` of the fitted `step` makes of one column `x`."""
    if (kind := kind_of(step)) not in _INVERSES or getattr(step, "clip", False):
        raise TypeError(
            f"model transforms its targets with {step!r}, whose inverse cannot be followed. "
            f"Supported are {_listed(_INVERSES)}, without clipping"
        )
    return _INVERSES[kind](step, x)


def dense(table: Any) -> Floats:
    return np.asarray(table.toarray() if issparse(table) else table, float)


def unnamed(step: Any) -> Any:
    """The step as if it had been fitted on an array, so that it takes one without a warning."""
    step = copy.copy(step)
    vars(step).pop("feature_names_in_", None)
    return step
