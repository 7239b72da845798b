"""A figure as plain data: columns of numbers and strings, with axes, a title and a legend.

Each field of a mark is a column (a list, tuple or array) or one value for every row. Positions
are in the axes' units (seconds, bytes, lanes) and stretch with the page; sizes, widths and
offsets are in pixels and do not. `role` names a colour in `palette`. All text is plain text.
Whatever their order in a panel, marks are painted by kind: rectangles, rounded rectangles,
lines, points, then texts.

In a drawing, `part` and `node` name the part that a mark stands for, and `links` the links whose
load it shows, one to a line. The site finds by them what to move, and what a click is to change.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Numbers = float | Sequence[float] | NDArray[Any]
Strings = str | Sequence[str]
Unit = Literal["", "seconds", "bytes", "bytes/s", "fraction"]


@dataclass(frozen=True)
class Rects:
    """Rectangles between two corners. `outline` is a role; `width` is the outline's."""

    x0: Numbers
    x1: Numbers
    y0: Numbers
    y1: Numbers
    role: Strings = "ink"
    opacity: Numbers = 1.0
    outline: Strings = "ink"
    width: Numbers = 0.0
    rounded: bool | Sequence[bool] = False
    hover: Strings = ""
    part: str = ""
    node: int = 0


@dataclass(frozen=True)
class Lines:
    """Polylines: a row of `x` and `y` holds all the vertices of one."""

    x: Sequence[Sequence[float]]
    y: Sequence[Sequence[float]]
    role: Strings = "ink"
    opacity: Numbers = 1.0
    width: Numbers = 2.0
    dashed: bool | Sequence[bool] = False
    hover: Strings = ""
    part: str = ""
    links: str = ""


@dataclass(frozen=True)
class Points:
    """Markers: `circle`, `ring`, `square`, or an arrowhead `up`, `down`, `left` or `right`."""

    x: Numbers
    y: Numbers
    role: Strings = "ink"
    opacity: Numbers = 1.0
    size: Numbers = 7.0
    shape: Strings = "circle"
    hover: Strings = ""
    part: str = ""
    links: str = ""


@dataclass(frozen=True)
class Texts:
    """One-line labels, centred on `y`, and aligned `left`, `center` or `right` on `x`.

    `room` is the width, in x units, that a label may fill (0: any). On a screen too narrow for
    `text`, `short` stands in (small and plain, if bold is too wide), and where that does not fit
    either, nothing. `dy` is downwards.
    """

    x: Numbers
    y: Numbers
    text: Strings
    role: Strings = "ink"
    size: Numbers = 12.0
    align: Strings = "center"
    bold: bool | Sequence[bool] = False
    dx: Numbers = 0.0
    dy: Numbers = 0.0
    room: Numbers = 0.0
    short: Strings = ""
    links: str = ""


Mark = Rects | Lines | Points | Texts


@dataclass(frozen=True)
class Axis:
    """An axis. Without `span`, it covers the marks (from zero, if linear) up to a round number.

    `span` is (left, right) or (bottom, top), and may run backwards. `ticks` are pairs of
    position and label, for categories; without them, round numbers are printed in `unit`.
    """

    label: str = ""
    unit: Unit = ""
    log: bool = False
    span: tuple[float, float] | None = None
    ticks: tuple[tuple[float, str], ...] | None = None


@dataclass(frozen=True)
class Key:
    """An entry of a legend."""

    label: str
    role: str
    shape: Literal["box", "line", "dashed", "point", "ring"] = "box"


@dataclass(frozen=True)
class Panel:
    """One figure. `alt` says in words what it shows; `height` is its plotting area's, in pixels.

    `compare` says how an explorer shows a pinned run here: `stack` puts its lanes above these
    on the same x axis, and `overlay` draws its lines and points in grey behind these.
    `zoom` offers tools to zoom along x, which must be linear and without `ticks`. If x is in
    seconds, the panel is a timeline, which the site can play. `motion` is set by `playback`.
    `rules` are upright lines of the panel's full height, each an x and its label.
    `margins` are the least pixels to leave on the left and right; `scene.aligned` sets them.
    """

    title: str
    alt: str
    marks: tuple[Mark, ...] = ()
    x: Axis = Axis()
    y: Axis = Axis()
    legend: tuple[Key, ...] = ()
    height: int = 240
    compare: Literal["", "stack", "overlay"] = ""
    zoom: bool = False
    rules: tuple[tuple[float, str], ...] = ()
    margins: tuple[int, int] = (0, 0)
    motion: str = ""

    def _repr_html_(self) -> str:
        from labkit.plots import notebook

        return notebook.figure(self)


_NUMPY, _SINGLE = (np.ndarray, np.generic), (str, int, float, bool)


def hidden_axis(start: float, end: float) -> Axis:
    """An axis that only places marks, as in a drawing."""
    return Axis(span=(start, end), ticks=())


def rows(mark: Mark) -> list[dict[str, Any]]:
    """A mark's rows as Python values, with each single value repeated down its column."""
    plain = dict(vars(mark))
    columns = {
        name: value.tolist() if isinstance(value, _NUMPY) else value
        for name, value in plain.items()
        if type(value) not in _SINGLE
    }
    for name in [name for name, value in columns.items() if isinstance(value, _SINGLE)]:
        plain[name] = columns.pop(name)
    if not columns:
        return [plain]
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the columns of {type(mark).__name__} differ in length: {lengths}")
    cells = zip(*columns.values(), strict=True)
    return [plain | dict(zip(columns, row, strict=True)) for row in cells]
