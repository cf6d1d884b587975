"""The model that a study certifies."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from interval import IntervalArray
from knn.core import Floats, Indices, encoded

from ..._quiet import quietly_and_here
from ..tables.reading import read_inputs
from ..tables.table import Table, settled
from .features import Features, TargetMap
from .held import Held
from .neighbors import Rule, predictions, rule_of
from .parts import Parts, Threshold
from .scaler import Scaler
from .steps import dense


@dataclass(frozen=True)
class Model:
    """The user's model, in the parts that a study can follow."""

    rule: Rule
    """An unfitted estimator of ours, with the user's k and weights, for the `features`."""
    parts: Parts
    """With every step fitted."""
    features: Features
    """Of the queries."""
    row_features: Features
    """Of the training rows. They are the same, unless those rows are `held`."""
    targets: TargetMap | None
    threshold: Threshold | None
    classes: Any
    held: Held | None
    """The fitted kNN step, if its rows and targets take the place of the training table."""
    units: Scaler
    description: str

    @property
    def shown(self) -> Rule:
        """A new estimator of ours that is like the user's kNN step."""
        return rule_of(self.parts.neighbors)

    @property
    def shares_ties(self) -> bool:
        """Whether identical raw rows are tied, and share the last place as our estimators do.

        A matrix product may round identical rows differently, as may the fit of a model.
        """
        features = self.row_features
        is_ours = isinstance(self.parts.neighbors, Rule)
        return is_ours and features.blur is None and features.columnwise

    def _neighbors(self, X: Floats, y: Any) -> Any:
        if self.held is not None:
            return self.held.estimator
        y = y if self.targets is None else self.targets.computed(y)
        with quietly_and_here():
            return clone(self.parts.neighbors).fit(self.features.computed(X), y)

    def holding(self, X: Floats, y: Any) -> Any:
        """The user's model with its steps as they were, and its kNN step fitted on raw `X`, `y`."""
        neighbors, recipe = self._neighbors(X, y), self.features.recipe
        if recipe is not None and self.features.steps:
            neighbors = make_pipeline(
                FunctionTransformer(recipe.transform, validate=True), neighbors
            )
        elif recipe is not None:
            scaling = Preprocessing(self.features, self.units).transform
            neighbors = make_pipeline(FunctionTransformer(scaling), neighbors)
        return self.parts.assembled(neighbors)

    def replay(self, X: Floats, y: Any, queries: Floats, own: Indices | None = None) -> Any:
        """What `holding(X, y)` answers for raw `queries`, which each leave out their `own` row."""
        classes = None
        if is_classifier(self.rule) and self.held is None:
            classes, y = encoded(y, "y")  # scikit-learn does not take every kind of label.
        fitted, rows = self._neighbors(X, y), self.features.computed(queries)
        with quietly_and_here():
            answers = predictions(fitted, rows, own, shares=self.threshold is not None)
        if self.threshold is not None:
            positive, level = self.threshold
            voted = fitted.classes_ if classes is None else classes
            share = answers[:, voted == self.classes[positive]].sum(axis=1)
            return self.classes[np.where(share >= level, positive, 1 - positive)]
        if classes is not None:
            return classes[answers]
        return answers if self.targets is None else self.targets.computed_inverse(answers)


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """`study.scaler` for a model with steps or categories: all that comes before its kNN step."""

    features: Features
    units: Scaler

    @property
    def exact_scale(self) -> IntervalArray:
        """The default radius of each raw column."""
        return self.units.exact_scale

    @property
    def scale(self) -> Floats:
        return self.units.scale

    def transform(self, X: Any) -> Any:
        """`X` as the kNN step sees it."""
        table = Table(read_inputs(X, "X"), None, "")
        (table,), columns = settled([table], "pass", self.features.columns)
        features = replace(self.features.as_computed, columns=columns)
        if isinstance(X, IntervalArray):
            return features.enclose(columns.uncertain(table.values)).values
        return dense(features.computed(table.values.mid))

    def inverse_transform(self, X: Any) -> Any:
        """The raw rows that have these features, if every step has an inverse."""
        recipe = self.features.recipe
        if recipe is not None and recipe.counts.any():
            raise TypeError("inverse_transform is for numeric columns, but X has categories")
        X = np.array(X, float) if recipe is None else recipe.scaler.inverse_transform(X)
        for step in reversed(self.features.steps):
            X = step.inverse_transform(X)
        return X
