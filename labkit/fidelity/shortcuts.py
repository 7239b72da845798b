"""The shortcuts' names, and what a result says of them."""

from labkit.engine.program import Result

TRAINS, SKIPPED, FOLDED, RATES = "trains", "skipped periods", "folded nodes", "fabric as rates"
SAMPLED, EVENED = "sampled congestion", "evened racks"
CONTENDING = "contention in trains (can be a few percent off)"

_SEEN = {
    EVENED: "The last rack is part full. As many racks were simulated, evenly filled, with only the"
    " channels that the last one has NICs for.",
    SKIPPED: "The first slices were simulated, and their steady pace was carried on to the rest.",
    FOLDED: "Nodes that are alike were folded, so the links and the timeline show a few of them.",
    SAMPLED: "Queues build in the network. The start was simulated packet by packet, and the whole"
    " was slowed as much as that start was.",
}
_UNSETTLED = (
    "The time has not settled: its shortcuts ({}) could not be checked to 2%, and it may be off"
    " by a tenth or more."
)


def caveats(result: Result) -> str:
    """The shortcuts that show in a run's links and timeline, and any doubt of its time."""
    said = [_SEEN[name] for name in result.shortcuts if name in _SEEN]
    taken = ", ".join(name for name in result.shortcuts if name != CONTENDING)
    return " ".join(said + [_UNSETTLED.format(taken)] * (not result.settled))


def summary(shortcuts: tuple[str, ...], settled: bool) -> str:
    """For a cell of a table."""
    return (", ".join(shortcuts) or "none") + "; not settled" * (not settled)
