"""The verdict at the user's tolerances, and the ladder of errors that puts it in proportion."""

from collections.abc import Iterator

import numpy as np

from ..._views.display import Grid, down, text, up
from ...results import Check
from ..naming import option
from ..questions.answer import is_sizeable
from ..questions.ladder import CONFIDENCE, Ladder
from .phrases import Block, Losses, listed, percent

_STATES = {"holds": "holds", "fails": "fails", "undecided": "is undecided"}
_OUTCOMES = {"holds": "proved to be met", "fails": "missed", "undecided": "undecided"}


class VerdictWords:
    def __init__(self, ladder: Ladder) -> None:
        self.ladder, self.answer, self.experiment = ladder, ladder.answer, ladder.experiment
        self.losses, self.risk = Losses(ladder.answer), ladder.experiment.risk

    def headline(self) -> str:
        state = _STATES[self.ladder.verdict or "undecided"]
        if self.risk is None:
            return f"The requirement {state} at your tolerances"
        return f"The requirement {state} at a risk of {percent(self.risk)}"

    def in_short(self) -> Iterator[str]:
        """It takes no more work than the verdict did."""
        if self.risk is not None:
            yield self._chance()
        elif self.answer.gate is not None:
            yield self._worst_case(self.answer.gate)

    def in_full(self) -> Iterator[Block]:
        header = ["errors", self.losses.short_name, f"required: {self.losses.required}"]
        yield Grid(header, list(self._rungs()))
        yield self._meaning() if self.risk is None else self._chance()
        if (check := self.answer.check) is not None:
            yield self._worst_case(check)
        if self.ladder.failures:
            yield self._failures()

    def _failures(self) -> str:
        """Which single inputs may fail."""
        verdicts = {name: check.verdict for name, check in self.ladder.failures.items()}
        safe, unsafe, open_ = (
            [name for name in verdicts if verdicts[name] == verdict] for verdict in _STATES
        )
        doubt = f" For {listed(open_)} it is undecided." * bool(open_)
        if not safe:
            return f"No input is proved safe to fail, even alone.{doubt}"
        if len(safe) < len(unsafe):
            return f"Only these inputs may fail, one at a time: {listed(safe)}.{doubt}"
        exceptions = f", except {listed(unsafe + open_)}" * bool(unsafe + open_)
        return f"Any one input may fail{exceptions}.{doubt}"

    def _rungs(self) -> Iterator[tuple[str, str, str]]:
        answer, experiment = self.answer, self.experiment
        is_met = answer.as_given <= answer.required_error.hi
        yield "none: the data as given", self.losses.about(answer.as_given), _met(is_met)
        if not experiment.noises:
            yield self._random("random" + ", within the tolerances" * bool(experiment.allowances))
        if answer.check is not None and self.ladder.new_readings is not None:
            name = "the worst wrong labels"
            if experiment.allowances or experiment.settings.failed:
                name = "the worst in new readings"
                name += " and wrong labels" * bool(experiment.settings.wrong_labels)
            yield self._worst(name, self.ladder.new_readings)
            if experiment.moves_training_rows:
                yield self._worst("the worst in every cell", answer.check)
        if experiment.noises:
            yield self._random("noise" + ", on top of the worst" * (answer.check is not None))

    def _random(self, name: str) -> tuple[str, str, str]:
        risk, draws = self.ladder.random, self.ladder.draws
        outcome = f"missed in {risk.missed:,} of {draws:,} draws"
        if risk.met == draws:
            outcome = f"met in all {draws:,} draws"
        elif not risk.missed:
            outcome = f"met in {risk.met:,} of {draws:,} draws"
        ends = map(self.losses.about, (risk.losses.lo.min(), risk.losses.hi.max()))
        return name, " to ".join(dict.fromkeys(ends)), outcome

    def _worst(self, name: str, check: Check) -> tuple[str, str, str]:
        """The true worst case lies between the worst data found and the bound."""
        losses, bound = self.losses, check.bound.hi
        figure = f"at most {losses.at_most(bound, losses.digits_beside_required(bound))}"
        if check.witness is not None:
            found = check.witness.loss
            figure = (
                f"{losses.at_least(found, losses.digits_beside_required(found))} to {figure[8:]}"
            )
        return name, figure, _OUTCOMES[check.verdict]

    def _probability(self) -> str:
        probability = self.ladder.random.probability
        most = percent(up(probability.hi, 2))
        size = (
            f"{percent(down(probability.lo, 2))} to {most}" if probability.lo else f"at most {most}"
        )
        return f"{size}, with {percent(CONFIDENCE)} confidence"

    @property
    def _distribution(self) -> str:
        if self.experiment.allowances:
            return "each error to be independent, and uniform within its tolerance"
        return "every choice of the faults to be equally likely"

    def _meaning(self) -> str:
        """One sentence on what the ladder means, and what it takes random errors to be."""
        answer, verdict, risk = self.answer, self.ladder.verdict, self.ladder.random
        if verdict == "holds":
            return "No errors within your tolerances can break it, however they combine."
        assumed = f"That takes {self._distribution}."
        if answer.as_given > answer.required_error.hi:
            return "The model misses it on the data as given, so better sensors will not help."
        if risk.missed:
            return (
                "Errors need not conspire to break it: the chance that random ones do is "
                f"{self._probability()}. {assumed}"
            )
        new = self.ladder.new_readings
        needs_all = new is not None and new.verdict == "holds"
        return (
            f"It {'fails' if verdict == 'fails' else 'can fail'} only if the errors conspire"
            f"{', in the training rows too' * needs_all}: "
            f"{'all' if risk.met == self.ladder.draws else f'{risk.met:,} of'} "
            f"{self.ladder.draws:,} random draws met it, so the chance of missing it is "
            f"{self._probability()}. {assumed}"
        )

    def _chance(self) -> str:
        experiment, risk, losses = self.experiment, self.ladder.random, self.losses
        assumed = self._distribution
        if experiment.noises:
            assumed = "the noise in new readings to be normal and independent"
            assumed += ", and all other errors to be at their worst" * (
                self.answer.check is not None
            )
        cure = ""
        if self.ladder.verdict == "undecided":
            undecided = self.ladder.draws - risk.met - risk.missed
            cure = f" In {undecided:,} draws the worst case was left open." * (undecided > 0)
            enough = percent(up(risk.probability.hi, 2))
            cure += f" If you can accept that chance, pass {option('risk', enough)}"
        # Each draw is narrowed only on the side that settles it.
        usual = f"at most {losses.at_most(float(np.median(risk.losses.hi)))}"
        if risk.missed > risk.met:
            usual = f"at least {losses.at_least(float(np.median(risk.losses.lo)))}"
        return (
            f"The chance that the {losses.name} exceeds {losses.required} is "
            f"{self._probability()}; in half of the draws it is {usual}. "
            f"That takes {assumed}.{cure}"
        )

    def _worst_case(self, check: Check) -> str:
        answer, losses, witness = self.answer, self.losses, check.witness
        bound = losses.at_most(check.bound.hi, losses.digits_beside_required(check.bound.hi))
        if witness is None:
            whatever = "Wherever the values lie within the tolerances"
            whatever = whatever if self.experiment.allowances else "Wherever the faults are"
            return (
                f"{whatever}, the {losses.name} is proved to be at most {bound}. "
                f"The requirement is {losses.required}."
            )
        found = losses.at_least(witness.loss, losses.digits_beside_required(witness.loss))
        within = " within the tolerances" * bool(self.experiment.allowances)
        if check.verdict == "fails":
            ceiling = f" None can take it above {bound}." * check.bound.is_common
            return (
                f"With every error chosen to do harm, there are data{within} on which "
                f"the {losses.name} is {found}, above the required {losses.required}."
                f"{ceiling}{''.join(self._about(check))}"
            )
        ways = [f"{option('max_error', bound)} if you can accept that"]
        if answer.robustness and is_sizeable(answer.robustness) and self.experiment.allowances:
            ways.insert(0, f"tolerances {text(down(answer.robustness))} times as wide")
        if self.experiment.moves_training_rows:
            ways.append(f"{option('uncertain', 'new')} if the training rows are exact")
        if answer.study.bounds != "tight":
            ways.append(f"{option('bounds', 'tight')} for a narrower proof")
        elif (effort := 10 * self.experiment.settings.effort or 1) <= 1000:
            ways.append(f"{option('effort', effort)} for a longer search")
        return (
            f"On the worst data found{within} the {losses.name} is {found}, which "
            f"meets the required {losses.required}, but the proof only shows that it is at most "
            f"{bound}. Try {', or '.join(ways)}."
        )

    def _about(self, check: Check) -> Iterator[str]:
        """What a reader should know of the data that break the requirement."""
        witness, train = check.witness, self.experiment.dataset.train
        assert witness is not None
        if witness.failed:
            yield f" The inputs that have failed in those data: {listed(witness.failed)}."
        if witness.wrong_labels:
            rows = train.table.numbers[train.kept[witness.wrong_labels]]
            yield f" Check these labels first, since they do most harm: rows {listed(rows, 10)}."
        if changed := witness.sign_changes:
            columns = {column.name: column for column in self.experiment.dataset.measured}
            column = columns.get(str(changed[0]), train.target)
            limits = "[0,]" if np.nanmin(train.numbers[column].lo) >= 0 else "[,0]"
            yield (
                f" In those data some values change sign, in {listed(changed, 5)}. If they cannot, "
                f"give their limits, as in {option('within', {column.name: limits})}"
            )


def _met(is_met: bool) -> str:
    return "met" if is_met else "missed"
