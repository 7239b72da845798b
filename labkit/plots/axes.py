"""Where an axis starts and ends, and its ticks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from labkit import units
from labkit.plots.marks import Axis, Lines, Panel, Rects, Texts

Direction = Literal["x", "y"]
Span = tuple[float, float]

_MULTIPLES: dict[str, tuple[tuple[float, str], ...]] = {
    "": ((1, ""),),
    "seconds": ((1e-9, "ns"), (1e-6, "µs"), (1e-3, "ms"), (1, "s")),
    "bytes": ((1, "B"), (2**10, "KiB"), (2**20, "MiB"), (2**30, "GiB"), (2**40, "TiB")),
    "bytes/s": ((1, "B/s"), (1e3, "kB/s"), (1e6, "MB/s"), (1e9, "GB/s"), (1e12, "TB/s")),
    "fraction": ((0.01, "%"),),
}
_MOST_LOG_TICKS = 9


@dataclass(frozen=True)
class Scale:
    """An axis made linear, so that no renderer needs to know of units or logarithms."""

    log: bool
    divisor: float
    span: Span
    ticks: tuple[tuple[float, str], ...]
    label: str

    def __call__(self, value: float) -> float:
        """A value's position; NaN if it has none."""
        if self.log:
            return math.log10(value) if value > 0 else math.nan
        return float(value / self.divisor)


def quantity(value: float, unit: str) -> str:
    """A value in an axis's unit, as text."""
    if unit == "fraction":
        return f"{100 * value:.2g}%" if 0 < abs(value) < 0.01 else f"{value:.0%}"
    if not unit:
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    formats = {"seconds": units.format_time, "bytes": units.format_size}
    return formats.get(unit, units.format_rate)(value)


def span(panel: Panel, direction: Direction) -> Span:
    """An axis's own span, or else one that holds all the panel's marks."""
    axis: Axis = getattr(panel, direction)
    if axis.span:
        return axis.span
    values = [v for v in _values(panel, direction) if math.isfinite(v) and (v > 0 or not axis.log)]
    if axis.log:
        low, high = min(values, default=1), max(values, default=10)
        # At least a factor of six from end to end, so that a tick or two fall inside.
        margin = max((high / low) ** 0.04, 1.2, math.sqrt(6 * low / high))
        return low / margin, high * margin
    low, high = min([0.0, *values]), max([0.0, *values])
    if low == high:
        return 0.0, 1.0
    divisor, _ = _multiple(max(-low, high), axis.unit)
    step = _round_step((high - low) / divisor / 10) * divisor
    return math.floor(low * 1.01 / step) * step, math.ceil(high * 1.01 / step) * step


def scale(panel: Panel, direction: Direction) -> Scale:
    """The scale of one of a panel's axes."""
    axis: Axis = getattr(panel, direction)
    ends = span(panel, direction)
    low, high = sorted(ends)
    divisor, label, ticks = 1.0, axis.label, axis.ticks
    if ticks is None and axis.log:
        ticks = tuple((at, quantity(at, axis.unit)) for at in _log_ticks(low, high, axis.unit))
    elif ticks is None:
        divisor, name = _multiple(max(-low, high), axis.unit)
        label = f"{label} ({name})" if label and name else label or name
        step = _round_step((high - low) / divisor / 6)
        ticks = tuple(
            (n * step * divisor, f"{n * step:,.10g}")
            for n in _whole_numbers(low / divisor / step, high / divisor / step)
        )
    place = Scale(axis.log, divisor, ends, (), label)
    placed = tuple((place(at), text) for at, text in ticks)
    return Scale(axis.log, divisor, (place(ends[0]), place(ends[1])), placed, label)


def _values(panel: Panel, direction: Direction) -> Iterator[float]:
    for mark in panel.marks:
        if isinstance(mark, Rects):
            columns = [getattr(mark, direction + corner) for corner in "01"]
        elif isinstance(mark, Lines):
            columns = getattr(mark, direction)
        else:
            columns = [] if isinstance(mark, Texts) else [getattr(mark, direction)]
        for column in columns:
            yield from [column] if type(column) is float else np.ravel(column).tolist()


def _multiple(largest: float, unit: str) -> tuple[float, str]:
    multiples = _MULTIPLES[unit]
    return max((m for m in multiples if 2 * m[0] <= largest), default=multiples[0])


def _round_step(least: float) -> float:
    decade = 10.0 ** math.floor(math.log10(least))
    return next(m * decade for m in (1, 2, 5, 10) if m * decade >= least * (1 - 1e-9))


def _whole_numbers(low: float, high: float) -> range:
    return range(math.ceil(low - 1e-9), math.floor(high + 1e-9) + 1)


def _log_ticks(low: float, high: float, unit: str) -> list[float]:
    base = 2.0 if unit == "bytes" else 10.0
    powers = _whole_numbers(math.log(low, base), math.log(high, base))
    if base == 10 and len(powers) < 3:
        decades = range(powers.start - 1, powers.stop)
        return [v for p in decades for m in (1, 2, 5) if low <= (v := m * base**p) <= high]
    stride = next((s for s in (1, 2, 5) if len(powers) <= s * _MOST_LOG_TICKS), 10)
    return [base**power for power in powers if power % stride == 0]
