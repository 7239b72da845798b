"""Copies between two GPUs: the route that the tree, P2P and ACS give them, and who it crowds."""

import labkit
from labkit.explorers.declaration import Choice, Explorer, Toggle, Try, Values, View
from labkit.hardware.machine import Machine
from labkit.plots.charts import Bar, bars
from labkit.plots.marks import Axis, Panel
from labkit.plots.playback import run_drawing
from labkit.results.run import Run
from labkit.units import format_rate, format_time, parse_size

SIZE = "256MiB"

# For each class, gpu0's peer, and the rewiring of pcie-server that puts it at that distance.
PEERS: dict[str, tuple[str, dict[str, object]]] = {
    "PIX": ("gpu1", {}),
    "PXB": ("gpu2", {"switch1.parent": "switch0"}),
    "PHB": ("gpu2", {"port1.bridge": 0}),
    "NODE": ("gpu2", {}),
    "SYS": ("gpu4", {}),
}
_REACH = {"on": True, "PXB": "PXB", "off": False}


def copies(machine: Machine, peer: str, traffic: str) -> Run:
    """A copy from gpu0 to `peer`: `alone`, with one coming back (`swap`), or beside a `load`."""
    if traffic == "alone":
        return labkit.copy(machine, "gpu0", peer, SIZE)
    cuda = labkit.Pipeline(machine)
    cuda.copy_async("gpu0", peer, SIZE, stream=cuda.stream("send", gpu="gpu0"))
    if traffic == "swap":
        cuda.copy_async(peer, "gpu0", SIZE, stream=cuda.stream("send", gpu=peer))
    else:
        batch = cuda.host_buffer(SIZE, pinned=True)
        cuda.copy_async(batch, "gpu0", stream=cuda.stream("load", gpu="gpu0"))
    return cuda.run()


def view(values: Values) -> View:
    peer, wiring = PEERS[values["path"]]
    direct = values["path"] in ("PIX", "PXB") and values["p2p"] != "off"
    knobs = {"pcie.p2p": _REACH[values["p2p"]], "pcie.acs": values["acs"] and direct}
    machine = labkit.load_machine("pcie-server").set(wiring | knobs)
    run = copies(machine, peer, values["traffic"])
    rate = format_rate(parse_size(SIZE) / run.seconds)
    return View(
        panels=(run_drawing(run), _counters(run)),
        seconds=run.seconds,
        explanation=run.explain(),
        headline=f"{format_time(run.seconds)}, or {rate} a copy",
        yaml=machine.to_yaml(),
        command=run.command,
        idle=() if direct else ("acs",),
    )


def _counters(run: Run) -> Panel:
    watched = {
        "out of gpu0": [k for k in run.links if k.name == "gpu0→switch0"],
        "up switch0's uplink": [k for k in run.links if k.name == "switch0→port0"],
        "down switch0's uplink": [k for k in run.links if k.name == "port0→switch0"],
        "into and out of host memory": [k for k in run.links if k.kind == "memory"],
    }
    items = []
    for label, links in watched.items():
        data = sum(link.payload_bytes for link in links)
        rest = sum(link.wire_bytes for link in links) - data
        items += [Bar(label, data, "pcie", "data"), Bar(label, rest, "host", "headers, requests")]
    return bars("Bytes counted", items, Axis("bytes", "bytes", span=(0, 2**30)))


EXPLORER = Explorer(
    name="p2p-and-acs",
    title="Which way does a copy between two GPUs go?",
    controls=(
        Choice(
            "path",
            "Path class",
            {
                "PIX": "PIX: one switch",
                "PXB": "PXB: nested switches",
                "PHB": "PHB: one host bridge",
                "NODE": "NODE: two host bridges",
                "SYS": "SYS: two sockets",
            },
            "PIX",
        ),
        Choice(
            "traffic",
            "Traffic",
            {"alone": "One copy", "swap": "One each way", "load": "One, and a batch load"},
            "swap",
            "Each copy is 256 MiB. The batch goes from the host to gpu0.",
        ),
        Choice(
            "p2p",
            "Peer to peer",
            {"on": "On", "PXB": "Up to PXB", "off": "Off"},
            "on",
            "Where it is off, data bounces through host memory.",
        ),
        Toggle("acs", "ACS redirect", False, "Switches send peer traffic up to the root complex."),
    ),
    view=view,
    stored=lambda values: values["p2p"] == "off",
    tries=(
        Try("Turn ACS on", {"acs": True}),
        Try("ACS, one copy", {"acs": True, "traffic": "alone"}),
        Try("Turn P2P off", {"p2p": "off"}),
        Try("No P2P, far apart", {"p2p": "off", "path": "SYS"}),
    ),
)
