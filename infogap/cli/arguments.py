"""The grammar of the `infogap` command, and its help. Most flags are the fields of `Settings`."""

import argparse
import re
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__
from ..analysis.naming import flag
from ..analysis.questions.settings import Limits, Model, Number, Settings, Sizes, meanings
from ..analysis.reading.choices import Markers, Names, Source, words_in

_ANALYZE = """\
Are your measurements good enough for a k-nearest-neighbour model? If not, how
much error can it stand, and which rows and columns make it fragile?
"""

_ANALYZE_EXAMPLES = """\
examples:
  infogap analyze data.csv --target power
  infogap analyze data.xlsx --target power --tolerance wind=0.5 flow=5% \\
      --max-error 20 --check --report power.html

At the horizon of uncertainty alpha, each value may be off by alpha times its
tolerance, or without tolerances, by alpha times its column's range.
A cell may be an interval: [1.2, 1.4], 1.3±0.1 or 1.3+/-0.1.
"""

_PREDICT = """\
Print new rows as CSV, with all that the model could answer within the
tolerances: lower and upper, or labels.
"""

_PREDICT_EXAMPLES = """\
example:
  infogap predict data.csv --target power --new today.csv --tolerance wind=0.5 \\
      --coverage 0.9
"""

_SECTIONS = {
    "data": "data",
    "model": "model",
    "tolerance": "errors in the data",
    "max_error": "question",
    "bounds": "work",
}
"""The field at which each section of the help begins."""

_SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend"}
_FORM_OF_TYPE: dict[object, dict[str, Any]] = {
    bool: {"action": "store_true"},
    int: {"type": int, "metavar": "N"},
    int | None: {"type": int, "metavar": "N"},
    float: {"type": float, "metavar": "X"},
    Number | None: {"metavar": "X"},
    Source | None: {"metavar": "FILE"},
    Model: {"metavar": "FILE"},
    Limits | None: {**_SEVERAL, "metavar": "NAME=[LO,HI]"},
    Names: {**_SEVERAL, "metavar": "NAME"},
    Markers: {**_SEVERAL, "metavar": "[NAME=]VALUE"},
    Sizes | None: {**_SEVERAL, "metavar": "NAME=SIZE"},
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"infogap: {message} (see '{self.prog} --help')\n")


def parser() -> argparse.ArgumentParser:
    infogap = _Parser(
        prog="infogap",
        description="How much error in the data can a k-nearest-neighbour model stand?",
    )
    infogap.add_argument("--version", action="version", version=f"infogap-knn {__version__}")
    commands = infogap.add_subparsers(
        title="commands", dest="command", metavar="COMMAND", required=True
    )

    def command(name: str, usage: str, **texts: Any) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            usage=f"%(prog)s DATA --target NAME {usage}[options]",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            argument_default=argparse.SUPPRESS,  # The defaults are the library's.
            **texts,
        )

    about = "decide whether a model of your own data stands their errors"
    analyze = command("analyze", "", help=about, description=_ANALYZE, epilog=_ANALYZE_EXAMPLES)
    _add_settings(analyze, without=None)
    _add_output(analyze)
    about, usage = "bound a model's answers for new rows", "--new FILE "
    predict = command("predict", usage, help=about, description=_PREDICT, epilog=_PREDICT_EXAMPLES)
    _add_settings(predict, without="question")
    _add_new_rows(predict)
    about = "reproduce the experiments of Pluciński's paper"
    paper = commands.add_parser("paper", help=about, description=about)
    paper.add_argument("--out", type=Path, metavar="DIR", help="also draw its figures, into DIR")
    return infogap


def _add_settings(command: argparse.ArgumentParser, without: str | None) -> None:
    for field in fields(Settings):
        if field.name in _SECTIONS:
            title = _SECTIONS[field.name]
            add = command.add_argument_group(title).add_argument
        if field.name == "data":
            add("data", metavar="DATA", help=_help(field))
        elif title != without and field.name not in ("n_jobs", "progress"):
            flags = dict.fromkeys([flag(field.name), f"--{field.name.replace('_', '-')}"])
            form = _FORM_OF_TYPE.get(field.type, {"metavar": "NAME"})
            form = {"choices": words} if (words := words_in(field.type)) else form
            add(*flags, **form, required=field.name == "target", help=_help(field))
    # Unlike the library, the command shows its progress and uses every core, unless told not to.
    add("--quiet", action="store_true", help="Show no progress.")
    add("--jobs", type=int, metavar="N", help="Threads. By default there is one for each core.")


def _help(field: Field[Any]) -> str:
    """The field's own text, in which another field's name becomes its flag."""
    text = meanings().get(field.name, "")
    text = re.sub(
        r"`(\w+)`", lambda name: flag(name[1]) if name[1] in meanings() else name[1], text
    )
    return text.replace("`", "").replace("%", "%%")


def _add_output(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("output").add_argument
    add(
        "--check",
        action="store_true",
        help="Give only the verdict, and exit with 0 if the requirement holds at the tolerances, "
        "3 if it fails, and 4 if it is undecided.",
    )
    add("--json", action="store_true", help="Print only JSON.")
    add("--report", type=Path, metavar="FILE.html", help="Also write a self-contained page.")
    add("--rows", type=Path, metavar="FILE.csv", help="Also write each row's bounds.")
    about = "Also write data that break the requirement."
    add("--witness", type=Path, metavar="FILE.csv", help=about)


def _add_new_rows(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("new rows").add_argument
    add("--new", required=True, metavar="FILE", help="The rows to predict.")
    add("--new-sheet", metavar="NAME", help="Its sheet, if several have the inputs.")
    add(
        "--coverage",
        metavar="P",
        help="Widen the bounds to hold the true value with this probability, if new rows are drawn "
        "like those of --test. Without that file, a quarter of DATA is held out.",
    )
    add("--out", type=Path, metavar="FILE.csv", help="Write the rows there, and do not print them.")
