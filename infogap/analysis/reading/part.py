"""One table's values in the columns that the model uses, and the rows that have them."""

import hashlib
from collections.abc import Collection
from functools import reduce
from typing import Any

import numpy as np

from knn.core import Indices, Mask

from ..naming import option, options
from .cells import Absence, is_number, one_line, read_cell
from .choices import Choices
from .columns import Categories, Numbers
from .margins import count_measurements
from .marks import decimal_marks
from .table import Column, RawTable


class Part:
    """The training table, the test table, or new rows, which have no target.

    The columns in `labelled` hold categories, classes or groups, and the others numbers. With
    `keeps_markers`, a number such as -999 is left for the model's own imputer.
    """

    def __init__(
        self,
        table: RawTable,
        inputs: list[Column],
        others: list[Column],
        labelled: Collection[Column],
        choices: Choices,
        keeps_markers: bool,
    ) -> None:
        self.table, self.inputs, self.others, self._missing = table, inputs, others, choices.missing
        self.labels = {column: Categories.of(column) for column in labelled}
        numeric = [column for column in [*inputs, *others] if column not in self.labels]
        marks = (
            [{"point": ".", "comma": ","}[choices.decimal]] * len(numeric)
            if choices.decimal
            else decimal_marks(table, numeric)
        )
        self.numbers = {c: Numbers.of(c, mark) for c, mark in zip(numeric, marks, strict=True)}
        # Every new row is asked about, so none of them is taken for a total.
        self.measurements = count_measurements(len(table), [*self.numbers.values()] * bool(others))
        self.kept, self.dropped = self._sort_rows()
        self.keeps_markers = keeps_markers
        if not keeps_markers:
            self._refuse_codes()

    @property
    def target(self) -> Column:
        return self.others[0]

    def read(self, column: Column) -> Numbers | Categories:
        return self.numbers.get(column) or self.labels[column]

    def values(self, column: Column) -> Any:
        """The kept cells: labels, with None for a missing one, or intervals, with the empty one."""
        return self.read(column).of_rows(self.kept)

    def is_as_given(self, column: Column) -> bool:
        """Whether the only missing cells that are kept are empty ones, and none is a marker."""
        holes = self.kept[self.read(column).is_missing[self.kept]]
        has_number = column.numbers is not None and not column.numbers[holes].is_empty.all()
        return not (has_number or (column.text[holes] != "").any())

    @property
    def filled_cells(self) -> int:
        return sum(int(self.read(column).is_missing[self.kept].sum()) for column in self.inputs)

    @property
    def sha256(self) -> str:
        """That of the file, or for a frame, that of the names and values that are used."""
        if self.table.origin.sha256 is not None:
            return self.table.origin.sha256
        digest = hashlib.sha256()
        for column in [*self.inputs, *self.others]:
            values = self.values(column)
            digest.update(repr((column.name, column in self.labels and values.tolist())).encode())
            digest.update(b"" if column in self.labels else np.array([values.lo, values.hi]).data)
        return digest.hexdigest()

    def is_same_as(self, other: "Part") -> bool:
        ours, theirs = ((len(p.kept), p.table.origin.sheet) for p in (self, other))
        return ours == theirs and self.sha256 == other.sha256

    def _faults(self, column: Column) -> Mask:
        # Only a missing cell may be given its column's range: `<0.5` can lie outside it.
        read = self.read(column)
        faults = read.is_unreadable | (read.is_missing & (self._missing != "range"))
        return faults[: self.measurements]

    def _faulty_rows(self, columns: list[Column]) -> Mask:
        """Those with a fault in one of these columns, and those of the wrong length."""
        width, lengths = len(self.table.header.cells), self.table.lengths[: self.measurements]
        # In a row of the wrong length, any cell may stand in the wrong column.
        last = max(column.place for column in [*self.inputs, *self.others])
        needed = width if self.table.origin.separator == " " else last + 1
        ragged = (lengths < needed) | (lengths > width)
        return reduce(np.logical_or, map(self._faults, columns), ragged)

    def _sort_rows(self) -> tuple[Indices, Indices]:
        """The rows to keep, and those to drop."""
        used = sorted([*self.inputs, *self.others], key=lambda column: column.place)
        faulty = self._faulty_rows(used)
        needed = 2 if self.others and len(faulty) > 2 else 1  # One new row is worth its answer.
        is_hopeless = (~faulty).sum() < needed
        if faulty.any() and (self._missing != "drop" or is_hopeless):
            index, count = int(faulty.argmax()), int(faulty.sum())
            is_ragged = self._faulty_rows([])[index]
            column = None if is_ragged else next(c for c in used if self._faults(c)[index])
            extent = f" ({count} of the {len(faulty)} rows have a fault)" * (count > 1)
            advice = self._columns_to_ignore() if is_hopeless else self._advice(column, index)
            fault = f"{self.table.place(index, column)}: {self._fault(column, index)}"
            raise ValueError(f"{fault}{extent}. {advice}")
        for column in self.others:  # No range can stand in for a target or a group.
            faulty |= self.read(column).is_missing[: self.measurements]
        return np.flatnonzero(~faulty), np.flatnonzero(faulty)

    def _fault(self, column: Column | None, index: int) -> str:
        if column is None:
            found, wanted = self.table.lengths[index], len(self.table.header.cells)
            return f"the header has {wanted} cells, but this row has {found}"
        cell = column.cells[index]
        shown = repr(one_line(cell)[:40])
        if self.read(column).is_missing[index]:
            return f"the value is missing ({shown})" if cell else "the cell is empty"
        mark, unit = self.numbers[column].mark, self.numbers[column].unit
        if read_cell(cell, mark) or (column.stored[index] and is_number(cell)):
            return f"{shown} stands among numbers " + (f"in {unit}" if unit else "without a unit")
        if is_number(cell):
            return f"{shown} stands among numbers with the decimal mark {mark!r}"
        return f"{shown} is not a number or an interval"

    def _advice(self, column: Column | None, index: int) -> str:
        advice = f"Correct it, or pass {option('missing', 'drop')} to leave such rows out"
        if column is None:
            return advice
        cell = str(column.cells[index])
        if self.read(column).is_missing[index]:
            if column in self.inputs and (self.others or column in self.numbers):
                advice += f" or {option('missing', 'range')} to let such cells be anywhere in"
                advice += " their column's range"
            if column in self.labels and cell and cell in Absence():
                advice += f". If {cell!r} is a name, pass {option('na', {column.name: 'none'})}"
        elif cell[0] in "<>≤≥":
            advice += ". A limit can be written as an interval, such as [0, 0.5]"
        elif not any(map(str.isdigit, cell)) and len(cell) <= 40:
            marker = {column.name: cell} if "=" in cell else cell
            way = options(na=marker, missing="range" if self._missing == "raise" else None)
            advice += f". Pass {way} if it marks a value that is missing"
            if self.others[:1] == [column]:
                advice += f", or {option('task', 'classification')} if the target holds classes"
            else:
                advice += f", or {option('categories', column.name)} if the column holds names"
        return advice

    def _columns_to_ignore(self) -> str:
        """Where dropping rows would leave too few, dropping the worst inputs may leave half."""
        counts = {column: self._faults(column).sum() for column in self.inputs}
        faulty, ignored = self._faulty_rows(self.others), []
        for column in sorted(self.inputs, key=counts.__getitem__):
            if 2 * (more := faulty | self._faults(column)).sum() <= len(faulty):
                faulty = more
            else:
                ignored.append(column.name)
        if len(ignored) == len(self.inputs):
            return "Too few rows are without one, so correct the file"
        drops = faulty.any() and self._missing != "drop"
        way = options(ignore=ignored, missing="drop" if drops else None)
        return f"Too few rows are without one. To do without the worst columns, pass {way}"

    def _refuse_codes(self) -> None:
        suspects = {
            column: index
            for column, numbers in self.numbers.items()
            if not column.absence.is_declared
            and (index := numbers.suspected_code(self.kept)) is not None
        }
        if suspects:
            codes = {column.name: str(column.cells[index]) for column, index in suspects.items()}
            column, index = next(iter(suspects.items()))
            way = options(na=codes, missing="drop" if self._missing == "raise" else None)
            raise ValueError(
                f"{self.table.place(index, column)}: {codes[column.name]} lies far from the other "
                f"values, like a marker for a missing one. Pass {way} if it is, or "
                f"{option('na', dict.fromkeys(codes, 'none'))} if it is a reading"
            )
