"""The study that a table and the settings describe."""

import hashlib
import math
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.model_selection import KFold, LeaveOneGroupOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from knn import DistanceDecay, KNNClassifier, KNNRegressor
from knn.core import Indices

from ... import losses
from ..._inputs.model.sphere import ON_A_SPHERE
from ..._inputs.model.splits import seeded_sample
from ..._inputs.model.unseen import HoldsRows
from ..._inputs.tables.reading import Decimals, Named
from ...results import RobustK
from ...study import Study, UnscoredStudy
from ...uncertainty import Uncertainty
from ..naming import option
from ..progress import Progress
from ..reading.columns import Numbers, label_of
from ..reading.dataset import Dataset
from ..reading.part import Part
from ..reading.table import Column, key_of
from .allowances import Allowance, allowances, limits, uncertainty
from .loading import dataset_of, loss_of
from .own_model import OwnModel
from .settings import Amount, Settings

# These sizes were chosen by experiment. No guarantee depends on them.
SAMPLE = 2000
"""The rows on which k is chosen, and advice is worked out, unless all are asked for."""
SAMPLE_CELLS, FEWEST_ROWS = 50_000, 100
"""Among many columns, the sample for advice is smaller."""
SMALL_KS, LARGE_KS = range(1, 21), (25, 35, 50, 70, 100)
NEAR_THE_CAP = 15
"""If the best small k is this large, the large ones are tried too."""


def _in_radians(degrees: Any) -> Any:
    return degrees * (np.pi / 180)


