"""The visible sheets of an .xlsx workbook, with each cell as the sheet shows it."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from decimal import Decimal
from functools import cache
from typing import Any
from zipfile import ZipFile

from ..._quiet import quietly
from .sheets import Sheet, Stored
from .table import Origin

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""Those of a zip archive, and of Microsoft's older container."""
UNCOMPUTED = "=…"
"""Stands for a formula whose value was never saved."""
LARGEST_UNPACKED = 2**30
"""Bytes. A table of a million rows and ten columns takes less than half of it."""

# openpyxl streams a sheet's cells, but tells of these only if it holds them all in memory.
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row(?=[^>]*\shidden="(?:1|true)")[^>]*\sr="(\d+)"')
_MERGE = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]+\d+:[A-Z]+\d+)"')
_FORMULA = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v>(0?)</v>)?</c>'
)
"""One without a value, or with a 0, which some programs write in place of a value."""
_DATE_FORMAT = re.compile(r"yy|mm|dd|ss", re.IGNORECASE)
_LITERAL_TEXT = re.compile(r'"[^"]*"|[\\_*].')


@contextmanager
def workbook_sheets(content: bytes, origin: Origin) -> Iterator[list[Sheet]]:
    """Their rows must be read inside the block."""
    with quietly():  # It warns of styles and extensions that it skips.
        with _refusing(origin), redirect_stdout(None):  # It prints which styles it misses.
            sheets = list(_sheets(content, origin))
        yield sheets


@contextmanager
def _refusing(origin: Origin) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A damaged file raises whatever its first bad part leads to.
        if isinstance(error, MemoryError) or str(error).startswith(origin.source):
            raise
        raise ValueError(
            f"{origin.source} is not a workbook that can be read ({error}). Save it as .xlsx "
            "without a password, or as CSV"
        ) from None


def _sheets(content: bytes, origin: Origin) -> Iterator[Sheet]:
    from openpyxl.reader.excel import ExcelReader  # Text files need not wait for it.

    if not content.startswith(SIGNATURES[0]):
        raise _other_format(origin, "an Excel 97-2003 workbook (.xls), or has a password")
    archive = ZipFile(io.BytesIO(content))
    if sum(part.file_size for part in archive.infolist()) > LARGEST_UNPACKED:
        raise ValueError(f"{origin.source} unpacks to more than the limit of 1 GB")
    _check_format(archive, origin)
    reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    reader.read()
    paths = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
    awaits_computing = b'fullCalcOnLoad="1"' in archive.read(reader.parser.workbook_part_name)
    for cells in reader.wb.worksheets:
        if cells.sheet_state == "visible":
            markup = archive.read(paths[cells.title])
            hidden = list(map(int, _HIDDEN_ROW.findall(markup))) if b"hidden=" in markup else []
            merges = _MERGE.findall(markup, max(markup.rfind(b"sheetData>"), 0))
            formulas = _FORMULA.findall(markup) if b"<f" in markup else []
            uncomputed = {at.decode() for at, zero in formulas if awaits_computing or not zero}
            own = replace(origin, sheet=cells.title, hidden_rows=hidden)
            rows = _rows(cells, [merge.decode() for merge in merges], uncomputed, own)
            yield Sheet(own, rows, (0, markup.count(b"</v>")))


def _check_format(archive: ZipFile, origin: Origin) -> None:
    parts = set(archive.namelist())
    if "content.xml" in parts:
        raise _other_format(origin, "an OpenDocument spreadsheet (.ods)")
    if "xl/workbook.bin" in parts:
        raise _other_format(origin, "a binary workbook (.xlsb)")
    if "[Content_Types].xml" not in parts:
        raise ValueError(f"{origin.source} is a zip archive: unpack it, and name the table in it")
    if "xl/workbook.xml" in parts and b"purl.oclc.org/ooxml" in archive.read("xl/workbook.xml"):
        raise _other_format(origin, "a Strict Open XML workbook")


def _other_format(origin: Origin, kind: str) -> ValueError:
    return ValueError(
        f"{origin.source} is {kind}. Save it as an ordinary .xlsx workbook, or as CSV"
    )


def _rows(
    sheet: Any, merges: list[str], uncomputed: set[str], origin: Origin
) -> Iterator[list[str]]:
    """What a merged cell says stands in each of its rows, and if it is a number, in each cell."""
    from openpyxl.utils import range_boundaries

    starting = defaultdict(list)
    for left, top, right, bottom in map(range_boundaries, merges):
        starting[top].append((left - 1, right, bottom))
    spreading: list[tuple[int, int, int, str]] = []
    sheet.reset_dimensions()  # Otherwise one far cell would widen every row.
    with _refusing(origin):
        for number, row in enumerate(sheet.iter_rows(), 1):
            cells = [_shown(cell, uncomputed) for cell in row]
            spreading = [merge for merge in spreading if merge[2] >= number]
            spreading += [
                (*at, cells[at[0]]) for at in starting.pop(number, ()) if at[0] < len(row)
            ]
            for left, right, _, text in spreading:
                stop = right if isinstance(text, Stored) else left + 1
                cells += [""] * (stop - len(cells))
                cells[left:stop] = [text] * (stop - left)
            yield cells


def _shown(cell: Any, uncomputed: set[str]) -> str:
    value = cell.value
    if not value and uncomputed and getattr(cell, "coordinate", None) in uncomputed:
        return UNCOMPUTED
    if value == "#VALUE!" and _DATE_FORMAT.search(_LITERAL_TEXT.sub("", cell.number_format)):
        return "an impossible date"  # openpyxl makes an error of it, which would count as missing.
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value).strip()
    if _is_percent(cell.number_format):  # A CSV file of the same sheet would say 46%, not 0.46.
        # Decimal's arithmetic would round to the caller's precision, but its constructor is exact.
        return Stored(format(Decimal(f"{Decimal(repr(value)):f}e2"), "f") + "%")
    return Stored(repr(value).removesuffix(".0"))


@cache
def _is_percent(number_format: str) -> bool:
    """A format such as `[<0.01]0.0%;0.00` shows only some values so. Those are read as stored."""
    plain = _LITERAL_TEXT.sub("", number_format)
    sections = plain.split(";")
    return all("%" in part for part in (sections if re.search(r"\[[<>=]", plain) else sections[:1]))
