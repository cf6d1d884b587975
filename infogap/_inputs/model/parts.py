"""A user's model taken apart into the steps before its kNN estimator, and put together again."""

import copy
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import SelectorMixin, VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer, TargetEncoder
from sklearn.utils import get_tags

from ..._quiet import quietly_and_here
from .features import run
from .neighbors import is_fitted, rule_of
from .overrides import check_not_overridden
from .steps import dense, every_step

Role = Literal["inputs", "targets", "sampler", "threshold"]

_THRESHOLDS = (FixedThresholdClassifier, TunedThresholdClassifierCV)


class Stage(NamedTuple):
    step: Any
    role: Role = "inputs"


def flattened(model: Any, role: Role = "inputs") -> list[Stage]:
    """The steps of a model in the order in which they are fitted, without what only wraps them."""
    if model is None or model == "passthrough":
        return []
    if isinstance(model, FrozenEstimator):
        check_not_overridden(model, FrozenEstimator)
        return flattened(model.estimator, role)
    if isinstance(model, Pipeline):
        check_not_overridden(model, _pipeline_class(model))
        return [
            stage
            for _, step in model.steps
            for stage in (
                [Stage(step, "sampler")] if _samples(model, step) else flattened(step, role)
            )
        ]
    if isinstance(model, BaseSearchCV):
        return flattened(_best_of(model), role)
    if isinstance(model, _THRESHOLDS):
        return [Stage(model, "threshold"), *flattened(_inner_of(model))]
    if isinstance(model, TransformedTargetRegressor):
        transformer, regressor = _halves_of(model)
        return flattened(transformer, "targets") + flattened(regressor)
    return [Stage(model, role)]


def _assembled(model: Any, steps: Iterator[Any]) -> Any:
    """A fitted twin of the model, with `steps` in the places of those that `flattened` lists."""
    if model is None or model == "passthrough":
        return model
    if isinstance(model, BaseSearchCV):
        return _assembled(_best_of(model), steps)
    if isinstance(model, FrozenEstimator):
        return FrozenEstimator(_assembled(model.estimator, steps))
    if not isinstance(model, (Pipeline, TransformedTargetRegressor, *_THRESHOLDS)):
        return next(steps)
    twin = copy.copy(model)
    if isinstance(model, Pipeline):
        twin.steps = [(name, _assembled(step, steps)) for name, step in model.steps]
    elif isinstance(model, _THRESHOLDS):
        next(steps)
        twin.estimator_ = _assembled(_inner_of(model), steps)
    else:
        twin.transformer_, twin.regressor_ = (_assembled(half, steps) for half in _halves_of(model))
        twin._training_dim = getattr(model, "_training_dim", 1)
    return twin


def _pipeline_class(model: Pipeline) -> type:
    """imbalanced-learn's pipeline predicts as scikit-learn's does, but skips its samplers."""
    theirs = getattr(sys.modules.get("imblearn.pipeline"), "Pipeline", Pipeline)
    return theirs if isinstance(model, theirs) else Pipeline


def _samples(model: Pipeline, step: Any) -> bool:
    return hasattr(step, "fit_resample") and _pipeline_class(model) is not Pipeline


def _best_of(search: Any) -> Any:
    check_not_overridden(search, BaseSearchCV, but=("_run_search", "fit"))
    if not hasattr(search, "best_estimator_"):
        raise ValueError(
            f"model has a {type(search).__name__} that must be fitted first, with refit"
        )
    return search.best_estimator_


def _inner_of(model: Any) -> Any:
    check_not_overridden(model, next(kind for kind in _THRESHOLDS if isinstance(model, kind)))
    if isinstance(model, TunedThresholdClassifierCV) and not is_fitted(model):
        raise ValueError("model has a TunedThresholdClassifierCV that must be fitted first")
    if model.response_method == "decision_function":
        raise ValueError("model's threshold is on decision_function, which no kNN classifier has")
    return getattr(model, "estimator_", model.estimator)


