"""What a study asks of the searches for bad data."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from interval import Interval, IntervalArray
from knn.core import Floats

from .._arrays import where
from .._bounds.certified import Bounds
from .._bounds.covering import has_image
from .._bounds.engine import Engine
from .._bounds.shared import total
from .._bounds.tasks import tables_of
from .._inputs.data import Data
from ..losses import Loss
from ..uncertainty import Uncertain
from . import all_rows, one_row
from .labels import Ballots
from .moves import Attack, applied, engine_of, moves_of, verdicts_of, worst_attacks
from .placing import HALVINGS, can_move, in_domain
from .signs import sign_changes, signs_of, with_signs_kept
from .trials import worst_point, worst_readings
from .witness import Sample, Witness, fixed_at, score

SAMPLED_ROWS = 16
"""Tuned: test rows that vie for the largest error."""


class Adversary:
    """Finds witnesses, by the search that suits which data can move and what the loss is."""

    def __init__(self, engine: Engine, loss: Loss) -> None:
        self.engine, self.loss = engine, loss
        self._last_batch: tuple[object, dict[int, Attack]] = None, {}

    def verdicts(self, bounds: Bounds, alpha: Interval) -> NDArray[np.str_]:
        """For each test row of a classifier, whether its label can change."""
        attacks = verdicts_of(self.engine, bounds, alpha, self.engine.batches(bounds))
        return np.array([attacks[row].verdict for row in range(len(attacks))], "U8")

    def witness(
        self,
        bounds: Bounds,
        alpha: Interval,
        row: int | None = None,
        *,
        start: Witness | None = None,
        effort: float | None = None,
        hint: Floats | None = None,
    ) -> Witness:
        """The worst data found within α, for all the test rows or for one.

        The result is no better than `start`, a witness for a smaller α. A `hint` is that of a
        `Total`, which saves a search for where the errors that the rows share do most harm.
        """
        effort = self.engine.effort if effort is None else effort
        if row is None:
            found = (
                self._for_all_rows(alpha.lo, effort, at) for at in self._points(alpha.lo, hint)
            )
            witness = max(found, key=lambda witness: witness.loss)
            # Near a pole or the edge of a step's domain, a search can go astray.
            if alpha.lo and witness.loss < self.loss(self.engine.errors("certified", 0)).lo:
                start = self.witness(bounds, Interval(0), start=start, effort=effort)
        else:
            witness = self._for_one_row(bounds, alpha, row)
        if start is not None and start.loss > witness.loss:
            return replace(start, alpha=alpha.lo)
        return witness

    def keeping_signs(self, witness: Witness, breaks: Callable[[Interval], bool]) -> Witness:
        """Data that keep each column's sign, if such are found whose loss still `breaks` a
        requirement. Otherwise the `witness`, which is for all the rows."""
        if not witness.sign_changes:
            return witness
        engine, alpha, point = self.engine, witness.alpha, witness._hint
        if (shared := engine.data.X_test.shared) and not shared.trait("is_choice", alpha).all():
            rows = shared.keeping(signs_of([shared.own]), alpha).hull()
            within = engine_of(replace(engine.data, X_test=rows), engine)
            point = Adversary(within, self.loss)._points(alpha, None)[0]
        kept = self._for_all_rows(alpha, engine.effort, point, keeps_signs=True)
        return kept if breaks(kept.loss_bound) and not kept.sign_changes else witness

    def _points(self, alpha: float, hint: Floats | None) -> list[Floats | None]:
        """Where the unknowns of the shared errors may do most harm."""
        if (shared := self.engine.data.X_test.shared) is None:
            return [None]
        is_choice = shared.trait("is_choice", alpha)
        hint = hint if hint is not None and len(hint) == len(is_choice) else None
        if hint is None and not is_choice.all():
            hint = total(self.engine, self.loss, "certified", alpha).hint
        start = shared.rest(alpha) if hint is None else hint
        if not (alpha and start.size):
            return [start]
        tried = worst_point(self.engine, self.loss, shared, alpha, start)
        return [tried] if hint is None or (hint == tried).all() else [tried, hint]

    def _for_all_rows(
        self, alpha: float, effort: float, point: Floats | None, keeps_signs: bool = False
    ) -> Witness:
        given = self.engine.data
        data = _with_shared_at(given, alpha, point, keeps_signs)
        data = with_signs_kept(given, data) if keeps_signs else data
        data = replace(data, wrong_labels=0) if data.wrong_labels else data
        sample = _worst_sample(engine_of(data, self.engine), self.loss, alpha, effort)
        if not (count := given.wrong_labels_at(alpha)):
            return self._scored(data, alpha, sample, point)
        ballots = Ballots(engine_of(fixed_at(data, sample), self.engine), self.loss)
        codes = ballots.worst(count, effort)
        data, changed = data.relabelled(labels := data.classes[codes]), ballots.by_harm(codes)
        # The inputs were placed for the labels as given, so they may now do more elsewhere.
        again = _worst_sample(engine_of(data, self.engine), self.loss, alpha, effort)
        found = (self._scored(data, alpha, s, point) for s in (sample._replace(y=labels), again))
        worst = max(found, key=lambda witness: witness.loss)
        return replace(worst, wrong_labels=given.train_rows[changed].tolist())

    def _for_one_row(self, bounds: Bounds, alpha: Interval, row: int) -> Witness:
        given, (move, point, labels, _) = self.engine.data, self._attack(bounds, alpha, row)
        if given.X_test.shared is not None and point is None:
            point = given.X_test.shared.rest(alpha.lo)
        data, changed = _with_shared_at(given, alpha.lo, point), given.train_rows[:0]
        if labels is not None:
            changed, codes = labels[0], data.y.copy()
            codes[changed] = labels[1]
            data = data.relabelled(data.classes[codes])
        sample = applied(data, alpha.lo, [move] if move else [])
        if point is not None:  # The move may have been made with another rounding of the drift.
            sample = sample._replace(X_test=data.X_test.nearest(alpha.lo, sample.X_test))
        witness = self._scored(data, alpha.lo, sample, point, row)
        return replace(witness, wrong_labels=given.train_rows[changed].tolist())

    def _attack(self, bounds: Bounds, alpha: Interval, row: int) -> Attack:
        """For a classifier, the very one that `verdicts` finds. The row's batch is kept."""
        engine, (asked, found) = self.engine, self._last_batch
        if not engine.first.task.has_verdicts:
            return worst_attacks(engine, np.array([row]), alpha.lo)[row]
        if asked != (bounds, alpha) or row not in found:
            batch = next(batch for batch in engine.batches(bounds) if row in batch.places)
            self._last_batch = (
                (bounds, alpha),
                (found := verdicts_of(engine, bounds, alpha, [batch])),
            )
        return found[row]

    def _scored(
        self, data: Data, alpha: float, sample: Sample, point: Floats | None, row: int | None = None
    ) -> Witness:
        """The witness that `sample` makes. In `data`, the shared errors are at `point`."""
        given, failed = self.engine.data, []
        if (shared := given.X_test.shared) is not None and point is not None:
            # Rounding must not take a row beyond its hull.
            sample = sample._replace(X_test=sample.X_test.clip(*given.X_test.reach(alpha)))
            failed = [given.columns[j] for j in shared.failed_at(alpha, point)]
        sample = _with_usable_targets(data, sample)
        witness = score(self.engine, self.loss, data, alpha, sample, row)
        changes = sign_changes(given, sample._asdict())
        return replace(witness, failed=failed, sign_changes=changes, _hint=point)


