"""From what a user says of the errors that all test rows share to their kinds in a table."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from interval import Interval, IntervalArray

from ..._arrays import side_by_side, where
from ..._checks import checked_count
from ...uncertainty import Ends, Uncertain, Uncertainty
from ...uncertainty.shared import Drift, Failed, Kind, Shared
from ..model.features import Features
from ..model.replay import sample_of
from ..tables.table import Table
from .limits import OPEN
from .radii import check_same_rows, checked_amount, sizes_of
from .sizes import Size

MOST_FAULTS = 10**9
"""A limit on `failed` and `wrong_labels`."""

EVEN = Ends(Interval(-1), Interval(1))


class _Term(NamedTuple):
    """The gain or the offset of one column."""

    place: int
    is_gain: bool
    rates: IntervalArray
    unknown: Ends


def with_shared(
    rows: Uncertain, uncertainty: Uncertainty, table: Table, features: Features, train: Uncertain
) -> Uncertain:
    """The hull of the `rows` of `table` under the errors that they share, if there are any."""
    kinds: list[Kind] = []
    for argument, is_common in (("drift", False), ("common_drift", True)):
        if (spec := getattr(uncertainty, argument)) is not None:
            name = f"uncertainty.{argument}"
            check_same_rows(spec, name, table)
            terms = _terms(sizes_of(spec, name, features.columns), name, table)
            kinds += [_drift(some, is_common, rows, features) for some in _groups(terms)]
    # A failed input reads what it likes whatever its drift, so this kind comes last.
    if at_one := checked_count(uncertainty.failed, "uncertainty.failed", MOST_FAULTS):
        ranges = _ranges(train, rows.limits, features)
        kinds.append(Failed(at_one, ranges, np.arange(len(ranges.low))))
    return Shared(rows, tuple(kinds)).hull() if kinds else rows


def _terms(sizes: list[Size | None], name: str, table: Table) -> list[_Term]:
    terms = []
    for j, size in enumerate(sizes):
        if size is None:
            raise ValueError(f"{name} is for numbers: for a category, use test_x")
        readings = table.values[:, j]
        present, sides = ~readings.is_empty, (size.down, size.up)
        amounts = [checked_amount(side, len(readings), name) for side in sides]
        shares: list[Any] = [side.share for side in sides]
        for is_gain, (down, up) in ((True, shares), (False, amounts)):
            largest: Any = np.maximum(down, up)
            rates = table.keep(where(present, largest * readings if is_gain else largest, 0))
            if rates.mag.any():
                unknown = EVEN if size.is_even else Ends(-down / largest, up / largest)
                terms.append(
                    _Term(j, is_gain, rates, Ends(*(end & Interval(-1, 1) for end in unknown)))
                )
    return terms


def _groups(terms: list[_Term]) -> list[list[_Term]]:
    """All the terms together, or if a column has both, the gains apart from the offsets."""
    if len({term.place for term in terms}) == len(terms):
        return [terms] if terms else []
    return [[term for term in terms if term.is_gain == is_gain] for is_gain in (True, False)]


def _drift(terms: list[_Term], is_common: bool, rows: Uncertain, features: Features) -> Drift:
    places, rates = np.array([term.place for term in terms]), side_by_side([t.rates for t in terms])
    low, high = (IntervalArray([term.unknown[side] for term in terms]) for side in (0, 1))
    if is_common:
        if max(np.ptp(low.mid), np.ptp(high.mid)) > 1e-12:
            raise ValueError(
                "uncertainty.common_drift has one unknown for all its columns, so they must all "
                "be even, or all uneven in the same proportion"
            )
        low, high = (IntervalArray([side.lo.min()], side.hi.max()) for side in (low, high))
    some, sizes = sample_of(len(rows)), []
    sample = rows.take(some).without_radii()
    for moving in [slice(None)] if is_common else range(len(places)):
        radii = np.zeros(sample.values.shape)
        radii[:, places[moving]] = rates[some].mag[:, moving]
        moved = features.enclose(replace(sample, radii=IntervalArray(radii))).at(1.0)
        sizes.append(np.hypot.reduce(moved.rad.clip(0, 1e150), axis=1).mean())
    return Drift(places, rates, Ends(low, high), np.array(sizes))


def _ranges(train: Uncertain, limits: Ends | None, features: Features) -> Ends:
    """What each failed column may read: up to its limit, or without one to its training range."""
    absent, columns = train.values.is_empty, features.columns
    ends = []
    for side, extreme, codes in ((0, np.min, 0), (1, np.max, columns.counts - 1)):
        values = train.values.hi if side else train.values.lo
        seen = extreme(values, axis=0, where=~absent, initial=-np.inf if side else np.inf)
        end = IntervalArray(np.where(columns.categories, codes, np.where(absent.all(0), 0, seen)))
        ends.append(end if limits is None else where(limits[side] == OPEN[side], end, limits[side]))
    return Ends(*ends)
