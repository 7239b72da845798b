"""Say, before long work, why it is long and about how long it will take.

Notices are warnings of the `labkit.notice` logger. They go to standard error unless a program, or a
page in the browser, gives that logger a handler of its own.
"""

import logging
import time

LONG_SECONDS = 10.0

logger = logging.getLogger("labkit.notice")


def announce(seconds: float, why: str, again: bool = False) -> None:
    takes = "needs more checks, and will take another" if again else "will take about"
    logger.warning("This %s %s: %s.", takes, _roughly(seconds), why)


class Countdown:
    """For a series of runs. Call `tick` after each: it speaks once, if the rest will be long."""

    def __init__(self, total: int, unit: str) -> None:
        self._total, self._unit, self._done, self._told = total, unit, 0, False
        self._began = self._first_ended = time.monotonic()

    def tick(self) -> None:
        self._done, now = self._done + 1, time.monotonic()
        if self._done == 1:
            # The first run also loads the engine, and says nothing of the others' pace.
            self._first_ended = now
            return
        each = (now - self._first_ended) / (self._done - 1)
        left = each * (self._total - self._done)
        if not self._told and left > 1 and now - self._began + left > LONG_SECONDS:
            self._told = True
            pace = f"at the pace of the first {self._done}"
            announce(left, f"{self._total - self._done:,} more {self._unit}, {pace}")


def _roughly(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds / 5), 1) * 5} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.0f} hours"
