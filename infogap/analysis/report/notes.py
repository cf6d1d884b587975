"""What a reader must know about the data: what was used, what was not, and how it was read."""

from collections.abc import Iterator

import numpy as np

from ..naming import option
from ..questions.experiment import Experiment
from ..questions.prediction import Prediction
from ..reading.part import Part
from .phrases import counted, listed, percent


def about_the_data(experiment: Experiment) -> list[str]:
    return [f"{_model(experiment)} {_scoring(experiment)}"]


def omissions(experiment: Experiment) -> list[str]:
    """They stand beside the verdict, since it may rest on them."""
    return list(filter(None, [" ".join(_remarks(experiment, experiment.dataset.parts))]))


def about_the_prediction(prediction: Prediction) -> str:
    experiment, data = prediction.experiment, prediction.experiment.dataset
    parts = [data.train] if experiment.settings.test is None else data.parts
    errors = "on the data as given"
    if experiment.has_tolerances:
        errors = "whatever the errors within the tolerances"
    meaning = f"Each row gets all that the model could answer, {errors}."
    if not data.labelled:
        meaning += f" For a band that holds the true value, pass {option('coverage', 0.9)} as well."
    if prediction.coverage is not None:
        origin = data.scored.table.origin.source
        held = "held out of" if data.test and experiment.settings.test is None else "of"
        meaning = (
            f"A band holds the true value with a probability of at least "
            f"{percent(prediction.coverage.share)}, {errors}. That assumes that new "
            f"rows are drawn like the {counted(len(data.scored.kept), 'row')} {held} {origin}, "
            "which set its width and played no part in choosing the model."
        )
    remarks = _remarks(experiment, [*parts, prediction.new])
    return " ".join([_model(experiment), meaning, *remarks])


def _model(experiment: Experiment) -> str:
    data, settings, train = experiment.dataset, experiment.settings, experiment.dataset.train
    inputs = (c.name + " (category)" * (c in train.labels) for c in train.inputs)
    task = "classification" if data.labelled else "regression"
    if not experiment.has_training_table:
        return (
            f"Your model predicts {train.target.name} from {listed(inputs)}, by kNN {task} with "
            f"k = {experiment.k}. The rows that it holds are taken as exact."
        )
    is_chosen = settings.model is None and settings.k is None
    way = "cross-validation" if settings.group or settings.blocks else "leave-one-out"
    return (
        f"{'The' if settings.model is None else 'Your'} model predicts {train.target.name} from "
        f"{listed(inputs)}, by kNN {task} on the {counted(len(train.kept), 'row')} of "
        f"{train.table.origin.source}, with k = {experiment.k}{f' (chosen by {way})' * is_chosen}."
    )


def _scoring(experiment: Experiment) -> str:
    data, blocks = experiment.dataset, experiment.settings.blocks
    if data.test or not experiment.has_training_table:
        rows = counted(len(data.scored.kept), "row")
        return f"It is scored on the {rows} of {data.scored.table.origin.source}."
    if data.group:
        return f"Each row is predicted from the rows with another {data.group.name}."
    if blocks:
        return f"Each of {blocks} runs of consecutive rows is predicted from the others."
    return "Each row is predicted from all the others."


def _remarks(experiment: Experiment, parts: list[Part]) -> Iterator[str]:
    data = experiment.dataset
    if data.left_out:
        reasons = (f"{column.name} ({why})" for column, why in data.left_out.items())
        yield f"Columns left out: {listed(reasons)}."
    if experiment.settings.test is not None and data.scored.is_same_as(data.train):
        yield (
            "The test rows are the training rows, so each is its own neighbour, which flatters the "
            f"model. Without {option('test')}, each row is predicted from the others."
        )
    fate = "Left for your model to fill"
    if experiment.settings.missing == "range":
        fate = "Taken to be anywhere in their column's range"
    for part in parts:
        where = f"In {part.table.origin.source}: " if len(parts) > 1 else ""
        yield from (where + remark for remark in [*_on_rows(part), *_on_cells(part, fate)])
    if not data.labelled and experiment.settings.task is None:
        y = data.train.values(data.train.target)
        values = np.unique(y.lo)
        if len(values) <= min(10, len(y) / 5) and (y.lo == y.hi).all():
            yield (
                f"{data.train.target.name} takes only {len(values)} whole values. If they stand "
                f"for classes, pass {option('task', 'classification')} to say so."
            )


def _on_rows(part: Part) -> Iterator[str]:
    table = part.table
    if table.origin.sheet is not None:
        yield f"Sheet: {table.origin.sheet}."
    if table.rows_above:
        skipped = counted(table.rows_above, "row")
        yield f"The header is row {table.header.number}; skipped above it: {skipped}."
    if table.next_header:
        yield f"Another table begins at row {table.next_header}, and is not used."
    if notes := table.left_out.get("notes"):
        yield f"Rows skipped as notes or units: {listed(notes)}."
    if totals := [*table.numbers[part.measurements :], *table.left_out.get("totals", [])]:
        yield f"Rows left out as totals: {listed(totals)}."
    if len(hidden := np.intersect1d(table.origin.hidden_rows, table.numbers[part.kept])):
        yield f"Rows that are hidden in the sheet, but used: {listed(hidden)}."
    if len(part.dropped):
        rows, count = listed(table.numbers[part.dropped]), counted(len(part.dropped), "row")
        yield f"Dropped for a missing or unreadable cell, {count} in all: row {rows}."
        if part.others and part.target in part.labels:
            is_missing = part.labels[part.target].is_missing
            if words := sorted(set(part.target.cells[is_missing].tolist()) - {""}):
                cure = option("na", {part.target.name: "none"})
                yield f"If {listed(words)} is a class, pass {cure} to keep it."


def _on_cells(part: Part, fate: str) -> Iterator[str]:
    if part.filled_cells:
        cells = counted(part.filled_cells, "missing cell")
        yield f"{fate}: {cells}."
    if commas := [column.name for column, read in part.numbers.items() if read.mark == ","]:
        yield f"Read with a decimal comma: {listed(commas)}."
    if units := [f"{c.name} ({read.unit})" for c, read in part.numbers.items() if read.unit]:
        yield f"Read with a unit in every cell: {listed(units)}."
