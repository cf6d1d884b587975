"""What is at *stake* in a shortlist: the targets or the votes that the rule will average.

A `Sieve` needs them to tell which rows can change the answer. Rows in a group of `ties` are certain
to be equally far from every query, so each of them has the mean value of its group.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..core.kinds import Floats, Indices, Numbers, ends, is_interval, lift
from ..core.votes import Votes
from .box_search import BoxSearch
from .duplicates import Groups
from .goals import WORST, EachClass, LeastRank, Zones, bits_of


class Stake(Protocol):
    """Values on the training rows. `rows` selects those that a sieve has kept."""

    ties: Groups | None

    def rankings(self) -> Iterator[tuple[Indices | int, Indices | int]]:
        """Pairs of a class and a rank for each row. Among rows whose boxes are the same, only the
        first few of each class, by some ranking, can matter."""

    def grouping(self, rows: Indices) -> Floats | None:
        """A number from 0 to 1 for each row, if rows of like number should share their nodes."""

    def tables(self, search: BoxSearch, rows: Indices) -> Any:
        """What `goals` needs to know of each entry of the search."""

    def goals(self, zones: Zones, tables: Any, count: int) -> Iterator[LeastRank | EachClass]:
        """The searches that find the rows which matter."""


class Targets:
    """The targets `y`, (n,) or (n, t). Given an interval array `like`, their means are enclosed."""

    def __init__(self, y: Numbers, ties: Groups | None, like: Numbers = None) -> None:
        self.y = y.T if like is None or ties is None else lift(y.T, like)
        self.ties = ties

    @cached_property
    def means(self) -> Numbers:
        return self.y if self.ties is None else self.ties.means(self.y)

    @cached_property
    def _means_of_others(self) -> Numbers:
        return self.ties and self.ties.means_of_others(self.y)

    def of(self, rows: Indices, own: Indices | None) -> Numbers:
        """The targets, (..., m, w), of `rows`, for queries that leave out the rows `own`."""
        means = np.take(self.means, rows, axis=-1)
        if own is None or self.ties is None:
            return means
        with_own = self.ties.group_of[rows] == self.ties.group_of[own][:, None]
        return np.where(with_own, self._means_of_others[..., own, None], means)

    @cached_property
    def _ranks(self) -> list[Indices]:
        """For each target, the rows' ranks from the lowest end up, and from the highest down."""
        lo, hi = (end.reshape(-1, end.shape[-1]) for end in ends(self.means))
        rising = [np.unique(values, return_inverse=True)[1] for values in lo]
        same = not is_interval(self.means)
        highs = rising if same else [np.unique(values, return_inverse=True)[1] for values in hi]
        return rising + [ranks.max() - ranks for ranks in highs]

    def rankings(self) -> Iterator[tuple[int, Indices]]:
        return ((0, ranks) for ranks in self._ranks)

    def grouping(self, rows: Indices) -> Floats:
        return self._ranks[0][rows] / (self._ranks[0].max() + 1)

    def tables(self, search: BoxSearch, rows: Indices) -> list[Any]:
        return [search.levels(r[rows].astype(np.int32), np.minimum, WORST) for r in self._ranks]

    def goals(self, zones: Zones, tables: list[Any], count: int) -> Iterator[LeastRank]:
        return (LeastRank(zones, ranks, count) for ranks in tables)


class _Mixed(NamedTuple):
    """The groups of ties whose rows are of several classes."""

    number: Indices
    """For each row, which of these groups it is in, or −1."""
    counts: Indices
    """How many rows of each class each has, (groups, classes)."""


class Labels:
    """The rows' classes, `codes`, each below `classes`."""

    def __init__(self, codes: Indices, classes: int, ties: Groups | None) -> None:
        self.codes, self.classes, self.ties = codes, classes, ties

    @cached_property
    def _mixed(self) -> _Mixed | None:
        if self.ties is None:
            return None
        group_of, is_mixed = self.ties.group_of, np.zeros(len(self.ties.counts), bool)
        is_mixed[group_of[self.codes != self.codes[self.ties.leaders][group_of]]] = True
        rows = np.flatnonzero(is_mixed[group_of])
        number = np.full(len(group_of), -1)
        number[rows] = (np.cumsum(is_mixed) - 1)[group_of[rows]]
        counts = np.zeros((is_mixed.sum(), self.classes), np.intp)
        np.add.at(counts, (number[rows], self.codes[rows]), 1)
        return _Mixed(number, counts) if rows.size else None

    def of(self, rows: Indices, own: Indices | None) -> Votes:
        """The votes of `rows`, (m, w), for queries that leave out the rows `own`."""
        labels = self.codes[rows]
        if self._mixed is None or (pools := self._mixed.number[rows]).max(initial=-1) < 0:
            return Votes(labels)
        listed, places = np.unique(pools[pools >= 0], return_inverse=True)
        counts, numbers = self._mixed.counts[listed], pools.copy()
        pools[pools >= 0] = places
        if own is not None:  # Each query has a pool of its own: its group, less its own vote.
            with_own = (numbers == self._mixed.number[own][:, None]) & (numbers >= 0)
            others = self._mixed.counts[self._mixed.number[own]]
            others[np.arange(len(own)), self.codes[own]] -= 1
            pools = np.where(with_own, len(counts) + np.arange(len(own))[:, None], pools)
            counts = np.vstack([counts, others])
        return Votes(labels, pools, counts)

    def rankings(self) -> Iterator[tuple[Indices, int]]:
        yield self.codes, 0

    def grouping(self, rows: Indices) -> None:
        return None

    def tables(self, search: BoxSearch, rows: Indices) -> tuple[Any, Indices]:
        codes = self.codes[rows]
        bits = bits_of(codes)
        if self._mixed is not None:
            present = (self._mixed.counts > 0) * bits_of(np.arange(self.classes))
            number = self._mixed.number[rows]
            bits = np.where(number < 0, bits, np.bitwise_or.reduce(present, axis=1)[number])
            codes = np.where(number < 0, codes, self.classes)
        return search.levels(bits, np.bitwise_or, 0), codes[search.order]

    def goals(self, zones: Zones, tables: tuple[Any, Indices], count: int) -> Iterator[EachClass]:
        yield EachClass(zones, *tables, self.classes, count)
