"""Classification by the kNN rule: votes are means of indicator columns."""

from typing import NamedTuple

import numpy as np

from .chunks import chunks
from .distances import Distances
from .kinds import EPSILON, Indices, Kind, Mask, Numbers, ends, is_interval, kind_of, lift, richest
from .rule import rule
from .weights import Weights

FEW_CLASSES = 8
"""Up to this many, all are counted. Beyond it, only those on a query's list. Tuned."""

CELLS = 2**20
"""Indicator values held at once. Tuned."""


class Votes(NamedTuple):
    """How the candidates vote, (m, w): each for its label, or as the pool that it is in does."""

    labels: Indices
    pools: Indices | None = None
    """For each candidate, a row of `counts`, or −1."""
    counts: Indices | None = None
    """The number of each class in each pool."""

    def select(self, queries: Indices) -> "Votes":
        pools = None if self.pools is None else self.pools[queries]
        return Votes(self.labels[queries], pools, self.counts)

    def share(self, like: Numbers, classes: Indices, less: Indices | None = None) -> Numbers:
        """Each candidate's vote for the class that `classes`, (..., m), gives for its query, less
        that for the class in `less`. A pool's fractions are in the arithmetic of `like`."""

        def count(wanted: Indices) -> Indices:
            alone = self.labels == wanted[..., None]
            if self.counts is None or self.pools is None:
                return 1.0 * alone
            return np.where(self.pools < 0, alone, self.counts[self.pools, wanted[..., None]])

        votes = count(classes) if less is None else count(classes) - count(less)
        if self.counts is None or self.pools is None:
            return votes
        sizes = np.where(self.pools < 0, 1, self.counts.sum(axis=1)[self.pools])
        return lift(1.0 * votes, like) / (1.0 * sizes)


def _contenders(votes: Votes, classes: int) -> Indices:
    """The classes to count for each query, (c, m): all, or those on its list, some repeated."""
    labels = votes.labels
    if classes <= FEW_CLASSES or votes.pools is not None:
        return np.broadcast_to(np.arange(classes)[:, None], (classes, len(labels)))
    ordered = np.sort(labels, axis=1)
    places = np.cumsum(np.diff(ordered, axis=1, prepend=ordered[:, :1]) != 0, axis=1)
    listed = np.repeat(ordered[:, :1], places.max() + 1, axis=1)
    np.put_along_axis(listed, places, ordered, axis=1)
    return listed.T


def vote_shares(
    distances: Distances, votes: Votes | Indices, classes: int, k: int, weights: Weights
) -> Numbers:
    """Each class's share of the votes, (classes, m), from the candidates' labels, (m, w)."""
    votes = votes if isinstance(votes, Votes) else Votes(votes)
    labels, like = votes.labels, richest(distances.queries, distances.rows)
    contenders = _contenders(votes, classes)
    shares = np.concatenate(
        [
            rule(distances, votes.share(like, contenders[part]), k, weights)
            for part in chunks(len(contenders), CELLS // labels.size)
        ]
    )
    if classes <= FEW_CLASSES:
        return shares
    table = lift(np.zeros((classes, len(labels))), like=shares)
    table[contenders, np.arange(len(labels))] = shares
    return table


def possible_winners(
    distances: Distances, votes: Votes | Indices, classes: int, k: int, weights: Weights
) -> Mask:
    """Whether each class may win or tie, (classes, m).

    A class is ruled out only if another is certain to get more votes. Listing the winner of each
    possible set of neighbours would be wrong: shared ties can elect a class that wins in none.
    """
    votes = votes if isinstance(votes, Votes) else Votes(votes)
    shares = vote_shares(distances, votes, classes, k, weights)
    least, most = ends(shares)
    rounded = weights != "uniform" or votes.pools is not None
    if rounded and kind_of(shares) in (Kind.FLOAT, Kind.MPF):
        # An exact tie must survive the rounding of the distances and then of w weights.
        columns, _, width = distances.rows.shape
        most = most * (1 + 4 * (distances.metric.key_error(columns) + (width + 8) * EPSILON))
    possible = (most >= least.max(axis=0)) & (most > 0)
    if classes == 2 or not is_interval(shares):
        return possible

    # The bounds of two classes may overlap though one leads in every set, so bound the lead.
    leader, query = np.nonzero(possible & (least > 0))
    pair, rival = np.nonzero(possible.T[query] & (np.arange(classes) != leader[:, None]))
    leader, query = leader[pair], query[pair]
    for part in chunks(len(pair), CELLS // 8 // votes.labels.shape[1]):
        lead = votes.select(query[part]).share(shares, leader[part], less=rival[part])
        beaten = ends(rule(distances.select(query[part]), lead, k, weights))[0] > 0
        possible[rival[part][beaten], query[part][beaten]] = False
    return possible


def errors_of(possible: Mask, truth: Indices) -> tuple[Mask, Mask]:
    """Whether each query is certainly, and whether it is possibly, given a wrong class."""
    is_true = np.arange(len(possible))[:, None] == truth
    return ~(possible & is_true).any(axis=0), (possible & ~is_true).any(axis=0)
