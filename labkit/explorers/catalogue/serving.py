"""Llama 3 8B served on one, two, four and eight GPUs."""

from functools import cache

import labkit
from labkit.explorers.declaration import Choice, Explorer, Slider, Try, Values, View
from labkit.plots.jobs import shares
from labkit.simulation.serving import Inference
from labkit.units import format_time

MACHINES = {
    "pcie-server": "L40S on PCIe",
    "a100-pairs": "A100 in bridged pairs",
    "dgx-a100": "A100 on NVSwitch",
    "dgx-h100": "H100 on NVSwitch",
}
_ALLREDUCES = {"auto": "The engine's choice", "nccl": "Always NCCL"}


@cache
def served(machine: str, tensor: int, batch: int, allreduce: str = "auto") -> Inference:
    return labkit.infer(machine, "llama3-8b", tensor=tensor, batch=batch, allreduce=allreduce)


def view(values: Values) -> View:
    name, batch = values["machine"], values["batch"]
    tensor = min(values["tensor"], labkit.load_machine(name).ranks)
    alone = served(name, 1, batch)
    found = served(name, tensor, batch, values["allreduce"]) if tensor > 1 else alone
    both = {"on 1 GPU": alone} | ({f"on {tensor} GPUs": found} if tensor > 1 else {})
    gain = f", {alone.token_seconds / found.token_seconds:.1f} times as fast as one GPU"
    return View(
        panels=(
            shares("Each token", {label: each.breakdown() for label, each in both.items()}),
            shares(
                "The first token, after a prompt of 1,024",
                {label: each.prefill_breakdown() for label, each in both.items()},
            ),
        ),
        seconds=found.token_seconds,
        explanation=found.explain(),
        headline=f"{format_time(found.token_seconds)} a token{gain * (tensor > 1)}",
        yaml=found.machine.to_yaml(),
        command=found.command,
        idle=("allreduce",) * (tensor == 1),
    )


EXPLORER = Explorer(
    name="serving",
    title="What do more GPUs do for each token?",
    controls=(
        Choice("machine", "Machine", MACHINES, "pcie-server"),
        Slider("tensor", "GPUs", (1, 2, 4, 8), 4, "The server of bridged pairs has only four."),
        Slider("batch", "Requests at once", (1, 8, 32, 128), 32),
        Choice("allreduce", "AllReduce", _ALLREDUCES, "auto"),
    ),
    view=view,
    tries=(
        Try("All eight", {"tensor": 8}),
        Try("A larger batch", {"batch": 128}),
        Try("On NVSwitch", {"machine": "dgx-h100"}),
        Try("NVSwitch, always NCCL", {"machine": "dgx-h100", "allreduce": "nccl"}),
    ),
)
