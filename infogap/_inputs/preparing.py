"""From a study's arguments to its `Data`."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from interval import Interval

from .._checks import checked_choice
from ..uncertainty import Uncertainty
from .data import Data, Scope, data_of
from .model.following import Fitted, Request, fitted
from .model.parts import Parts
from .model.scaler import Normalize, Scaler
from .model.unseen import check_unseen_rows
from .tables.table import Table


def prepare(
    model: Any,
    X: Any,
    y: Any,
    X_test: Any,
    y_test: Any,
    *,
    normalize: Normalize | None = None,
    uncertainty: Uncertainty | None = None,
    missing: str = "raise",
    rows: Any = None,
    cv: Any = None,
    groups: Any = None,
    scored: bool = True,
) -> Data:
    """Check and copy a study's arguments, and follow its model.

    Rows that are to be `scored` must be ones whose targets the model has not seen.
    """
    parts, uncertainty = Parts.of(model), _checked(uncertainty)
    labelled = is_classifier(parts.neighbors)
    if normalize is not None:
        checked_choice(normalize, "normalize", (True, "standard", False))
    treatment = checked_choice(missing, "missing", ("raise", "range", "drop"))
    if (X is None) != (y is None):
        raise ValueError("X and y must be given together")
    if (X_test is None) != (y_test is None):
        raise ValueError("X_test and y_test must be given together")
    if X is None and X_test is None:
        raise ValueError("there are no rows to score: pass X and y, or X_test and y_test")
    if X_test is not None and (cv is not None or groups is not None):
        raise ValueError("cv and groups split X, so they cannot be used with a test set")
    if any(getattr(targets, "shape", ())[1:] > (1,) for targets in (y, y_test)):
        raise ValueError("y must be one target: for several outputs, study one model for each")
    given = (X, y, ""), (X_test, y_test, "_test")
    tables = [Table.read(*table, labelled) for table in given if table[0] is not None]
    request = Request(tables, X is not None, normalize, treatment, scored, cv, groups)
    known = fitted(model, parts, request, _keeps_training_exact(uncertainty, request))
    return _data(known, _scope(known, uncertainty, copy.copy(rows)))


def replaced(data: Data, *, model: Any = None, uncertainty: Any = None, rows: Any = None) -> Data:
    """What `prepare` gives for the same tables and folds with another model, radii or rows."""
    known, scope = data._fitted, data._scope
    if uncertainty is not None:
        scope = scope._replace(uncertainty=_checked(uncertainty))
    if rows is not None:
        scope = scope._replace(rows=copy.copy(rows))
    exact = _keeps_training_exact(scope.uncertainty, known.request)
    if model is None and exact != known.exact:
        model = known.original
    if model is not None:
        parts = Parts.of(model)
        if is_classifier(parts.neighbors) != (data.classes is not None):
            raise TypeError("model must be a classifier if and only if the study's is")
        known = fitted(model, parts, known.request, exact)
        scope = _scope(known, scope.uncertainty, scope.rows)
    return _data(known, scope)


def _checked(uncertainty: object) -> Uncertainty | None:
    if not isinstance(uncertainty, Uncertainty | None):
        raise TypeError(f"uncertainty must be an Uncertainty or None, not {uncertainty!r}")
    return copy.deepcopy(uncertainty)


def _keeps_training_exact(uncertainty: Uncertainty | None, request: Request) -> bool:
    def is_zero(radii: Any) -> bool:
        if isinstance(radii, Mapping):
            return all(map(is_zero, radii.values()))
        return radii is None or all(r == 0 for r in np.array(radii, object).flat)

    if uncertainty is None:
        return not request.has_table
    return all(map(is_zero, (uncertainty.x, uncertainty.y, uncertainty.wrong_labels)))


def _scope(known: Fitted, uncertainty: Uncertainty | None, rows: Any) -> Scope:
    training, model, scale = known.training, known.model, Interval(1)
    train, units = training.tables[0], training.scaling.units
    if model.classes is None and training.has_table:
        scale = Scaler.of_sheet(train.y, train.kept, units).exact_scale[0]
    elif model.classes is None and model.held is not None:
        y = model.held.y.values
        y = y if model.targets is None else model.targets.inverse(y)
        scale = Scaler.fit(y[:, None], units).exact_scale[0]
    return Scope(uncertainty, rows, training.units.exact_scale, scale)


def _data(known: Fitted, scope: Scope) -> Data:
    data = data_of(known, scope)
    if known.model.held is not None:
        data = _on_held_rows(data)
    if known.request.scored:
        check_unseen_rows(data)
    return data


def _on_held_rows(data: Data) -> Data:
    """The rows that the kNN step holds in place of the training table, or for lack of one."""
    training, folds = data._fitted.training, data.folds
    if training.parts.with_role("sampler") and folds[0].train is not None:
        # A sampler's rows have no places in the table, so each fold counts its own.
        counts = [
            len(model.held.X) for model in (data.model, *(f.model for f in folds)) if model.held
        ]
        places = (np.arange(count) % counts[0] for count in counts[1:])
        folds = [fold._replace(train=train) for fold, train in zip(folds, places, strict=True)]
    if not training.has_table:
        _check_failures(data)
        data = replace(data, own=None, sources=None)
    data = replace(data, one_table=False, classes=data.model.classes, folds=folds).as_held()
    if data.labels and (data.y_test < 0).all():
        raise ValueError(f"y_test has no label that the model has, such as {data.classes[0]!r}")
    return data


def _check_failures(data: Data) -> None:
    """Without a training table, a failed input has no range but the one that the user gives."""
    limits, numbers = data.X_test.limits, data.levels == 0
    is_limited = False if limits is None else limits.outer.mag < np.inf
    if data.uncertainty.failed and (numbers & np.logical_not(is_limited)).any():
        raise ValueError(
            "without X and y there is no training range for a failed input to read in: give "
            "each numeric column both of its limits in uncertainty.within"
        )
