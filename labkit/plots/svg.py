"""A panel as static SVG in an HTML fragment: for fixed figures, print, and pages without scripts.

Positions are percentages and type is in pixels, so the figure fills any width and its text keeps
its size. Colours are the page's `--lk-ROLE` variables (`palette.declarations`), else light.
"""

import json
import math
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from operator import itemgetter

from labkit.plots.heading import heading
from labkit.plots.marks import Panel
from labkit.plots.palette import FONT, variable
from labkit.plots.scene import ANY_WIDTH, Row, Scene, aligned, lay_out

_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
_TURNS = {"up": 0, "right": 90, "down": 180, "left": 270}
_WIDTH_STEP = 20
_WIDEST_PAGE = 2000
_HIDDEN_AT = {"from": "<", "below": ">="}
_LOOK, _BAND = itemgetter("role", "opacity", "width", "outline"), itemgetter("y0", "y1", "rounded")


def render(panel: Panel, live: bool = False) -> str:
    """The panel, with its title and legend. Hover text becomes the browser's own tooltips.

    With `live`, it also has what the site's scripts need to play it, zoom it and change its parts,
    and leaves `label_rules` to the page: a new style sheet would make a browser restyle all of it.
    """
    scene = lay_out(panel)
    pen = _Pen(scene, panel.height, live)
    clock = _clock(panel, scene) if live else ""
    marks = [
        *pen.rects(),
        f'<svg viewBox="0 0 100 {panel.height}" preserveAspectRatio="none" fill="none">',
        *map(pen.line, scene.lines),
        "</svg>",
        *map(pen.point, scene.points),
    ]
    grid = [pen.rule(pen.x(at), 0, pen.x(at), panel.height) for at in scene.x_grid]
    texts = [pen.text(row, pen.x(row["x"])) for row in scene.texts]
    ticks = [pen.text(row, pen.x(row["x"])) for row in scene.x_ticks]
    if clock:
        grid, ticks = ['<g class="lk-scale">', *grid, *ticks, "</g>"], []
        zoomed = '<svg class="lk-marks" width="100%" height="100%" style="overflow:visible">'
        marks, texts = [zoomed, *marks, *texts * panel.zoom, "</svg>"], texts * (not panel.zoom)
    shapes = [
        *grid,
        *(pen.rule(0, pen.y(at), 100, pen.y(at)) for at in scene.y_grid),
        '<svg width="100%" height="100%" style="overflow:hidden">',
        *marks,
        "</svg>",
        *texts,
        *ticks,
        *(pen.text(row, 100 * row["x"]) for row in scene.edge),
    ]
    data = _data(clock=clock, motion=panel.motion) if live else ""
    rules = "" if live else f"<style>{''.join(sorted(pen.rules))}</style>"
    return (
        f'<div class="lk-panel tex2jax_ignore mathjax_ignore"{data}'
        ' style="width:100%;break-inside:avoid">'
        f"{heading(panel, variable)}{rules}"
        '<div style="container-type:inline-size;'
        f'padding:{scene.top}px {scene.right}px {scene.bottom}px {scene.left}px">'
        f'<svg role="img" aria-label="{escape(panel.alt)}" width="100%" height="{panel.height}" '
        f'style="display:block;overflow:visible;height:{panel.height}px;font-family:{FONT}">'
        f"{''.join(shapes)}</svg></div></div>"
    )


def stack(panels: Sequence[Panel], live: bool = False) -> str:
    """Panels one above another. Those with the same quantity along x line up."""
    return "".join(render(panel, live) for panel in aligned(panels))


def label_rules() -> str:
    """The CSS that hides labels which do not fit, for all widths."""
    limits = range(_WIDTH_STEP, _WIDEST_PAGE + 1, _WIDTH_STEP)
    return "\n".join(_hiding(name, limit) for name in _HIDDEN_AT for limit in limits)


def _hiding(name: str, limit: int) -> str:
    return f"@container (width {_HIDDEN_AT[name]} {limit}px){{.lk-{name}-{limit}{{display:none}}}}"


def _clock(panel: Panel, scene: Scene) -> str:
    """Of a timeline, or of curves over time: the axis, and when the marks end. Bars have none."""
    over_time = panel.x.label == "time" and panel.y.ticks is None and not panel.x.log
    if panel.x.unit != "seconds" or not (panel.zoom or over_time):
        return ""
    ends = [row["x1"] for row in scene.rects] + [max(row["x"]) for row in scene.lines]
    (start, stop), unit = scene.x.span, scene.x.divisor
    end = min(max(ends, default=0), stop)
    times = {"start": start * unit, "stop": stop * unit, "end": end * unit}
    return json.dumps(times | {"unit": unit, "plays": panel.zoom})


def _data(**values: object) -> str:
    return "".join(f' data-{key}="{escape(str(value))}"' for key, value in values.items() if value)


