"""Which model a study certifies, fitted to the user's tables."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from interval import Interval, IntervalArray
from knn.core import Floats, Indices, Mask, encoded

from ...uncertainty import Uncertain
from ..tables.columns import Columns
from ..tables.table import Table
from . import replay
from .features import Features, TargetMap, Types
from .held import Held
from .models import Model
from .neighbors import Blur, Rule, is_brute, is_fitted, metric_of, remembered, rule_of, sphere_of
from .parts import Parts
from .scaler import Normalize, Recipe, Scaler
from .steps import BINARY64, SCALERS, coarsest, integers_among, roundings

FEW_LEVELS = 20
"""Tuned: a category with more, most of them in one row only, is taken for names or ids."""

MOST_CELLS = 2 * 10**8
"""A limit on the training rows' features, once categories have been spread over columns."""

_RECIPES = {True: "min-max scaling", "standard": "standard scaling"}


class Scaling(NamedTuple):
    added: Normalize | None
    """The paper's recipe, if it is put before the kNN step."""
    units: Normalize
    """What a default radius and the unit of the error are: a range, a deviation or 1."""

    @classmethod
    def of(cls, parts: Parts, fitted: bool, normalize: Normalize | None) -> "Scaling":
        if parts.whole is parts.neighbors and not fitted:
            if normalize is not None:
                return cls(normalize, normalize)
            return cls(True if isinstance(parts.neighbors, Rule) else None, True)
        own: Normalize | None = None
        match parts.steps_among(SCALERS):
            case [MinMaxScaler()]:
                own = True
            case [StandardScaler(with_std=True)]:
                own = "standard"
        if own and isinstance(parts.steps[0], SCALERS) and len(parts.steps) == 1:
            if normalize == "standard" != own:
                raise ValueError("model has a MinMaxScaler, but normalize is 'standard'")
            return cls(None, own)
        if normalize is None or normalize == own:
            return cls(None, own or True)
        return cls(normalize or None, normalize)


