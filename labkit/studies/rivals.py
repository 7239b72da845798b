"""NCCL's choice beside the other entries of its table, each simulated."""

from typing import NamedTuple

from labkit.api import simulate
from labkit.hardware.cluster import Cluster
from labkit.hardware.machine import Machine
from labkit.lowering.protocols import TITLES
from labkit.lowering.racks import everyone
from labkit.lowering.router import Router
from labkit.lowering.tuner import placed
from labkit.nccl import calls, describing
from labkit.nccl.communicator import Communicator
from labkit.nccl.environment import forcing
from labkit.results.run import Run
from labkit.units import format_time

_UNFORCED = {"collective.nccl_algo": None, "collective.nccl_proto": None}
# A rival costs about what the run did, so only a few are tried, and none after a long run.
_MOST_RIVALS, _MOST_EVENTS = 3, 5_000_000
# A smaller gain is within the model's error.
_WORTH_SAYING = 0.1


class Rival(NamedTuple):
    """An entry of NCCL's table, with the time that NCCL expects of it."""

    algorithm: str
    protocol: str
    estimate: float

    @property
    def title(self) -> str:
        return f"{self.algorithm} with {TITLES[self.protocol]}"

    def run(self, machine: Machine, collective: str, size: int) -> Run:
        forced = machine.set({"collective.protocol": self.protocol})
        return simulate(forced, collective, size, self.algorithm)


def communicator_of(machine: Machine) -> Communicator | None:
    """Of all of a machine's ranks, if NCCL drives them."""
    stand_in, ranks = everyone(machine)
    group = placed(Router(Cluster(stand_in), ranks))
    return group.communicator if group else None


def rivals(machine: Machine, collective: str, size: int) -> list[Rival]:
    """What NCCL has to choose from, in its order of preference."""
    nccl = communicator_of(machine)
    found = calls.calls(nccl, collective, size) if nccl else []
    return [Rival(each.algorithm, each.protocol, each.seconds) for each in found if each.seconds]


def notes_on(run: Run) -> list[str]:
    """For a run that NCCL chose: any choice that is faster, and what the model leaves out."""
    nccl = communicator_of(run.machine)
    chosen = run._request.chosen
    if nccl is None or chosen is None:
        return []
    return [*filter(None, [_faster(run, chosen.collective)]), *describing.caveats(nccl)]


def _faster(run: Run, collective: str) -> str | None:
    free = run.machine.set(_UNFORCED)
    table = rivals(free, collective, run.size)
    others = [each for each in table if each[:2] != (run.algorithm, run.protocol)][:_MOST_RIVALS]
    if not others:
        return None
    if run.events > _MOST_EVENTS:
        return "This run is long, so no other choice was tried; --algorithm best tries them."
    seconds, best = min((each.run(free, collective, run.size).seconds, each) for each in others)
    if seconds > (1 - _WORTH_SAYING) * run.seconds:
        return None
    if best == table[0]:
        how = "NCCL chooses that when NCCL_ALGO and NCCL_PROTO are not set"
    else:
        how = f"To try it, set {forcing(collective, best.algorithm, best.protocol)}"
    return (
        f"Another choice would be faster: {best.title} takes a simulated {format_time(seconds)},"
        f" which is {1 - seconds / run.seconds:.0%} less. {how}."
    )
