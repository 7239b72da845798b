"""A node with one hidden fault. The reader runs tests, guesses, and is then told."""

import random
from dataclasses import astuple
from functools import lru_cache
from typing import Any, NamedTuple

import labkit
from labkit.explorers.built import built
from labkit.explorers.catalogue import _printouts
from labkit.explorers.declaration import Choice, Explorer, Slider, Toggle, Try, Values, View
from labkit.hardware.machine import Machine
from labkit.plots.drawing import drawing
from labkit.plots.marks import Panel
from labkit.results.run import LinkUse, Run
from labkit.units import format_rate, format_time

BUCKET = 256 * 2**20
CASES = 16
_CASES = tuple(range(1, CASES + 1))
_PRESET, _DEVICES, _NVLINKS = "dgx-a100", 8, 12
_UNSEEN = (".lanes", ".gen", ".rate")
_MESSAGE = 8 * 2**20


class Fault(NamedTuple):
    """In `knobs` and `story`, {} is a device's number. The test `proof` shows it beyond doubt."""

    label: str
    knobs: dict[str, object]
    story: str
    proof: str

    @property
    def has_place(self) -> bool:
        return "{}" in self.story


FAULTS = {
    "gpu-narrow": Fault(
        "A GPU's link is narrow", {"gpu{}.lanes": 8}, "The PCIe link of GPU {} is at x8.", "links"
    ),
    "gpu-slow": Fault(
        "A GPU's link is slow", {"gpu{}.gen": 3}, "The PCIe link of GPU {} is at Gen3.", "links"
    ),
    "nic-narrow": Fault(
        "A NIC's link is narrow", {"nic{}.lanes": 8}, "The PCIe link of NIC {} is at x8.", "links"
    ),
    "port": Fault(
        "A NIC's port is slow",
        {"nic{}.rate": "100Gb/s"},
        "The port of NIC {} came up at 100 Gb/s.",
        "ibstat",
    ),
    "nvlink": Fault(
        "A GPU has lost NVLinks",
        {"gpu{}.nvlinks": {"nvswitch": 4}},
        "GPU {} has 4 of its 12 NVLinks.",
        "nvlink",
    ),
    "acs": Fault("ACS redirect is on", {"pcie.acs": True}, "ACS redirect is on.", "acs"),
    "gdr": Fault(
        "GPUDirect does not work",
        {"nic.gdr": False},
        "The NICs cannot reach GPU memory, so NCCL stages its traffic.",
        "log",
    ),
    "tcp": Fault(
        "NCCL uses TCP",
        {"nic.transport": "tcp", "nic.gdr": False},
        "NCCL_IB_DISABLE=1 was left in a script, so NCCL uses TCP.",
        "log",
    ),
}
TESTS = {
    "two": "AllReduce with a good node",
    "one": "AllReduce in this node",
    "copies": "Copy to each GPU",
    "rdma": "RDMA from each GPU",
    "log": "NCCL's log",
    "links": "PCIe links",
    "acs": "ACS",
    "nvlink": "NVLinks",
    "ibstat": "The NICs' ports",
}


def hidden(case: int) -> tuple[str, int]:
    """A case's fault, and the number of its device. Each eight cases hold every fault once."""
    block, place = divmod(case - 1, len(FAULTS))
    order = random.Random(f"faults {block}").sample(list(FAULTS), len(FAULTS))
    return order[place], random.Random(f"device {case}").randrange(_DEVICES)


def _knobs(case: int | None) -> dict[str, object]:
    if case is None:
        return {}
    fault, device = hidden(case)
    return {knob.format(device): value for knob, value in FAULTS[fault].knobs.items()}


def node(case: int | None) -> Machine:
    """The node of a case, or a healthy one."""
    return labkit.load_machine(_PRESET).set(_knobs(case))


def _nodes(case: int | None, nodes: int) -> Machine:
    """NCCL plans its rings without knowing that a link of the first node has come up short."""
    knobs = {
        f"node0.{knob}" if nodes > 1 and knob.endswith(_UNSEEN) else knob: value
        for knob, value in _knobs(case).items()
    }
    return node(None).set({"nodes": nodes} | knobs)


