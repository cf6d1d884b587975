"""Random data within a study's errors."""

import numpy as np

from .._bounds.tasks import tables_of
from .._inputs.data import Data
from ..uncertainty import Uncertain
from .placing import can_move
from .witness import Sample


class Draws:
    """Each error is drawn uniformly and independently, and a shared one once for each draw."""

    def __init__(self, data: Data, alpha: float) -> None:
        self.data, self.alpha, self.at_rest = data, alpha, Sample.at_rest(data)
        tables = tables_of(data)
        if data.one_table:
            tables = {name: table for name, table in tables.items() if "test" not in name}
        self.moving: dict[str, Uncertain] = {n: t for n, t in tables.items() if can_move(t)}
        self.wrong_labels = data.wrong_labels_at(alpha)

    @property
    def only_new_readings(self) -> bool:
        """Whether the training rows, and their targets or labels, are the same in every draw."""
        return not (self.wrong_labels or {"X", "y"} & self.moving.keys())

    def take(self, rng: np.random.Generator, count: int) -> Sample:
        """`count` draws, along a new first axis of each table. What does not move is a view."""
        data, resting = self.data, self.at_rest._asdict().items()
        tables = {name: np.broadcast_to(rest, (count, *rest.shape)) for name, rest in resting}
        tables |= {name: rows.drawn(self.alpha, rng, count) for name, rows in self.moving.items()}
        if self.wrong_labels:
            codes, classes = np.tile(data.y, (count, 1)), len(data.classes)
            for draw in codes:
                rows = rng.choice(len(draw), self.wrong_labels, replace=False)
                draw[rows] = (draw[rows] + rng.integers(1, max(classes, 2), len(rows))) % classes
            tables["y"] = data.classes[codes]
        if data.one_table:
            tables |= {f"{name}_test": tables[name][:, data.sources] for name in ("X", "y")}
        return Sample(**tables)
