"""A model that the user brings: as an object, or in a file."""

import hashlib
import io
import os
import pickle
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import joblib
import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.neighbors import BallTree, KDTree
from sklearn.preprocessing import FunctionTransformer

from knn.core import is_missing

from ..._inputs.model.held import input_step, known_labels
from ..._inputs.model.neighbors import is_fitted, remembered
from ..._inputs.model.parts import Parts, flattened
from ..._inputs.model.steps import IMPUTERS
from ..reading.columns import label_of
from ..reading.part import Part
from ..reading.selection import Needs
from ..reading.table import Column

_POSITIONAL = (ColumnTransformer, FunctionTransformer)
"""The steps that may pick columns by their positions."""
_TRUTHS = {
    spell(str(truth)): truth for truth in (True, False) for spell in (str, str.upper, str.lower)
}


@dataclass(frozen=True)
class OwnModel:
    estimator: Any
    file_hash: str | None

    @classmethod
    def of(cls, given: Any) -> "OwnModel":
        if not isinstance(given, str | os.PathLike):
            if not isinstance(given, BaseEstimator):
                raise TypeError(f"model must be a kNN estimator or a pipeline, not {given!r}")
            return cls(given, None)
        content = Path(given).read_bytes()
        try:
            estimator = joblib.load(io.BytesIO(content))
        except Exception as error:  # Loading runs the file's own code, which may raise anything.
            hint = ""
            if isinstance(error, ImportError | AttributeError):
                hint = ". What it uses must be importable here, so its functions belong in a module"
            raise ValueError(f"{given} cannot be loaded with joblib: {error!r}{hint}") from None
        if not isinstance(estimator, BaseEstimator):
            raise ValueError(f"{given} holds a {type(estimator).__name__}, not an estimator")
        return cls(estimator, hashlib.sha256(content).hexdigest())

    @cached_property
    def _parts(self) -> Parts:
        return Parts.of(self.estimator)

    @property
    def task(self) -> str:
        return "classification" if is_classifier(self._parts.neighbors) else "regression"

    @property
    def _neighbors(self) -> Any:
        return flattened(self.estimator)[-1].step

    @property
    def is_fitted(self) -> bool:
        return is_fitted(self._neighbors)

    def may_be_fitted_on(self, rows: int) -> bool:
        """Whether a table of so many rows can be the one that it was fitted on."""
        return rows == len(remembered(self._neighbors)[1]) or bool(self._parts.with_role("sampler"))

    def needs(self, others: Needs) -> Needs:
        first = input_step(self.estimator)
        width = getattr(first, "n_features_in_", None)
        names = getattr(first, "feature_names_in_", ())
        inputs = list(names) if width or self._parts.steps_among(_POSITIONAL) else None
        markers = [imputer.missing_values for imputer in self._parts.steps_among(IMPUTERS)]
        return others._replace(
            inputs=inputs,
            width=width,
            encoded=self.levels,
            keeps_constants=True,
            keeps_markers=not is_missing(np.array(markers, object)).all(),
        )

    @cached_property
    def levels(self) -> dict[int, tuple[Hashable, ...]]:
        """The labels that it knows, for each place at which it encodes an input."""
        return known_labels(self.estimator) if self.is_fitted else {}

    @property
    def takes_missing_cells(self) -> bool:
        known = np.array([label for labels in self.levels.values() for label in labels], object)
        return bool(self._parts.steps_among(IMPUTERS) or is_missing(known).any())

    def labels(self, part: Part, column: Column) -> Any:
        """A file has only text, so each label is turned into the one that the model knows by it."""
        if column in part.inputs:
            known = self.levels.get(part.inputs.index(column), ())
        else:
            known = tuple(np.asarray(getattr(self._neighbors, "classes_", ())).tolist())
        labels = part.values(column).tolist()
        meant: dict[Any, Any] = {label: label for label in labels}
        texts = [label for label in known if isinstance(label, str)]
        if meant.keys() <= {None, *_TRUTHS} and not texts:
            meant = {label: _TRUTHS.get(label) for label in meant}
        elif known and not texts:
            meant = {label: label and _number(label) for label in meant}
        if is_missing(np.array(known, object)).any():
            meant["None"] = None  # pandas reads that word as a missing value.
        meant |= {label_of(text): text for text in texts}
        cells, exact = column.cells[part.kept].tolist(), set(texts)
        found = [cell if cell in exact else meant[x] for cell, x in zip(cells, labels, strict=True)]
        is_typed = set(map(type, found)) in ({bool}, {int}, {float})
        return np.array(found, None if is_typed else object)

    @property
    def sha256(self) -> str:
        """That of its file, or else of its parameters and what it has learnt."""
        if self.file_hash is None:
            _StatePickler(state := io.BytesIO(), protocol=4).dump(self.estimator)
        return self.file_hash or hashlib.sha256(state.getbuffer()).hexdigest()


def _number(label: str) -> int | float | str:
    for kind in int, float:
        with suppress(ValueError):
            return kind(label)
    return label


class _StatePickler(pickle.Pickler):
    fast = True  # Otherwise the bytes would depend on which equal objects are also identical.

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, KDTree | BallTree):  # It counts its queries, and its rows are a copy.
            return tuple, ()
        if isinstance(value, FunctionType) and "<" in value.__qualname__:  # It has no global name.
            code = value.__code__
            constants = [repr(each) for each in code.co_consts if not isinstance(each, CodeType)]
            return tuple, ((code.co_code, code.co_names, constants),)
        return NotImplemented
