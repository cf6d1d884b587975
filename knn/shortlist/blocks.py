"""Cutting many queries into blocks that suit the cache and the cores, and joining the answers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..core.kinds import Indices

BLOCK_CELLS = 2**18
"""Coordinates in one shortlist. It bounds memory, and keeps the rule's arrays cached. Tuned."""

BATCH = 2500
"""The most queries in one thread's turn. Tuned, but it does not depend on `n_jobs`, so no
result does."""


def batched(positions: Indices) -> list[Indices]:
    """Near-equal parts, enough of them to keep several cores busy."""
    m = len(positions)
    parts = 1 if m < 512 else max(2 * -(-m // (2 * BATCH)), min(4, m // 512 * 2))
    return [positions] if parts == 1 else np.array_split(positions, parts)


def alike(widths: Indices, cells_per_row: int) -> Iterator[Indices]:
    """Cut the queries into blocks whose lists have about the same width, the widest last in each.

    A block pads all its lists to the widest, so this keeps the padding small. No block is much
    over `BLOCK_CELLS`.
    """
    order = widths.argsort(kind="stable")
    if len(order) == 1:  # A single query should be answered with the least delay.
        yield order
        return
    widths, stop = widths[order], len(order)
    while stop:
        width = int(widths[stop - 1])
        fit = max(1, BLOCK_CELLS // (width * cells_per_row))
        similar = stop - int(widths.searchsorted(0.75 * width))
        start = max(0, stop - min(fit, max(similar, fit // 6)))
        yield order[start:stop]
        stop = start


def rectangles(
    queries: Indices, rows: Indices, n: int, own: Indices | None, cells_per_row: int
) -> Iterator[tuple[Indices, Indices]]:
    """Turn pairs of a query and one of n rows into blocks of queries, each with its list of rows.

    No list holds a row twice, or the query's `own` row. Short lists are padded with other rows.
    """
    if own is not None:  # It is listed until the end, so that it is never taken for padding.
        queries, rows = np.r_[queries, : len(own)], np.r_[rows, own]
    pairs = np.sort(queries * n + rows)
    queries, rows = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], n)
    widths = np.bincount(queries)
    starts = np.cumsum(widths) - widths
    for some in alike(widths, cells_per_row):
        width, each = widths[some[-1]], np.arange(len(some))[:, None]
        listed = np.arange(width) < widths[some, None]
        block = rows.take(starts[some, None] + np.arange(width) * listed)
        # The padding is the first rows of the table that are not yet on the list.
        unlisted = np.ones((len(some), width + 1), bool)
        unlisted[each, np.minimum(block, width)] = False
        wanted = unlisted & (unlisted.cumsum(axis=1) <= width - widths[some, None])
        block[~listed] = np.nonzero(wanted)[1]
        yield some, block if own is None else block[block != own[some, None]].reshape(len(some), -1)


def assemble(parts: Sequence[tuple[Indices, Any]]) -> Any:
    """Join answers, (..., m), for scattered queries into one array in the order of the queries."""
    positions, answers = zip(*parts, strict=True)
    if len(parts) == 1 and len(positions[0]) == 1:
        return answers[0]
    source = np.empty(sum(map(len, positions)), np.intp)
    source[np.concatenate(positions)] = np.arange(len(source))
    return np.take(np.concatenate(answers, axis=-1), source, axis=-1)
