"""Scalers and linear maps."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.linalg
from sklearn import decomposition as linear
from sklearn import preprocessing as pre
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.random_projection import GaussianRandomProjection, SparseRandomProjection

from interval import IntervalArray, maximum, minimum

from ...._arrays import or_empty
from .cells import EITHER_WAY, Cells
from .registry import dense, encloses, through

SCALERS = (pre.MinMaxScaler, pre.StandardScaler, pre.RobustScaler, pre.MaxAbsScaler)


def standardised(x: Cells, centre: Any, scale: Any, count: int = 4) -> Cells:
    """(x − centre) / scale. The roundings: to cast the scale, invert it, subtract and divide."""
    scale = x.rounded(scale, count)
    least = float(np.finfo(x.dtype).smallest_subnormal) * EITHER_WAY  # From casting the centre.
    return (x - (x.rounded(centre, count) + least + x.underflow * scale)) / scale


def _clipped(x: Cells, low: float, high: float) -> Cells:
    least, most = x.rounded([low, high], 1)
    return x.smooth(lambda boxes: minimum(maximum(boxes, least), most))


@encloses(pre.MinMaxScaler)
def _min_max(step: Any, x: Cells) -> Cells:
    x = x * x.rounded(step.scale_, 4) + (x.rounded(step.min_, 2) + x.underflow)
    return _clipped(x, *step.feature_range) if step.clip else x


@encloses(pre.StandardScaler)
def _standard(step: Any, x: Cells) -> Cells:
    return standardised(x, step.mean_ if step.with_mean else 0, step.scale_ if step.with_std else 1)


@encloses(pre.RobustScaler)
def _robust(step: Any, x: Cells) -> Cells:
    centre = step.center_ if step.with_centering else 0
    return standardised(x, centre, step.scale_ if step.with_scaling else 1)


@encloses(pre.MaxAbsScaler)
def _max_abs(step: Any, x: Cells) -> Cells:
    x = standardised(x, 0, step.scale_)
    return _clipped(x, -1, 1) if getattr(step, "clip", False) else x


@encloses(*SCALERS, inverse=True)
def _unscaled(step: Any, x: Cells) -> Cells:
    """A scaler is a·x + b. To find b and a, it is run on the value 0 with the change 1."""
    line = through(step, replace(x, values=IntervalArray([[0]]), changes=IntervalArray([[1]])))
    return (x - x.rounded(line.values[0], 4)) / x.rounded(line.changes[0], 4)


def _projected(x: Cells, centre: Any, matrix: Any) -> Cells:
    """(x − centre) @ matrix, or x @ matrix − centre @ matrix. A term meets d + 1 roundings."""
    x = x.computed_in(matrix.dtype)
    matrix = x.rounded(dense(matrix), x.width + 2)
    return x @ matrix - (or_empty(centre * np.ones(x.width)) @ matrix + x.underflow * x.width)


@encloses(linear.PCA, linear.IncrementalPCA)
def _principal_components(step: Any, x: Cells) -> Cells:
    x = _projected(x, step.mean_, step.components_.T)
    if not step.whiten:
        return x
    scale = np.sqrt(step.explained_variance_)
    return standardised(x, 0, scale.clip(np.finfo(scale.dtype).eps))


@encloses(linear.TruncatedSVD, NeighborhoodComponentsAnalysis)
@encloses(GaussianRandomProjection, SparseRandomProjection)
def _components(step: Any, x: Cells) -> Cells:
    return _projected(x, 0, step.components_.T)


@encloses(linear.FastICA)
def _independent_components(step: Any, x: Cells) -> Cells:
    return _projected(x, step.mean_ if step.whiten else 0, step.components_.T)


@encloses(LinearDiscriminantAnalysis)
def _discriminants(step: Any, x: Cells) -> Cells:
    centre = step.xbar_ if step.solver == "svd" else 0
    return _projected(x, centre, step.scalings_[:, : step._max_components])


@encloses(PLSRegression)
def _partial_least_squares(step: Any, x: Cells) -> Cells:
    return _projected(standardised(x, step._x_mean, step._x_std), 0, step.x_rotations_)


@encloses(linear.FactorAnalysis)
def _factors(step: Any, x: Cells) -> Cells:
    loadings = step.components_ / step.noise_variance_
    covariance = scipy.linalg.inv(np.eye(len(loadings)) + np.dot(loadings, step.components_.T))
    product = x.rounded(loadings.T, x.width) @ x.rounded(covariance, len(loadings) + 2)
    return (x - x.rounded(step.mean_, 1)) @ product + x.underflow
