"""One step of Llama 3 8B on two servers, cut in five ways."""

import labkit
from labkit.explorers.catalogue._jobs import NIC_RATES, servers
from labkit.explorers.declaration import Choice, Explorer, Slider, Try, Values, View
from labkit.plots.cuts import cut
from labkit.plots.jobs import shares
from labkit.plots.timeline import timeline
from labkit.simulation.training import Step
from labkit.units import format_size, format_time

# Each has eight sequences in a step.
CUTS: dict[str, tuple[str, dict[str, int]]] = {
    "sharded": ("Sharded data (FSDP)", {}),
    "context": ("Context 4, sharded", {"context": 4, "batch": 4}),
    "tensor-4": ("Tensor 4, sharded", {"tensor": 4, "batch": 4}),
    "tensor-8": ("Tensor 8", {"tensor": 8, "batch": 8}),
    "pipeline": ("Tensor 4, pipeline 2", {"tensor": 4, "pipeline": 2, "microbatches": 8}),
}


def trained(values: Values) -> Step:
    machine, figures = servers(2, 4, values["nic"]), CUTS[values["cut"]][1]
    return labkit.step(machine, "llama3-8b", sequence=values["tokens"], **figures)


def view(values: Values) -> View:
    step = trained(values)
    tensor, context, pipeline = (step.figures[name] for name in ("tensor", "context", "pipeline"))
    data = step.machine.ranks // (tensor * context * pipeline)
    title = "GPUs 0 to 3 are in one server, and 4 to 7 in the other"
    memory = format_size(sum(step.memory.values()))
    return View(
        panels=(
            cut(title, tensor=tensor, context=context, data=data, pipeline=pipeline, sharded=True),
            timeline(step.timeline(), "One step", most_lanes=2 * pipeline),
            shares("Where the step goes", {CUTS[values["cut"]][0]: step.shares()}),
        ),
        seconds=step.seconds,
        explanation=step.explain(),
        headline=f"{format_time(step.seconds)} a step, at an MFU of {step.mfu:.0%}, in {memory}",
        yaml=step.machine.to_yaml(),
        command=step.command,
    )


EXPLORER = Explorer(
    name="cutting-a-model",
    title="Which cut suits these links?",
    controls=(
        Choice("cut", "Cut", {name: label for name, (label, _) in CUTS.items()}, "sharded"),
        Slider("nic", "NIC", NIC_RATES, "400G", "Each GPU has one."),
        Slider(
            "tokens",
            "Tokens in a sequence",
            {count: f"{count:,}" for count in (1024, 2048, 4096, 8192)},
            2048,
            "A step has eight sequences, however it is cut.",
        ),
    ),
    view=view,
    stored=lambda _: True,
    tries=(
        Try("Slow NICs", {"nic": "100G"}),
        Try("Slow NICs, more tokens", {"nic": "100G", "tokens": 8192}),
        Try("Slow NICs, a pipeline", {"nic": "100G", "cut": "pipeline"}),
        Try("Tensor across servers", {"cut": "tensor-8"}),
    ),
)