class Experiment:
    """The study, with the options as it takes them.

    `allowances` are the bounded errors in columns, and `noises` the standard deviations of random
    ones. `label` is the class that the loss is about, if it is about one. Without
    `has_training_table`, `dataset.train` has the scored rows, and the model's own rows are exact.
    """

    def __init__(
        self,
        dataset: Dataset,
        settings: Settings,
        own: OwnModel | None,
        progress: Progress,
        is_scored: bool = True,
    ) -> None:
        self._kind = Study if is_scored else UnscoredStudy
        self.has_training_table = True
        self.dataset, self.own, self.progress = dataset, own, progress
        self.settings = replace(settings, uncertain=settings.uncertain or "all")
        self.allowances, self.noises = allowances(dataset, settings)
        self.noise = {noise.column.name: noise.radius for noise in self.noises} or None
        self.risk, self.has_tolerances = settings.accepted_risk, settings.describes_errors
        self.drifts = any(allowance.kind != "tolerance" for allowance in self.allowances)
        self._limits = limits(dataset, settings)
        self._loss: Any = loss_of(settings) or ("error" if dataset.labelled else "mae")
        self.label = self._label() if isinstance(self._loss, losses.OfOneClass) else None
        self.loss_name: str = getattr(self._loss, "name", self._loss)
        self.loss_name += "" if self.label is None else f"={self.label}"
        self.sample_size = min(SAMPLE, max(FEWEST_ROWS, SAMPLE_CELLS // len(dataset.train.inputs)))
        self._folds, self._most_k = self._splitting()
        if (settings.k or 1) > (most := len(dataset.train.kept) if dataset.test else self._most_k):
            raise ValueError(
                f"{option('k')} is {settings.k}, but a row has only {most} possible neighbours"
            )

        progress.say("preparing the model")
        if own and own.is_fitted and not (dataset.test or self._folds):
            study = self._study_of_a_fitted_model(own, settings.uncertain)
        else:
            study = self.new_study(dataset.parts, **({} if dataset.test else self._folds))
        if own is None and settings.k is None:
            progress.say("choosing k")
            trained = self.new_study(dataset.parts[:1], **self._folds) if dataset.test else study
            study = study.replace(model=self.model(self._best_k(trained)))
        self.study = study
        self.k: int = study.model.n_neighbors

    @classmethod
    def of(cls, settings: Settings) -> Self:
        progress = Progress(settings.progress)
        own = None if settings.model is None else OwnModel.of(settings.model)
        return cls(dataset_of(settings, own, progress), settings, own, progress)

    def _study_of_a_fitted_model(self, own: OwnModel, uncertain: str | None) -> Study:
        """On its own training table, each row is left out in turn. Other rows are a test set."""
        part, refusal = self.dataset.train, None
        source = part.table.origin.source
        if own.may_be_fitted_on(len(part.kept)):
            try:
                return self.new_study([part])
            except ValueError as error:
                refusal = error
        if uncertain == "all" and self.moves_training_rows:
            raise refusal or ValueError(
                f"the model was not fitted on {source}, so its training rows cannot be moved. To "
                f"take them as exact, pass {option('uncertain', 'new')}"
            )
        self.has_training_table, self.settings = False, replace(self.settings, uncertain="new")
        try:
            return self.new_study([part])
        except HoldsRows as error:
            if refusal and error.is_training_table:
                raise refusal from None
            rows = ", ".join(map(str, part.table.numbers[part.kept[error.rows[:5]]]))
            raise ValueError(
                f"the model was fitted on {len(error.rows):,} of the {len(part.kept):,} rows of "
                f"{source}, such as row {rows}, and would flatter itself on them. Give it only "
                "rows that it has not seen, or else just its training rows, in their order"
            ) from None

    def _label(self) -> str:
        scored, label = self.dataset.scored, label_of(str(self._loss.label))
        classes = scored.labels[scored.target].distinct(scored.kept)
        alike = [label] if label in classes else [c for c in classes if key_of(c) == key_of(label)]
        if len(alike) != 1:
            known = ", ".join(map(repr, classes[:20]))
            raise ValueError(f"{option('loss')} names the class {label!r}, but they are {known}")
        return alike[0]

    @property
    def data_hash(self) -> str:
        return self.dataset.train.sha256

    @cached_property
    def model_hash(self) -> str:
        """That of its file, or of the estimator. The usual model is known by its parameters."""
        if self.own is None:
            parameters = self.dataset.labelled, self.k, self.settings.weights, self.settings.metric
            return hashlib.sha256(repr(parameters).encode()).hexdigest()
        return self.own.sha256

    def _splitting(self) -> tuple[dict[str, Any], int]:
        """How training rows are left out, and the fewest that then remain."""
        train, group, blocks = self.dataset.train, self.dataset.group, self.settings.blocks
        count = len(train.kept)
        if group is not None:
            names = train.values(group)
            _, groups, sizes = np.unique(names, return_inverse=True, return_counts=True)
            if len(sizes) == 1:
                raise ValueError(f"{option('group')}: every row has the same {group.name!r}")
            return {"cv": LeaveOneGroupOut(), "groups": groups}, count - int(sizes.max())
        if blocks is None:
            return {}, count - 1
        if blocks > count:
            raise ValueError(f"{option('blocks')} is {blocks}, but there are only {count} rows")
        return {"cv": KFold(blocks)}, count - math.ceil(count / blocks)

    def model(self, k: int) -> Any:
        kind = KNNClassifier if self.dataset.labelled else KNNRegressor
        weights: Any = self.settings.weights
        if isinstance(weights, str) and weights.startswith("decay="):
            weights = DistanceDecay(float(Amount.of(weights[6:], "M in decay=M").share))
        elif isinstance(weights, str) and weights not in ("uniform", "distance"):
            raise ValueError(
                f"{option('weights')} is uniform, distance or decay=M, not {weights!r}"
            )
        model = kind(k, weights=weights, metric=self.settings.metric)
        # Scaling the columns would change the angles. In a pipeline, a study adds no scaling.
        steps = [FunctionTransformer(_in_radians)] * (self.settings.metric == "haversine")
        return make_pipeline(*steps, model) if self.settings.metric in ON_A_SPHERE else model

    def values(self, part: Part, column: Column) -> Any:
        """A frame's numbers go to the study as they are, and so do its labels to a user's model."""
        read = part.read(column)
        is_own = not column.has_text if isinstance(read, Numbers) else self.own is not None
        if column.original is not None and is_own and part.is_as_given(column):
            return column.own_cells(part.kept)
        if isinstance(read, Numbers):
            values = part.values(column)
            return Decimals(values) if read.are_decimals(column) else values
        return self.own.labels(part, column) if self.own else part.values(column)

    def inputs(self, part: Part) -> dict[str, Any]:
        pairs = zip(self.dataset.train.inputs, part.inputs, strict=True)
        return {ours.name: self.values(part, theirs) for ours, theirs in pairs}

    def _y(self, part: Part) -> Any:
        """Numbers go under their name, by which `within` knows them."""
        values = self.values(part, part.target)
        return values if self.dataset.labelled else Named(self.dataset.train.target.name, values)

    def new_study(self, parts: list[Part], **folds: Any) -> Study:
        settings, scored = self.settings, parts[-1]
        tables: list[Any] = [t for part in parts for t in (self.inputs(part), self._y(part))]
        loss = self._loss
        if self.label is not None:  # The study knows the class as it stands among the targets.
            place = np.argmax(scored.values(scored.target) == self.label)
            loss = replace(loss, label=np.asarray(tables[-1], object)[place])
        tables = tables if self.has_training_table else [None, None, *tables]
        return self._kind(
            self.model(settings.k or 1) if self.own is None else self.own.estimator,
            *tables,
            bounds=settings.bounds or "tight",
            loss=loss,
            uncertainty=self._uncertainty(self.allowances, None),
            missing="range" if settings.missing == "range" else "raise",
            effort=settings.effort,
            n_jobs=settings.n_jobs,
            # A study's own bars are for terminals. Elsewhere, a line for each step is enough.
            progress=None if self.progress.shown else False,
            **folds,
        )

    def only(self, study: Study, chosen: Collection[Allowance], rows: str | None = None) -> Study:
        """The study in which all but the `chosen` are exact. `rows` overrides `uncertain`."""
        return study.replace(uncertainty=self._uncertainty(chosen, rows))

    def _uncertainty(self, chosen: Collection[Allowance], rows: str | None) -> Uncertainty:
        """Failed inputs and wrong labels belong to no column, so only the whole list has them."""
        settings, target = self.settings, self.dataset.train.target
        within = {column.name: pair for column, pair in self._limits.items()}
        more: dict[str, Any] = {"within": within or None, "shape": settings.shape}
        if chosen is self.allowances:
            more |= {"failed": settings.failed, "wrong_labels": settings.wrong_labels}
        return uncertainty(chosen, target, rows or settings.uncertain or "all", **more)

    @property
    def moves_training_rows(self) -> bool:
        has_tolerance = any(allowance.kind == "tolerance" for allowance in self.allowances)
        return has_tolerance and self.settings.uncertain == "all"

    def sample_of(self, part: Part, size: int) -> Indices | None:
        """Seeded places among the kept rows, with a row of every class. None stands for all."""
        if self.settings.all_rows or len(part.kept) <= size:
            return None
        labels = part.values(part.target) if self.dataset.labelled else None
        return seeded_sample(len(part.kept), size, labels, self.settings.seed)

    @cached_property
    def sample(self) -> Indices | None:
        return self.sample_of(self.dataset.scored, self.sample_size)

    @cached_property
    def scout(self) -> Study:
        """A quick study for advice: of the sample, and without refinement."""
        bounds = "certified" if self.study.bounds == "tight" else self.study.bounds
        return self.study.replace(rows=self.sample, bounds=bounds, effort=0)

    def _best_k(self, trained: Study) -> int:
        study = trained.replace(rows=self.sample_of(self.dataset.train, SAMPLE), bounds="nominal")
        scan = self.scan(lambda ks: study.most_robust_k(0, ks))
        # Between losses that differ only by rounding, the smaller k wins.
        return scan.ks[int(np.argmax(scan.quality.lo >= scan.quality.lo.max() - 1e-13))]

    def scan(self, compare: Callable[[list[int]], RobustK], *further: int) -> RobustK:
        """`compare` on the small k, and on the large ones if they may be better."""
        ks = sorted({*(k for k in SMALL_KS if k <= self._most_k), *further})
        larger = [k for k in LARGE_KS if 10 * k <= self._most_k and k not in ks]
        scan = compare(ks)
        return _joined(scan, compare(larger)) if scan.k >= NEAR_THE_CAP and larger else scan


def _joined(first: RobustK, second: RobustK) -> RobustK:
    order = np.argsort(ks := [*first.ks, *second.ks])
    quality: Any = np.concatenate([first.quality, second.quality])[order]
    loss: Any = np.concatenate([first.loss, second.loss])[order]
    ks = sorted(ks)
    return replace(first, k=ks[int(quality.lo.argmax())], ks=ks, quality=quality, loss=loss)
