"""Regression and classification. All that differs between the two is a method of the task."""

from ..._inputs.data import Data
from ...uncertainty import Uncertain
from .classification import Classification
from .regression import Regression
from .task import Goals, Lower, Side, Task

__all__ = [
    "Classification",
    "Goals",
    "Lower",
    "Regression",
    "Side",
    "Task",
    "kind_of_task",
    "tables_of",
]


def kind_of_task(data: Data) -> type[Task]:
    return Regression if data.classes is None else Classification


def tables_of(data: Data) -> dict[str, Uncertain]:
    """All that may move with α, under its names in `Data`."""
    return {"X": data.X, "X_test": data.X_test} | kind_of_task(data).uncertain(data)
