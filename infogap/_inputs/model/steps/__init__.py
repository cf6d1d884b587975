"""The steps of a pipeline that a study can follow. Each is one function that encloses it on boxes.

To add one, write what its `transform` computes with the operations of `Cells`, count the roundings
that each constant meets, and register the function with `@encloses(ItsClass)`.
"""

from .affine import SCALERS, standardised
from .categories import ENCODERS, IMPUTERS
from .cells import (
    BINARY32,
    BINARY64,
    EITHER_WAY,
    Cells,
    Column,
    Misread,
    NotAffine,
    coarsest,
    integers_among,
    relative_error,
    roundings,
)
from .containers import every_step
from .floating import LIBRARY_ROUNDINGS
from .functions import computed
from .nonlinear import of_unit_length
from .registry import back_through, dense, through

__all__ = [
    "BINARY32",
    "BINARY64",
    "EITHER_WAY",
    "ENCODERS",
    "IMPUTERS",
    "LIBRARY_ROUNDINGS",
    "SCALERS",
    "Cells",
    "Column",
    "Misread",
    "NotAffine",
    "back_through",
    "coarsest",
    "computed",
    "dense",
    "every_step",
    "integers_among",
    "of_unit_length",
    "relative_error",
    "roundings",
    "standardised",
    "through",
]
