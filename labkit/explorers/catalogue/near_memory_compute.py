"""Choose who does a collective's additions, and how fast."""

from dataclasses import replace

import labkit
from labkit.explorers.catalogue._chip import eight, labelled
from labkit.explorers.declaration import Choice, Explorer, Slider, Try, Values, View
from labkit.explorers.runs import run_view
from labkit.plots.charts import Bar, bars
from labkit.plots.marks import Axis, Panel
from labkit.plots.palette import role_of
from labkit.plots.timeline import timeline
from labkit.results.run import Run

KNOBS = {"reducer": "collective.reducer", "rate": "gpu0.nmc_rate", "nic": "nic.rate"}
_RATES = (175, 350, 500, 700, 1000, 1400, 2800, 5600)


def view(values: Values) -> View:
    idle = () if values["reducer"] == "nmc" else ("rate",)
    machine = eight("mtia-300").set({k: values[c] for c, k in KNOBS.items() if c not in idle})
    run = labkit.simulate(machine, values["collective"], "256MiB", "ring")
    shown = run_view(run, idle)
    return labelled(replace(shown, panels=(_loads(run), timeline(run.timeline(), most_lanes=3))))


def _loads(run: Run) -> Panel:
    adders = "nmc" if run.machine.collective.reducer == "nmc" else "reduce"
    kinds = {"network": "the busiest NIC", adders: "the adders", "hbm": "HBM", "pcie": "PCIe"}
    items = [
        Bar(
            name,
            max((k.utilisation for k in run.links if k.kind == kind), default=0),
            role_of(kind),
        )
        for kind, name in kinds.items()
    ]
    return bars("How busy each part is", items, Axis("share of the run", "fraction", span=(0, 1)))


EXPLORER = Explorer(
    name="near-memory-compute",
    title="How fast must the adders be?",
    controls=(
        Choice(
            "collective",
            "Collective",
            {"allreduce": "AllReduce", "reducescatter": "ReduceScatter", "allgather": "AllGather"},
            "allreduce",
        ),
        Choice(
            "reducer",
            "Added up by",
            {"nmc": "NMC", "sm": "SMs", "cpu": "the host's CPU"},
            "nmc",
        ),
        Slider("rate", "NMC rate", {f"{n}GB/s": f"{n:,} GB/s" for n in _RATES}, "2800GB/s"),
        Slider("nic", "Each NIC", {f"{n}G": f"{n} Gb/s" for n in (200, 400, 800)}, "800G"),
    ),
    view=view,
    stored=lambda _: True,
    tries=(
        Try("Half the rate", {"rate": "1400GB/s"}),
        Try("Half the network's rate", {"rate": "500GB/s"}),
        Try("The same, in an AllGather", {"rate": "500GB/s", "collective": "allgather"}),
        Try("Let the CPU add", {"reducer": "cpu"}),
    ),
)