def _halves_of(model: TransformedTargetRegressor) -> tuple[Any, Any]:
    check_not_overridden(model, TransformedTargetRegressor)
    if is_fitted(model):
        return model.transformer_, model.regressor_
    if (model.func is None) != (model.inverse_func is None) or (model.func and model.transformer):
        raise ValueError(f"model must have a transformer, or func and inverse_func: {model!r}")
    functions = FunctionTransformer(model.func, model.inverse_func, check_inverse=False)
    return model.transformer or functions, model.regressor


class Threshold(NamedTuple):
    """The model answers the class `positive` exactly when its float probability is ≥ `level`."""

    positive: int
    level: float


@dataclass(frozen=True)
class Parts:
    """A private copy of a model. Its steps are as fitted as the user's; its kNN step is not."""

    whole: Any
    stages: tuple[Stage, ...]
    neighbors: Any

    @classmethod
    def of(cls, model: Any) -> "Parts":
        model = _best_of(model) if isinstance(model, BaseSearchCV) else model
        *stages, (neighbors, _) = flattened(model) or [Stage(model)]
        rule_of(neighbors)
        for step, role in stages:
            if role in ("inputs", "targets"):
                list(every_step(step))  # What cannot be followed is refused before it is fitted.
        whole = copy.deepcopy(model, {id(neighbors): clone(neighbors)})
        *stages, (neighbors, _) = flattened(whole)
        return cls(whole, tuple(stages), neighbors)

    def assembled(self, neighbors: Any) -> Any:
        """A new copy of the user's model, with these stages and the kNN step `neighbors`."""
        steps = [step for step, _ in self.stages]
        return copy.deepcopy(_assembled(self.whole, iter([*steps, neighbors])))

    def with_role(self, role: Role) -> tuple[Any, ...]:
        return tuple(step for step, its in self.stages if its == role)

    @property
    def steps(self) -> tuple[Any, ...]:
        return self.with_role("inputs")

    @cached_property
    def every_step(self) -> list[Any]:
        """The steps that act on the inputs, however deep they lie."""
        return [each for step in self.steps for each in every_step(step)]

    def steps_among(self, kinds: tuple[type, ...]) -> list[Any]:
        return [step for step in self.every_step if isinstance(step, kinds)]

    @property
    def is_fixed(self) -> bool:
        """Whether no step has anything left to learn."""
        followed = (*self.steps, *self.with_role("targets"))
        return all(map(is_ready, followed)) and all(map(is_fitted, self.with_role("sampler")))

    @property
    def learners(self) -> list[Any]:
        """The steps that learn from the targets."""
        return [*self.with_role("sampler"), *filter(_learns_from_targets, self.every_step)]

    @property
    def rewriters(self) -> list[Any]:
        """The steps that may give the kNN step other rows than their `transform` would."""
        own = [step for step in self.every_step if _has_its_own_fit_transform(step)]
        return [*self.with_role("sampler"), *self.steps_among((TargetEncoder,)), *own]

    @property
    def is_approximate(self) -> bool:
        """Whether a step's `fit_transform` is only near its `transform`."""
        return any(getattr(s, "_fit_svd_solver", "") == "randomized" for s in self.every_step)

    @property
    def is_better_held(self) -> bool:
        """Whether the rows that the kNN step holds say more than the steps on intervals do."""
        return bool(self.rewriters or self.is_approximate or self.steps_among((KNNImputer,)))

    def threshold(self, classes: Any) -> Threshold | None:
        """Of several, the outermost decides: the others only pass probabilities on."""
        if not (wrappers := self.with_role("threshold")):
            return None
        if isinstance(wrapper := wrappers[0], TunedThresholdClassifierCV):
            label, level = wrapper._curve_scorer._get_pos_label(), wrapper.best_threshold_
        else:
            label, level = wrapper.pos_label, wrapper.threshold
        labels = classes.tolist()
        if len(labels) != 2 or label not in (None, *labels):
            raise ValueError(
                f"model has a threshold, which needs two classes with its pos_label among them, "
                f"but the classes are {labels}"
            )
        positive = 1 if label is None else labels.index(label)
        return Threshold(positive, 0.5 if isinstance(level, str) else float(level))

    def fitted_on(self, rows: Any, y: Any) -> tuple["Parts", Any, Any]:
        """These parts with every step fitted, and the rows and targets that the kNN step gets."""
        stages = []
        for step, role in self.stages:
            if role == "targets":
                step, column = _fitted(step, np.array(y).reshape(-1, 1), None)
                y = np.ravel(column)
            elif role == "inputs":
                step, rows = _fitted(step, rows, y)
            elif role == "sampler":
                step, (rows, y) = _fitted_repeatably(step, "fit_resample", rows, y)
            stages.append(Stage(step, role))
        return replace(self, stages=tuple(stages)), rows, y


