"""Shortlists of only the rows that can change a bound, however many rows can be neighbours.

Wide boxes bring thousands of rows within reach, but the largest possible mean needs only the best
of them. Sort the rows by their greatest distance from the query, *far*. A row is *possible* if its
least distance, *near*, is at most the k-th far, and *sure* if its near is at most the first far.

    Keep the k rows of least far, and k sure rows of largest value, of which the least is the *bar*.
    Of the other possible rows, keep those whose value is above the bar.

On this list the rule gives the bound that it gives on all rows. Proof: the k rows of least far set
the thresholds, so a set of listed rows is possible on the list exactly if it is among all rows. A
sure row can take the place of any member of a possible set, and the set stays possible. If a set
has a dropped row, it lacks one of the k sure rows, whose value is no less. Swap them, and repeat.

With weights, the sure rows alone have a mean of at least the bar, so in the best set a row at or
below the bar should weigh as little as it can. That least weight is the same for all but k − 1
rows. So the swap loses nothing if 2k − 1 sure rows are kept. For a classifier the values are votes,
and the same proof keeps k sure rows of each class, or all possible rows of a class with fewer.

A list may hold any further rows, since the proof then holds as it stands.
"""

import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core.kinds import Indices, Mask
from .blocks import rectangles
from .box_tree import BoxTree, firsts
from .goals import LeastFar, Pairs
from .index import LENIENCE, Shortlist
from .reach import BoxIndex, FloatBoxes, grown
from .stakes import Stake

FEW_PAIRS = 2**16
"""With fewer pairs of a query and a row, listing them all is quicker than any tree. Tuned."""

STRAGGLERS = 4
"""A few long lists cost less than building the tree, if together they have fewer rows than the
table divided by this. Tuned."""

VAST = 2.0**26
"""A radius, in units of the data, at which all rows are about equally far. Weights then take their
thresholds from any k rows, which widens the bound by a share of about 1 / VAST. Tuned."""

_building = threading.Lock()
"""Lets one thread build a tree while the others wait. A lock inside could not be pickled."""


