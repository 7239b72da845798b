"""The first chapter's explorer: rewire a machine and watch its ring AllReduce."""

import labkit
from labkit.explorers.declaration import Choice, Explorer, Slider, Toggle, Try, Values, View
from labkit.explorers.runs import run_view, sizes, turn

KNOBS = {
    "gen": "pcie.gen",
    "nic": "nic.rate",
    "gdr": "nic.gdr",
    "p2p": "pcie.p2p",
    "acs": "pcie.acs",
}


def view(values: Values) -> View:
    machine = labkit.load_machine(values["machine"])
    # One node sends nothing through its NICs, and a lone GPU has no peer.
    unused = ("nic", "gdr") if machine.nodes == 1 else ("p2p",)
    machine, absent = turn(machine, {c: k for c, k in KNOBS.items() if c not in unused}, values)
    run = labkit.simulate(machine, "allreduce", values["size"], algorithm="ring")
    return run_view(run, idle=unused + absent)


EXPLORER = Explorer(
    name="allreduce",
    title="What decides how long an AllReduce takes?",
    controls=(
        Choice(
            "machine",
            "Machine",
            {
                "host-staged": "8 nodes of 1 GPU",
                "pcie-server": "8-GPU PCIe server",
                "workstation": "2-GPU workstation",
            },
            "host-staged",
        ),
        Slider("size", "Size", sizes("4KiB", "1GiB"), "256MiB", "The bytes that each GPU holds."),
        Slider("gen", "PCIe", {gen: f"Gen{gen}" for gen in (3, 4, 5, 6)}, 4),
        Slider("nic", "NIC", {f"{n}G": f"{n} Gb/s" for n in (100, 200, 400, 800)}, "800G"),
        Toggle("gdr", "GPUDirect RDMA", False, "The NIC reads and writes GPU memory itself."),
        Toggle("p2p", "Peer to peer", True, "A GPU writes straight into another GPU's memory."),
        Toggle("acs", "ACS redirect", False, "Switches send peer traffic up to the root complex."),
    ),
    view=view,
    stored=lambda _: True,  # readers meet it first, before Python has started
    tries=(
        Try("GPUDirect", {"gdr": True}),
        Try("PCIe Gen5", {"gen": 5}),
        Try("A 100 Gb/s NIC", {"nic": "100G"}),
        Try("A server with ACS on", {"machine": "pcie-server", "acs": True}),
    ),
)