@lru_cache(maxsize=2 * (CASES + 1))
def bucket(case: int | None, nodes: int) -> Run:
    return labkit.simulate(_nodes(case, nodes), "allreduce", BUCKET, "ring")


@built(_CASES, TESTS)
def printout(case: int, test: str) -> str:
    """What a test prints."""
    machine, fault = node(case), hidden(case)[0]
    gpus = [f"gpu{index}" for index in range(_DEVICES)]
    match test:
        case "one" | "two":
            lines = _printouts.nccl_tests(bucket(case, 1 if test == "one" else 2))
        case "copies":
            rates = [labkit.copy(machine, "host", gpu, BUCKET).algbw for gpu in gpus]
            lines = _printouts.nvbandwidth(rates)
        case "rdma":  # perftest does not read NCCL's variables
            pair = (node(None) if fault == "tcp" else machine).set({"nodes": 2})
            sent = [labkit.copy(pair, gpu, f"node1.{gpu}", 8 * _MESSAGE).algbw for gpu in gpus]
            lines = _printouts.perftest([None if fault == "gdr" else r for r in sent], _MESSAGE)
        case "log":
            lines = _printouts.nccl_log(machine, {"NCCL_IB_DISABLE": "1"} if fault == "tcp" else {})
        case "links":
            lines = _printouts.links(machine)
        case "acs":
            lines = _printouts.acs(machine)
        case "nvlink":
            lines = _printouts.nvlink_status(machine, _NVLINKS)
        case _:
            lines = _printouts.ibstat(machine)
    return "\n".join(lines)


@built((None, *_CASES))
def _outcome(case: int | None) -> dict[str, Any]:
    """What is shown of the bucket on two nodes."""
    run = bucket(case, 2)
    return {
        "seconds": run.seconds,
        "busbw": run.busbw,
        "busbw alone": bucket(case, 1).busbw,
        "explanation": run.explain(),
        "links": [astuple(link) for link in run.links if link.node == 0],
        "route": run.route,
    }


def _drawing(case: int | None) -> Panel:
    outcome, whose = _outcome(case), "This node" if case else "A healthy node"
    links = [LinkUse(*link) for link in outcome["links"]]
    return drawing(_nodes(case, 2), links, outcome["route"], f"{whose}, during the bucket")


def view(values: Values) -> View:
    case, revealed = values["case"], values["reveal"]
    sick, well = _outcome(case), _outcome(None)
    guessed = FAULTS.get(values["guess"])
    headline = f"Case {case}: on two nodes the bucket takes {format_time(sick['seconds'])}, not "
    headline += format_time(well["seconds"])
    explanation = (
        f"A healthy node has a busbw of {format_rate(well['busbw alone'])} alone, and "
        f"{format_rate(well['busbw'])} with another. Choose tests until you can name the fault. "
        "Then make your guess, and tick Reveal."
    )
    if revealed:
        name, device = hidden(case)
        fault = FAULTS[name]
        mark = "Not that." if guessed else "No guess."
        if fault == guessed:
            mark = "Right." if values["device"] == device or not fault.has_place else "Nearly."
        headline = f"{mark} {fault.story.format(device)}"
        explanation = f"The test “{TESTS[fault.proof]}” proves it. {sick['explanation']}"
    return View(
        panels=(_drawing(case if revealed else None),),
        seconds=sick["seconds"],
        explanation=explanation,
        headline=headline,
        idle=() if guessed and guessed.has_place else ("device",),
        output=printout(case, values["test"]),
    )


EXPLORER = Explorer(
    name="mystery",
    title="What is wrong with this node?",
    controls=(
        Slider("case", "Case", _CASES, 1, "Each hides one fault."),
        Choice("test", "Test to run", TESTS, "two"),
        Choice(
            "guess",
            "Your guess",
            {"none": "None yet"} | {name: fault.label for name, fault in FAULTS.items()},
            "none",
        ),
        Choice("device", "Which GPU or NIC", tuple(range(_DEVICES)), 0),
        Toggle("reveal", "Reveal", help="Untick it before you go on to another case."),
    ),
    view=view,
    tries=tuple(Try(f"Case {case}", {"case": case}) for case in (2, 3, 4)),
)