def is_ready(step: Any) -> bool:
    """Whether nothing in a step is still to be fitted. Some steps only hold others."""
    return all(
        is_fitted(each)
        or isinstance(each, Pipeline | FeatureUnion | FrozenEstimator)
        or not get_tags(each).requires_fit
        for each in every_step(step)
    )


def _learns_from_targets(step: Any) -> bool:
    if isinstance(step, SelectorMixin):
        return not isinstance(step, VarianceThreshold)
    return bool(get_tags(step).target_tags.required)


def _has_its_own_fit_transform(step: Any) -> bool:
    owner = next((kind for kind in type(step).__mro__ if "fit_transform" in vars(kind)), None)
    # scikit-learn wraps the method anew in each subclass, but the wrapper names the first module.
    return owner is not None and not vars(owner)["fit_transform"].__module__.startswith("sklearn.")


def _fitted(step: Any, rows: Any, y: Any) -> tuple[Any, Any]:
    if is_fitted(step):
        return step, run((step,), rows)
    step, result = _fitted_repeatably(step, "fit_transform", rows, y)
    return step, result[0] if isinstance(result, tuple) else result  # PLS adds the targets' scores.


def _fitted_repeatably(step: Any, method: str, rows: Any, y: Any) -> tuple[Any, Any]:
    """A fitted copy, and what `method` returned. A step that may draw lots is fitted twice."""

    def fit() -> tuple[Any, Any]:
        fresh = clone(step) if method == "fit_resample" else _to_fit(step)
        with quietly_and_here():
            return fresh, getattr(fresh, method)(copy.copy(rows) if may_draw else rows, y)

    def table(result: Any) -> Any:
        result = result[0] if isinstance(result, tuple) else result
        return dense(result) if hasattr(result, "toarray") else np.asarray(result)

    may_draw = any(
        name.endswith(("score_func", "cv")) or (name.endswith("random_state") and value is None)
        for name, value in step.get_params().items()
    )
    fresh, result = fit()
    if may_draw and not _is_same(table(result), table(fit()[1])):
        raise ValueError(
            f"model has the step {step!r}, which gives another result each time that it is "
            "fitted: set its random_state, or that of its cv, or fit the model first"
        )
    return fresh, result


def _is_same(one: Any, other: Any) -> bool:
    return one.shape == other.shape and bool(((one == other) | (one != one)).all())


def _to_fit(part: Any) -> Any:
    """A copy in which `fit` changes only what was not fitted before."""
    if isinstance(part, list | tuple):
        return type(part)(map(_to_fit, part))
    if not isinstance(part, BaseEstimator) or isinstance(part, FrozenEstimator):
        return clone(part, safe=False)  # So each fit finds a `RandomState` as the user left it.
    if is_fitted(part):
        return FrozenEstimator(part)
    fresh = clone(part)
    vars(fresh).update({name: _to_fit(p) for name, p in part.get_params(deep=False).items()})
    return fresh
