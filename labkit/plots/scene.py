"""A panel laid out: all that the two renderers share, so that they draw the same picture.

The page's width is not known here. Each label instead carries the widths of the plotting area,
from `least` up to `most` pixels, at which it is shown.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

from labkit.plots import axes
from labkit.plots.marks import Lines, Mark, Panel, Points, Rects, Texts, rows

Row = dict[str, Any]
ANY_WIDTH = 1e9
TICK_SIZE = 11
_SMALL_TYPE = 10
_WIDEST_TICK = 136
_EMS = {
    **dict.fromkeys(" .,:;|'ijlI", 0.31),
    **dict.fromkeys("frt/()-", 0.39),
    **dict.fromkeys("mwMW%→…", 0.94),
}
_UNDER_ZOOM = 52  # Bokeh's own axis and a row of tools.


@dataclass(frozen=True)
class Scene:
    """Rows of marks in the scales' positions, and the margins around them in pixels.

    `edge` labels stay put under zoom: their x runs from 0 to 1 across the plotting area.
    """

    x: axes.Scale
    y: axes.Scale
    rects: list[Row]
    lines: list[Row]
    points: list[Row]
    texts: list[Row]
    x_ticks: list[Row]
    edge: list[Row]
    x_grid: list[float]
    y_grid: list[float]
    left: int
    right: int
    top: int
    bottom: int


@lru_cache(maxsize=4096)
def text_width(text: str, size: float, bold: bool = False) -> float:
    """About how many pixels a label takes; rather too many than too few.

    The widths are near those of DejaVu Sans, the widest font that is likely to stand in.
    """
    ems = sum(_EMS.get(c, 0.72 if c.isupper() else 0.62) for c in text)
    return ems * size * (1.1 if bold else 1)


def least_room(label: Texts) -> float:
    """The pixels that a single label needs to be shown in full."""
    (row,) = rows(label)
    return _needed(row)


def _needed(row: Row) -> float:
    return text_width(row["text"], row["size"], row["bold"]) + 3


def lay_out(panel: Panel) -> Scene:
    """Place a panel's marks. Rows with no position (NaN, or zero on a log axis) are left out."""
    x, y = axes.scale(panel, "x"), axes.scale(panel, "y")

    marks = (*panel.marks, *_rules(panel, x))

    def of(kind: type) -> list[Row]:
        return [row for mark in marks if isinstance(mark, kind) for row in rows(mark)]

    def placed(kind: type, *corners: str) -> list[Row]:
        found = of(kind)
        for name in corners:
            place = x if name[0] == "x" else y
            for row in found:
                row[name] = place(row[name])
            found = [row for row in found if math.isfinite(row[name])]
        return found

    y_labels = [_clipped(label) for _, label in y.ticks]
    left, right = _margins(panel, x, y)
    edge = [
        Texts(0, [at for at, _ in y.ticks], y_labels, "muted", TICK_SIZE, "right", dx=-6),
        Texts(0, y.span[1], y.label, "muted", align="left", dx=2 - left, dy=-16),
        Texts(0.5, y.span[0], x.label, "muted", dy=31),
    ]
    return Scene(
        x=x,
        y=y,
        rects=placed(Rects, "x0", "x1", "y0", "y1"),
        lines=[line for row in of(Lines) if (line := _line(row, x, y))["x"]],
        points=placed(Points, "x", "y"),
        texts=[label for row in placed(Texts, "x", "y") for label in _fitted(row, x)],
        x_ticks=list(_x_ticks(x, y)),
        edge=[row for mark in edge for row in rows(mark) if row["text"]],
        x_grid=[at for at, _ in x.ticks] if panel.x.ticks is None else [],
        y_grid=[at for at, _ in y.ticks] if panel.y.ticks is None else [],
        left=left,
        right=right,
        top=26 if y.label else 6,
        bottom=_UNDER_ZOOM if panel.zoom else 42 if x.label else 24 if x.ticks else 6,
    )


def aligned(panels: Sequence[Panel]) -> list[Panel]:
    """Panels to stack. Those with the same quantity along x get the same margins."""
    keys = [(p.x.label, p.x.unit, p.x.log) for p in panels]
    stacked = list(panels)
    for key in {key for key in keys if key[0] and keys.count(key) > 1}:
        group = {i: panel for i, panel in enumerate(panels) if keys[i] == key}
        needed = [_margins(p, axes.scale(p, "x"), axes.scale(p, "y")) for p in group.values()]
        left, right = map(max, zip(*needed, strict=True))
        for index, panel in group.items():
            stacked[index] = replace(panel, margins=(left, right))
    return stacked


def _margins(panel: Panel, x: axes.Scale, y: axes.Scale) -> tuple[int, int]:
    x_ends = [text_width(label, TICK_SIZE) / 2 for _, label in x.ticks[:1] + x.ticks[-1:]]
    overhang = min(max(x_ends, default=0), 24) + 2
    left = max([overhang, *(text_width(_clipped(label), TICK_SIZE) + 10 for _, label in y.ticks)])
    right = 14 if panel.x.ticks is None and not x.log else overhang
    return max(math.ceil(left), panel.margins[0]), max(math.ceil(right), panel.margins[1])


def _rules(panel: Panel, x: axes.Scale) -> Iterator[Mark]:
    for at, label in panel.rules:
        bottom, top = axes.span(panel, "y")
        align, dx = ("right", -5) if x(at) > sum(x.span) / 2 else ("left", 5)
        yield Lines([(at, at)], [(bottom, top)], "muted", width=1, dashed=True)
        yield Texts(at, top, label, "muted", TICK_SIZE, align, dx=dx, dy=8)


def _line(row: Row, x: axes.Scale, y: axes.Scale) -> Row:
    vertices = [(x(a), y(b)) for a, b in zip(row["x"], row["y"], strict=True)]
    kept = [vertex for vertex in vertices if math.isfinite(sum(vertex))]
    return row | {"x": [a for a, _ in kept], "y": [b for _, b in kept]}


def _fitted(row: Row, x: axes.Scale) -> Iterator[Row]:
    share = row["room"] / x.divisor / abs(x.span[1] - x.span[0])
    most = ANY_WIDTH
    short: Row = row | {"text": row["short"]}
    plain: Row = short | {"size": min(row["size"], _SMALL_TYPE), "bold": False}
    for form in (row, short, plain) if row["bold"] else (row, short):
        least = _needed(form) / share if share > 0 else 0
        if form["text"] and least < most:
            yield form | {"least": least, "most": most}
            most = least


def _x_ticks(x: axes.Scale, y: axes.Scale) -> Iterator[Row]:
    """Tick labels, of which a narrow screen keeps every second, or every fourth."""
    places = sorted(at for at, _ in x.ticks)
    whole = abs(x.span[1] - x.span[0])
    gap = min((b - a for a, b in pairwise(places) if b > a), default=whole)
    widest = max((text_width(label, TICK_SIZE) + 6 for _, label in x.ticks), default=0)
    for index, (at, label) in enumerate(x.ticks):
        stride = index & -index
        least = widest * whole / (gap * stride) if stride else 0
        (row,) = rows(Texts(at, y.span[0], label, "muted", TICK_SIZE, dy=12))
        yield row | {"least": least, "most": ANY_WIDTH}


def _clipped(label: str) -> str:
    kept = label[:60]
    while text_width(kept, TICK_SIZE) > _WIDEST_TICK:
        kept = kept[:-1]
    return label if kept == label else kept[:-1] + "…"
