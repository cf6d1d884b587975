"""The rule, and the numbers, metrics, weights and votes that it is made of.

This is the lowest layer of `knn`. The names below are the part of it that `infogap` builds on.
"""

from .blas import one_blas_thread
from .chunks import chunks
from .conversion import LARGEST, as_numbers, is_missing, is_nan
from .distances import Distances, OrderedDistances
from .kinds import EPSILON, Floats, Indices, Mask, ends, exactly
from .labels import as_labels, checked_labels, codes_of, encoded
from .metric import Metric
from .metric_names import metric_named
from .minkowski import METRICS
from .rule import rule
from .spherical import Spherical, is_off_the_globe
from .validation import (
    as_table,
    check_finite,
    check_length,
    checked_k,
    checked_ks,
    names_of,
)
from .votes import Votes, possible_winners, vote_shares
from .weights import Weights, damping_of

__all__ = [
    "EPSILON",
    "LARGEST",
    "METRICS",
    "Distances",
    "Floats",
    "Indices",
    "Mask",
    "Metric",
    "OrderedDistances",
    "Spherical",
    "Votes",
    "Weights",
    "as_labels",
    "as_numbers",
    "as_table",
    "check_finite",
    "check_length",
    "checked_k",
    "checked_ks",
    "checked_labels",
    "chunks",
    "codes_of",
    "damping_of",
    "encoded",
    "ends",
    "exactly",
    "is_missing",
    "is_nan",
    "is_off_the_globe",
    "metric_named",
    "names_of",
    "one_blas_thread",
    "possible_winners",
    "rule",
    "vote_shares",
]
