"""What all the pictures share: axes, headings, users' text, and saving. No global setting is changed."""

import os
import re
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import Bbox
from rich.cells import cell_len, set_cell_size

from rosenblatt.messages import printable
from rosenblatt.visual.drawing.fonts import as_typed
from rosenblatt.visual.drawing.palette import ON_DARK, ON_LIGHT, Inks

SIZE = (7.2, 5.0)
_layout = partial(ConstrainedLayoutEngine, w_pad=0.1, h_pad=0.1)
MOST_NAMED = 26
_FEWEST_LETTERS = 6
_LETTER_WIDTH = 6.3  # in points, of an axis label
Key = Sequence[tuple[Artist, str]]


def new_figure(width: float = SIZE[0], height: float = SIZE[1]) -> Figure:
    """A figure that pyplot never hears of, so it needs no screen and no closing."""
    figure = Figure((width, height), dpi=100, layout=_layout(), facecolor="white")
    FigureCanvasAgg(figure)
    return figure


def styled(ax: Axes | None) -> Axes:
    """The caller's axes, or new ones that `pyplot.show` and notebooks will display."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=SIZE, layout=_layout()).add_subplot()
    if _inks_on(ax.get_facecolor()) != inks(ax):  # as for a white figure under a dark style
        ax.set_facecolor(inks(ax).ground)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(inks(ax).muted)
    ax.tick_params(colors=inks(ax).muted)
    return ax


def inks(ax: Axes) -> Inks:
    """The colours that show on this figure, which the caller may have made dark."""
    page = ax.figure.figure.get_facecolor()
    return _inks_on(page if to_rgba(page)[3] else ax.get_facecolor())


def _inks_on(ground: Any) -> Inks:
    *shades, opacity = to_rgba(ground)
    return ON_DARK if opacity and np.mean(shades) < 0.5 else ON_LIGHT


def draw_grid(ax: Axes, axis: Any = "y") -> None:
    ax.grid(axis=axis, color=inks(ax).faint, linewidth=0.6)
    ax.set_axisbelow(True)


def short(text: object, most: int = 40) -> str:
    """Long names lose their middle, since those of one table tend to differ at the end."""
    shown = printable(text)
    most = min(most, most * len(shown) // max(cell_len(shown), 1))  # a Chinese letter is two wide
    return shown if len(shown) <= most else f"{shown[: most // 2]}…{shown[most // 2 - most + 1 :]}"


def shortened(names: Sequence[str], most: int) -> list[str]:
    """Names cut to `most` letters that can still be told apart: each keeps the place where it differs."""
    typed = [printable(name) for name in names]
    alike = defaultdict(list)
    for name in dict.fromkeys(typed):
        # A difference in the last letters before the cut is too little to go by.
        alike[name if cell_len(name) <= most else _clipped(name, most - most // 4)].append(name)
    shown = {}
    for start, group in alike.items():
        if len(group) == 1:
            shown[group[0]] = _clipped(group[0], most)
        elif most < _FEWEST_LETTERS:
            shown |= {name: f"{start}{place}" for place, name in enumerate(group, 1)}
        else:
            shared = os.path.commonprefix(group)  # noqa: RUF071 (these are no paths)
            word = re.split(r"[\W_]", shared)[-1]  # the one that differs, which is kept whole if it is short
            skipped = len(shared) - (len(word) if len(word) <= most // 4 else 0)
            ends = shortened([name[skipped:] for name in group], most - most // 3)
            shown |= {name: _clipped(shared, most // 3) + end for name, end in zip(group, ends, strict=True)}
    # Cuts from different groups can still meet. Numbers then set the names apart.
    if len(set(shown.values())) < len(shown):
        shown = {name: f"{_clipped(name, most - 4)} ({place})" for place, name in enumerate(shown, 1)}
    return [shown[name] for name in typed]


def _clipped(text: str, most: int) -> str:
    return text if cell_len(text) <= most else set_cell_size(text, most - 1).rstrip() + "…"


def number(value: float, digits: int = 3) -> str:
    """A few significant digits, with all those before the point."""
    # Beside 0.233, a grouped 3,407 would be read as a decimal.
    whole = ".0f" if abs(value) < 1e4 else ",.0f"
    style = whole if 10**digits - 0.5 <= abs(value) < 1e9 else f".{digits}g"
    return format(value + 0.0, style).replace("-", "−")


def quantity_tick(value: float, _: float) -> str:
    """Each tick reads by itself, with no offset or factor at the axis's end."""
    return format(value + 0.0, ",.10g").replace("-", "−")


