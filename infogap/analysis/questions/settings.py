"""The options of an analysis, from which `analyze` takes its keywords and the command its flags.

The text below a field is its entry in the help of both. So that the command can show its help at
once, this module loads neither NumPy nor scikit-learn.
"""

import ast
import inspect
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from decimal import Decimal
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, TypeAlias

from ..naming import as_flags, option, quoted, words_of
from ..reading.choices import Choices

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from knn.core import Weights

    from ...losses import OfOneClass

Number = float | Decimal | str
Sizes = Mapping[str, Number] | Sequence[str] | Number
"""One for all columns, or one for each name or pattern. The name "" stands for all the others."""
Limits = Mapping[str, Sequence[Number | None] | str] | Sequence[Number | None] | str
Model: TypeAlias = "BaseEstimator | str | os.PathLike[str] | None"

_USUAL_RISK = Decimal("0.01")
_NEXT_PAIR = re.compile(r"(?:(?<=[\d%\]])|(?<==any)),(?=[^\d\]]+[^,\]]*=)")
"""The comma in `wind=0.5,flow=5%`, but not a decimal comma, nor that in `wind=[0,9]`."""


class Amount(NamedTuple):
    """A decimal, exactly as the user wrote it."""

    value: Decimal
    is_percent: bool = False

    @classmethod
    def of(cls, given: Number, name: str) -> "Amount":
        text = str(given).strip().removeprefix("±")
        number = with_points(text.removesuffix("%").strip(), name)
        is_number = re.fullmatch(r"\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", number)
        if not (is_number and Decimal(number) < Decimal("1e300")):
            raise ValueError(f"{name} must be a number, 0 or more, not {text!r}")
        return cls(Decimal(number), text.endswith("%"))

    def __str__(self) -> str:
        return f"{self.value}{'%' if self.is_percent else ''}"

    @property
    def share(self) -> Decimal:
        return Decimal(f"{self.value:f}e-2") if self.is_percent else self.value


def with_points(text: str, name: str) -> str:
    """The same text, in which each number that has a comma is written as Python writes it."""
    from ..reading.cells import plain_number

    def plain(match: re.Match[str]) -> str:
        point, comma = (plain_number(match[0], mark) for mark in ".,")
        if "," in match[0] and point and comma:
            raise ValueError(f"{name} {text} is ambiguous: write {point} or {comma}")
        return point or comma or match[0]

    return re.sub(r"[\d.,]+", plain, text)


class Goal(NamedTuple):
    """A quality, or else a loss in the target's units."""

    quality: Decimal | None
    error: Decimal | None


