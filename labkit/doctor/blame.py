"""Which hosts explain the slow results among many tests, each on one host or several.

A test runs at the pace of its slowest host. So a host is blamed when its tests are slower than
like tests without it, by more than noise explains, and no other host fits them as well.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from math import exp, log, sqrt
from statistics import NormalDist, fmean, median
from typing import NamedTuple

# All of these are choices. Shortfalls and noise are differences of logarithms: 0.02 is about 2%.
LEAST_SHORTFALL = 0.065
_USUAL_NOISE, _USUAL_NOISE_WEIGHT = 0.02, 8  # what is believed of few results, and as how many
_NOISY = 1.4  # times the usual noise, beyond the error of an estimate of it
_FALSE_ALARM = 0.01  # the chance that noise alone picks out some host of a fleet
_SECOND_FALSE_ALARM = 1e-5  # and one more, once there is a host to go and look at
_LEAD = 2.0  # by how much, in log likelihood, a host must fit better than any other
_FAR = 3.5  # standard deviations
_CANDIDATES = 8
_TIED = 1e-9


class Result(NamedTuple):
    """One test. Only those of one `kind` should run at the same rate."""

    hosts: tuple[str, ...]
    rate: float
    kind: Hashable = None


class Blame(NamedTuple):
    """One host, or several that the results cannot tell apart, and its `tests` by index.

    Those ran at `share` of the rate of the like tests without it, of which there were `peers`.
    """

    hosts: tuple[str, ...]
    share: float
    tests: tuple[int, ...]
    peers: int


class _Fit(NamedTuple):
    explained: float  # how much of the results' sum of squares goes, if this host is slow
    score: float  # the shortfall, in standard errors
    noise: float
    shortfall: float
    host: str
    tests: tuple[int, ...]
    peers: int


def blame(results: Sequence[Result]) -> list[Blame]:
    """The slow hosts, the clearest first. A test that one explains counts against no other."""
    left = {index: result for index, result in enumerate(results) if result.rate > 0}
    hosts = len({host for result in results for host in result.hosts})
    found: list[Blame] = []
    while fits := sorted(_fits(left), reverse=True):
        best = fits[0]
        chance = (_SECOND_FALSE_ALARM if found else _FALSE_ALARM) / hosts
        if best.shortfall < LEAST_SHORTFALL or best.score < -NormalDist().inv_cdf(chance):
            break
        rivals = {f.host for f in fits if best.explained - f.explained < 2 * _LEAD * best.noise**2}
        rivals &= {host for index in best.tests for host in left[index].hosts}
        # Hosts that were only ever tested together fit alike, however many they are.
        rivals |= _always_with(best, left)
        found.append(Blame(tuple(sorted(rivals)), exp(-best.shortfall), best.tests, best.peers))
        left = {index: result for index, result in left.items() if index not in best.tests}
    # A healthy host whose partners were all slow looks slow until they are found.
    named = {each.hosts[0] for each in found if len(each.hosts) == 1}
    return [
        each
        for each in found
        if not all(named & {*results[index].hosts} - {*each.hosts} for index in each.tests)
    ]


def _always_with(fit: _Fit, results: dict[int, Result]) -> set[str]:
    together = set.intersection(*(set(results[index].hosts) for index in fit.tests))
    kinds = {results[index].kind for index in fit.tests}
    apart = (r for index, r in results.items() if index not in fit.tests and r.kind in kinds)
    return together - {host for result in apart for host in result.hosts}


def _fits(results: dict[int, Result]) -> list[_Fit]:
    """How well each of the likeliest hosts would explain the results."""
    levels: dict[Hashable, dict[int, float]] = defaultdict(dict)
    tests: dict[str, list[int]] = defaultdict(list)
    for index, result in results.items():
        levels[result.kind][index] = log(result.rate)
        for host in result.hosts:
            tests[host].append(index)
    means = {kind: fmean(level.values()) for kind, level in levels.items()}
    below = {i: means[kind] - at for kind, level in levels.items() for i, at in level.items()}

    def promise(host: str) -> float:
        return min(below[index] for index in tests[host]) + fmean(below[i] for i in tests[host])

    common = {kind: fmean(_usual(list(level.values()))) for kind, level in levels.items()}
    slow = {i for kind, level in levels.items() for i in level if level[i] < common[kind] - _TIED}
    fits: list[_Fit] = []
    for host in sorted(tests, key=lambda host: -promise(host) * sqrt(len(tests[host]))):
        if len(fits) >= _CANDIDATES or promise(host) <= -_FAR * _USUAL_NOISE:
            break
        own = set(tests[host])
        if own & slow and (fit := _fit(host, own, [(levels[k], common[k]) for k in levels])):
            fits.append(fit)
    return fits


def _fit(host: str, own: set[int], levels: list[tuple[dict[int, float], float]]) -> _Fit | None:
    shortfalls: dict[int, float] = {}
    peers, squares, freedom, explained = 0, 0.0, 0, 0.0
    for level, common in levels:
        if own.isdisjoint(level) or not (usual := _usual([level[i] for i in level.keys() - own])):
            continue
        mean = fmean(usual)
        shortfalls |= {index: mean - level[index] for index in own & level.keys()}
        squares += sum((at - mean) ** 2 for at in usual)
        explained += sum((at - common) ** 2 - (at - mean) ** 2 for at in level.values())
        peers, freedom = peers + len(usual), freedom + len(usual) - 1
    if not shortfalls:
        return None
    noise, ordered = _noise(squares, freedom), sorted(shortfalls.values())
    shortfall, lesser = fmean(ordered), ordered[len(ordered) // 4]
    # A test at full speed clears its hosts. One slow pair is then a fault of the path between.
    if shortfall <= 0 or lesser < min(shortfall / 4, shortfall - _FAR * noise):
        return None
    score = shortfall / (noise * sqrt(1 / len(ordered) + 1 / peers))
    explained += len(ordered) * shortfall**2
    return _Fit(explained, score, noise, shortfall, host, tuple(sorted(shortfalls)), peers)


def _noise(squares: float, freedom: int) -> float:
    """The usual noise steadies an estimate from few results, unless they are plainly noisier."""
    if squares > (_NOISY * (sqrt(freedom) + 1) * _USUAL_NOISE) ** 2:
        return sqrt(squares / freedom) * (1 + 1 / sqrt(freedom))
    steadied = squares + _USUAL_NOISE_WEIGHT * _USUAL_NOISE**2
    return sqrt(steadied / (freedom + _USUAL_NOISE_WEIGHT))


def _usual(levels: list[float]) -> list[float]:
    """Without those far from the rest, which another slow host may have set."""
    if not levels:
        return []
    middle = sorted(levels)[len(levels) // 2]
    spread = median(abs(at - middle) for at in levels) / NormalDist().inv_cdf(0.75)
    return [at for at in levels if abs(at - middle) <= _FAR * max(spread, _USUAL_NOISE)]