class _Pen:
    """Writes elements, and gathers the CSS rules that hide labels which do not fit."""

    def __init__(self, scene: Scene, height: int, live: bool) -> None:
        self.scene = scene
        self.live = live
        self.height = height
        self.rules: set[str] = set()
        self._bands: dict[tuple[float, float, bool], str] = {}

    def x(self, at: float) -> float:
        left, right = self.scene.x.span
        return round(100 * (at - left) / (right - left), 3)

    def y(self, at: float) -> float:
        bottom, top = self.scene.y.span
        return round(self.height * (at - top) / (bottom - top), 2)

    def rule(self, x0: float, y0: float, x1: float, y1: float) -> str:
        ends = f'x1="{x0}%" y1="{y0}" x2="{x1}%" y2="{y1}"'
        return f'<line {ends} style="stroke:{variable("grid")}"/>'

    def rects(self) -> Iterator[str]:
        """A timeline has a thousand, so neighbours that look alike share one style."""
        rects = sorted(self.scene.rects, key=itemgetter("rounded"))
        for (role, opacity, width, outline), alike in groupby(rects, _LOOK):
            style = f"fill:{variable(role)};fill-opacity:{opacity:.3g}"
            style += f";stroke:{variable(outline)};stroke-width:{width:g}" * bool(width)
            first, *others = alike
            if others and not first["part"]:
                yield f'<g style="{style}">{"".join(map(self._rect, (first, *others)))}</g>'
            else:
                yield from (self._rect(row, style) for row in (first, *others))

    def _rect(self, row: Row, style: str = "") -> str:
        left, right = self.x(row["x0"]), self.x(row["x1"])
        box = f'x="{min(left, right)}%" width="{abs(right - left):.3f}%"'
        return self._element("rect", box + self._band(*_BAND(row)), style, row)

    def _band(self, y0: float, y1: float, rounded: bool) -> str:
        if (band := (y0, y1, rounded)) not in self._bands:
            top, bottom = sorted((self.y(y0), self.y(y1)))
            self._bands[band] = f' y="{top}" height="{bottom - top:.2f}"' + ' rx="4"' * rounded
        return self._bands[band]

    def line(self, row: Row) -> str:
        points = " ".join(
            f"{self.x(a)},{self.y(b)}" for a, b in zip(row["x"], row["y"], strict=True)
        )
        style = (
            f"stroke:{variable(row['role'])};stroke-width:{row['width']:.3g};stroke-linejoin:round;"
            f"opacity:{row['opacity']:.3g}{';stroke-dasharray:6' if row['dashed'] else ''}"
        )
        shape = f'points="{points}" vector-effect="non-scaling-stroke"'
        return self._element("polyline", shape, style, row)

    def point(self, row: Row) -> str:
        r, paint = row["size"] / 2, variable(row["role"])
        style = f"fill:{paint};opacity:{row['opacity']:.3g}"
        if row["shape"] in _TURNS:
            corners = f"0,{-1.155 * r:.2f} {r:g},{0.577 * r:.2f} {-r:g},{0.577 * r:.2f}"
            tag, shape = "polygon", f'points="{corners}" transform="rotate({_TURNS[row["shape"]]})"'
        elif row["shape"] == "square":
            tag, shape = "rect", f'x="{-r:g}" y="{-r:g}" width="{2 * r:g}" height="{2 * r:g}"'
        else:
            tag, shape = "circle", f'r="{r:g}"'
        if row["shape"] == "ring":
            style += f";fill:{variable('paper')};stroke:{paint};stroke-width:2"
        place = f'x="{self.x(row["x"])}%" y="{self.y(row["y"])}" style="overflow:visible"'
        return f"<svg {place}>{self._element(tag, shape, style, row)}</svg>"

    def text(self, row: Row, x: float) -> str:
        least, most = row.get("least", 0), row.get("most", ANY_WIDTH)
        if least > _WIDEST_PAGE:
            return ""
        classes = []
        for name, width in zip(_HIDDEN_AT, (least, most), strict=True):
            if 0 < width <= _WIDEST_PAGE:
                limit = math.ceil(width / _WIDTH_STEP) * _WIDTH_STEP
                classes.append(f"lk-{name}-{limit}")
                self.rules.add(_hiding(name, limit))
        return (
            f'<text class="{" ".join(classes)}" x="{x:g}%" y="{self.y(row["y"]) + row["dy"]:g}" '
            f'dx="{row["dx"]:g}" dy=".35em" text-anchor="{_ANCHORS[row["align"]]}"{self._of(row)} '
            f'style="fill:{variable(row["role"])};font-size:{row["size"]:g}px;pointer-events:none'
            f'{";font-weight:bold" if row["bold"] else ""}">{escape(row["text"])}</text>'
        )

    def _element(self, tag: str, shape: str, style: str, row: Row) -> str:
        tooltip = f"<title>{escape(row['hover'])}</title>" if row["hover"] else ""
        styled = f' style="{style}"' if style else ""
        return f"<{tag} {shape}{self._of(row)}{styled}>{tooltip}</{tag}>"

    def _of(self, row: Row) -> str:
        if not (self.live and (row.get("part") or row.get("links"))):
            return ""
        return _data(part=row.get("part"), node=row.get("node"), links=row.get("links"))
