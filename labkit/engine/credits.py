"""Which pool of credits each hop spends from, and what becomes of pools when trains run."""

from typing import NamedTuple

import numpy as np

from labkit.engine.program import COST_BITS, NONE, Ints, Program


class Credits(NamedTuple):
    """`slots` and `link` have a row for each pool; the rest have one for each hop."""

    slots: Ints
    link: Ints
    spends: Ints
    vacates: Ints
    clears: Ints
    completes: Ints
    pace: Ints
    burst_ps: Ints


def packet_ps(program: Program) -> Ints:
    """How long a full packet holds the link at each hop, with its share of the headers."""
    hops, packet = program.hops, program.flows.packet[program.hop_flow]
    wire = packet * hops.carries + packet * hops.overhead // hops.payload
    held: Ints = (wire * program.links.cost[hops.link]) >> COST_BITS
    return held


def window_round_trip_ps(program: Program) -> Ints:
    """For each flow, how long a packet takes over its window's hops when they are idle."""
    crossing = packet_ps(program) + program.links.latency_ps[program.hops.link]
    elapsed = np.concatenate([[0], np.cumsum(crossing)])
    first = program.first_hop
    round_trip: Ints = elapsed[first + program.flows.window_hop + 1] - elapsed[first]
    return round_trip


def assign_credits(program: Program, train: int) -> Credits:
    """One pool for each link, each window or flow's own buffer, and each virtual lane."""
    links, flows, hops = program.links, program.flows, program.hops
    first, windowed = program.first_hop, flows.window > 0
    opens_window = first[windowed]

    is_last = np.zeros(len(hops.link), dtype=bool)
    is_last[first + flows.hop_count - 1] = True
    on_vl = program.fabric.hop_vl != NONE if program.fabric else np.zeros_like(is_last)
    own = np.where(is_last | on_vl, NONE, hops.own_buffer)
    own[opens_window] = flows.window[windowed]
    spends = np.where(own > 0, len(links.cost) + np.cumsum(own > 0) - 1, hops.link)
    spends[own == NONE] = NONE
    slots = np.concatenate([links.buffer, own[own > 0]])
    link = np.concatenate([np.arange(len(links.cost)), hops.link[own > 0]])

    buffered = spends.copy()
    buffered[opens_window] = NONE
    ends_window = np.full_like(spends, NONE)
    ends_window[opens_window + flows.window_hop[windowed]] = spends[opens_window]
    clears = np.roll(np.where(is_last, NONE, ends_window), 1)
    pace = burst_ps = np.zeros_like(spends)
    if train > 1:
        trains = program.trains(train)[program.hop_flow]
        pace, burst_ps = _pacing(program, slots, np.where(trains > 1, spends, NONE))
        slots = _in_trains(program, train, slots, spends)
        # A train may wait a turn at each hop of a window, and waits half of one on average. Buffers
        # inside the window grow with it, so that one with room for the whole window still has.
        extra = np.where(windowed, flows.window_hop, 0)[program.hop_flow]
        inside = (own > 0) & (np.arange(len(own)) - first[program.hop_flow] <= extra)
        inside &= trains > 1
        slots[spends[inside]] += extra[inside] // 2
    if program.fabric:
        vls, vl = program.fabric.virtual_lanes, program.fabric.hop_vl[on_vl]
        spends[on_vl] = len(slots) + vl
        credited = (vls.credits[vl] > 0) & ~is_last[on_vl]
        buffered[on_vl] = np.where(credited, spends[on_vl], NONE)
        slots, link = np.append(slots, vls.credits), np.append(link, vls.link)
    completes = np.where(is_last, ends_window, NONE)
    return Credits(slots, link, spends, np.roll(buffered, 1), clears, completes, pace, burst_ps)


def _in_trains(program: Program, train: int, slots: Ints, spends: Ints) -> Ints:
    """Each buffer in trains of their mean length, rounded up. Pacing keeps the real credits' rate.

    A `roomy` one holds a train of each flow, as it would a packet. With fewer, the next link would
    take turns between its inputs and not their flows. With so many, it is slower to fill and block.
    """
    pool, flow = spends[spends != NONE], program.hop_flow[spends != NONE]
    packets, trains = (
        np.bincount(pool, program.flow_sends(each)[flow], len(slots)).astype(np.int64)
        for each in (1, train)
    )
    flows = np.bincount(pool, minlength=len(slots)) * program.roomy
    in_trains = np.maximum(slots * trains // np.maximum(packets, 1) + 1, flows)
    return np.where(packets > trains, np.minimum(in_trains, slots), slots)


def _pacing(program: Program, pool_slots: Ints, spends: Ints) -> tuple[Ints, Ints]:
    """The rate of a pool's packets in each round trip, if that limits any of its flows."""
    slots = np.where(spends != NONE, pool_slots[spends], 0)
    flows, one_packet = program.flows, packet_ps(program)
    round_trip = one_packet + 2 * program.links.latency_ps[program.hops.link]
    windowed = flows.window > 0
    round_trip[program.first_hop[windowed]] = window_round_trip_ps(program)[windowed]
    slowest = np.maximum.reduceat(one_packet, program.first_hop)[program.hop_flow]
    binds = np.isin(spends, spends[(slots > 0) & (round_trip > slots * one_packet)])
    in_flight = np.maximum(slots, 1) * flows.packet[program.hop_flow]
    # Packets leave in bursts, a round trip apart. On average they are half a gap ahead of pace.
    burst_ps = np.maximum(round_trip - slots * slowest, 0) // 2
    return np.where(binds, (round_trip << COST_BITS) // in_flight, 0), burst_ps
