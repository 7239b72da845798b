"""GPUs load their batches at once, from buffers on the right socket or the wrong one."""

from collections.abc import Sequence

import labkit
from labkit.explorers.declaration import Choice, Explorer, Slider, Try, Values, View
from labkit.hardware.machine import Machine
from labkit.plots.playback import run_drawing
from labkit.plots.timeline import timeline
from labkit.results.run import Run
from labkit.units import format_rate, format_time

SIZE = "256MiB"

# Both machines have gpu0 to gpu3 on socket 0. The GPUs that load are taken from socket 1 first.
LOADING = {1: (4,), 2: (4, 6), 4: (4, 5, 6, 7), 8: tuple(range(8))}
FAR = {"bound": (), "one": (4,), "socket0": (4, 5, 6, 7), "swapped": tuple(range(8))}


def loads(machine: Machine, gpus: Sequence[int], far: Sequence[int]) -> Run:
    """Each of `gpus` reads a pinned batch, from the other socket if it is among `far`."""
    cuda = labkit.Pipeline(machine)
    for gpu in gpus:
        numa = "remote" if gpu in far else "local"
        batch = cuda.host_buffer(SIZE, pinned=True, numa=numa)
        stream = cuda.stream("load", gpu=f"gpu{gpu}")
        cuda.copy_async(batch, f"gpu{gpu}", stream=stream, label=f"{numa} batch")
    return cuda.run()


def view(values: Values) -> View:
    machine = labkit.load_machine(values["machine"])
    idle = ("link",) if values["buffers"] == "bound" else ()
    if values["link"] != "built" and not idle:
        machine = machine.set({f"cpu{n}.link_rate": f"{values['link']}GB/s" for n in (0, 1)})
    run = loads(machine, LOADING[values["gpus"]], FAR[values["buffers"]])
    return View(
        panels=(run_drawing(run), timeline(run.timeline(), labels=True)),
        seconds=run.seconds,
        explanation=run.explain(),
        headline=f"{format_time(run.seconds)}, at {format_rate(run.algbw)} in all",
        yaml=machine.to_yaml(),
        idle=idle,
    )


EXPLORER = Explorer(
    name="numa",
    title="What does a buffer on the wrong socket cost?",
    controls=(
        Choice(
            "machine",
            "Machine",
            {"pcie-server": "8-GPU PCIe server", "dgx-h100": "DGX H100"},
            "pcie-server",
        ),
        Choice(
            "buffers",
            "Buffers",
            {
                "bound": "Each beside its GPU",
                "one": "Only gpu4's is remote",
                "socket0": "All on socket 0",
                "swapped": "All remote",
            },
            "socket0",
        ),
        Slider("gpus", "GPUs loading", tuple(LOADING), 8, "Each reads 256 MiB of pinned memory."),
        Choice(
            "link",
            "Socket link",
            {"built": "As built"} | {str(n): f"{n} GB/s" for n in (6, 10, 22, 40, 96)},
            "built",
            "Its rate in each direction.",
        ),
    ),
    view=view,
    tries=(
        Try("Bind every rank", {"buffers": "bound"}),
        Try("Test one GPU", {"gpus": 1}),
        Try("Every buffer remote", {"buffers": "swapped"}),
        Try("A DGX H100", {"machine": "dgx-h100"}),
    ),
)
