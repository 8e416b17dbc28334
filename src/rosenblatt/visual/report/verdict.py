"""What `check` says of the table that a model was trained on, and how that bears on the model."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from rosenblatt.errors import InputError
from rosenblatt.messages import counted, listed, quoted
from rosenblatt.separability import Separability, UndecidedError
from rosenblatt.visual.drawing.points import Points
from rosenblatt.visual.narration import RuleSettings
from rosenblatt.visual.report.pictures import Picture, proof_picture
from rosenblatt.workflow.checking import check
from rosenblatt.workflow.checking.result import Checked, Comparison
from rosenblatt.workflow.training.summary import Training

MARGIN_SECONDS = 3.0


@dataclass(frozen=True, eq=False)
class Verdict:
    """`excuse` says why a result is missing. `left_out` is what the model saw and the check did not."""

    found: Checked | None
    through_origin: bool
    excuse: str = ""
    left_out: str = ""
    scope: str = ""  # the headline's qualification, such as "without 2 incomplete rows"
    fixed_bias: bool = False  # the model's is not 0 and did not learn, while the check's is free
    only_text: bool = False

    @property
    def by_class(self) -> list[Comparison]:
        """With more than two classes, each against the rest."""
        comparisons = self.found.comparisons if self.found else ()
        return [each for each in comparisons if each.negative is None and len(comparisons) > 1]

    @property
    def result(self) -> Separability | None:
        """On all the classes at once."""
        return self.found.verdict.result if self.found else None

    @property
    def inseparable_pair(self) -> Comparison | None:
        """Two classes that settle an undecided verdict on all, since separating all would separate them."""
        if self.found is None or self.result is not None:
            return None
        pairs = (each for each in self.found.comparisons if each.negative is not None)
        return next(
            (p for p in pairs if p.result is not None and p.result.exact and not p.result.separable), None
        )

    def brief(self, result: Separability | None) -> str:
        if result is None:
            return "Not checked" if self.only_text else "Undecided"
        if not result.exact:
            return "Too close to call"
        words = "Separable" if result.separable else "Not separable"
        return f"{words} through the origin" if self.through_origin else words

    def proof(self) -> Picture | None:
        """With two classes, a picture of the rows as they were checked."""
        if (found := self.found) is None or self.by_class:
            return None
        labels = found.verdict.is_positive.astype(int)
        return proof_picture(
            Points(found._terms.design.values, labels, found.terms, found.classes), found.result
        )


def find_verdict(
    training: Training, name: str, seconds: float, callback: Callable[[str], object] | None
) -> Verdict:
    """`name` stands for the table's source."""
    model, table = training.model, replace(training.encoded.table, source=name)
    estimator, classes = model.estimator, model.labels.names
    learns_bias = RuleSettings.of(estimator).fit_intercept
    fixed_bias = not learns_bias and bool(estimator.intercept_.any())
    verdict = Verdict(None, through_origin=not (learns_bias or fixed_bias), fixed_bias=fixed_bias)
    text = [column.name for column in table.schema.columns if column.kind == "text"]
    if text and len(text) == len(table.schema.columns):
        return replace(verdict, only_text=True, excuse="The table has only free text.")
    positive = classes[1] if len(classes) == 2 else None
    ask = partial(
        check, table, positive=positive, fit_intercept=not verdict.through_origin, callback=callback
    )
    deadline, too_late = time.monotonic() + seconds, f"The time limit of {seconds:g} s ran out."
    try:
        found = ask(time_limit=seconds)
    except InputError as error:  # no verdict is no reason to lose the rest of the report
        late = isinstance(error, UndecidedError) and time.monotonic() >= deadline
        return replace(verdict, excuse=too_late if late else str(error))
    if len(found.classes) < 2:
        return replace(verdict, excuse="Only one class has complete rows, and a check uses no others.")

    incomplete = len(table.rows) - found.rows
    unchecked = [f"the free text in {listed(text)}"] * bool(text)
    unchecked += [counted(incomplete, "incomplete row")] * bool(incomplete)
    ignored = [f"the group column {quoted(group.name)}"] if (group := table.schema.group) else []
    scope = ["with a bias that may learn"] * fixed_bias
    scope += ["without " + " or ".join(unchecked + ignored)] * bool(unchecked + ignored)
    verdict = replace(
        verdict,
        found=found,
        excuse=too_late if found.undecided else "",
        left_out=" and ".join(unchecked),
        scope=" and ".join(scope),
    )
    # The margin bounds the model's updates only if it is that of the model's own features.
    is_separable = len(classes) == 2 and found.result.separable
    if is_separable and not unchecked and list(found.terms) == list(model.feature_names):
        with suppress(InputError):  # asked for apart, so that a slow margin cannot cost the verdict
            return replace(verdict, found=ask(margin=True, time_limit=MARGIN_SECONDS))
    return verdict