@dataclass(frozen=True)
class Settings(Choices):
    _: KW_ONLY
    model: Model = None
    """A file that holds a model saved with joblib, or in Python the model itself. Loading a file
    runs its code, so name only one that you trust. A fitted model chooses the columns, and is
    scored on the table's rows. Without a model, each input is scaled by its range, and the next
    three options describe the rest."""
    k: int | None = None
    """The number of neighbours. By default it is the k with the least loss on the training rows,
    each predicted from others."""
    weights: "Weights | str" = "uniform"
    """"uniform", "distance", or the paper's "decay=M"."""
    metric: Literal["euclidean", "manhattan", "chebyshev", "cosine", "haversine"] = "euclidean"
    """The distance between two rows. The last two take the columns as they are, without scaling;
    for "haversine" those are a latitude and a longitude, in degrees."""
    loss: "OfOneClass | str | None" = None
    """"mae" (the default), "rmse", "max", "mape" or "r2". For classes, "error" (the default),
    "balanced", "missed=LABEL", "f1=LABEL" or "precision=LABEL". For R², F1 and precision, the loss
    is one minus the score."""
    blocks: int | None = None
    """Leave out one of so many runs of consecutive rows at a time, as a time series needs."""
    tolerance: Sizes | None = None
    """How far off a value may be at α = 1, as a data sheet says it: wind=0.5, 'flow_*=5%',
    'volts=0.5% + 0.2', 'bar=1% of 250', gap=+2/-1, or for a category site=any. A size without a
    name is for all other columns, which are otherwise exact. If no error is described, it is each
    numeric column's range."""
    drift: Sizes | None = None
    """An offset, or a gain in percent, that is the same in every predicted row."""
    common_drift: Sizes | None = None
    """As `drift`, but one unknown moves all the columns together, as when a baseline shifts."""
    failed: int = 0
    """So many inputs may have failed, the same ones in every predicted row. A failed input may read
    anything that `within` allows, or else anything in its training range."""
    wrong_labels: int = 0
    """So many of a classifier's training labels may be wrong."""
    within: Limits | None = None
    """Limits that no value passes, such as 'ash=[0,]' or 'pixel_*=[0,16]'. Limits without a name
    are for all other numeric inputs. In Python they may be a pair such as (0, None)."""
    shape: Literal["box", "ellipsoid"] = "box"
    """In a box, the default, all of a predicted row's values may be off by their whole tolerances
    at once. In an ellipsoid, those shares of the tolerances have a root sum of squares of 1."""
    uncertain: Literal["all", "new"] | None = None
    """Whether the tolerances apply to every row, or only to the row that is predicted. The default
    is "all", unless a fitted model is given without its training rows."""
    max_error: Number | None = None
    """The largest acceptable loss, in the target's units or as a share. By default the model must
    keep half of its advantage over the best constant answer."""
    quality: Number | None = None
    """In place of `max_error`, the least acceptable quality, such as 0.9."""
    windfall_error: Number | None = None
    """A loss to hope for. The opportuneness is the α below which it is impossible."""
    windfall: Number | None = None
    """In place of `windfall_error`, a quality to hope for."""
    noise: Sizes | None = None
    """The standard deviations of normal errors in new readings, on top of any other errors. With
    this or `risk`, the verdict is about the chance of missing the requirement."""
    risk: Number | None = None
    """The largest acceptable chance of that; by default 1%. Without `noise`, the errors are drawn
    at random within the tolerances."""
    advise: bool = False
    """Also find the loosest tolerances that suffice, and a more robust model."""
    bounds: Literal["certified", "tight", "nominal"] | None = None
    """"tight" (the default) and "certified" are guaranteed, and "certified" is quicker and wider.
    "nominal" is the paper's method, and no guarantee."""
    effort: float = 1
    """Scales the work that goes into proofs and into the search for bad data, up to 1000. More of
    it may settle a verdict that is undecided."""
    all_rows: bool = False
    """Compare values of k and columns on all rows, not on a sample. The answer always uses all."""
    seed: int = 0
    """The seed of every sample and random draw."""
    n_jobs: int | None = None
    """joblib's workers."""
    progress: bool | None = None
    """Whether long work tells what it is doing; by default, only on a terminal."""

    LEAST: ClassVar[dict[str, int]] = (
        Choices.LEAST | {"k": 1, "blocks": 2} | dict.fromkeys(["failed", "wrong_labels", "seed"], 0)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        rivals = [("group", "blocks"), ("quality", "max_error"), ("windfall", "windfall_error")]
        for pair in [*rivals, ("model", "k"), ("model", "weights"), ("model", "metric")]:
            if all(getattr(self, name) not in (getattr(Settings, name), None) for name in pair):
                raise ValueError("give {} or {}, not both".format(*map(option, pair)))
        for name in "advise", "noise", "risk":
            if self.bounds == "nominal" and getattr(self, name) is not getattr(Settings, name):
                raise ValueError(f"{option(name)} needs guaranteed bounds, not nominal ones")
        if self.risk is not None and not self.describes_errors:
            ways = f"{option('noise')} or {option('tolerance')}"
            raise ValueError(f"{option('risk')} needs errors to draw, such as {ways}")

    @property
    def files(self) -> list[Any]:
        """What is read, and so must never be overwritten."""
        return [self.data, self.test, self.model]

    @property
    def describes_errors(self) -> bool:
        sizes = self.tolerance, self.drift, self.common_drift, self.noise
        return any(size is not None for size in sizes) or bool(self.failed or self.wrong_labels)

    @property
    def accepted_risk(self) -> Decimal | None:
        """None unless the question is about chance."""
        if self.risk is None:
            return None if self.noise is None else _USUAL_RISK
        if not 0 < (share := Amount.of(self.risk, option("risk")).share) < 1:
            raise ValueError(f"{option('risk')} must be above 0 and below 1, such as 0.05 or 5%")
        return share

    def sizes(self, name: str) -> dict[str, str]:
        """An option of the kind NAME=SIZE, as a dict. A size without a name has the key ""."""
        if (given := getattr(self, name)) is None:
            return {}
        as_text = _limits_as_text if name == "within" else str
        if hasattr(given, "items"):
            return {str(column): as_text(size).strip() for column, size in given.items()}
        words = words_of(given)
        if name == "within" and not any("[" in word or "=" in word for word in words):
            return {"": as_text(given)}
        if any(word == "of" or (word[:1] == "+" and "/" not in word) for word in words[1:]):
            raise ValueError(f"{option(name)}: a size that has spaces in it needs quotes around it")
        sizes: dict[str, str] = {}
        for word in words:
            for pair in _NEXT_PAIR.split(word) if word.count("=") > 1 else [word]:
                column, _, size = map(str.strip, pair.rpartition("="))
                if sizes.setdefault(column, size) != size:
                    raise ValueError(
                        f"{option(name)} gives two sizes for {column or 'all columns'}"
                    )
        return sizes

    def goal(self, quality_name: str, error_name: str, is_share: bool) -> Goal | None:
        quality, error = getattr(self, quality_name), getattr(self, error_name)
        if quality is not None:
            share = Amount.of(quality, name := option(quality_name)).share
            if not 0 < share <= 1:
                raise ValueError(f"{name} must be above 0 and at most 1, not {quality}")
            return Goal(share, None)
        if error is None:
            return None
        amount = Amount.of(error, name := option(error_name))
        if is_share and amount.share > 1 and not amount.is_percent:
            raise ValueError(f"{name} is a share, such as 0.05 or 5%, not {error}")
        if not is_share and amount.is_percent:
            raise ValueError(f"{name} is in the target's units, so it cannot be {error}")
        return Goal(None, amount.share)

    def command(self, source: str) -> str:
        """The command line that repeats the analysis."""
        with as_flags():
            return " ".join(["infogap analyze", quoted(source), *self._arguments()])

    def _arguments(self) -> Iterator[str]:
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            if name == "test" and not isinstance(value, str | os.PathLike | None):
                value = "the test data"
            elif name == "model" and not isinstance(value, str | os.PathLike | None):
                value = "model.joblib"
            elif name == "within":
                value = self.sizes(name) or None
            elif name == "weights" and hasattr(value, "m"):
                value = f"decay={value.m}"
            elif name == "loss" and hasattr(value, "label"):
                value = f"{value.name}={value.label}"
            is_usual = words_of(value) in ([], words_of(field.default))
            if not (is_usual or name in ("data", "n_jobs", "progress")):
                yield option(name, value)


def _limits_as_text(pair: Any) -> str:
    if isinstance(pair, str) or not isinstance(pair, Iterable):
        return str(pair)
    return "[" + ",".join("" if end is None else str(end) for end in pair) + "]"


@cache
def meanings() -> dict[str, str]:
    """The text below each field. Python keeps it only in the source, if that is installed."""
    try:
        classes = [ast.parse(inspect.getsource(kind)).body[0] for kind in (Choices, Settings)]
    except OSError:
        return {}
    found = {}
    for pair in (pair for kind in classes for pair in pairwise(ast.iter_child_nodes(kind))):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                found[name] = inspect.cleandoc(text)
    return {field.name: found[field.name] for field in fields(Settings)}
