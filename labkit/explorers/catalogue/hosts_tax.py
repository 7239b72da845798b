"""The bucket over sockets: what it asks of the host's cores, and when they are the limit."""

from dataclasses import replace

import labkit
from labkit.explorers.declaration import Choice, Explorer, Slider, Try, Values, View
from labkit.explorers.runs import run_view, turn
from labkit.plots.charts import Bar, bars
from labkit.plots.marks import Axis
from labkit.results.run import Run
from labkit.units import format_time

KNOBS = {
    "transport": "nic.transport",
    "mtu": "nic.mtu",
    "threads": "nic.threads",
    "nic": "nic.rate",
}
# Gen5, so that the uplink which the GPU and the NIC share is not the first limit met.
NODE = {"pcie.gen": 5, "collective.protocol": "simple"}
_FULL = 0.97


def _explain(run: Run) -> str:
    """Threads that only keep pace with a full wire lie on the critical path, but set no limit."""
    wire = max(use.utilisation for use in run.links if use.kind == "network")
    if run.cores_busy and wire > _FULL:
        return (
            f"The bottleneck is the wire, which is busy for {wire:.0%} of the "
            f"{format_time(run.seconds)}. It takes {run.cores_busy:.1f} cores to keep it full."
        )
    return run.explain()


def view(values: Values) -> View:
    machine = labkit.load_machine("host-staged").set(NODE)
    idle = ("threads",) if values["transport"] == "roce" else ()
    machine, _ = turn(machine, {c: knob for c, knob in KNOBS.items() if c not in idle}, values)
    run = labkit.simulate(machine, "allreduce", "256MiB", algorithm="ring")
    cores = bars(
        "The tax",
        [Bar("cores busy on each node", round(run.cores_busy, 1), "host")],
        Axis("cores", span=(0, 32)),
    )
    usual = run_view(run, idle)
    hardware, lanes = usual.panels
    return replace(usual, panels=(hardware, cores, lanes), explanation=_explain(run))


EXPLORER = Explorer(
    name="hosts-tax",
    title="How many cores does it take to fill the wire?",
    controls=(
        Choice(
            "transport",
            "Transport",
            {"tcp": "kernel TCP", "toe": "TCP offload engine", "roce": "RDMA (RoCEv2)"},
            "tcp",
        ),
        Slider("nic", "NIC", {f"{n}G": f"{n} Gb/s" for n in (25, 100, 200, 400)}, "100G"),
        Choice("mtu", "MTU", {1500: "1,500 bytes", 9000: "9,000 bytes"}, 1500),
        Slider("threads", "Threads", (1, 2, 4, 8, 16), 1, "Cores that may send; as many receive."),
    ),
    view=view,
    stored=lambda _: True,
    tries=(
        Try("A 400 Gb/s NIC", {"nic": "400G"}),
        Try("Jumbo frames", {"mtu": 9000}),
        Try("Sixteen threads", {"threads": 16}),
        Try("An offload engine", {"transport": "toe"}),
        Try("RDMA", {"transport": "roce"}),
    ),
)
