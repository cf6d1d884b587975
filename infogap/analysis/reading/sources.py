"""Find the table in a file: its sheet, its header, and the columns below that."""

import hashlib
import os
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..naming import option
from ..progress import Progress
from .cells import TEXT, one_line
from .columns import ID_NAME
from .frames import frame_table
from .sheets import TOP_ROWS, Origin, Row, Sheet, Stored, has_name
from .table import Column, Table, is_number
from .textfiles import text_sheet
from .workbooks import SIGNATURES, workbook_sheets

LARGEST_FILE = 256 * 2**20
MOST_ROWS, MOST_CELLS = 3_000_000, 20_000_000
"""An analysis of a table at both limits takes about 3.5 GB."""
_LONG_FILE = 2**20
_CELLS_AT_ONCE = 100_000


def read_table(
    data: Any, role: str, name: str, sheet: str | None, encoding: str | None, progress: Progress
) -> Table:
    """The table with the column `name`. `role` is "" for the data, and else "test" or "new"."""
    if not isinstance(data, str | os.PathLike):
        table = frame_table(data, f"the {role} data" if role else "the data")
        _check_size(len(table), len(table.columns), table.origin)
        return table
    with Path(data).open("rb") as file:
        content = file.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise ValueError(f"{data} is larger than the limit of {LARGEST_FILE // 2**20} MB")
    progress.say(f"reading {data}", is_long=len(content) > _LONG_FILE)
    origin = Origin(str(Path(data)), hashlib.sha256(content).hexdigest())
    if content.startswith(SIGNATURES):
        with workbook_sheets(content, origin) as sheets:
            return _table(*_locate(sheets, origin, role, name, sheet))
    if sheet is not None:
        raise ValueError(f"{data} is a text file, so it has no sheet {sheet!r}")
    _check_size(content.count(b"\n") - TOP_ROWS, 1, origin)  # Sooner than by reading them all.
    return _table(*_locate([text_sheet(content, origin, name, encoding)], origin, role, name, None))


def _check_size(rows: int, columns: int, origin: Origin) -> None:
    if rows > MOST_ROWS:
        raise ValueError(f"{origin.source} has more than the limit of {MOST_ROWS:,} rows")
    if rows * columns > MOST_CELLS:
        raise ValueError(f"{origin.source} has more than the limit of {MOST_CELLS:,} cells")


def _locate(
    sheets: list[Sheet], origin: Origin, role: str, name: str, wanted: str | None
) -> tuple[Sheet, int]:
    """The sheet, and the header's place among its top rows."""
    if not (sheets := [sheet for sheet in sheets if sheet.top]):
        raise ValueError(f"{origin.source} is empty")
    if wanted is not None:
        names = ", ".join(repr(sheet.origin.sheet) for sheet in sheets)
        key = wanted.strip().casefold()
        if not (sheets := [s for s in sheets if str(s.origin.sheet).strip().casefold() == key]):
            raise ValueError(f"{origin.source} has no sheet {wanted!r}. Its sheets are {names}")
    found = [(sheet, at) for sheet in sheets if (at := _header_with(name, sheet)) is not None]
    if len(found) > 1:
        names = ", ".join(repr(sheet.origin.sheet) for sheet, _ in found)
        raise ValueError(
            f"{origin.source}: the sheets {names} all have a column {name!r}. "
            f"Choose one with {option(f'{role}_sheet' if role else 'sheet')}"
        )
    if found:
        return found[0]
    # The caller will miss the column, and list the names in the likeliest header.
    largest = max(sheets, key=lambda sheet: len(sheet.top))
    usual = _width(largest.top[len(largest.top) // 2])
    merits = [
        (_width(row) >= usual - 1 and not _is_comment(row), _words(row)) for row in largest.top
    ]
    return largest, merits.index(max(merits))


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith(("# ", "% "))


def _width(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _words(row: Row) -> int:
    return _width(row) - sum(map(is_number, row.cells))


def _header_with(name: str, sheet: Sheet) -> int | None:
    """The row of most words with that name. A title, a comment or a label may have it too."""
    top = sheet.top
    named = [at for at, row in enumerate(top) if has_name(row, name)]
    if not named:
        return None
    at = max(named, key=lambda i: (_width(top[i]) > 1, top[i].cells[0] != "#", _words(top[i])))
    width, words = _width(top[at]), _words(top[at])
    is_below_a_header = any(_width(row) >= width and _words(row) > words for row in top[:at])
    return None if words < width and is_below_a_header else at


def _names(sheet: Sheet, at: int) -> list[str]:
    """The header's cells, with an empty one for each column that it does not cover."""
    header, below = sheet.top[at], sheet.top[at + 1 :]
    names = list(header.cells)
    if sheet.origin.separator is None:
        while not names[-1]:
            names.pop()
        while any(any(row.cells[len(names) : len(names) + 1]) for row in below):
            names.append("")
        return names
    longer = [row.cells for row in below if len(row.cells) == len(names) + 1]
    first = [cells[0] for cells in longer]
    has_row_names = (
        len(longer) > max(1, 0.9 * len(below) - 2)
        and len(set(first)) == len(first)
        and (all(map(str.isdecimal, first)) or not any(map(is_number, first)))
        and not ID_NAME.fullmatch(names[0])
    )
    if not has_row_names:
        return names
    # R writes no name above its row names. But a decimal comma or a separator at each row's end
    # adds a cell too, so it takes R's quotes, or names in order and a last cell, to be sure.
    is_counted = first == [str(count) for count in range(1, len(first) + 1)]
    is_named = is_counted or not first[0].isdecimal()
    if sheet.origin.quotes_row_numbers or (is_named and any(cells[-1] for cells in longer)):
        return ["", *names]
    if not is_named:
        return names
    raise ValueError(
        f"{sheet.origin.source}: each row has one cell more than the header, row {header.number}. "
        "If the first is the row's name, begin the header with a separator; if not, end it with one"
    )


def _table(sheet: Sheet, at: int) -> Table:
    """A block of rows at a time, so that few cells are Python objects at once."""
    origin, names = sheet.origin, _names(sheet, at)
    width, rows = len(names), sheet.rows(at + 1)
    blocks, stored, numbers, lengths, count = [], [], [], [], 0
    while block := list(islice(rows, _CELLS_AT_ONCE // width + 1)):
        count += len(block)
        _check_size(count, width, origin)
        grid = [c if len(c) == width else (c + [""] * width)[:width] for _, c in block]
        blocks.append(np.array(grid, TEXT))
        numbers.append(np.array([row.number for row in block]))
        if origin.separator is None:
            stored.append([[isinstance(cell, Stored) for cell in cells] for cells in grid])
            lengths.append(np.full(len(block), width))
        else:
            sizes = [len(c) if len(c) <= width or any(c[width:]) else width for _, c in block]
            lengths.append(np.array(sizes))
    if not blocks:
        raise ValueError(f"{origin.source} has no rows below its header")
    is_stored = np.concatenate(stored) if stored else np.broadcast_to(False, (count, width))
    columns = []
    for place, name in enumerate(names):
        cells = np.concatenate([block[:, place] for block in blocks])
        if name or (cells != "").any():
            title = one_line(name) or f"column {place + 1}"
            columns.append(Column(title, place, cells, is_stored[:, place], bool(name)))
    header = Row(sheet.top[at].number, names)
    return Table(origin, header, columns, np.concatenate(numbers), np.concatenate(lengths), at)
