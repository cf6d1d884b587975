"""The info-gap study of a kNN model."""

import copy
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray

from interval import Interval, IntervalArray
from knn.core import Floats, Indices, checked_ks

from . import equations
from ._bounds.certified import Bounds, Outcome, as_answers, as_errors, as_probabilities
from ._bounds.engine import Engine
from ._bounds.problem import Folds
from ._chance.risk import risk
from ._checks import checked_alphas, checked_choice, checked_count, checked_number
from ._decisions import advice, band
from ._decisions.examiner import Examiner
from ._decisions.limits import limits
from ._decisions.requirement import Requirement
from ._decisions.search import Search, new_search
from ._inputs.model.replay import check_at
from ._inputs.model.splits import seeded_sample
from ._inputs.preparing import prepare
from ._witness.moves import engine_of
from ._witness.witness import Witness
from .losses import LossLike
from .results import Check, Comparison, Curve, Improvement, Limits, Loosest, Risk, RobustK
from .uncertainty import Radii, Uncertainty
from .uncertainty.shared import count_at

BOUNDS = get_args(Bounds)

Number = float | Fraction | Decimal
Rows = Sequence[int] | Indices


def _checked_effort(effort: object) -> float:
    return checked_number(effort, "effort", most=1000).lo


class Study:
    """How much error in the data can a kNN model stand?

    At the horizon of uncertainty α, every value may be off by α times its radius. A study bounds
    what the model could then answer, its loss, and its quality 1 / (1 + loss / `target_scale`).

    Parameters
    ----------
    model : estimator
        A kNN regressor or classifier, ours or scikit-learn's, a `Pipeline` that ends in one, or a
        fitted search. One of our own that is not fitted gets the paper's recipe, `normalize`
        first. Anything else is certified exactly as it is.
    X, y : array, data frame or intervals, optional
        The training rows and their targets or labels. Intervals are widened further by α. A fitted
        model needs none: the rows that it holds are then taken as exact.
    X_test, y_test : array, data frame or intervals, optional
        The rows to score. Without them and `cv`, each training row is scored by leave-one-out.
    bounds : {"certified", "tight", "nominal"}
        The first two are guaranteed; "tight" is narrower and slower. "nominal" is the paper's,
        which keeps each row's neighbours fixed, and is no guarantee.
    loss : {"mae", "rmse", "max", "mape", "r2", "error", "balanced"}, Missed, F1 or Precision
        For a regressor, the mean (default), root mean square, largest or mean relative error, or
        1 − R². For a classifier, the share of wrong labels (default), the mean of the classes' miss
        rates, or one minus a score of one class.
    cv : scikit-learn splitter or int, optional
        Each row is predicted from its own fold's training rows.
    groups : array, optional
        Passed to the splitter.
    normalize : {True, "standard", False}, optional
        Min-max scaling, standardisation or neither, fitted once on the unperturbed training rows.
        By default min-max for the paper's recipe, and nothing is added to any other model.
    uncertainty : Uncertainty, optional
        The radii at α = 1. By default each numeric input and target is uncertain by its range.
    missing : {"raise", "range", "drop"}
        With "range", a missing input may be anywhere in its column's observed range. With "drop",
        rows with a missing input or target are left out.
    rows : sequence of int, optional
        Score only these rows, against all training rows. The guarantee is then for these rows.
    effort : float
        Scales the budgets of tight bounds, drift and witnesses, from 0 to 1000. Budgets count
        work, so no result depends on time.
    n_jobs : int, optional
        joblib's workers; by default the model's. No result depends on them.
    progress : bool, optional
        Whether work that takes over a second shows a bar; by default, only on a terminal.

    Attributes
    ----------
    test_rows : ndarray of int
        The place of each scored row in the table that was given.
    target_scale : Interval
        The unit of the loss in a quality.
    loss_title : str
        The loss in words.
    missing : tuple
        The counts `cells`, `dropped_rows` and `filled_cells`.
    model, scaler
        A copy of the kNN step as one of our estimators, and what comes before it.

    Raises
    ------
    TypeError, ValueError
        If an argument is bad, if a step of the model cannot be followed, or if a fitted model does
        not answer as the data say that it should.

    References
    ----------
    M. Pluciński, "Application of the information-gap theory for evaluation of nearest neighbours
    method robustness to data uncertainty". Equation numbers are this paper's.

    Examples
    --------
    >>> import infogap, knn
    >>> study = Study(knn.KNNRegressor(5), *infogap.datasets.load_cpu())
    >>> round(study.robustness(0.9), 4)
    0.0178
    """

    _is_scored = True

    def __init__(
        self,
        model: Any,
        X: Any = None,
        y: Any = None,
        X_test: Any = None,
        y_test: Any = None,
        *,
        bounds: Bounds = "certified",
        loss: LossLike | None = None,
        cv: Any = None,
        groups: Any = None,
        normalize: bool | Literal["standard"] | None = None,
        uncertainty: Uncertainty | None = None,
        missing: Literal["raise", "range", "drop"] = "raise",
        rows: Rows | None = None,
        effort: float = 1,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._bounds: Bounds = checked_choice(bounds, "bounds", BOUNDS)
        self._n_jobs, effort = n_jobs, _checked_effort(effort)
        data = prepare(
            model,
            X,
            y,
            X_test,
            y_test,
            normalize=normalize,
            uncertainty=uncertainty,
            missing=missing,
            rows=rows,
            cv=cv,
            groups=groups,
            scored=self._is_scored,
        )
        self._set_up(self._new_engine(Folds(data), effort, progress), loss)
        self._check_the_model()

    def _new_engine(self, folds: Folds, effort: float, progress: bool | None) -> Engine:
        n_jobs = folds.data.model.rule.n_jobs if self._n_jobs is None else self._n_jobs
        return Engine(folds, effort, n_jobs, progress)

    def _set_up(self, engine: Engine, loss: LossLike | None) -> None:
        engine = engine.with_loss(loss)
        data = engine.data
        self._engine, self._data = engine, data
        self.model, self.scaler, self.missing = data.model.shown, data.scaler, data.missing
        self.test_rows: Indices = data.test_rows
        self.target_scale: Interval = engine.loss.unit
        self._loss_name = loss
        self._examiner = Examiner(engine)
        self._plain = Examiner(engine.plain)
        """Under the task's usual loss, whose errors are those of eqs. 6–8."""
        self.loss_title: str = self._examiner.loss.title

    def _check_the_model(self) -> None:
        if (probe := self._data.probe) is not None:
            ours = self._engine.answers("certified", as_answers, [0.0], queries=probe.rows)[0]
            probe.check(ours, self._data.classes)

    def __repr__(self) -> str:
        data, folds = self._data, len(self._data.folds)
        by = "test rows" if data.sources is None else f"in {folds} folds"
        by = by if data.own is None else "by leave-one-out"
        sizes = f"{len(data.X)} rows, {len(self.test_rows)} {by}"
        tied = self._examiner.share_left_open_by_ties()
        ties = f", widened in {tied:.0%} of the rows by ties that it may break any way" * (
            tied >= 0.01
        )
        return f"<Study of {data.model.description}: {sizes}, {self.bounds} bounds{ties}>"

    @property
    def bounds(self) -> Bounds:
        """The kind of bounds."""
        return self._bounds

    @property
    def _guaranteed(self) -> Bounds:
        return "certified" if self.bounds == "nominal" else self.bounds

    def with_bounds(self, bounds: Bounds) -> Self:
        """The same study with another kind of bounds."""
        other = copy.copy(self)
        other._bounds = checked_choice(bounds, "bounds", BOUNDS)
        return other

    def replace(
        self,
        *,
        model: Any = None,
        uncertainty: Uncertainty | None = None,
        rows: Rows | None = None,
        bounds: Bounds | None = None,
        loss: LossLike | None = None,
        effort: float | None = None,
    ) -> Self:
        """A study of the same tables with some other arguments. It does not check them again.

        Examples
        --------
        >>> import infogap, knn
        >>> study = Study(knn.KNNRegressor(5), *infogap.datasets.load_cpu())
        >>> print(f"{study.replace(loss='max').loss(0):.0f}")
        [732, 733]
        """
        other, engine = self.with_bounds(bounds or self.bounds), self._engine
        if effort is not None:
            engine = engine.with_effort(_checked_effort(effort))
        if any(change is not None for change in (model, uncertainty, rows)):
            folds = engine.folds.replaced(model=model, uncertainty=uncertainty, rows=rows)
            engine = self._new_engine(folds, engine.effort, engine.progress)
        other._set_up(engine, loss or self._loss_name)
        if model is not None:
            other._check_the_model()
        return other

    # Bounds at a given α.

    def _guaranteed_at(self, alpha: Number) -> float:
        """α rounded up, once the user's own steps are seen to stay within their enclosure there."""
        check_at(self._data, horizon := checked_number(alpha, "alpha").hi)
        return horizon

    def _answers(self, alpha: Number, X: Any, outcome: Outcome = as_answers) -> Any:
        alphas = [self._guaranteed_at(alpha)]
        queries = None if X is None else self._data.new_rows(X)
        return self._engine.answers(self.bounds, outcome, alphas, queries=queries)[0]

    def _needs(self, method: str, wanted: str, instead: str) -> None:
        if (given := self._engine.first.task.estimator) != wanted:
            raise TypeError(f"{method} needs a {wanted}: for a {given}, call {instead}")

    def _needs_a_guarantee(self, method: str) -> None:
        if self.bounds == "nominal":
            raise ValueError(f"{method} needs guaranteed bounds, but bounds is 'nominal'")

    def predict(self, alpha: Number, X: Any = None) -> IntervalArray:
        """What a regressor could answer within α. For the true target, see `band`.

        Parameters
        ----------
        alpha : float
        X : array or data frame, optional
            New rows, as uncertain as the test inputs are. By default, the test rows.

        Returns
        -------
        IntervalArray
            One interval for each row, in the target's units.
        """
        self._needs("predict", "regressor", "possible_labels, verdicts or errors")
        return self._answers(alpha, X)

    def possible_labels(self, alpha: Number, X: Any = None) -> list[set[Any]]:
        """What a classifier could answer within α. The arguments are those of `predict`.

        Returns
        -------
        list of set
            For each row, a set that holds every label that can win or tie.
        """
        self._needs("possible_labels", "classifier", "predict")
        return [set(self._data.classes[may_win].tolist()) for may_win in self._answers(alpha, X).T]

    def probabilities(self, alpha: Number, X: Any = None) -> IntervalArray:
        """What a classifier's `predict_proba` could be within α. See `predict` for the arguments.

        Returns
        -------
        IntervalArray
            (rows, classes), with the classes sorted as in `classes_`. Each interval holds by
            itself, so the ends of a row need not add up to 1.
        """
        self._needs("probabilities", "classifier", "predict")
        return self._answers(alpha, X, as_probabilities).T

    def band(self, alpha: Number, X: Any, coverage: Number = 0.9) -> IntervalArray:
        """Intervals that hold the true targets of new rows, whatever the errors within α.

        This is split conformal prediction. It assumes that a new row and the test rows are
        exchangeable, as independent draws from one source are, and that the test rows played no
        part in choosing the model. The probability is over both; it is not for each `X` alone.

        Parameters
        ----------
        alpha : float
        X : array or data frame
            The new rows.
        coverage : float
            The least probability that a row's interval holds its true target.

        Returns
        -------
        IntervalArray

        Raises
        ------
        ValueError
            If the study has no test set, or fewer than coverage / (1 − coverage) test rows.
        """
        self._needs("band", "regressor", "possible_labels")
        self._needs_a_guarantee("band")
        if self._data.sources is not None:
            raise ValueError("band needs a test set to calibrate on: pass X_test and y_test")
        rank = band.conformal_rank(coverage, len(self.test_rows))
        return band.widened(self.predict(alpha, X), self.errors(alpha), rank)

    def errors(self, alpha: Number) -> IntervalArray:
        """Eqs. 6–8: the error of each test row within α, in the target's units.

        A classifier's error is 0 or 1, and [0, 1] if it may be either or the vote may tie.
        """
        return self._plain.engine.errors(self.bounds, self._guaranteed_at(alpha))

    def mae(self, alpha: Number) -> Interval:
        """Eq. 5: the mean absolute error within α, whatever the study's loss."""
        return self._plain.bound(self.bounds, self._guaranteed_at(alpha)).bound

    def loss(self, alpha: Number) -> Interval:
        """The study's loss within α: in the target's units, or for a classifier a share."""
        return self._examiner.bound(self.bounds, self._guaranteed_at(alpha)).bound

    def quality(self, alpha: Number) -> Interval:
        """Eq. 9: 1 / (1 + e) within α, where e is the loss divided by `target_scale`."""
        return self._quality_of(self.loss(alpha))

    def _quality_of(self, loss: Any) -> Any:
        return equations.quality(loss / self.target_scale)

    def curve(self, alphas: Sequence[Number] | Floats) -> Curve:
        """The quality and the loss at each of `alphas`, for far less than a call for each."""
        check_at(self._data, max(checked := checked_alphas(alphas)))
        errors = self._engine.error_curve(self.bounds, checked)
        mae = loss = self._examiner.totals(self.bounds, checked, errors)
        if not self._engine.loss.has_plain_errors:
            errors = self._plain.engine.error_curve(self.bounds, checked)
        if type(self._engine.loss) is not type(self._plain.loss):
            mae = self._plain.totals(self.bounds, checked, errors)
        return Curve(
            np.array(checked), self._quality_of(loss), mae, self.bounds, loss, self.loss_title
        )

    def most_robust_k(self, alpha: Number, ks: Iterable[int]) -> RobustK:
        """The k, among `ks`, whose quality has the best lower bound at α."""
        horizon = self._guaranteed_at(alpha)
        ks = checked_ks(ks, *self._engine.folds.fewest_rows)
        study = self._covering(max(ks))
        errors = study._engine.answers(self.bounds, as_errors, [horizon], ks)
        loss = study._examiner.totals(self.bounds, [horizon] * len(ks), errors, ks=ks)
        quality = self._quality_of(loss)
        return RobustK(ks[int(quality.lo.argmax())], ks, quality, horizon, self.bounds, loss)

    def _covering(self, k: int) -> Self:
        """A study whose margins hold for up to k neighbours. From half of the rows on,
        scikit-learn turns to brute force, whose distances are less exact. Its mean of float32
        targets errs more with each term."""
        data = self._data
        is_covered = k < self._engine.folds.fewest_rows[0] // 2 and data.model.targets is None
        if data.model.shares_ties or is_covered:
            return self
        return self.replace(
            model=data.variant(k=k, weights=data.model.rule.weights, columns=data.columns)
        )

    # Real data within α.

    def witness(self, alpha: Number, row: int | None = None) -> Witness:
        """The worst real data found within α. They bound the truth from the other side.

        Parameters
        ----------
        alpha : float
        row : int, optional
            Attack only this one among the scored rows. By default, all of them.

        Returns
        -------
        Witness
        """
        horizon = checked_number(alpha, "alpha")
        row = None if row is None else checked_count(row, "row", len(self.test_rows))
        return self._examiner.adversary.witness(self.bounds, horizon, row)

    def verdicts(self, alpha: Number) -> NDArray[np.str_]:
        """Whether each test row of a classifier keeps its label within α.

        Returns
        -------
        ndarray of str
            "stable" if one label wins for all data within α, which need not be the true one;
            "unstable" if `witness(α, row)` has data on which another wins or ties; else "unknown".
        """
        self._needs("verdicts", "classifier", "predict or errors")
        self._needs_a_guarantee("verdicts")
        self._guaranteed_at(alpha)
        return self._examiner.adversary.verdicts(self.bounds, checked_number(alpha, "alpha"))

    def compare(self, alphas: Sequence[Number] | Floats) -> Comparison:
        """The guaranteed curve, the paper's, and a witness's quality at each of `alphas`.

        A witness at a larger α is never better than one at a smaller.
        """
        with self._engine.working("comparing"):
            curves = (
                self.with_bounds(kind).curve(alphas) for kind in (self._guaranteed, "nominal")
            )
            guaranteed, nominal = curves
            witnessed, last = np.empty((2, len(alphas))), None
            for place in np.argsort(guaranteed.alphas):
                alpha = checked_number(list(alphas)[place], "alpha")
                last = self._examiner.adversary.witness(self.bounds, alpha, start=last)
                witnessed[:, place] = last.quality, last.loss
            return Comparison(guaranteed, nominal, *witnessed)

    # Questions about a requirement.

    def _requirement(
        self, quality: Number | None, max_error: Number | None, name: str = "r_c"
    ) -> Requirement:
        return Requirement.of(name, quality, max_error, self._engine.loss)

    def robustness(
        self, r_c: Number | None = None, *, max_error: Number | None = None
    ) -> float | None:
        """Eq. 10: the largest α at which the bounds prove the requirement.

        Parameters
        ----------
        r_c : float, optional
            The least quality.
        max_error : float, optional
            In its place, the largest loss.

        Returns
        -------
        float or None
            Found to a relative 1e-4 (1e-2 under drift) and rounded down. None if not even α = 0
            qualifies, and inf if every α does. The true limit may be larger: see `limits`.
        """
        with self._engine.working("robustness"):
            alpha = self._examiner.robustness(self.bounds, self._requirement(r_c, max_error))
        check_at(self._data, alpha or 0)
        return alpha

    def opportuneness(
        self, r_w: Number | None = None, *, max_error: Number | None = None
    ) -> float | None:
        """Eq. 11: the α below which the quality cannot reach `r_w`, nor the loss `max_error`.

        Returns
        -------
        float or None
            Found to a relative 1e-4 and rounded down. None if it never can.
        """
        with self._engine.working("opportuneness"):
            return self._examiner.opportuneness(
                self.bounds, self._requirement(r_w, max_error, "r_w")
            )

    def check(
        self, alpha: Number, r_c: Number | None = None, *, max_error: Number | None = None
    ) -> Check:
        """Does the requirement hold for all data within α?

        Whatever the study's bounds, it tries certified ones, then a witness, then tight bounds for
        the rows that matter most, and stops at the first that settles it. The requirement is given
        as to `robustness`.

        Returns
        -------
        Check

        Examples
        --------
        >>> import infogap, knn
        >>> study = Study(knn.KNNRegressor(5), *infogap.datasets.load_cpu())
        >>> [study.check(alpha, 0.9).verdict for alpha in (0.0185, 0.05)]
        ['holds', 'fails']
        """
        with self._engine.working("checking"):
            search = search_of(self, r_c, max_error)
            return search.believable(search.check(checked_number(alpha, "alpha")))

    def limits(self, r_c: Number | None = None, *, max_error: Number | None = None) -> Limits:
        """Two α between which the true robustness lies: one proved, and one broken by real data.

        The proof uses the study's bounds, or certified ones in place of nominal. It is the search
        of `check`, over all α and within a budget that `effort` scales, so on a large table it may
        prove a little less than `robustness`. The requirement is given as to that.

        Returns
        -------
        Limits
        """
        with self._engine.working("limits"):
            search = search_of(self, r_c, max_error)
            return search.believable(limits(search, self._guaranteed))

    def failures(
        self, alpha: Number, r_c: Number | None = None, *, max_error: Number | None = None
    ) -> dict[Hashable, Check]:
        """Which inputs may fail? For each of them, `check` if no other input fails.

        Raises
        ------
        ValueError
            If the study's uncertainty lets no input fail at α.
        """
        horizon, requirement = checked_number(alpha, "alpha"), self._requirement(r_c, max_error)
        data, checks = self._data, {}
        if not count_at(horizon.lo, data.uncertainty.failed, 1):
            raise ValueError("failures needs Uncertainty(failed=m), with α·m at least 1")
        with self._engine.working("checking"):
            for column, name in enumerate(data.columns):
                examiner = Examiner(engine_of(data.failing_only(column), self._engine))
                checks[name] = new_search(examiner, requirement).check(horizon)
        return checks

    def risk(
        self,
        alpha: Number,
        r_c: Number | None = None,
        *,
        max_error: Number | None = None,
        noise: Radii | None = None,
        draws: int = 1000,
        confidence: Number = 0.99,
        seed: int = 0,
    ) -> Risk:
        """The chance that the requirement is missed, if errors are random and not at their worst.

        Without `noise`, each of the study's errors is drawn uniformly and independently within α
        times its radius, and one that the rows share, such as a drift, once in each draw. With
        `noise`, only that is drawn, and the study's own errors are at their worst in each draw.

        The chance is that of the loss on all the scored rows together. It rests on those
        distributions and on the draws, so unlike the verdict of `check` it is not proved.

        Parameters
        ----------
        alpha : float
        r_c, max_error : float
            The requirement, as for `robustness`.
        noise : radii, optional
            The standard deviations of independent normal errors in the test inputs, in any form
            that a radius takes. They are not scaled by α.
        draws : int
            Up to a million. If none of 528 misses the requirement, the chance is at most 1%.
        confidence : float
            The least probability, over the draws, that the result holds the true chance.
        seed : int
            The result depends on it, and not on the workers.

        Returns
        -------
        Risk

        Examples
        --------
        >>> import infogap, knn
        >>> sensors = infogap.Uncertainty(test_x="5%")
        >>> study = Study(knn.KNNRegressor(5), *infogap.datasets.load_cpu(), uncertainty=sensors)
        >>> study.check(1, max_error=37).verdict
        'fails'
        >>> print(f"{study.risk(1, max_error=37).probability:.4f}")
        [0.0000, 0.0053]
        """
        horizon, requirement = checked_number(alpha, "alpha"), self._requirement(r_c, max_error)
        self._guaranteed_at(alpha)
        deviations = None if noise is None else self._data.deviations(noise)
        with self._engine.working("drawing"):
            return risk(self._engine, horizon, requirement, deviations, draws, confidence, seed)

    def loosest(self, r_c: Number | None = None, *, max_error: Number | None = None) -> Loosest:
        """By how much each column's radius may be scaled, so that the requirement holds at α = 1.

        Many answers are right, since the columns can trade. This one shares the room so that the
        product of the factors is large. The requirement is given as to `robustness`.

        Returns
        -------
        Loosest

        Raises
        ------
        ValueError
            If no column has a radius, or the requirement is not proved for any radii above 0.
        """
        self._needs_a_guarantee("loosest")
        requirement, data = self._requirement(r_c, max_error), self._data
        if not data.tolerance_keys:
            raise ValueError("loosest needs a column whose radius is above 0, but all are exact")

        def proved_loss(factors: advice.Factors) -> Interval:
            study = self.replace(uncertainty=data.scaled_uncertainty(factors))
            return study._examiner.bound(self.bounds, 1.0, requirement).bound

        with self._engine.working("loosening"):
            if not (robustness := self._examiner.robustness(self.bounds, requirement)):
                raise ValueError(
                    f"the requirement leaves no room for error: the {self.loss_title} may be "
                    f"{self.loss(1e-300).hi:.4g} as soon as anything moves. Tight bounds may help"
                )
            start = self._engine.first.scale.total if robustness == np.inf else robustness
            factors = advice.loosest_factors(data.tolerance_keys, start, proved_loss, requirement)
        return Loosest(factors, data.scaled_uncertainty(factors))

    def improve(self, alpha: Number) -> Improvement:
        """Search for the k, weights and columns that give the least proved loss at α.

        The choice is made on the scored rows, so it flatters itself on them. Judge the new model
        on rows that played no part in it.

        Returns
        -------
        Improvement
        """
        self._needs_a_guarantee("improve")
        data, rows = self._data, self._engine.folds.fewest_rows[0]
        start = advice.Design(self._engine.first.k, data.model.rule.weights, tuple(data.columns))

        def model_of(design: advice.Design) -> Any:
            return data.variant(k=design.k, weights=design.weights, columns=list(design.columns))

        def proved_losses(design: advice.Design, ks: list[int]) -> list[float]:
            study = judge.replace(model=model_of(design))
            return study.most_robust_k(alpha, ks).loss.hi.tolist()

        with self._engine.working("improving"):
            before = self.loss(alpha)
            judge = self.replace(
                rows=self._sample(advice.JUDGED_ROWS), bounds="certified", effort=0
            )
            best = advice.best_design(start, data.droppable, rows // 4, proved_losses)
            after = self.replace(model=model_of(best)).loss(alpha)
        if not after.hi < before.hi:
            best, after = start, before
        return Improvement(model_of(best), before, after, best.k, best.weights, list(best.columns))

    def _sample(self, size: int) -> Indices | None:
        """Seeded scored rows. None stands for all."""
        if (count := len(self.test_rows)) <= size:
            return None
        labels = self._data.labels and self._data.labels[1]
        return np.unique(self.test_rows[seeded_sample(count, size, labels)])

    def neighbors(self) -> Indices:
        """For each scored row, (m, k), its nearest training rows when nothing moves.

        They are counted among the training rows that `missing` keeps, nearest first. Behind a
        sampler, or without `X`, they are counted among the rows that the kNN step holds.
        """
        return self._engine.neighbors()


class UnscoredStudy(Study):
    """It only predicts new rows, so its model may have seen the given ones."""

    _is_scored = False


def examiner_of(study: Study) -> Examiner:
    """For an analysis, which has more to ask than a study's own methods."""
    return study._examiner


def search_of(study: Study, quality: Number | None, max_error: Number | None) -> Search:
    """A new search about that requirement."""
    return new_search(study._examiner, study._requirement(quality, max_error))
