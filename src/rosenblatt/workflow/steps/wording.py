"""The step table in words and figures: the exercise, a line for each visit, and the notes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rosenblatt.messages import counted, printable, quoted
from rosenblatt.models.classic import ClassicPerceptron
from rosenblatt.training.linear.cycles import Cycle
from rosenblatt.workflow.line import describe_line, figure
from rosenblatt.workflow.steps.visits import Visits

ANSWERS = ("score", "prediction", "Δw", "Δb", "w", "b")
NEAR_ZERO = "* marks a score within rounding of 0, where arithmetic by hand may take the other branch."
NEAR_TIE = "* marks scores within rounding of a tie for the lead, where arithmetic by hand may differ."
_FIRING = {
    "negative": "s > 0 predicts {positive}, and otherwise {negative}, so a tie (s = 0) predicts {negative}.",
    "positive": "s ≥ 0 predicts {positive}, and otherwise {negative}, so a tie (s = 0) predicts {positive}.",
    "mistake": "s > 0 predicts {positive}, and s < 0 predicts {negative}. A tie (s = 0) is always a mistake.",
}


@dataclass(frozen=True)
class Wording:
    """A vector is cut short after `most_entries`."""

    model: ClassicPerceptron
    features: Sequence[str]
    classes: Sequence[str]
    most_entries: int | None = None

    @property
    def header(self) -> list[str]:
        return ["step", "epoch", "row", "x", "label", *["class"] * (len(self.classes) > 2), *ANSWERS]

    def exercise(self, weighted: bool) -> list[str]:
        """All that it takes to fill in the table by hand."""
        model = self.model
        starts = [
            f"w = {self._vector(coef)} and b = {self._figure(bias)}"
            for coef, bias in zip(model.coef_init_, model.intercept_init_, strict=True)
        ]
        if len(set(starts)) > 1:
            starts = [f"{own} for {quoted(name)}" for own, name in zip(starts, self.classes, strict=True)]
        sides = ("the rest", "the class") if len(self.classes) > 2 else map(quoted, self.classes)
        negative, positive = sides
        change = "Δw = ±η·x and Δb = ±η" if model.fit_intercept else "b stays as it is, and Δw = ±η·x"
        firing = _FIRING[model.ties].format(negative=negative, positive=positive)
        signs = f"plus for a row of {positive}, and minus for one of {negative}"
        if self._is_argmax:
            first = "the first other than the row's own" if model.ties == "mistake" else "the first"
            firing = f"The class with the highest is predicted, and of equal ones {first}."
            signs = "plus for the row's own class, and minus for the predicted one"
        return [
            f"Start from {'; '.join(dict.fromkeys(starts))}, with the step η = {figure(model.eta0)}.",
            f"The score is s = w·x + b. {firing}",
            f"On a mistake, {change}: {signs}."
            + " η is multiplied by the weights of the row and its class." * weighted,
        ]

    @property
    def _is_argmax(self) -> bool:
        return self.model.multiclass == "argmax" and len(self.classes) > 2

    def rows(self, visits: Visits, blank: bool = False) -> Iterator[list[str]]:
        names, sides = self.classes, side_names(self.classes)
        undecided = (visits.score == 0) & (self.model.ties == "mistake" and not self._is_argmax)
        for i in range(len(visits.score)):
            cells = [visits.number[i], visits.epoch[i], visits.row[i] + 1, self._vector(visits.x[i])]
            cells += [names[visits.label[i]], *[names[visits.problem[i]]] * (len(names) > 2)]
            if blank:
                cells += [""] * len(ANSWERS)
            else:
                mark = " (tie)" if self.model.exact_ else "*"
                cells.append(self._figure(visits.score[i]) + mark * bool(visits.near_zero[i]))
                cells.append("neither" if undecided[i] else sides[visits.side[i]])
                for own in (visits.change[i], visits.weights[i]):
                    cells += [self._vector(own[:-1]), self._figure(own[-1])]
            yield [*map(printable, cells)]

    def key(self, near_zero: bool) -> list[str]:
        """What the columns and marks mean."""
        x = printable(self._vector(self.features, str))
        marks = [NEAR_TIE if self._is_argmax else NEAR_ZERO] * (near_zero and not self.model.exact_)
        return [f"x is {x}. w and b are as they stand after the step.", *marks]

    def result(self, cycle: Cycle | None) -> list[str]:
        model = self.model
        ending = "had no mistake" if model.stop_reason_ == "clean_epoch" else "still had mistakes"
        pocket = " The pocket keeps the best weights on the way." * model.pocket
        pocket += " The model is the mean of the weights after each step." * model.average
        line = describe_line(model, self.features, self.classes)
        made = f"The run made {counted(model.n_updates_, 'update')}, and epoch {model.n_iter_:,} {ending}."
        repeats = f" {cycle}" if cycle else ""
        return [made + repeats + pocket, *(printable(each.strip()) for each in line)]

    def _figure(self, value: float) -> str:
        return figure(value, self.model.exact_)

    def _vector(self, values: Any, write: Callable[[Any], str] | None = None) -> str:
        shown = values[: self.most_entries]
        return f"({', '.join(map(write or self._figure, shown))}{', …' * (len(shown) < len(values))})"


def side_names(classes: Sequence[str]) -> list[str]:
    """The negative and the positive side of each problem in turn."""
    return [*classes] if len(classes) == 2 else [each for name in classes for each in (f"not {name}", name)]
