"""Real data within the radii, and what the user's model scores on them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from interval import Interval, midrad
from knn.core import Floats

from .. import equations
from .._bounds.engine import Engine
from .._bounds.problem import Folds
from .._bounds.tasks import kind_of_task, tables_of
from .._inputs.data import Data
from ..losses import Loss
from ..uncertainty import Uncertain


@dataclass(frozen=True, eq=False)
class Witness:
    """Real data within the radii on which the model does badly.

    A bound says that no data within α score worse than some figure. A witness shows the other
    side: these data score this badly. The true worst case lies between the two.

    Attributes
    ----------
    alpha : float
        The horizon that the data lie within.
    row : int or None
        The test row that the data were chosen for, or None if they were chosen for all.
    X, y
        The training rows, in the user's units and form.
    X_test, y_test
        The test rows. They are None if they are rows of `X` and moved with them.
    errors : ndarray
        The model's error on each test row as the study's loss counts it, with its steps fixed and
        its kNN step refitted on `X`.
    loss, quality : float
        The study's loss of those errors, and the quality that it gives.
    loss_bound : Interval
        An enclosure of that loss which allows for rounding, and for any way to break ties.
    model : estimator
        The user's own model with its steps as they were, and its kNN step holding `X` and `y`.
        Calling `fit` in its place would fit the steps anew, which makes another model.
    failed : list
        The names of the inputs that have failed.
    wrong_labels : list of int
        The places in the training table of the labels that were changed. Those that do most harm
        come first, so they are the ones to check first.
    sign_changes : list
        The columns that have no limits and one sign in the given data, but both signs here.

    Examples
    --------
    >>> import infogap, knn
    >>> study = infogap.Study(knn.KNNRegressor(5), *infogap.datasets.load_cpu())
    >>> witness = study.witness(0.04)
    >>> witness.quality < 0.9, witness.loss in study.loss(0.04)
    (True, True)
    """

    alpha: float
    row: int | None
    X: Any
    y: Any
    X_test: Any
    y_test: Any
    errors: Floats
    loss: float
    loss_bound: Interval
    quality: float
    failed: list[Hashable] = field(default_factory=list)
    wrong_labels: list[int] = field(default_factory=list)
    sign_changes: list[Hashable] = field(default_factory=list)
    _hint: Floats | None = None
    _sample: "Sample" = field(kw_only=True)
    _fit: Callable[[], Any] = field(kw_only=True)

    @cached_property
    def model(self) -> Any:
        return self._fit()

    def __repr__(self) -> str:
        return f"Witness(alpha={self.alpha}, row={self.row}, quality={self.quality:.6g})"


class Sample(NamedTuple):
    """A study's tables as raw floats. A classifier's targets are its labels.

    If the test rows are rows of the training table, only `X` and `y` count.
    """

    X: Floats
    y: Any
    X_test: Floats
    y_test: Any

    @classmethod
    def at_rest(cls, data: Data) -> "Sample":
        y, y_test = kind_of_task(data).at_rest(data)
        return cls(data.X.centres.copy(), y.copy(), data.X_test.centres.copy(), y_test.copy())

    def with_targets(self, data: Data, alpha: float, offsets: dict[str, Floats]) -> "Sample":
        """With those of its targets that can move at these offsets, from −1 to 1."""
        moving = kind_of_task(data).uncertain(data).items()
        return self._replace(**{name: table.member(alpha, offsets[name]) for name, table in moving})


def score(
    engine: Engine, loss: Loss, data: Data, alpha: float, sample: Sample, row: int | None
) -> Witness:
    """The witness that `sample` makes, scored by the user's own model on each fold.

    `data` are the engine's, once any errors that their rows share are fixed.
    """
    X, y, X_test, y_test = sample
    if data.one_table:
        X_test, y_test = X[data.sources], y[data.sources]
    answers = []
    for train, tests, model in data.folds:
        rows = slice(None) if train is None else train
        answers.append(model.replay(X[rows], y[rows], X_test[tests], data.own))
    errors = loss.crisp_errors(engine.folds.joined(answers), y_test)
    total = loss.of_floats(errors)
    quality = equations.quality(total / loss.unit).mid

    fixed = fixed_at(data, sample := Sample(X, y, X_test, y_test))
    bound = loss(Engine(Folds(fixed), 0, engine.n_jobs, False).errors("certified", 0)) | total
    queries = None if data.one_table else data.decoded(X_test, test=True)
    y_test = None if data.one_table else y_test
    tables, fit = (data.decoded(X), y, queries, y_test), partial(data.model.holding, X, y.copy())
    return Witness(alpha, row, *tables, errors, total.mid, bound, quality, _sample=sample, _fit=fit)


def fixed_at(data: Data, sample: Sample) -> Data:
    """The study of that one sample. It has no errors left, but for the rounding of its values."""
    tables = tables_of(data)
    fixed: Any = {name: _fixed(table, getattr(sample, name)) for name, table in tables.items()}
    return replace(data.relabelled(sample.y) if data.wrong_labels else data, **fixed)


def _fixed(table: Uncertain, values: Floats) -> Uncertain:
    """The table at these floats, with room for the real data that they stand for.

    A decimal, or a drifted reading, is known only to lie in a narrow interval. A float is within
    the radius of that interval, so a real member is within the interval's width of the float.
    """
    width = np.where(table.is_narrow, table.values.width, 0)
    absent = np.isnan(values)
    boxes: Any = np.where(absent, table.values, midrad(np.where(absent, 0, values), width))
    return replace(table, values=boxes).without_radii()
