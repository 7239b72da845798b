"""One AllReduce on two scale-up fabrics, beside what was measured on them."""

from functools import cache

import labkit
from labkit.explorers.built import built
from labkit.explorers.declaration import Choice, Explorer, Slider, Try, Values, View
from labkit.explorers.runs import sizes
from labkit.hardware.machine import Machine
from labkit.plots.charts import Curve, curves
from labkit.plots.marks import Axis
from labkit.plots.scale_up import scale_up
from labkit.results.run import Run
from labkit.studies.cases import Case, carried
from labkit.units import format_rate, parse_size

FABRICS = {
    "dgx-b200": "Switch: B200",
    "gb200-nvl72": "Rack: GB200 NVL72",
    "mi300x": "Mesh: MI300X",
    "gh200-quad": "Mesh: GH200",
    "dgx-1": "Cube-mesh: V100",
    "tpu-torus": "Torus: TPU v5p",
}
SIZES = sizes("256KiB", "1GiB", step=16)
GPUS = (2, 4, 8, 16, 72)

_MOST_NODES = {"tpu-torus": 1}


@cache
def group(name: str, gpus: int) -> Machine:
    """The first GPUs of a preset: part of one node, or as many whole nodes as they fill."""
    node = labkit.load_machine(name).set({"nodes": 1})
    if gpus < node.ranks:
        return node.set({"gpus": gpus})
    return node.set({"nodes": min(gpus // node.ranks, _MOST_NODES.get(name, gpus))})


@cache
def allreduce(name: str, gpus: int, size: int | str) -> Run:
    return labkit.simulate(group(name, gpus), "allreduce", size)


@built(FABRICS, GPUS)
def simulated(name: str, gpus: int) -> dict[str, float]:
    """The busbw at each size."""
    return {size: allreduce(name, gpus, size).busbw for size in SIZES}


@cache
def measured(name: str, gpus: int) -> Case | None:
    """The carried case that was run on the same GPUs and the same network, if there is one."""
    wanted = group(name, gpus).knobs()
    alike = (case for case in carried("scale_up") if case.machine == name)
    return next((case for case in alike if case.stand_in().knobs() == wanted), None)


def busbw(case: Case) -> list[float]:
    ranks = case.stand_in().ranks
    return [2 * (ranks - 1) / ranks * point.bytes / point.seconds for point in case.points]


def view(values: Values) -> View:
    gpus, series, credits = values["gpus"], [], []
    names = dict.fromkeys((values["fabric"], values["versus"]))
    for name, role in zip(names, ("nvlink", "gpu"), strict=False):
        label = f"{group(name, gpus).ranks} × {FABRICS[name].partition(': ')[2]}"
        rates = [simulated(name, gpus)[size] for size in SIZES]
        series.append(Curve(f"{label}, simulated", list(map(parse_size, SIZES)), rates, role=role))
        if case := measured(name, gpus):
            at = [point.bytes for point in case.points]
            series.append(Curve(f"{label}, measured", at, busbw(case), "points", role))
            credits.append(f"{label} was measured by {case.site}.")
        else:
            credits.append(f"The book has no measurement of {label}.")
    first = allreduce(values["fabric"], gpus, values["size"])
    now = [simulated(name, gpus)[values["size"]] for name in names]
    axes = Axis("size", "bytes", log=True, span=(2**15, 2**34)), Axis("busbw", "bytes/s")
    return View(
        panels=(
            scale_up(first.machine, first.links),
            curves("Bus bandwidth", series, *axes, at=(first.size, SIZES[values["size"]])),
        ),
        seconds=first.seconds,
        explanation=f"{first.explain()}\n{' '.join(credits)}",
        headline=", against ".join(map(format_rate, now)) + " busbw",
        yaml=first.machine.to_yaml(),
        command=first.command,
    )


EXPLORER = Explorer(
    name="scale-up-fabrics",
    title="How does a fabric's rate depend on how much of it you use?",
    controls=(
        Choice("fabric", "Fabric", FABRICS, "mi300x"),
        Choice("versus", "Compared with", FABRICS, "dgx-b200"),
        Slider(
            "gpus",
            "GPUs",
            GPUS,
            8,
            "More than a node or a rack holds are joined by the network. The torus stops at 64.",
        ),
        Slider("size", "Size", SIZES, "1GiB"),
    ),
    view=view,
    stored=lambda _: True,
    tries=(
        Try("Only two GPUs", {"gpus": 2}),
        Try("Two nodes", {"gpus": 16}),
        Try("A whole rack", {"fabric": "gb200-nvl72", "gpus": 72}),
        Try("A torus", {"fabric": "tpu-torus", "versus": "gb200-nvl72", "gpus": 72}),
    ),
)
