"""`rosenblatt animate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rosenblatt.cli import terminal
from rosenblatt.cli.options import Data, Positive, Seed, column_flags, flag, reading_flags, start_flag, takes
from rosenblatt.cli.settings import Settings, model_flag, setting_flags
from rosenblatt.destinations import check_destinations
from rosenblatt.models.registry import RECORDED

if TYPE_CHECKING:
    from rosenblatt.tables import ColumnOptions, ReadOptions


@takes(columns=column_flags, reading=reading_flags, start=start_flag, settings=setting_flags(RECORDED))
def animate(
    data: Data,
    columns: "ColumnOptions",
    reading: "ReadOptions",
    start: list[float] | None,
    settings: Settings,
    output: Annotated[Path, flag("--output", "-o", metavar="FILE", help="A .gif, .mp4, .pdf or .html file.")],
    model: Annotated[str, model_flag(RECORDED, "classic")] = "classic",
    positive: Positive = None,
    max_updates: Annotated[
        int | None, flag(metavar="N", help="The most updates to show. Default: 30, or 200 in a PDF or page.")
    ] = None,
    speed: Annotated[float, flag(metavar="X", help="Of a GIF or MP4: 0.1 to 10. Default: 1.")] = 1.0,
    seed: Seed = 0,
) -> None:
    """Watch the perceptron learn a table, update by update."""
    from rosenblatt.messages import listed, quoted
    from rosenblatt.tables.infer.labelled import read_labelled
    from rosenblatt.tables.read.pieces import files_of
    from rosenblatt.visual.animation import replay
    from rosenblatt.workflow.estimators import make_estimator

    check_destinations([output], files_of(data))
    suffix = replay.check_output(output, speed)
    if max_updates is None:
        max_updates = replay.MOST_UPDATES if suffix in replay.STEPPED else replay.USUAL_UPDATES
    estimator = make_estimator(model, settings, seed, by_hand=start is not None, models=RECORDED, auto=False)
    with terminal.working("Animating") as progress:
        table = read_labelled(data, reading, columns)
        terminal.notice(*table.notices, *table.spelling_notices())
        animation = replay.animate(
            table, model=estimator, positive=positive, start=start, max_updates=max_updates, callback=progress
        )
        animation.save(output, speed=speed, callback=progress)
    names = animation.points.class_names
    sides = f"{quoted(names[1])} (positive) against {quoted(names[0])}" if len(names) == 2 else listed(names)
    terminal.say(f"Target {quoted(table.schema.target.name)}: {sides}.")
    if positive is None and len(table.classes().names) > len(names):
        terminal.notice(
            "A line divides two sides. Choose another class to set against the rest with --positive, "
            "or watch them all with --multiclass argmax."
        )
    terminal.say(f"{animation.outcome}. {animation.thinning}".strip())
    if cycle := animation.recorder.cycle:
        terminal.say(str(cycle))
    if not animation.model.converged_:
        terminal.notice("`rosenblatt check` tells whether any line can get every row right.")
    terminal.notice(f"Saved the animation as {output}.")
