"""The default resolution against `packet`, and against itself with larger budgets of work.

Run `python -m benchmarks.shortcuts [CASES [FIRST_SEED]]`. It prints each case that is far apart.
"""

import sys
from typing import NamedTuple

from loky import ProcessPoolExecutor

from benchmarks.scoring import Row, report
from labkit.fidelity import budget
from labkit.fidelity.shortcuts import CONTENDING

_CLOSE, _FAR = 0.03, 0.05
_MORE_WORK = 4


class Answer(NamedTuple):
    seconds: float
    settled: bool
    says_it_may_be_off: bool
    in_frames: bool
    command: str


def answer(seed: int, resolution: str) -> Answer:
    # Imported only now, since other budgets are worked out from those that `enlarge` changes.
    from benchmarks import random_cases

    run = random_cases.case(seed).run(resolution)
    warns = not run.settled or CONTENDING in run.shortcuts
    return Answer(run.seconds, run.settled, warns, run.in_frames, run.command)


def enlarge(times: int) -> None:
    for name in ("QUICK", "PATIENT", "UTMOST"):
        setattr(budget, name, times * getattr(budget, name))


def answers(seeds: range, resolution: str = "train", budgets: int = 1) -> list[Answer]:
    with ProcessPoolExecutor(2, initializer=enlarge, initargs=(budgets,)) as workers:
        return list(workers.map(answer, seeds, [resolution] * len(seeds)))


def gaps(usual: list[Answer], others: list[Answer], shown: float, what: str) -> list[float]:
    found = [abs(a.seconds / b.seconds - 1) for a, b in zip(usual, others, strict=True)]
    for each, gap in zip(usual, found, strict=True):
        if gap > shown:
            print(f"{gap:.1%} from {what}{', not settled' * (not each.settled)}: {each.command}")
    return found


def main(count: int = 500, first: int = 0) -> int:
    seeds = range(first, first + count)
    usual, exact = answers(seeds), answers(seeds, "packet")
    off = gaps(usual, exact, _CLOSE, "packet")
    larger = answers(seeds, budgets=_MORE_WORK)
    moves = gaps(usual, larger, budget.SETTLED, "larger budgets")
    far = [each for each, gap in zip(usual, off, strict=True) if gap > _FAR]
    moved = [two for *two, gap in zip(usual, larger, moves, strict=True) if gap > budget.SETTLED]
    unsaid = [two for two in moved if not any(each.says_it_may_be_off for each in two)]
    return report(
        [
            Row("cases in frames", sum(each.in_frames for each in exact)),
            Row("% within 3%", 100 * sum(gap <= _CLOSE for gap in off) / count, least=99),
            Row("cases past 5% that pass as settled", sum(each.settled for each in far), most=0),
            Row("cases that budgets move by over 2%", len(moved)),
            Row("  with no word that they may be off", len(unsaid), most=0),
            Row("cases that say they have not settled", sum(not each.settled for each in usual)),
        ]
    )


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
