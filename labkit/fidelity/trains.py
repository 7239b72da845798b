"""How short trains must be.

They are exact when flows take turns at no link, and when one link is always busy. In between, which
of two transfers ends first can shift all that follows. There they are shortened until that no
longer moves the time.
"""

from collections.abc import Callable, Iterator

import numpy as np

from labkit.engine.credits import packet_ps
from labkit.engine.program import Ints, Program, Result
from labkit.fidelity.budget import SETTLED, Meter, likely_work, worth_another

# A link busy for less than this share of its time in use delays little.
_LIGHT = 0.3
# How far its flows must be able to overfill a link for their order on it to matter.
_CROWDED = 1.05
# With fewer trains than this in a transfer, two runs can agree and both be wrong.
_SHORT = 24
_LONG_STEP, _SHORT_STEP, _SUDDEN = 4, 2, 4
_WHY = "flows contend, so it is run with shorter and shorter trains of packets"


def is_contested(program: Program, result: Result) -> bool:
    """Whether the flows on some busy link could, all at once, want more than it has."""
    one_packet = packet_ps(program)
    slowest = np.maximum.reduceat(one_packet, program.first_hop)[program.hop_flow]
    wanted = np.bincount(program.hops.link, one_packet / np.maximum(slowest, 1))
    is_busy = result.busy_ps > _LIGHT * _in_use_ps(program, result)
    return bool(((wanted > _CROWDED) & is_busy).any())


def until_short(train: int, packets: float) -> Iterator[int]:
    """The trains that must be tried after `train`, where a transfer has so many `packets`."""
    while train > 1 and packets / train < _SHORT:
        yield (train := _shorter(train, packets))


def refined(
    train: int,
    packets: float,
    end_ps: Callable[[int], int],
    work: Callable[[int], int],
    meter: Meter,
) -> tuple[int, bool]:
    """The train to stop at, from a draft's, and whether the time had stopped moving by then."""
    tried, moves = [train], list[float]()
    while train > 1:
        is_short = packets / train >= _SHORT
        doubt = abs(moves[-1]) if moves and is_short else 1.0
        # A move that is far smaller than the one before it may be luck.
        suspicion = max(doubt, abs(moves[-2]) / _SUDDEN if len(moves) > 1 else 0)
        shorter = _shorter(train, packets)
        if not worth_another(suspicion, work(shorter)):
            late = [m for m, longer in zip(moves, tried, strict=False) if packets / longer >= _SHORT]
            return train, doubt <= SETTLED and not wanders(late)
        needed = sum(map(work, until_short(train, packets)))
        meter.expect(needed or likely_work(suspicion, work(shorter)), _WHY)
        moves.append(end_ps(shorter) / end_ps(train) - 1)
        tried.append(train := shorter)
    return 1, True


def wanders(moves: list[float]) -> bool:
    """A time that goes well up and well down hangs on chance, and two tries may agree by luck."""
    return min(sum(m for m in moves if m > 0), -sum(m for m in moves if m < 0)) > 2 * SETTLED


def _shorter(train: int, packets: float) -> int:
    is_near = packets / train * _SHORT_STEP >= _SHORT
    return max(train // (_SHORT_STEP if is_near else _LONG_STEP), 1)


def _in_use_ps(program: Program, result: Result) -> Ints:
    """From each link's first transfer to its last. Along a chain that is little of the run."""
    moving = np.flatnonzero(program.operations.size > 0)
    span = np.zeros(len(result.busy_ps), dtype=np.int64)
    for times in (result.finish_ps, -result.launch_ps):
        of_flow = np.full(len(program.first_hop), -result.end_ps, dtype=np.int64)
        np.maximum.at(of_flow, program.operations.flow[moving], times[moving])
        of_link = np.full_like(span, -result.end_ps)
        np.maximum.at(of_link, program.hops.link, of_flow[program.hop_flow])
        span += of_link
    return np.where(span > 0, span, result.end_ps)
