"""Chapter 18's explorer: take any of the ladder's five changes, and see what each one saves."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise

import numpy as np

import labkit
from labkit.explorers.declaration import Explorer, Slider, Toggle, Try, Values, View
from labkit.plots.charts import Bar, bars
from labkit.plots.marks import Axis, Panel
from labkit.plots.timeline import timeline
from labkit.results.run import Run
from labkit.results.timelines import Timeline
from labkit.studies.ladder import RUNGS
from labkit.units import format_time

BASE = "host-staged"
CHANGES = {
    "gdr": "GPUDirect",
    "gen5": "Gen5",
    "package": "built-in NIC",
    "engines": "message engines",
    "nmc": "NMC",
}


@lru_cache(maxsize=32)
def ring(changes: tuple[str, ...], size: str) -> Run:
    """The AllReduce on `host-staged` with these rungs' knobs turned."""
    knobs = {knob: value for change in changes for knob, value in RUNGS[change].items()}
    return labkit.simulate(
        labkit.load_machine(BASE).set(knobs), "allreduce", size, algorithm="ring"
    )


def climb(values: Values) -> dict[str, Run]:
    """The baseline, and then a run for each change that is on. Each keeps those before it."""
    taken = tuple(name for control, name in CHANGES.items() if values[control])
    return {name: ring(taken[:count], values["size"]) for count, name in enumerate((BASE, *taken))}


def first_lanes(timelines: Mapping[str, Timeline], title: str) -> Panel:
    """The first lane of each timeline, on one axis."""
    chosen = [(each, np.flatnonzero(each.lane == 0)) for each in timelines.values()]
    lane = np.repeat(np.arange(len(chosen), dtype=np.int64), [len(own) for _, own in chosen])
    together = Timeline(
        tuple(timelines),
        lane,
        np.concatenate([each.start[own] for each, own in chosen]),
        np.concatenate([each.end[own] for each, own in chosen]),
        np.concatenate([each.kind[own] for each, own in chosen]),
        [each.label[index] for each, own in chosen for index in own.tolist()],
        np.zeros(len(lane), dtype=bool),
    )
    return timeline(together, title)


def waterfall(seconds: Mapping[str, float], title: str) -> Panel:
    """The first time, what each later one takes from it, and what is left."""
    first, last = next(iter(seconds)), list(seconds)[-1]
    items = [Bar(f"at first, {first}", seconds[first], "muted")]
    for (_, before), (name, after) in pairwise(seconds.items()):
        verb, role = ("saved by", "gpu") if after <= before else ("added by", "host")
        items.append(Bar(f"{verb} {name}", abs(before - after), role, start=min(before, after)))
    return bars(title, [*items, Bar("left", seconds[last], "muted")], Axis("time", "seconds"))


def view(values: Values) -> View:
    runs = climb(values)
    top = runs[next(reversed(runs))]
    gain = runs[BASE].seconds / top.seconds
    return View(
        panels=(
            first_lanes(
                {name: run.timeline() for name, run in runs.items()}, "Rank 0 on each rung"
            ),
            waterfall({name: run.seconds for name, run in runs.items()}, "What each rung saved"),
        ),
        seconds=top.seconds,
        explanation=top.explain(),
        headline=f"{format_time(top.seconds)}, {gain:.1f} times as fast as {BASE}",
        yaml=top.machine.to_yaml(),
        command=top.command,
    )


EXPLORER = Explorer(
    name="the-ladder",
    title="Which change saves the time?",
    controls=(
        Slider("size", "Size", {"4KiB": "4 KiB", "256MiB": "256 MiB"}, "256MiB"),
        Toggle("gdr", "GPUDirect RDMA", True, "The NIC reads and writes GPU memory itself."),
        Toggle("gen5", "PCIe Gen5", True, "Every PCIe link runs twice as fast."),
        Toggle("package", "Built-in NIC", True, "The same NIC, on the accelerator's package."),
        Toggle("engines", "Message engines", True, "They drive the collective in place of SMs."),
        Toggle("nmc", "Near-memory compute", True, "It does the additions in place of SMs."),
    ),
    view=view,
    stored=lambda _: True,
    tries=(
        Try("Only what you can buy", {"package": False, "engines": False, "nmc": False}),
        Try("Skip to the built-in NIC", {"gdr": False, "gen5": False}),
        Try("Engines and NMC alone", {"gdr": False, "gen5": False, "package": False}),
        Try("A 4 KiB AllReduce", {"size": "4KiB"}),
    ),
)
