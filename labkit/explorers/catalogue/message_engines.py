"""Run an AllReduce beside a matrix multiply, driven by the compute grid or by message engines."""

from dataclasses import replace

import labkit
from labkit.explorers.catalogue._chip import eight, labelled
from labkit.explorers.declaration import Choice, Explorer, Slider, Try, Values, View
from labkit.explorers.runs import sizes
from labkit.plots.marks import Panel, Texts, hidden_axis
from labkit.plots.timeline import timeline
from labkit.results.run import Run
from labkit.units import format_time

KNOBS = {
    "engine": "collective.engine",
    "reducer": "collective.reducer",
    "engines": "gpu0.message_engines",
}
SHAPES = {"square": (8192, 8192, 8192), "thin": (64, 32768, 32768)}
_ENGINES = "The message engines of rank 0"
_OFFLOADED = {"engine": "message-engine", "reducer": "nmc"}


def view(values: Values) -> View:
    idle = ("engines",) if values["engine"] == "sm" else ()
    machine = eight("mtia-300").set({k: values[c] for c, k in KNOBS.items() if c not in idle})
    shape = SHAPES[values["multiply"]]
    both = labkit.beside(machine, "allreduce", values["size"], "ring", shape=shape)
    lanes = timeline(both.run.timeline(), most_lanes=2)
    shown = View(
        panels=(replace(lanes, title="The multiply and the AllReduce on rank 0"), _lanes(both.run)),
        seconds=max(both.multiply_seconds, both.collective_seconds),
        explanation=both.explain(),
        headline=f"The multiply keeps {both.speed:.1%} of its rate;"
        f" the AllReduce takes {format_time(both.collective_seconds)}",
        yaml=machine.to_yaml(),
        idle=idle,
    )
    return labelled(shown)


def _lanes(run: Run) -> Panel:
    if run.machine.collective.engine == "sm":
        note = "Idle: the compute grid drives this collective."
        marks = (Texts(0, 0.5, note, "muted", align="left"),)
        return Panel(_ENGINES, note, marks, hidden_axis(0, 1), hidden_axis(0, 1), height=24)
    return timeline(run.engine_timeline(), _ENGINES, most_lanes=16)


EXPLORER = Explorer(
    name="message-engines",
    title="What does a collective take from the multiply beside it?",
    controls=(
        Choice("engine", "Driven by", {"sm": "SMs", "message-engine": "message engines"}, "sm"),
        Choice("reducer", "Added up by", {"sm": "SMs", "nmc": "NMC"}, "sm"),
        Slider("engines", "Message engines", (1, 2, 4, 8, 12, 16), 16),
        Choice(
            "multiply",
            "Multiply",
            {"square": "square", "thin": "thin"},
            "square",
            "The square one is limited by arithmetic, and the thin one by memory.",
        ),
        Slider("size", "AllReduce", sizes("64MiB", "256MiB", 2), "256MiB"),
    ),
    view=view,
    stored=lambda _: True,
    tries=(
        Try("Engines alone", {"engine": "message-engine"}),
        Try("Engines and NMC", _OFFLOADED),
        Try("Only two engines", _OFFLOADED | {"engines": 2}),
        Try("A thin multiply", _OFFLOADED | {"multiply": "thin"}),
    ),
)