def vector(values: Any, most: int = 3, digits: int = 3) -> str:
    entries = [number(value, digits).replace(",", "") for value in values[:most]]
    return f"({', '.join(entries)}{', …' if len(values) > most else ''})"


def share(part: float) -> str:
    """A percentage that is 100% only if nothing is missing."""
    return f"{min(part, 0.999):.1%}" if part < 1 else "100%"


def label_axes(ax: Axes, across: str, up: str) -> None:
    names = across, up
    rooms = np.maximum(np.multiply(ax.bbox.size, [1, 0.9]) * 72 / ax.figure.dpi / _LETTER_WIDTH, 40).astype(
        int
    )
    # A column's name often ends in its unit, so it loses its middle, unless that is what sets it apart.
    across, up = (
        short(names[i], room) if short(names[0], room) != short(names[1], room) else shortened(names, room)[i]
        for i, room in enumerate(rooms.tolist())
    )
    ax.set_xlabel(across, color=inks(ax).strong, fontsize=11, **as_typed(across))
    ax.set_ylabel(up, color=inks(ax).strong, fontsize=11, **as_typed(up))


def name_ticks(axis: Axis, places: Any, names: Sequence[str], **style: Any) -> None:
    axis.set_ticks(places, names, color=inks(axis.axes).strong, **as_typed(*names), **style)


def name_classes(axis: Axis, names: Sequence[str], **style: Any) -> str:
    """As many as there is room for. Return a note on the others, if there are any."""
    step = -(-len(names) // MOST_NAMED)
    name_ticks(axis, range(0, len(names), step), shortened(names, 20)[::step], **style)
    return f"One class in {step:,} is named." if step > 1 else ""


def head(ax: Axes, title: str, note: str = "", key: Key = ()) -> None:
    """Put a title, a note and a key above the axes, where they hide no data. Spare spaces are dropped."""
    points_per_pixel = 72 / ax.figure.dpi
    room = ax.bbox.width * points_per_pixel
    height = 0.0
    # A legend can only be measured once it exists, so try ever fewer columns until it fits.
    for columns in sorted({-(-len(key) // rows) for rows in range(1, len(key) + 1)}, reverse=True):
        legend = ax.legend(
            *zip(*key, strict=True),
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=columns,
            frameon=False,
            fontsize=10,
            labelcolor=inks(ax).strong,
            borderaxespad=0.1,
            borderpad=0.2,
            handlelength=1.3,
            handletextpad=0.4,
            columnspacing=1.1,
            labelspacing=0.3,
        )
        for text in legend.get_texts():
            text.set(**as_typed(text.get_text()))
        extent = legend.get_window_extent()
        height = extent.height * points_per_pixel
        if extent.width * points_per_pixel <= room:
            break
    if note := " ".join(note.split()):
        text = ax.annotate(
            textwrap.fill(note, max(int(room / 4.9), 20)),
            (0, 1),
            (0, height + 4),
            "axes fraction",
            "offset points",
            va="bottom",
            color=inks(ax).muted,
            fontsize=9,
            **as_typed(note),
        )
        height += text.get_window_extent().height * points_per_pixel + 3
    wrapped = textwrap.fill(title, max(int(room / 7.2), 16))
    ax.set_title(
        wrapped,
        loc="left",
        pad=height + 8,
        color=inks(ax).strong,
        fontsize=12,
        fontweight="bold",
        **as_typed(title),
    )
    if ax.figure.figure.get_layout_engine() is None:
        _make_room(ax, height / points_per_pixel)


def _make_room(ax: Axes, above: float) -> None:
    """With no layout engine, give up enough of the axes' own area for their text to stay in the figure."""
    inner, outer, page = ax.bbox, ax.get_tightbbox() or ax.bbox, ax.figure.bbox.padded(-6)
    left, bottom = inner.p0 + np.maximum(page.p0 - outer.p0, 0)
    right, top = inner.p1 - np.maximum(outer.p1 - page.p1, [0, above])
    if left < right and bottom < top:
        ax.set_position(
            Bbox.from_extents(left, bottom, right, top).transformed(ax.figure.transSubfigure.inverted())
        )
        ax.set_in_layout(True)  # so that a later tight_layout still counts them