@dataclass(frozen=True, eq=False)
class Training:
    """A model's parts, the tables as it takes them, and the user's choices."""

    parts: Parts
    was_fitted: bool
    tables: list[Table]
    """For training, and for the test set if there is one."""
    columns: Columns
    """With the levels of both tables."""
    normalize: Normalize | None
    holds: bool
    """Whether the rows that the fitted kNN step holds take the place of the training table."""
    has_table: bool
    """Whether the user gave the training table. If not, `tables` has only the test set, and the
    units are measured on that."""

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.of(self.parts, self.was_fitted, self.normalize)

    @cached_property
    def units(self) -> Scaler:
        return Scaler.of_sheet(self.tables[0].inputs, self.tables[0].kept, self.scaling.units)

    @cached_property
    def X(self) -> Uncertain:
        return self.columns.uncertain(self.tables[0].keep(self.tables[0].values))

    @cached_property
    def points(self) -> Mask:
        return self.tables[0].points()

    @cached_property
    def labels(self) -> tuple[Any, Indices] | None:
        """A classifier's classes, and the code of each training row."""
        train = self.tables[0]
        return encoded(train.keep(train.y), "y") if is_classifier(self.parts.neighbors) else None

    @property
    def targets(self) -> Any:
        """Of the training rows: enclosures, or labels."""
        train = self.tables[0]
        return train.keep(train.y if self.labels else train.y.values[:, 0])

    def crisp(self, rows: Indices | None = None) -> tuple[Floats, Any]:
        """Unperturbed training rows and their targets or labels, to fit steps on."""
        X, y = self.X.centres, self.targets if self.labels else self.targets.mid
        if not self.labels and (dtype := self.tables[0].y.form.dtypes[0]).kind in "iuf":
            y = y.astype(dtype)
        return (X, y) if rows is None else (X[rows], y[rows])

    def model(self, rows: Indices | None, fewest: int, neighbors: Any) -> Model:
        """The model fitted on these training rows, or on all of them.

        `neighbors` is the user's kNN step as it was given, which will hold at least `fewest` rows.
        There are three cases. We add the paper's scaling, and so fit the kNN step ourselves. Or it
        holds what the steps make of the table. Or the rows that it holds replace the table.
        """
        rule, raw = rule_of(neighbors), self.X if rows is None else self.X.take(rows)
        features, parts, stored, y = Features(self.columns, raw.values[:1]), self.parts, None, None
        if parts.stages or self.scaling.added is None:
            parts, stored, y = self._fitted(rows, neighbors)
            features = self._followed(replace(features, steps=parts.steps), raw, stored)
        targets = None if self.labels else self._target_map(parts, y, neighbors)
        held, labels = None, self.labels
        if self.scaling.added is not None:
            boxes = features.enclose(raw).values if features.steps else None
            features = replace(features, recipe=self._recipe(rule, boxes))
            boxes = None if isinstance(neighbors, Rule) else features.enclose(raw).values
            features = of_rows = _measured(features, neighbors, boxes, None, fewest)
        elif not self.holds:
            boxes = features.enclose(raw).values
            margin = self._compared(parts, stored, y, boxes, targets, is_fitted(neighbors))
            features = of_rows = _measured(features, neighbors, boxes, stored, fewest, margin)
        else:
            if self.has_table and not parts.with_role("sampler"):
                boxes = features.enclose(raw).values
                self._compared(parts, stored, y, boxes, targets, is_fitted(neighbors))
            held = Held.of(neighbors, stored, y)
            features = _measured(features, neighbors, held.X.values, stored, len(held.X) - 1)
            of_rows, labels = held.features_like(features), held.labels
            targets = targets and replace(targets, is_done=True)
        if features.sphere is not None:
            on_a_sphere: Any = metric_of(rule)
            rule.set_params(metric=on_a_sphere.chordal)
        classes, threshold = (labels[0], parts.threshold(labels[0])) if labels else (None, None)
        return Model(
            rule,
            parts,
            features,
            of_rows,
            targets,
            threshold,
            classes,
            held,
            self.units,
            self.title,
        )

    def _fitted(self, rows: Indices | None, neighbors: Any) -> tuple[Parts, Any, Any]:
        """The parts with every step fitted, and the rows and targets that the kNN step holds."""
        is_as_given = is_fitted(neighbors) and self.scaling.added is None
        parts = self.parts
        stored: Any
        if not is_as_given or (self.has_table and not parts.is_fixed):
            X, y = self.crisp(rows)
            parts, stored, y = parts.fitted_on(self.columns.for_steps(X), y)
        if is_as_given:
            stored, y = remembered(neighbors)
        height, width = stored.shape
        _check_size(height, width, self.X.values.size)
        return parts, stored, y

    def _followed(self, features: Features, raw: Uncertain, stored: Any) -> Features:
        """The `features` in the types of the user's tables, checked against the steps."""
        features = replace(features, types=Types(replay.dtype_of(stored)))
        for table in self.tables:
            features = replace(features, types=features.types_for(table.inputs.form))
        if features.has_functions:
            replay.check_row_wise(features.of_boxes, raw.values, features.steps)
        if features.steps:
            replay.check_cells(features, raw, replay.form_of(self.tables[0], features))
        for table in self.tables[1:] if features.steps else ():
            tests = self.columns.uncertain(table.keep(table.values))
            replay.check_cells(features, tests, replay.form_of(table, features))
        return features

    def _target_map(self, parts: Parts, stored: Any, neighbors: Any) -> TargetMap | None:
        steps, is_ours = parts.with_role("targets"), isinstance(neighbors, Rule)
        given = self.tables[0].y.form.dtypes if self.has_table and (steps or not is_ours) else []
        averaged = coarsest(*given, BINARY64 if stored is None else replay.dtype_of(stored))
        targets = TargetMap(steps, averaged, integers_among(*given))
        if steps and self.has_table:
            replay.check_row_wise(targets.of_boxes, self.targets, steps)
        if steps:
            replay.check_row_wise(targets.inverse, IntervalArray(stored).reshape(-1), steps)
        # scikit-learn averages float32 targets in float32. Each term of a weighted mean takes at
        # most 2k + 4 roundings, so it is the exact mean of targets that are off by as many.
        if averaged != BINARY64 and not is_ours:
            return replace(targets, mean_error=roundings(2 * neighbors.n_neighbors + 4, averaged))
        return targets if steps else None

    def _compared(
        self,
        parts: Parts,
        stored: Any,
        y: Any,
        boxes: IntervalArray,
        targets: TargetMap | None,
        was_fitted: bool,
    ) -> Floats:
        """How far the rows that the kNN step holds lie from the `boxes` of the table's features.

        A model that was fitted on another table is refused.
        """
        if was_fitted:
            exact = targets and replace(targets, mean_error=None)
            replay.check_targets(y, exact.of_boxes(self.targets) if exact else self.targets)
        if self.holds and parts.rewriters:
            return np.zeros(1)
        share = replay.ROUGHLY if parts.is_approximate else replay.NEARLY
        if not parts.rewriters:
            return replay.excess_of(stored, boxes, share if was_fitted else np.inf)
        try:
            return replay.excess_of(stored, boxes, share)
        except ValueError:
            raise cannot_move(parts.rewriters[0]) from None

    def _recipe(self, rule: Rule, features: IntervalArray | None) -> Recipe:
        """For the raw columns, or for the `features` that the model's own steps make of them."""
        if features is not None:
            scaler = Scaler.fit(features, self.scaling.units)
            return Recipe(scaler, np.zeros(features.shape[1], np.intp), Interval(1))
        counts, metric = self.columns.counts, metric_of(rule)
        if not counts.any():
            return Recipe(self.units, counts, Interval(1))
        if metric.columns or not hasattr(metric, "p"):
            raise ValueError(f"X has categories, so {metric!r} needs a Pipeline that encodes them")
        counts = np.where(counts > 0, self.X.values.hi.max(axis=0) + 1, 0).astype(np.intp)
        if (names := counts > max(FEW_LEVELS, len(self.X) / 2)).any():
            raise ValueError(
                f"column {self.columns.names[names.argmax()]!r} of X has {counts[names][0]} values "
                f"in {len(self.X)} rows, like names or ids: leave it out"
            )
        _check_size(len(self.X), int(counts.sum()) + len(counts), 0)
        # A mismatch is a gap of this height in two columns.
        height = 2 ** (-1 / Interval(metric.p)) if metric.p < math.inf else Interval(1)
        return Recipe(self.units, counts, height)

    @cached_property
    def title(self) -> str:
        last = " ".join(repr(self.parts.neighbors).split())
        roles = ("inputs", "sampler")
        names = [type(step).__name__ for step, role in self.parts.stages if role in roles]
        text = " → ".join([*names, last])
        text += " with transformed targets" * bool(self.parts.with_role("targets"))
        text += " with a threshold" * bool(self.parts.with_role("threshold"))
        if self.scaling.added:
            return f"{text} after {_RECIPES[self.scaling.added]}"
        return f"the fitted {text}" if self.was_fitted else text


