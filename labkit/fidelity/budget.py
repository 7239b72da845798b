"""What a simulation costs to run, and the most that is allowed.

Work is counted in events and never read from a clock, so the same input takes the same shortcuts on
every computer.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from labkit.engine.driver import Progress
from labkit.errors import InputError
from labkit.fidelity import notice

MOST_EVENTS = 4_000_000_000
MOST_OPERATIONS = 8_000_000

# Building an operation, and its own events, cost as much as this many sends.
OPERATION_EVENTS = 25
# No shortcut is taken to save less than QUICK. The more an answer is in doubt, the more a further
# try may cost. One that is still in doubt by over SETTLED says so.
QUICK, PATIENT, UTMOST = 2_000_000, 15_000_000, 120_000_000
STEADY, _DOUBTFUL, SETTLED = 0.005, 0.012, 0.02

_GLANCE_SECONDS = 1.0
# Checks of shortcuts call for further runs, which add about half to those that can be foreseen.
_UNFORESEEN = 1.5
_EVENTS_A_SECOND = 7e6 if sys.platform == "emscripten" else 14e6
_ADVICE = {
    "packet": "the train resolution, or a smaller size",
    "train": "a smaller size, or fewer ranks",
}


def check_events(events: int, resolution: str) -> None:
    if events > MOST_EVENTS:
        raise InputError(
            f"this run needs at least {events:,} events, and the limit is {MOST_EVENTS:,}."
            f" Use {_ADVICE[resolution]}."
        )


def check_operations(count: int, resolution: str) -> None:
    if count > MOST_OPERATIONS:
        raise InputError(
            f"this run needs about {count:,} operations, and the limit is {MOST_OPERATIONS:,}."
            f" Use {_ADVICE[resolution]}."
        )


def worth_another(doubt: float, work: float) -> bool:
    """Whether to spend `work` on an answer that may be off by the share `doubt`."""
    worth = ((STEADY, QUICK), (_DOUBTFUL, PATIENT), (SETTLED, UTMOST))
    return any(doubt > least and work <= most for least, most in worth)


def likely_work(doubt: float, work: float) -> float:
    """Of all the tries that will be worth making, if each costs double and halves the doubt."""
    return work + likely_work(doubt / 2, 2 * work) if worth_another(doubt, work) else 0


@dataclass
class Meter:
    """Adds up the work of one request, and gives notice if it will be long."""

    resolution: str
    progress: Progress | None = None
    _spent: float = 0
    _announced: float | None = None  # the work by which the last notice said that it would end
    _repeats: float = 1

    def spend(self, work: float, why: str) -> None:
        self.expect(work, why)
        self._spent += work

    def expect(self, work: float, why: str) -> None:
        """So much is still to come. It speaks again only if that is well past what it has said."""
        work *= self._repeats * (_UNFORESEEN if self.resolution == "train" else 1)
        said = self._announced
        if self._spent + work > (said or 0) + notice.LONG_SECONDS * _EVENTS_A_SECOND:
            self._announced = self._spent + work
            notice.announce(work / _EVENTS_A_SECOND, why, again=said is not None)

    @contextmanager
    def repeated(self, times: float) -> Iterator[None]:
        """For work that smaller runs will repeat, which makes it so many `times` as much."""
        before, self._repeats = self._repeats, self._repeats * times
        try:
            yield
        finally:
            self._repeats = before

    def watching(self, why: str) -> Progress:
        """For one run of the engine. If this computer turns out slow, the notice is still given."""
        first: list[tuple[float, int]] = []

        def watch(done: int, total: int) -> None:
            if self.progress:
                self.progress(done, total)
            now = time.monotonic()
            if not first:
                first.append((now, done))
            began, before = first[0]
            if now - began > _GLANCE_SECONDS:
                left = (now - began) * (total - done) / max(done - before, 1)
                if self._announced is None and now - began + left > notice.LONG_SECONDS:
                    self._announced = self._spent
                    notice.announce(left, why)

        return watch
