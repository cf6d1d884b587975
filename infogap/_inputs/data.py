"""Everything that a study knows about its data, in the user's units."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from interval import Interval, IntervalArray
from knn.core import Floats, Indices, Mask, Weights, codes_of

from ..uncertainty import Coded, Uncertain, Uncertainty
from ..uncertainty.shared import count_at
from .errors import scaling
from .errors.reading import Errors, deviations
from .model import variants
from .model.following import Fitted
from .model.models import Model, Preprocessing
from .model.replay import Probe
from .model.scaler import Scaler
from .model.splits import chosen_rows, scored_rows
from .tables.reading import read_inputs
from .tables.table import Missing, Table, settled


class Fold(NamedTuple):
    """Some of the scored rows, and the training rows and the model that predict them."""

    train: Indices | None
    """Places in `Data.X`, or None for all."""
    tests: Indices
    """Places in `Data.X_test`. Each is in exactly one fold."""
    model: Model


class Scope(NamedTuple):
    """The user's radii and rows, and the units that go with the model."""

    uncertainty: Uncertainty | None
    rows: Any
    units: IntervalArray
    target_scale: Interval


@dataclass(frozen=True)
class Data:
    """Training and test rows. Targets are `Uncertain` numbers, or the codes of class labels."""

    X: Uncertain
    y: Any
    X_test: Uncertain
    """The scored rows, with the hull of any errors that they share."""
    y_test: Any
    own: Indices | None
    """Under leave-one-out, the training row that each test row must leave out."""
    sources: Indices | None
    """Without a test set, the training row that each test row is."""
    one_table: bool
    """Whether the test rows also move with the training rows that they are."""
    wrong_labels: int
    """How many training labels may be wrong at α = 1."""
    points: Mask
    """The training rows that are single points: two of them are identical if their ends are."""
    test_rows: Indices
    """The place of each test row in the table that the user gave."""
    labels: tuple[Any, Any] | None
    """The training and test labels as the user gave them."""
    classes: Any
    model: Model
    """On all the training rows: it predicts new rows."""
    folds: list[Fold]
    _fitted: Fitted
    _scope: Scope
    loss: Any = None
    """As the user named it; None for the task's usual one."""

    @property
    def columns(self) -> list[Hashable]:
        return self._fitted.training.columns.names

    @property
    def target(self) -> Hashable:
        """The name of a regressor's target."""
        return self._errors.target

    @property
    def train_rows(self) -> Indices:
        """The place of each training row in the table that the user gave."""
        return self._fitted.training.tables[0].kept

    @property
    def shared(self) -> bool:
        """Whether the test rows have any error in common, so that they cannot all be at their own
        worst at once."""
        return self.X_test.shared is not None or self.wrong_labels > 0

    @property
    def fills_hull(self) -> bool:
        """Whether the errors of any one test row, taken alone, are all that `X_test` allows."""
        return not self.wrong_labels and (not self.X_test.shared or self.X_test.shared.fills_hull)

    def wrong_labels_at(self, alpha: float) -> int:
        return count_at(alpha, self.wrong_labels, len(self._fitted.training.X))

    @property
    def levels(self) -> Indices:
        """The number of codes of each column; 0 for a number."""
        return self._fitted.training.columns.counts

    @property
    def target_scale(self) -> Interval:
        """The unit of the normalised error."""
        return self._scope.target_scale

    @property
    def missing(self) -> Missing:
        counts = (table.missing for table in self._fitted.training.tables)
        return Missing(*map(sum, zip(*counts, strict=True)))

    @property
    def scaler(self) -> Scaler | Preprocessing:
        """All that comes before the kNN step, for the user to replay a witness with."""
        features = self.model.features
        if features.recipe is None or features.steps or self.levels.any():
            return Preprocessing(features, self._fitted.training.units)
        return features.recipe.scaler

    @property
    def probe(self) -> Probe | None:
        return self._fitted.probe

    @property
    def uncertainty(self) -> Uncertainty:
        """The user's, or else the default: one unit in each numeric column and in the target."""
        return _uncertainty(self._fitted, self._scope)

    @property
    def _errors(self) -> Errors:
        return Errors(self.uncertainty, self._fitted.training)

    def moved(self, shifts: Floats) -> "Data":
        """With the test inputs shifted, and their errors still around them."""
        return replace(self, X_test=self.X_test.moved(shifts), one_table=False)

    def failing_only(self, column: int) -> "Data":
        """With all the same errors, but that no other input than this one may fail."""
        assert self.X_test.shared is not None
        return replace(self, X_test=self.X_test.shared.failing_only(np.array([column])).hull())

    def deviations(self, noise: Any) -> Floats:
        """The standard deviation in each cell of the test inputs, from any form of a radius."""
        training = self._fitted.training
        table = training.tables[-1]
        return deviations(noise, table, training.columns)[table.kept.searchsorted(self.test_rows)]

    def relabelled(self, labels: Any) -> "Data":
        """With these training labels, none of which may then be wrong."""
        assert self.labels is not None
        codes = codes_of(labels, self.classes)
        return replace(self, y=codes, labels=(labels, self.labels[1]), wrong_labels=0)

    def of_fold(self, fold: Fold) -> "Data":
        """The fold as a study of its own, with a test set."""
        if fold.train is None:
            return self
        train, tests = fold.train, fold.tests
        data = replace(
            self,
            X=self.X.take(train),
            y=self.y.take(train),
            X_test=self.X_test.take(tests),
            y_test=self.y_test.take(tests),
            sources=None,
            one_table=False,
            points=self.points[train],
            test_rows=self.test_rows[tests],
            labels=self.labels and (self.labels[0][train], self.labels[1][tests]),
            model=fold.model,
            folds=[Fold(None, np.arange(len(tests)), fold.model)],
        )
        return data.as_held()

    def as_held(self) -> "Data":
        """With the rows and targets that the model's kNN step holds, if they are what counts."""
        if (held := self.model.held) is None:
            return self
        data = replace(self, X=held.X, points=np.all(held.X.values.is_singleton, axis=1))
        if self.labels is None:
            return replace(data, y=held.y)
        labels = held.targets, self.labels[1]
        y, y_test = (codes_of(each, self.classes) for each in labels)
        return replace(data, y=y, y_test=y_test, labels=labels)

    def new_rows(self, X: Any) -> Uncertain:
        """The rows `X`, checked, and as uncertain as the test inputs are."""
        training, table = self._fitted.training, Table(read_inputs(X, "X"), None, "")
        passes = training.tables[0].treatment == "pass"
        (table,), columns = settled([table], "pass" if passes else "raise", training.columns)
        errors, features = self._errors, self.model.features
        rows = errors.inputs(table, "test_x", columns)
        if (dtype := features.types_for(table.inputs.form)) != features.types:
            fields: dict[str, Any] = vars(rows) | {"levels": columns.levels, "dtype": dtype}
            rows = Coded(**fields)
        return errors.readings(rows, table, replace(features, columns=columns))

    def decoded(self, rows: Floats, test: bool = False) -> Any:
        """Raw floats and codes in the user's own form, as the training rows or the test rows."""
        training = self._fitted.training
        if self.model.held is not None and not test:
            if not training.has_table or training.parts.with_role("sampler"):
                return rows.copy()
            rows = training.X.centres
        table = training.tables[-1 if test else 0]
        places, index = self.test_rows if test else table.kept, table.inputs.index
        has_index = hasattr(index, "take") and len(places) == len(rows)
        return training.columns.decoded(rows, index.take(places) if has_index else None)

    @property
    def droppable(self) -> list[Hashable]:
        """The columns that `variant` can leave out."""
        return variants.droppable(self._fitted)

    def variant(self, *, k: int, weights: Weights, columns: Sequence[Hashable]) -> Any:
        """The user's model with this k and these weights, on only these columns."""
        return variants.variant(self._fitted, k, weights, columns)

    @property
    def tolerance_keys(self) -> list[Hashable]:
        """The numeric columns that have a radius, and the target if it has one."""
        return scaling.tolerance_keys(self._fitted.training, self.uncertainty)

    def scaled_uncertainty(self, factors: Mapping[Hashable, float]) -> Uncertainty:
        """The study's radii, with those of each of `tolerance_keys` times its factor."""
        return scaling.scaled(self._fitted.training, self.uncertainty, factors)