class Sieve:
    """Shortlists from the rows of `index`, for any k up to `k` and the values in `stake`."""

    def __init__(self, index: BoxIndex, stake: Stake, k: int, weighted: bool) -> None:
        self.stake, self.k, self.weighted = stake, k, weighted
        self.count = 2 * k - 1 if weighted else k
        self.n = len(index.rows.centres)
        self.index, self.kept, self._standing_for = index, np.arange(self.n), None
        if index.copies is not None and index.copies.counts.max() > 4 * k + 8:
            self._drop_copies(index.copies.group_of)
        self._tree: tuple[float, BoxTree, Any, Indices] | None = None

    def _drop_copies(self, group: Indices) -> None:
        """Of rows with the same box, keep the first k + 1 by each ranking, since one may be left
        out, and one spare. A query that should leave out a dropped row leaves out the spare."""
        if (ties := self.stake.ties) is not None:  # Their values depend on who is left out.
            tied = np.where(ties.counts[ties.group_of] > 1, ties.group_of + 1, 0)
            group = np.unique(group * (self.n + 1) + tied, return_inverse=True)[1]
        keep = np.zeros(self.n, bool)
        for classes, ranks in self.stake.rankings():
            parts = group * (np.max(classes) + 1) + classes
            order = np.argsort(parts * (np.max(ranks) + 1) + ranks, kind="stable")
            keep[order[firsts(parts[order], self.k + 1)]] = True
        dropped, spare = np.flatnonzero(~keep), np.zeros(group.max() + 1, np.intp)
        spare[group[dropped]] = dropped
        standing_for = np.where(keep, np.arange(self.n), spare[group])
        keep[standing_for] = True
        self.kept, self._standing_for = np.flatnonzero(keep), (np.cumsum(keep) - 1)[standing_for]
        self.index = BoxIndex(self.index.rows.take(self.kept), self.index.metric, self.index.build)

    def _crowd(self, queries: int, alphas: int) -> int | None:
        """The length of list beyond which the tree is quicker. Tuned; None if it never is."""
        size, columns = self.index.size, self.index.columns
        if size * queries <= FEW_PAIRS or not self.index.metric.unstretched.monotone:
            return None
        most = min(45 * 1.28 ** min(columns, 64), max(size / 4, 100)) + 16 * self.count
        return int(most * min(alphas, 8))

    def shortlists(
        self, queries: FloatBoxes, k: int, own: Indices | None, alpha: float = 0, alphas: int = 1
    ) -> Iterator[Shortlist]:
        """Shortlists that cover each query once. `own` names the row that each must leave out.

        The lists that are `complete` serve any smaller α too. If `alphas` of those will be asked
        for, longer complete lists are worth their cost.
        """
        m = len(queries.centres)
        stand_ins = own if own is None or self._standing_for is None else self._standing_for[own]
        left, most = np.ones(m, bool), self._crowd(m, alphas)
        yield from self._from_index(queries, left, k, stand_ins, alpha, most)
        if (
            most
            and left.any()
            and (longer := self.index.size // (STRAGGLERS * left.sum())) > 2 * LENIENCE * most
        ):
            yield from self._from_index(queries, left, k, stand_ins, alpha, int(longer) // LENIENCE)
        if left.any():
            yield from self._from_tree(queries, np.flatnonzero(left), k, own, stand_ins, alpha)

    def _from_index(
        self,
        queries: FloatBoxes,
        left: Mask,
        k: int,
        own: Indices | None,
        alpha: float,
        most: int | None,
    ) -> Iterator[Shortlist]:
        """Lists of up to about `most` rows. It strikes their queries from those that are `left`."""
        chosen = np.flatnonzero(left)
        if len(chosen) < len(left):
            queries, own = queries.take(chosen), None if own is None else own[chosen]
        for block in self.index.around(queries, k, own, alpha, most):
            left[chosen[block.queries]] = False
            rows = block.rows if self._standing_for is None else self.kept[block.rows]
            yield block._replace(queries=chosen[block.queries], rows=rows)

    def _tree_at(self, alpha: float) -> tuple[BoxTree, Any, Indices]:
        """Rates that all rows share count as the queries', so that one tree serves every α."""
        rows, ties = self.index.rows, self.stake.ties
        alpha = alpha if rows.per_cell else 0
        with _building:
            if self._tree is None or self._tree[0] != alpha:
                tree = self.index.tree(alpha, self.stake.grouping(self.kept))
                kin = (self.kept if ties is None else ties.group_of[self.kept])[tree.order]
                self._tree = alpha, tree, self.stake.tables(tree, self.kept), kin
            return self._tree[1:]

    def _from_tree(
        self,
        queries: FloatBoxes,
        chosen: Indices,
        k: int,
        own: Indices | None,
        stand_ins: Indices | None,
        alpha: float,
    ) -> Iterator[Shortlist]:
        (tree, tables, kin), rows = self._tree_at(alpha), self.index.rows
        radii = queries.radii_at(alpha)
        if rows.rates is not None and not rows.per_cell:
            radii = grown(radii, rows.rates, alpha)
        for part in np.array_split(chosen, -(-len(chosen) // tree.batch)):
            boxes, everyone = tree.queries(queries.centres[part], radii[part]), np.arange(len(part))
            skipped = np.full(len(part), -1) if stand_ins is None else tree.place[stand_ins[part]]
            nearest = LeastFar(tree, boxes, k, skipped)
            # If every row is sure, the thresholds matter only to weights.
            vast = boxes.radii[..., 0].max(axis=0) > VAST
            needless = boxes.covers & (vast | (not self.weighted))
            tree.search(everyone[~needless], nearest)
            zones = nearest.zones(kin, np.where(skipped < 0, -1, kin[skipped]))
            found = [nearest.pairs()]
            for goal in self.stake.goals(zones, tables, self.count):
                tree.search(everyone, goal)
                found.append(goal.pairs())
            pairs = [(which, self.kept[tree.order[places]]) for which, places in found]
            mine = None if own is None else own[part]
            which, listed = map(np.concatenate, zip(*pairs, *self._kin(mine, k), strict=True))
            for some, block in rectangles(which, listed, self.n, mine, self.index.columns):
                yield Shortlist(part[some], block, None, complete=False)

    def _kin(self, own: Indices | None, k: int) -> Iterator[Pairs]:
        """The rows tied with a query's own have other values for it, so k are always listed."""
        if own is not None and self.stake.ties is not None:
            members, exists = self.stake.ties.first_members(own, k + 1)
            yield np.nonzero(exists)[0], members[exists]