def _with_shared_at(
    data: Data, alpha: float, point: Floats | None, keeps_signs: bool = False
) -> Data:
    """The study once the errors that its test rows share are fixed, so that their own are left."""
    if (shared := data.X_test.shared) is None or point is None:
        return data
    signs, is_choice = signs_of([data.X_test]) * keeps_signs, shared.trait("is_choice", alpha)

    def is_usable(rows: Uncertain) -> bool:
        return bool(
            np.all(has_image(data.model.features, rows) & ~(rows.centres * signs < 0).any(1))
        )

    # A drift that takes some row out of the domain of a step is halved, for all rows alike.
    for share in (*0.5 ** np.arange(HALVINGS), 0):
        if is_usable(rows := shared.fixed(alpha, np.where(is_choice, point, share * point)[None])):
            break
    return replace(data, X_test=rows)


def _with_usable_targets(data: Data, sample: Sample) -> Sample:
    """The sample, with its training targets in the domain of the model's transform of them."""
    if (transform := data.model.targets) is None:
        return sample
    y = in_domain(lambda y: transform.of_boxes(IntervalArray(y)).mid, sample.y, data.y.centres)
    return sample._replace(y=y)


def _worst_sample(engine: Engine, loss: Loss, alpha: float, effort: float) -> Sample:
    data = engine.data
    if not any(map(can_move, tables_of(data).values())):
        return Sample.at_rest(data)
    rows = data.X_test
    if not rows.shape.is_box and rows.is_range.any():
        # A search knows one shape at a time. So the cells that are ranges are placed first.
        ranges = engine_of(replace(data, X_test=rows.without_radii()), engine)
        placed = np.nan_to_num(_worst_sample(ranges, loss, alpha, effort).X_test)
        rows = replace(rows, values=where(rows.is_range, placed, rows.values))
        return _worst_sample(engine_of(replace(data, X_test=rows), engine), loss, alpha, effort)
    if loss.by_one_row:  # Only one row counts, so everything may move to suit it.
        worst = np.argsort(-engine.errors("certified", alpha).hi, kind="stable")
        found = moves_of(engine, np.sort(worst[: 1 + int(SAMPLED_ROWS * effort)]), alpha, effort)
        return applied(data, alpha, [max(found, key=lambda move: move.error)])
    if _suits_single_rows(engine, alpha, effort):
        return applied(data, alpha, moves_of(engine, None, alpha, effort))
    sample = all_rows.worst_sample(engine, loss, alpha, effort)
    if data.one_table or not (effort and can_move(rows)):
        return sample
    # Once all else is fixed, no test row gets in another's way.
    fixed = engine_of(fixed_at(data, sample), engine)
    return sample._replace(X_test=worst_readings(fixed, rows, alpha, sample.X_test))


def _suits_single_rows(engine: Engine, alpha: float, effort: float) -> bool:
    """Whether each test row can meet its own worst case, and a search for each is affordable."""
    data, problem = engine.data, engine.first
    shared = data.X, problem.task.uncertain(data).get("y", data.X)
    if data.one_table or any(map(can_move, shared)):
        return False
    return one_row.is_affordable(problem, alpha, effort, len(data.X_test))
