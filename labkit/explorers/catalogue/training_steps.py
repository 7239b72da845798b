"""Chapter 19's explorer: how much of a training step's communication shows."""

from collections.abc import Mapping
from typing import Any

import labkit
from labkit.explorers.declaration import Choice, Explorer, Slider, Try, Values, View
from labkit.hardware.machine import Machine
from labkit.plots.jobs import shares
from labkit.plots.marks import Panel
from labkit.plots.timeline import timeline
from labkit.simulation.training import Step
from labkit.units import format_time

_CARD = {"nic.gdr": True, "pcie.gen": 5}
DESIGNS: dict[str, dict[str, Any]] = {
    "host-staged": {},
    "card": _CARD,
    "built-in": {
        **_CARD,
        "nic.placement": "package",
        "collective.engine": "message-engine",
        "collective.reducer": "nmc",
    },
}
# The book's running example. Six bytes a parameter stand for an optimizer shared among eight GPUs.
SEVEN_B = {
    "parameters": 7e9,
    "layers": 32,
    "hidden": 4096,
    "state_bytes": 6,
    "bucket": "256MiB",
    "batch": 2,
}
GPUS = 8
JOBS: dict[str, dict[str, Any]] = {
    "data-parallel": SEVEN_B,
    "dlrm": {"batch": 4096},
    "hybrid": {"batch": 2},
}
_BATCHES = {"half": 0.5, "usual": 1, "double": 2}


def design(name: str, gpus: int) -> Machine:
    """Nodes of one A100 and one NIC, joined in one of the three ways."""
    return labkit.load_machine("host-staged").set({"nodes": gpus, **DESIGNS[name]})


def trained(values: Values) -> Step:
    figures = JOBS[values["workload"]]
    machine = design(values["design"], GPUS).set({"nic.rate": values["nic"]})
    batch = round(figures["batch"] * _BATCHES[values["batch"]])
    return labkit.step(machine, values["workload"], **{**figures, "batch": batch})


def breakdowns(steps: Mapping[str, Step], title: str) -> Panel:
    """A bar for each step, cut into the shares that it has."""
    return shares(title, {label: step.breakdown() for label, step in steps.items()})


def view(values: Values) -> View:
    step = trained(values)
    label = f"with a batch of {step.figures['batch']:,}"
    return View(
        panels=(
            timeline(step.timeline(), "One step", labels=True),
            breakdowns({label: step}, "Where the step goes"),
        ),
        seconds=step.seconds,
        explanation=step.explain(),
        headline=f"{format_time(step.seconds)} a step, {step.utilisation:.0%} of it computing",
        yaml=step.machine.to_yaml(),
    )


EXPLORER = Explorer(
    name="training-steps",
    title="How much of the communication does a step feel?",
    controls=(
        Choice(
            "workload",
            "Workload",
            {"data-parallel": "Data parallel", "dlrm": "DLRM", "hybrid": "Hybrid"},
            "data-parallel",
            f"Each runs on {GPUS} GPUs.",
        ),
        Choice(
            "design",
            "Design",
            {"host-staged": "Host-staged", "card": "Card", "built-in": "Built-in"},
            "host-staged",
            "The card has GPUDirect and Gen5. Built-in has the NIC on the package, message engines"
            " and near-memory compute.",
        ),
        Slider("batch", "Batch", tuple(_BATCHES), "usual", "The samples that a GPU takes at once."),
        Slider("nic", "NIC", {f"{n}G": f"{n} Gb/s" for n in (200, 400, 800)}, "800G"),
    ),
    view=view,
    stored=lambda _: True,
    tries=(
        Try("Double the batch", {"batch": "double"}),
        Try("A well-placed card", {"design": "card"}),
        Try("DLRM on the card", {"workload": "dlrm", "design": "card"}),
        Try("Hybrid, built in", {"workload": "hybrid", "design": "built-in"}),
    ),
)
