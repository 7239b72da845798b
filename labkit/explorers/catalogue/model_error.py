"""One measured case beside its simulation, with two of the model's guesses to turn."""

from collections.abc import Sequence
from functools import cache

from labkit.explorers.declaration import Choice, Explorer, Try, Values, View
from labkit.lowering.protocols import TITLES
from labkit.plots.charts import Curve, curves
from labkit.plots.marks import Axis, Key, Lines, Panel, Points, Rects
from labkit.studies import record
from labkit.studies.cases import Collective, carried
from labkit.studies.validation import Comparison, validate
from labkit.units import format_size, format_time

_SWEEPS = ("aic-b200_sxm-allreduce-8", "azure-ndmv4-ib-allreduce-2n", "polaris-tcp-allreduce-2n")
CASES = {case.id: case for case in (*carried(), *(c for c in carried("field") if c.id in _SWEEPS))}
SIZE = Axis("size", "bytes", log=True, span=(2**9, 2**35))
_BAND = 0.05


def signed(point: Comparison) -> float:
    """The error, negative where the simulation is faster than the machine."""
    return point.predicted / point.measured - 1


@cache
def _left_out(name: str) -> float:
    return record.summary([row for row in record.stored() if row.case == name]).error


def _errors(name: str, points: Sequence[Comparison]) -> Panel:
    every = [signed(point) for point in points]
    reach = max(0.25, 1.15 * max(map(abs, every)))
    words = [f"{name}\n{signed(point):+.1%} at {format_size(point.size)}" for point in points]
    left, right = SIZE.span or (1, 2)
    return Panel(
        "Error",
        f"Errors from {min(every):+.0%} to {max(every):+.0%}, against the size of the message.",
        (
            Rects(left, right, -_BAND, _BAND, "grid", opacity=0.7),
            Lines([(left, right)], [(0, 0)], "muted", width=1),
            Points([point.size for point in points], every, "pcie", size=8, hover=words),
        ),
        SIZE,
        Axis("simulated time, against measured", "fraction", span=(-min(reach, 1), reach)),
        (Key(name, "pcie", "point"), Key(f"within {_BAND:.0%}", "grid")),
        height=190,
        compare="overlay",
    )


def view(values: Values) -> View:
    case = CASES[values["case"]]
    machine, is_collective = case.stand_in(), isinstance(case.operation, Collective)
    # Between the GPUs of these nodes, NVLink or the root complex sets the size of a packet.
    in_one_node = is_collective and machine.nodes == 1
    knobs: dict[str, object] = {}
    if is_collective and values["protocol"] != "auto":
        knobs["collective.protocol"] = values["protocol"]
    if not in_one_node and values["payload"]:
        knobs["pcie.mps"] = values["payload"]
    case = case.model_copy(update={"set": case.set | knobs})
    (outcome,) = validate([case])
    points, worst = outcome.points, max(outcome.points, key=lambda point: point.error)
    at = [point.size for point in points]
    series = [
        Curve("simulated", at, [point.predicted for point in points], role="pcie"),
        Curve("measured", at, [point.measured for point in points], "points", "ink"),
    ]
    fit = f"With its site left out of the fit, its median error is {_left_out(case.id):.0%}."
    each = "; ".join(
        f"{format_time(p.predicted)} against {format_time(p.measured)} at {format_size(p.size)}"
        for p in points
    )
    words = (
        f"Simulated against measured: {each}.\nThe machine {machine.name} stands in for the "
        f"hardware ({case.hardware}). {fit} {case.note}".rstrip()
    )
    return View(
        panels=(
            curves("Time", series, SIZE, Axis("time", "seconds", log=True), height=190),
            _errors(case.id, points),
        ),
        seconds=worst.predicted,
        explanation=f"{words}\nMeasurement: {case.source}.",
        headline=f"Worst error {signed(worst):+.1%}, at {format_size(worst.size)}",
        yaml=case.stand_in().to_yaml(),
        idle=("protocol",) * (not is_collective) + ("payload",) * in_one_node,
    )


EXPLORER = Explorer(
    name="model-error",
    title="How close does the model come to a real machine?",
    controls=(
        Choice("case", "Measured case", tuple(CASES), "l40s-allreduce-2"),
        Choice("protocol", "Protocol", {"auto": "NCCL's choice", **TITLES}, "auto"),
        Choice(
            "payload",
            "PCIe payload",
            {0: "The preset's", **{size: f"{size} bytes" for size in (128, 256, 512)}},
            0,
            "The most data in one packet. No source gives it.",
        ),
    ),
    view=view,
    stored=lambda _: True,
    tries=(
        Try("Two A100s", {"case": "a100-allreduce-2"}),
        Try("Two A100s, forced to Simple", {"case": "a100-allreduce-2", "protocol": "simple"}),
        Try("A copy", {"case": "v100-h2d"}),
        Try("The copy, with larger packets", {"case": "v100-h2d", "payload": 256}),
        Try("Two nodes", {"case": "azure-ndmv4-ib-allreduce-2n"}),
    ),
)
