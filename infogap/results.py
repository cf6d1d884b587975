"""What a study returns."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal

from interval import Interval, IntervalArray
from knn.core import Floats

from ._views import plots
from ._views.display import Grid, near, span, svg, text
from ._witness.witness import Witness
from .uncertainty import Uncertainty

Verdict = Literal["holds", "fails", "undecided"]


@dataclass(frozen=True, eq=False)
class Check:
    """Whether a requirement holds for all data within some α.

    Attributes
    ----------
    verdict : {"holds", "fails", "undecided"}
        "holds" is proved, and "fails" is shown by real data. If it is "undecided", try more effort.
    bound : Interval
        Holds the loss of all data within α.
    witness : Witness or None
        The worst data found, which for "fails" break the requirement. None for "holds".
    """

    verdict: Verdict
    bound: Interval
    witness: Witness | None

    def __bool__(self) -> bool:
        """True only if the requirement is proved, so that `assert study.check(...)` is safe."""
        return self.verdict == "holds"


@dataclass(frozen=True, eq=False)
class Limits:
    """The true robustness lies between `proved` and `broken`.

    Attributes
    ----------
    proved : float or None
        The requirement holds for all data within this α. None if not even α = 0 is proved.
    broken : float
        The least α at which data were found that break it, or inf if none were.
    witness : Witness or None
        Those data.
    """

    proved: float | None
    broken: float
    witness: Witness | None


@dataclass(frozen=True, eq=False)
class Risk:
    """The chance that random errors make the model miss a requirement.

    Attributes
    ----------
    probability : Interval
        It holds that chance, at the confidence that was asked for.
    losses : IntervalArray
        The loss in each draw. With noise, the worst that the study's own errors could then give.
    met, missed : int
        How many draws are certain to meet the requirement, and to miss it. The others widen
        `probability` on both sides; more `effort` may settle them.
    """

    probability: Interval
    losses: IntervalArray
    met: int
    missed: int

    def __repr__(self) -> str:
        counts = f"met={self.met}, missed={self.missed}, draws={len(self.losses)}"
        return f"Risk(probability={self.probability:.3g}, {counts})"


@dataclass(frozen=True, eq=False)
class Loosest:
    """Radii that are proved to meet a requirement at α = 1, with no room to spare.

    Attributes
    ----------
    factors : dict
        By how much each uncertain column's radius was scaled. With any one of them a tenth larger,
        the study's bounds no longer prove the requirement, unless it has grown to a million times
        the robustness: such a column hardly matters.
    uncertainty : Uncertainty
        The scaled radii.
    """

    factors: dict[Hashable, float]
    uncertainty: Uncertainty


@dataclass(frozen=True, eq=False)
class Improvement:
    """A model whose proved loss at some α is lower, or the same one if none was found.

    Attributes
    ----------
    model : estimator
        It takes the same columns as the old one, and can be passed to `Study`.
    before, after : Interval
        The loss of the old model and of the new.
    k, weights, columns
        Its number of neighbours, their weights, and the columns that it uses.
    """

    model: Any
    before: Interval
    after: Interval
    k: int
    weights: Any
    columns: list[Hashable]


@dataclass(frozen=True, eq=False)
class Curve:
    """Bounds at several α.

    Attributes
    ----------
    alphas : ndarray
    quality, mae, loss : IntervalArray
        At each of them.
    bounds, loss_title : str
        Their kind, and the loss in words.
    """

    alphas: Floats
    quality: IntervalArray
    mae: IntervalArray
    bounds: str
    loss: IntervalArray
    loss_title: str

    def plot(self, ax: Any = None) -> Any:
        """Both bounds of the quality against α (the paper's Figs. 4 and 6). Returns the axes."""
        return plots.quality_against_alpha([self], ax=ax)

    def _repr_html_(self) -> str:
        header = ["α", f"quality, {_kind(self.bounds)}", self.loss_title]
        rows = zip(_alphas(self), map(span, self.quality), map(span, self.loss), strict=True)
        return _html(self, Grid(header, list(rows)))


@dataclass(frozen=True, eq=False)
class Comparison:
    """Guaranteed bounds, the paper's, and the worst real data found, at several α.

    Attributes
    ----------
    guaranteed, nominal : Curve
    witnessed, witnessed_loss : ndarray
        The quality and the loss of a witness at each α.
    """

    guaranteed: Curve
    nominal: Curve
    witnessed: Floats
    witnessed_loss: Floats

    def plot(self, ax: Any = None) -> Any:
        return plots.quality_against_alpha([self.guaranteed, self.nominal], self.witnessed, ax)

    def _repr_html_(self) -> str:
        curves = self.guaranteed, self.nominal
        header = ["α", *(f"quality, {_kind(curve.bounds)}" for curve in curves), "worst data found"]
        spans = (map(span, curve.quality) for curve in curves)
        found = (text(near(quality, 4)) for quality in self.witnessed)
        return _html(self, Grid(header, list(zip(_alphas(curves[0]), *spans, found, strict=True))))


@dataclass(frozen=True, eq=False)
class RobustK:
    """Bounds for several numbers of neighbours at one α.

    Attributes
    ----------
    k : int
        The first of `ks` whose quality has the best lower bound.
    ks : list of int
    quality, loss : IntervalArray
        For each of them.
    """

    k: int
    ks: list[int]
    quality: IntervalArray
    alpha: float
    bounds: str
    loss: IntervalArray

    def plot(self, ax: Any = None) -> Any:
        """The lower bound of the quality against k (the paper's Fig. 5). Returns the axes."""
        return plots.quality_against_k(self, ax)

    def _repr_html_(self) -> str:
        header = ["k", f"quality at α = {self.alpha:.15g}, {_kind(self.bounds)}"]
        names = (f"{k} (best)" if k == self.k else str(k) for k in self.ks)
        return _html(self, Grid(header, list(zip(names, map(span, self.quality), strict=True))))


def _kind(bounds: str) -> str:
    return plots.STYLES[bounds]["label"]


def _alphas(curve: Curve) -> list[str]:
    return [f"{alpha:.15g}" for alpha in curve.alphas]


def _html(result: Any, grid: Grid) -> str:
    """The plot, and the figures: folded away if they are many."""
    picture = svg(result.plot)
    state = "" if picture and len(grid.rows) > 12 else " open"
    return (
        f"<div>{picture}<details{state}><summary>Figures</summary>{grid.as_html()}</details></div>"
    )
