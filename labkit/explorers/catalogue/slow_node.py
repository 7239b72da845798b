"""Break a node in one way, and see which of four tests notices."""

from functools import lru_cache

import labkit
from labkit.explorers.built import built
from labkit.explorers.declaration import Choice, Explorer, Try, Values, View
from labkit.plots.charts import Bar, bars
from labkit.plots.marks import Axis
from labkit.plots.playback import run_drawing
from labkit.plots.timeline import timeline
from labkit.results.run import Run
from labkit.simulation.chunks import chunked
from labkit.units import format_time

BUCKET = 256 * 2**20
# The input loop is an example, not a measurement: batches of the bucket's size, with these
# seconds of compute and of loading for each.
BATCHES, KERNEL, LOAD, SLOW_LOAD = 8, 0.012, 0.004, 0.020
NOTICED = 0.9

MACHINES = {"dgx-a100": "DGX A100", "pcie-server": "PCIe server"}
FAULTS: dict[str, tuple[str, dict[str, object]]] = {
    "none": ("None", {}),
    "narrow": ("gpu0 at x8", {"gpu0.lanes": 8}),
    "gen3": ("gpu0 at Gen3", {"gpu0.gen": 3}),
    "replays": ("Replays on gpu0", {"gpu0.error_rate": 3e-6}),
    "numa": ("Remote buffers", {"host.numa": "remote"}),
    "acs": ("ACS redirect on", {"pcie.acs": True}),
    "gdr": ("GPUDirect off", {"nic.gdr": False}),
    "loader": ("A slow loader", {}),
}
TESTS = {
    "copy": "Copy to gpu0",
    "loop": "Input loop",
    "one": "1-node AllReduce",
    "two": "2-node AllReduce",
}


@lru_cache(maxsize=16)
def trial(preset: str, fault: str, test: str) -> Run:
    """One test with one fault. Of two nodes, both have a bad setting, or one a bad link."""
    knobs = FAULTS[fault][1]
    if test == "two":
        own = {f"node0.{k}" if k.startswith("gpu0") else k: value for k, value in knobs.items()}
        knobs = {"nodes": 2, **own}
    machine = labkit.load_machine(preset).set(knobs)
    if test == "copy":
        return labkit.copy(machine, "host", "gpu0", BUCKET)
    if test == "loop":
        load = BATCHES * (SLOW_LOAD if fault == "loader" else LOAD)
        return chunked(machine, BATCHES * BUCKET, BATCHES * KERNEL, chunks=BATCHES, load=load)
    simple = machine.set({"collective.protocol": "simple"})
    return labkit.simulate(simple, "allreduce", BUCKET, algorithm="ring")


@built(MACHINES, FAULTS, TESTS)
def _seconds(preset: str, fault: str, test: str) -> float:
    return trial(preset, fault, test).seconds


def speed(preset: str, fault: str, test: str) -> float:
    """The test's speed with the fault, as a share of its speed without."""
    return _seconds(preset, "none", test) / _seconds(preset, fault, test)


def view(values: Values) -> View:
    preset, fault, test = values["machine"], values["fault"], values["test"]
    run = trial(preset, fault, test)
    shares = {name: speed(preset, fault, name) for name in TESTS}
    rows = [
        Bar(
            TESTS[name], share, *(("muted", "passes") if share >= NOTICED else ("network", "fails"))
        )
        for name, share in shares.items()
    ]
    failed = sum(share < NOTICED for share in shares.values())
    return View(
        panels=(
            bars("Speed against a healthy node", rows, Axis("speed", "fraction", span=(0, 1.05))),
            run_drawing(run, f"{TESTS[test]}: how busy each link is"),
            timeline(run.timeline(), most_lanes=4, most_bars=300),
        ),
        seconds=run.seconds,
        explanation=run.explain(),
        headline=f"{TESTS[test]}: {format_time(run.seconds)}. Tests failed: {failed} of 4",
        yaml=run.machine.to_yaml(),
        command=run.command,
    )


EXPLORER = Explorer(
    name="slow-node",
    title="Which test finds the fault?",
    controls=(
        Choice("machine", "Machine", MACHINES, "dgx-a100"),
        Choice("fault", "Fault", {name: label for name, (label, _) in FAULTS.items()}, "narrow"),
        Choice("test", "Test to draw", TESTS, "two", "All four are run; this one is drawn."),
    ),
    view=view,
    stored=lambda _: True,
    tries=(
        Try("The test that passes", {"test": "one"}),
        Try("ACS redirect", {"fault": "acs"}),
        Try("A slow loader", {"fault": "loader", "test": "loop"}),
        Try("No NVLink", {"machine": "pcie-server", "test": "one"}),
    ),
)
