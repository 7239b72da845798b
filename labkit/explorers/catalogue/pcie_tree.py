"""One copy on the PCIe tree: where the link's rating goes, and the single TLPs behind that."""

import labkit
from labkit.explorers.declaration import Choice, Explorer, Slider, Try, Values, View
from labkit.hardware.pcie import coded_rate
from labkit.plots.charts import Bar, bars
from labkit.plots.marks import Axis, Key, Lines, Mark, Panel, Points, Rects
from labkit.results.run import Run
from labkit.simulation.packets import Capture, capture
from labkit.units import format_rate, format_size, format_time

ENDS = {"write": ("gpu0", "host"), "read": ("host", "gpu0")}
KNOBS = {
    "gen": "pcie.gen",
    "lanes": "gpu0.lanes",
    "mps": "pcie.mps",
    "credits": "pcie.credits",
    "tags": "pcie.tags",
}
LONG_COPY, SHORT_COPY = "256MiB", "16KiB"

_ROLES = {"write": "pcie", "request": "network", "completion": "gpu"}
_LINK_ROLES = ("nvlink", "host")
_LANE_PIXELS = 26


def view(values: Values) -> View:
    idle = ("tags",) if values["copy"] == "write" else ()
    knobs = {knob: values[control] for control, knob in KNOBS.items() if control not in idle}
    machine = labkit.load_machine("pcie-server").set(knobs)
    source, target = ENDS[values["copy"]]
    run = labkit.copy(machine, source, target, LONG_COPY)
    short = capture(machine, source, target, SHORT_COPY)
    rating = coded_rate(values["gen"], values["lanes"])
    return View(
        panels=(_shares(run, rating), tlps(short), credits_out(short)),
        seconds=run.seconds,
        explanation=run.explain(),
        headline=f"{format_rate(run.algbw)} of a rated {format_rate(rating)}",
        yaml=machine.to_yaml(),
        command=run.command,
        idle=idle,
    )


def tlps(seen: Capture) -> Panel:
    """A lane for each direction of each link, and a bar for each TLP."""
    packets, zero = seen.packets, seen.packets[0].start
    lanes = [seen.links.index(packet.link) for packet in packets]
    sent = [0] * len(seen.links)
    numbers = []
    for lane in lanes:
        sent[lane] += 1
        numbers.append(sent[lane])
    mark = Rects(
        [packet.start - zero for packet in packets],
        [packet.end - zero for packet in packets],
        [lane + 0.15 for lane in lanes],
        [lane + 0.85 for lane in lanes],
        [_ROLES[packet.kind] for packet in packets],
        # Neighbours touch, and are too thin for an outline.
        opacity=[1.0 if number % 2 else 0.55 for number in numbers],
        # A request is narrower than a pixel, and would vanish without one.
        outline=_ROLES["request"],
        width=[0.7 * (packet.kind == "request") for packet in packets],
        hover=[
            f"{p.kind} {number} on {p.link}\n{p.payload_bytes} B of data, {p.wire_bytes} B in all"
            for p, number in zip(packets, numbers, strict=True)
        ],
    )
    size = format_size(seen.run.size)
    return Panel(
        f"Every TLP of a {size} copy",
        f"{max(sent)} TLPs cross each of {', '.join(seen.links)}, in {format_time(_span(seen))}.",
        (mark,),
        Axis("time", "seconds"),
        Axis(span=(len(sent), 0), ticks=tuple((n + 0.5, k) for n, k in enumerate(seen.links))),
        tuple(Key(kind, _ROLES[kind]) for kind in dict.fromkeys(p.kind for p in packets)),
        _LANE_PIXELS * len(sent),
        compare="stack",
        zoom=True,
    )


def credits_out(seen: Capture) -> Panel:
    """The credits that each sender has spent and not had back, as each TLP leaves it."""
    pool, zero = seen.run.machine.pcie.credits, seen.packets[0].start
    spent: dict[str, list[tuple[float, int]]] = {}
    for packet in seen.packets:
        if packet.credits_left is not None:
            out = pool - packet.credits_left
            spent.setdefault(packet.link, []).append((packet.start - zero, out))
    marks: list[Mark] = []
    legend = []
    for (link, points), role in zip(spent.items(), _LINK_ROLES, strict=False):
        times, counts = zip(*points, strict=True)
        hover = [f"{link}\n{count} of {pool} credits out" for count in counts]
        marks.append(Points(times, counts, role, size=4, hover=hover))
        legend.append(Key(link, role, "point"))
    most = max(count for points in spent.values() for _, count in points)
    # A pool far above what is used would flatten the points. The line also keeps the time axis
    # as long as that of the TLPs above, so it is drawn unseen along zero.
    near = pool <= 2 * most
    level = [pool * near] * 2
    marks.append(Lines([[0, _span(seen)]], [level], "muted", float(near), 1, dashed=True))
    if near:
        legend.append(Key("the whole pool", "muted", "dashed"))
    return Panel(
        f"Credits in use, from a pool of {pool}",
        f"At most {most} of a link's {pool} credits are in use at once.",
        tuple(marks),
        Axis("time", "seconds"),
        Axis("credits"),
        tuple(legend),
        120,
        compare="overlay",
    )


def _span(seen: Capture) -> float:
    return max(packet.end for packet in seen.packets) - seen.packets[0].start


def _shares(run: Run, rating: float) -> Panel:
    link = next(
        k for k in run.links if k.kind == "pcie" and k.payload_bytes and "gpu0" in k.name.split("→")
    )
    data, wire = link.payload_bytes / run.seconds, link.wire_bytes / run.seconds
    return bars(
        f"Where the rating goes in a {format_size(run.size)} copy",
        [
            Bar(link.name, data, "pcie", "data"),
            Bar(link.name, wire - data, "host", "headers and framing"),
            Bar(link.name, rating - wire, "wait", "no packet on the wire"),
        ],
        Axis("rate", "bytes/s"),
    )


EXPLORER = Explorer(
    name="pcie-tree",
    title="What keeps a copy below its link's rating?",
    controls=(
        Choice("copy", "Copy", {"write": "To host (writes)", "read": "To GPU (reads)"}, "write"),
        Slider("gen", "PCIe", {gen: f"Gen{gen}" for gen in (3, 4, 5, 6)}, 4),
        Slider("lanes", "Width of gpu0's link", {n: f"x{n}" for n in (4, 8, 16)}, 16),
        Slider(
            "mps",
            "Max payload",
            {n: f"{n} B" for n in (128, 256, 512)},
            256,
            "The most data in one TLP. Each read asks for this much too.",
        ),
        Slider(
            "credits",
            "Credits",
            (8, 16, 32, 64, 128, 512),
            512,
            "The TLPs that a switch or root port has room for.",
        ),
        Slider("tags", "Read tags", (8, 16, 32, 256, 768), 768, "The reads in flight at once."),
    ),
    view=view,
    tries=(
        Try("128-byte payloads", {"mps": 128}),
        Try("16 credits", {"credits": 16}),
        Try("Reads with 32 tags", {"copy": "read", "tags": 32}),
        Try("32 tags on Gen5", {"copy": "read", "tags": 32, "gen": 5}),
    ),
)
