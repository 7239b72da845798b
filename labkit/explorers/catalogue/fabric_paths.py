"""Two nodes with eight NICs each: which of the fabric's links the bucket takes."""

from dataclasses import replace

import labkit
from labkit.explorers.declaration import Choice, Explorer, Slider, Try, Values, View
from labkit.explorers.runs import run_view, turn
from labkit.plots.marks import Key, Lines, Panel, Rects, Texts, hidden_axis
from labkit.results.run import Run
from labkit.units import format_size

NICS = 8
CLUSTER = {
    "nodes": 2,
    "fabric.leaf_ports": NICS,
    "collective.protocol": "simple",
}
KNOBS = {
    "wiring": "fabric.topology",
    "routing": "fabric.routing",
    "ratio": "fabric.oversubscription",
    "seed": "fabric.seed",
    "link": "fabric.weak_link",
}
# Rows of the drawing, from the top; and half the height of a box.
_SPINES, _LEAVES, _NODES, _HALF = 0.3, 2.3, 3.8, 0.24


def _idle(values: Values) -> tuple[str, ...]:
    if values["wiring"] == "rail":
        return "routing", "ratio", "seed", "link"
    return () if values["routing"] == "ecmp" else ("seed",)


def bucket(values: Values) -> Run:
    knobs = {control: knob for control, knob in KNOBS.items() if control not in _idle(values)}
    machine, _ = turn(labkit.load_machine("ib-cluster").set(CLUSTER), knobs, values)
    return labkit.simulate(machine, "allreduce", "256MiB", algorithm="ring")


def uplink_loads(run: Run) -> dict[tuple[int, int], float]:
    """What each leaf sends to each spine, in units of what one NIC sends."""
    knobs = run.machine.fabric
    sent = {(use.source, use.target): use.payload_bytes for use in run.links if use.node < 0}
    each = 2 * (run.ranks - 1) / run.ranks * run.size / NICS
    spines, loads = range(round(NICS / knobs.oversubscription)), {}
    for leaf in range(2):
        # The simulator counts a bundle as one link. Adaptive routing fills its members in
        # proportion to their rates, and spraying fills those that work equally.
        rates = [knobs.weak_link if leaf == spine == 0 else 1.0 for spine in spines]
        shares = [float(rate > 0) if knobs.routing == "spray" else rate for rate in rates]
        for spine in spines:
            own = sent.get((f"leaf{leaf}", f"spine{spine}"), 0)
            spread = sent.get((f"leaf{leaf}", "spines"), 0) * shares[spine] / sum(shares)
            loads[leaf, spine] = (own + spread) / each
    return loads


def fabric(run: Run, title: str = "The fabric") -> Panel:
    """Spines, leaves and nodes, with each uplink as thick as what it carries upwards."""
    knobs, loads = run.machine.fabric, uplink_loads(run)
    rails = knobs.topology == "rail"
    leaves, spines = NICS if rails else 2, len(loads) // 2
    each = format_size(2 * (run.ranks - 1) / run.ranks * run.size / NICS)
    wires = []
    for leaf in range(leaves):
        for spine in range(spines):
            load = round(loads.get((leaf, spine), 0.0), 2)
            weak = leaf == spine == 0 and knobs.weak_link < 1
            wires.append(
                Lines(
                    [[(leaf + 0.5) / leaves, (spine + 0.5) / spines]],
                    [[_LEAVES - _HALF, _SPINES + _HALF]],
                    "grid" if not load else "ink" if load > 1 else "network",
                    width=max(1.0, 2 * min(load, 5)),
                    dashed=weak,
                    hover=f"leaf{leaf} to spine{spine}: {load:g} × a NIC's {each}",
                )
            )
    for node in range(2):
        for nic in range(NICS):
            x = (node + 0.5) / 2 + (nic - 3.5) * 0.04
            ends = [[x, (nic + 0.5) / NICS if rails else x]], [[_NODES - _HALF, _LEAVES + _HALF]]
            wires.append(Lines(*ends, "network", hover=f"nic{nic} of node {node}"))
    boxes = (
        *_row("spine", spines, _SPINES, "host"),
        *_row("leaf", leaves, _LEAVES, "host"),
        *_row("node", 2, _NODES, "gpu"),
    )
    most = max(loads.values())
    alt = f"Two nodes of {NICS} NICs, below {leaves} leaves and {spines} spines. " + (
        f"The busiest uplink carries {most:.2g} times what one NIC sends."
        if most
        else "No uplink carries anything."
    )
    legend = (
        Key("idle", "grid", "line"),
        Key("up to one NIC's bytes", "network", "line"),
        Key("more", "ink", "line"),
    )
    return Panel(title, alt, (*wires, *boxes), hidden_axis(0, 1), hidden_axis(4.1, 0), legend, 220)


def _row(name: str, count: int, y: float, role: str) -> tuple[Rects, Texts]:
    xs, half = [(n + 0.5) / count for n in range(count)], min(0.44 / count, 0.18)
    names, numbers = [f"{name}{n}" for n in range(count)], [str(n) for n in range(count)]
    left, right = [x - half for x in xs], [x + half for x in xs]
    return (
        Rects(left, right, y - _HALF, y + _HALF, role, rounded=True, hover=names),
        Texts(xs, y, names, f"on-{role}", room=2 * half, short=numbers),
    )


def _explain(run: Run) -> str:
    """The limit, and then the uplinks' part in it. The route inside a node is not drawn here."""
    limit, _, _ = run.explain().partition(" The data goes")
    knobs, most = run.machine.fabric, max(uplink_loads(run).values())
    if not most:
        reason = "Each NIC shares a leaf with its partner, so nothing reaches a spine."
    elif knobs.routing == "ecmp":
        reason = f"ECMP's hash puts {most:.0f} connections on the busiest uplink."
    elif not 0 < knobs.weak_link < 1:
        reason = "The packets are spread evenly over the uplinks that work."
    elif knobs.routing == "spray":
        reason = "Spraying gives the slow uplink as many packets as the others."
    else:
        reason = "Adaptive routing gives the slow uplink only what it can carry."
    return f"{limit} {reason}"


def view(values: Values) -> View:
    run = bucket(values)
    usual = run_view(run, _idle(values))
    return replace(usual, panels=(fabric(run), usual.panels[1]), explanation=_explain(run))


EXPLORER = Explorer(
    name="fabric-paths",
    title="There is a link for every NIC. Does the bucket get them all?",
    controls=(
        Choice(
            "wiring",
            "Wiring",
            {"leaf-spine": "a leaf for each node", "rail": "a leaf for each rail"},
            "leaf-spine",
        ),
        Choice(
            "routing",
            "Routing",
            {"ecmp": "ECMP", "spray": "spraying", "adaptive": "adaptive"},
            "ecmp",
        ),
        Slider("seed", "Hash seed", tuple(range(8)), 0, "Each is another start of the same job."),
        Slider("ratio", "Oversubscription", {n: f"{n}:1" for n in (1, 2, 4)}, 1),
        Choice("link", "leaf0 to spine0", {1.0: "healthy", 0.5: "half rate", 0.0: "failed"}, 1.0),
    ),
    view=view,
    stored=lambda values: values["routing"] != "ecmp" or values["wiring"] == "rail",
    tries=(
        Try("Another hash", {"seed": 1}),
        Try("Adaptive routing", {"routing": "adaptive"}),
        Try("Spraying over a slow link", {"routing": "spray", "link": 0.5}),
        Try("4:1, adaptive", {"routing": "adaptive", "ratio": 4}),
        Try("Rails", {"wiring": "rail"}),
    ),
)
