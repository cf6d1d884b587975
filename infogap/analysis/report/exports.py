"""CSV files: each row's bounds, the witness, and predictions. Each is a stream of lines."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np

from interval import IntervalArray

from ..._views.display import down, text, up
from ..._witness.witness import Witness
from ..questions.diagnosis import Diagnosis
from ..questions.experiment import Experiment
from ..questions.prediction import Prediction
from ..reading.cells import is_number
from ..reading.part import Part

_DIGITS = 12
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class _Echo:
    """Makes a CSV writer hand back each line."""

    def write(self, line: str) -> str:
        return line


def _lines(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    writer = csv.writer(_Echo(), lineterminator="\n")
    return (writer.writerow(map(_inert, row)) for row in chain([header], rows))


def _inert(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    is_formula = isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) and not is_number(cell)
    return f"'{cell}" if is_formula else cell


def _ends(values: IntervalArray) -> list[Iterator[str]]:
    return [
        (text(down(lo, _DIGITS)) for lo in values.lo.tolist()),
        (text(up(hi, _DIGITS)) for hi in values.hi.tolist()),
    ]


def _answers(answers: IntervalArray | list[set[Any]]) -> dict[str, Iterator[str]]:
    if isinstance(answers, IntervalArray):
        return dict(zip(["lower", "upper"], _ends(answers), strict=True))
    return {"labels": ("|".join(sorted(map(str, labels))) for labels in answers)}


def row_lines(found: Diagnosis) -> Iterator[str]:
    """What the model could answer for each scored row, and how wrong that could be.

    A file does not say what kind its bounds are, so they are always guaranteed.
    """
    study, alpha, scored = found.answer.affordable, found.answer.compared_at, found.dataset.scored
    study = study if found.answer.is_guaranteed else study.with_bounds("certified")
    is_on_record = found.answer.is_guaranteed and found.answer.measure.has_plain_errors
    errors = found.errors if is_on_record else study.errors(alpha)
    answers = _answers((study.possible_labels if found.dataset.labelled else study.predict)(alpha))
    header = ["row", "alpha", scored.target.name, *answers, "error_lower", "error_upper"]
    known = scored.table.numbers[scored.kept], repeat(text(alpha)), scored.target.cells[scored.kept]
    return _lines(header, zip(*known, *answers.values(), *_ends(errors), strict=False))


def witness_lines(experiment: Experiment, witness: Witness) -> Iterator[str]:
    """The rows that were used, in their order. Floats keep every digit, so that they replay."""
    dataset, train = experiment.dataset, experiment.dataset.train
    header = list(dict.fromkeys(column.name for column in [*train.inputs, *train.others]))

    def rows(X: Any, y: Any, part: Part) -> Iterator[tuple[Any, ...]]:
        columns = [*(X[column.name] for column in train.inputs), y]
        if dataset.group is not None and len(header) > len(columns):  # It may be an input too.
            columns.append(part.values(dataset.group) if part is train else [""] * len(y))
        return zip(*(np.asarray(column).tolist() for column in columns), strict=True)

    if not experiment.has_training_table:
        return _lines(header, rows(witness.X_test, witness.y_test, train))
    training = rows(witness.X, witness.y, train)
    if witness.X_test is None:
        return _lines(header, training)
    name = "set"
    while name in header:
        name += "_"
    tested = rows(witness.X_test, witness.y_test, dataset.scored)
    marked = chain(([*row, "train"] for row in training), ([*row, "test"] for row in tested))
    return _lines([*header, name], marked)


def prediction_lines(prediction: Prediction) -> Iterator[str]:
    """Every new row as it was given. One that was dropped gets empty cells."""
    table, answers = prediction.new.table, _answers(prediction.answers)
    found = dict(
        zip(prediction.new.kept.tolist(), zip(*answers.values(), strict=True), strict=True)
    )
    given = enumerate(zip(*(column.cells for column in table.columns), strict=True))
    rows = ([*cells, *found.get(index, [""] * len(answers))] for index, cells in given)
    return _lines([*(column.name for column in table.columns), *answers], rows)
