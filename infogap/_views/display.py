"""Figures, tables and plots for people. A guaranteed figure is rounded to its safe side."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from html import escape
from typing import Any, NamedTuple

from knn.canvas import pyplot


def _rounded(value: float | Decimal, digits: int, rounding: str) -> Decimal:
    return Context(prec=digits, rounding=rounding).plus(Decimal(value))


def down(value: float | Decimal, digits: int = 3) -> Decimal:
    return _rounded(value, digits, ROUND_FLOOR)


def up(value: float | Decimal, digits: int = 3) -> Decimal:
    return _rounded(value, digits, ROUND_CEILING)


def near(value: float | Decimal, digits: int = 3) -> Decimal:
    return _rounded(value, digits, ROUND_HALF_EVEN)


def text(number: Decimal) -> str:
    """Every digit of the number, with an exponent only if it is very large or small."""
    if not number:
        return "0"
    if number.is_infinite():
        return str(number).replace("Infinity", "∞")
    shortest = number.normalize(Context(prec=len(number.as_tuple().digits)))
    return format(shortest, "f" if -7 < number.adjusted() < 12 else "e")


def span(interval: Any, digits: int = 4) -> str:
    """
    >>> from interval import Interval
    >>> span(Interval(1, 2) / 3)
    '0.3333 to 0.6667'
    """
    lo, hi = text(down(interval.lo, digits)), text(up(interval.hi, digits))
    return lo if lo == hi else f"{lo} to {hi}"


class Grid(NamedTuple):
    """A table of text. The first column names the rows, and the others hold figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def as_text(self) -> str:
        lines = [self.header, *self.rows]
        first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        return "\n".join(
            "   ".join(["  " + name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
            for name, *cells in lines
        )

    def as_html(self) -> str:
        def line(cells: Sequence[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        head, body = line(self.header, "th"), "\n".join(line(row, "td") for row in self.rows)
        table = f"<table><thead>{head}</thead><tbody>\n{body}</tbody></table>"
        return f'<div style="overflow-x: auto">{table}</div>'


def svg(draw: Callable[[Any], Any]) -> str:
    """What `draw` puts on new axes, as an element of a page. Empty without Matplotlib."""
    try:
        plt = pyplot()
    except ImportError:
        return ""
    figure, picture = plt.Figure(figsize=(5, 3.5), layout="constrained"), io.StringIO()
    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), warnings.catch_warnings():
        # Text stays text, and the browser has fonts for the scripts that Matplotlib lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw(figure.subplots())
        blank = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(picture, format="svg", metadata=blank)
    element = picture.getvalue().partition("<svg")[2]
    # Matplotlib names its groups alike in every picture, and a page's ids must differ.
    return '<svg style="max-width: 100%; height: auto"' + re.sub(r'<g id="\w[\w.]*"', "<g", element)