def _uncertainty(known: Fitted, scope: Scope) -> Uncertainty:
    training = known.training
    radii = np.where(training.columns.categories, 0, scope.units)
    if not training.has_table:
        return scope.uncertainty or Uncertainty(test_x=radii)
    return scope.uncertainty or Uncertainty(radii, 0 if training.labels else scope.target_scale)


def _rows_of(table: Uncertain, rows: Indices) -> Uncertain:
    """Without a copy if they are all of its rows, as under leave-one-out."""
    return table if np.array_equal(rows, np.arange(len(table))) else table.take(rows)


def data_of(known: Fitted, scope: Scope) -> Data:
    training = known.training
    errors = Errors(_uncertainty(known, scope), training)
    train, test, columns = training.tables[0], training.tables[-1], training.columns
    one_table = test is train and errors.treats_all_rows_alike
    chosen = chosen_rows(scope.rows, test.kept, len(test.values))
    folds = [Fold(None, np.arange(len(chosen)), known.model)]
    if known.splits is not None:
        chosen, places = scored_rows(chosen, known.splits, len(train.kept))
        each = zip(known.splits, places, known.models, strict=True)
        folds = [Fold(split.train, tests, model) for split, tests, model in each if tests.size]

    X = errors.inputs(train, "x", columns)
    X_test = X
    if not one_table:
        X_test = errors.readings(errors.inputs(test, "test_x", columns), test, known.model.features)
    labels = classes = None
    y: Any
    truth: Any
    if training.labels:
        (classes, y), labels = training.labels, (training.targets, test.keep(test.y)[chosen])
        truth = codes_of(labels[1], classes) if test is not train else y[chosen]
        if (truth < 0).all():
            raise ValueError(f"y_test has no label that y has, such as {classes.tolist()[0]!r}")
    else:
        y = errors.targets(train, "y")
        truth = y if one_table else errors.targets(test, "test_y")
        truth = truth.take(chosen)
    return Data(
        X=X,
        y=y,
        X_test=_rows_of(X_test, chosen),
        y_test=truth,
        own=chosen if test is train and known.splits is None else None,
        sources=chosen if test is train else None,
        one_table=one_table,
        wrong_labels=errors.wrong_labels,
        points=training.points,
        test_rows=test.kept[chosen],
        labels=labels,
        classes=classes,
        model=known.model,
        folds=folds,
        _fitted=known,
        _scope=scope,
    )
