"""The `Analysis` that `analyze` returns."""

import os
import textwrap
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from .._views.display import Grid
from .._witness.witness import Witness
from ..results import Curve, Risk, RobustK, Verdict
from ..study import Study
from .questions.advice import Advice, advice_on
from .questions.answer import Answer
from .questions.diagnosis import Diagnosis
from .questions.ladder import Ladder
from .report import exports, notes, page
from .report.details import Details
from .report.findings import Findings
from .report.opening import Opening
from .report.saving import Kind, check_destination, replace_file

_LINE = 88


class Analysis:
    """What `analyze` finds. It prints as the command's answer, and a notebook shows its report.

    Only the verdict is worked out at once. Each other finding waits until it is asked for.

    Attributes
    ----------
    verdict : {"holds", "fails", "undecided"} or None
        Whether the requirement holds at the tolerances as given. "holds" is proved, and "fails"
        is shown by `witness`. With `noise` or `risk`, whether the chance of missing it is
        acceptable, with 99% confidence. None without tolerances, and with nominal bounds.
    k : int
        The number of neighbours.
    study : Study
        It takes further questions about the same model, rows and uncertainty.
    """

    def __init__(self, answer: Answer, inputs: list[Any]) -> None:
        self._answer, self._found, self._inputs = answer, Diagnosis(answer), inputs
        self._ladder = Ladder(answer)
        self._opening, self._details = Opening(self._ladder), Details(self._found)
        self.verdict: Verdict | None = self._ladder.verdict
        self.k: int = answer.experiment.k
        self.study: Study = answer.study

    @property
    def robustness(self) -> float | None:
        """α̂: the requirement is proved for all data within this α. None if not even α = 0 is."""
        return self._answer.robustness

    @property
    def broken_at(self) -> float | None:
        """The least α at which data were found that break the requirement, if any were."""
        return self._answer.broken_at

    @property
    def witness(self) -> Witness | None:
        """Such data: within the tolerances if the verdict is "fails", else at `broken_at`."""
        return self._answer.witness

    @property
    def has_witness(self) -> bool:
        """Whether the verdict itself came with data that break the requirement."""
        return self.verdict == "fails" and self._answer.experiment.risk is None

    @property
    def risk(self) -> Risk | None:
        """The chance that random errors break the requirement. None without a verdict."""
        return None if self.verdict is None else self._ladder.random

    @property
    def opportuneness(self) -> float | None:
        """β̂. None if no α allows the windfall, or if none was asked for."""
        return self._answer.opportuneness

    @property
    def curve(self) -> Curve:
        """The bounds at a few α, from 0 to past the robustness."""
        return self._answer.curve

    @property
    def most_robust_k(self) -> RobustK:
        """The k with the largest robustness, and each k's bounds just past that."""
        return self._found.best_k.scan

    @cached_property
    def _advice(self) -> Advice | None:
        return advice_on(self._ladder) if self._answer.experiment.settings.advise else None

    def summary(self) -> str:
        """What ``--check`` prints: the verdict, and what was left out of the data."""
        return "\n\n".join(map(as_text, self._opening.in_short()))

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        return Findings(self._found, self._ladder).whole(self._advice)

    def to_html(self) -> str:
        """The report: a page that needs no other file, no script and no network."""
        return page.document(self._opening, self._details, self._advice)

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write the report, which needs Matplotlib.

        Like the other files, it replaces an old one only once it is complete, and never the data.

        Raises
        ------
        ValueError
            If `path` is one of the tables, or does not end in ``.html``.
        OSError
            If it cannot be written.
        """
        self._save(path, "report", lambda: [self.to_html()])

    def save_rows(self, path: str | os.PathLike[str]) -> None:
        """Write each scored row's bounds as CSV: at the tolerances, or without them at α̂.

        The columns are ``row``, ``alpha``, the target, ``lower`` and ``upper`` (or ``labels``) for
        the model's answer, and ``error_lower`` and ``error_upper``.
        """
        self._save(path, "table", lambda: exports.row_lines(self._found))

    def save_witness(self, path: str | os.PathLike[str]) -> None:
        """Write `witness` as CSV: the rows that were used, in their order and their own units.

        Where a row has other values when it is predicted than when it is a neighbour, or there is
        a test set, a last column ``set`` says "train" or "test".

        Raises
        ------
        ValueError
            If no data were found that break the requirement.
        """
        if (witness := self.witness) is None:
            raise ValueError(f"no data were found that break the requirement, so none go to {path}")
        self._save(path, "table", lambda: exports.witness_lines(self._found.experiment, witness))

    def _save(
        self, path: str | os.PathLike[str], kind: Kind, content: Callable[[], Iterable[str]]
    ) -> None:
        check_destination(Path(path), kind, self._inputs)
        replace_file(Path(path), content())

    def _repr_html_(self) -> str:
        return page.article(self._opening, self._details, self._advice)

    def __repr__(self) -> str:
        target = self._found.dataset.train.target.name
        verdict = f". Verdict: {self.verdict}" if self.verdict else ""
        return f"<Analysis of {target}, k = {self.k}. {self._opening.robustness()}{verdict}>"

    def __str__(self) -> str:
        opening, details = self._opening, self._details
        blocks = [
            f"{opening.headline()}.",
            *opening.answer_in_full(),
            *details.cautions(),
            *opening.yardsticks(),
            *details.classes(),
            *(details.advice(self._advice) if self._advice else ()),
            *notes.about_the_data(self._answer.experiment),
        ]
        if not self._answer.experiment.allowances:
            return "\n\n".join(map(as_text, blocks))
        fragility = map(as_text, [*details.best_k(), *details.fragile_in_short()])
        return "\n\n".join([*map(as_text, [*blocks, *details.curve()]), "\n".join(fragility)])


def as_text(block: str | Grid) -> str:
    if isinstance(block, Grid):
        return block.as_text()
    return textwrap.fill(block, _LINE, break_long_words=False, break_on_hyphens=False)