def _check_size(rows: int, features: int, given: int) -> None:
    if rows * features > max(MOST_CELLS, given):
        raise ValueError(
            f"the model sees {features:,} features in {rows:,} rows, over the limit of "
            f"{MOST_CELLS:,} cells: merge rare categories"
        )


def cannot_move(step: Any) -> ValueError:
    return ValueError(
        f"model has {step!r}, so its kNN step does not hold what its steps make of X, and "
        "training rows that move cannot be followed. Keep them exact, as "
        "Uncertainty(test_x=...) does"
    )


def _measured(
    features: Features, neighbors: Any, boxes: Any, stored: Any, fewest: int, margin: Any = 0
) -> Features:
    """The features with what stands for the metric of `neighbors`, and for its rounding.

    That kNN step holds the rows `stored`, which lie in `boxes` ± `margin`. In a fold it may hold as
    few as `fewest` of them, and scikit-learn chooses its algorithm by that number.
    """
    sphere, is_ours = sphere_of(rule_of(neighbors)), isinstance(neighbors, Rule)
    dtype = BINARY64 if stored is None else replay.dtype_of(stored)
    if sphere is None and is_ours:
        return replace(features, blur=Blur(margin) if np.any(margin) else None)
    if sphere is None:
        blur = Blur.of(neighbors, boxes, dtype, issparse(stored), fewest)
        return replace(features, blur=replace(blur, margin=blur.margin + margin))
    sphere = replace(sphere, margin=margin)
    if is_ours:
        return replace(features, sphere=replace(sphere, has_edges=True))
    brute = sphere.metric == "cosine" or is_brute(neighbors, boxes.shape[1], fewest)
    error = sphere.error(boxes.shape[1], dtype if brute else BINARY64)
    if neighbors.weights != "distance":
        return replace(features, sphere=replace(sphere, slack=1.001 * (2 * error) ** 0.5))
    # Weights see the distances themselves, and a chord errs by at most the root of that error.
    return replace(features, sphere=sphere, blur=Blur(np.array([1.001 * error**0.5])))
