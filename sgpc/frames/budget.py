"""The best frame that fits a number of bytes."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from sgpc import _core
from sgpc.cloud import PointCloud
from sgpc.container.records import Record, as_file
from sgpc.frames.decoder import only_frame
from sgpc.frames.encoder import Settings, frame_records
from sgpc.frames.info import Info
from sgpc.tolerance import Tolerance

AIM = 0.98  # Of the budget.
GOOD_ENOUGH = 0.955  # Of the budget. A trial that takes so much ends the search.
MOST_TRIALS = 40
USUAL_SLOPE = {"ordered": -0.5, "octree": -1.12}  # Of log size against log tolerance.
FLAT_SLOPE = -0.002  # Above it, the tolerance no longer changes the size.
MOST_FLAT_TRIALS = 6
LONG_STEP = 3  # In log tolerance. Each trial allows the next step to be longer by this much.
LARGEST_FACTOR = 1e290  # One more step could overflow.
SECANT_TRIALS = 4  # After these, every second trial bisects.
NARROWEST_BRACKET = 1.003  # A ratio of tolerances. If the budget lies between two so close, the size jumps there.


class Trial(NamedTuple):
    records: list[Record]
    size: int  # Of the file that holds them alone.
    tolerance: Tolerance


class TooSmallError(ValueError):
    def __init__(self, smallest: Trial, max_bytes: int) -> None:
        sizes = Info(only_frame(as_file(smallest.records)), smallest.size).sizes
        parts = ", ".join(f"{name} {size:,}" for name, size in sorted(sizes.items(), key=lambda item: -item[1]))
        super().__init__(f"cannot fit max_bytes={max_bytes:,}: the smallest size is {smallest.size:,} bytes ({parts})")


def fitted_frame(cloud: PointCloud, settings: Settings, before: list[Record], start: Tolerance | None = None) -> Trial:
    """The frame's records after `before`, within `settings.max_bytes`. A search begins at `start` if given."""
    max_bytes = settings.max_bytes
    assert max_bytes is not None

    def attempt(tolerance: Tolerance, room: int | None = None) -> Trial:
        records = [*before, *frame_records([cloud], replace(settings, tolerance=tolerance), room)]
        return Trial(records, len(as_file(records)), tolerance)

    if not settings.method.has_bound:
        trial = attempt(settings.tolerance, max_bytes - sum(len(bytes(record)) for record in before))
    else:
        first, method = start.reach if start else 0, settings.method.name
        trial = best_trial(cloud, settings, attempt, lambda: first or guess_tolerance(cloud, max_bytes, method))
    if trial.size > max_bytes:
        raise TooSmallError(trial, max_bytes)
    return trial


def guess_tolerance(cloud: PointCloud, max_bytes: int, method: str = "octree") -> float:
    """Where the search for a size begins."""
    if method == "octree":
        return _core.guess_octree_tolerance(cloud, max_bytes)
    # From a street scan's rates: about 3 bits a point at 2 cm, and 1.4 times as many for each halving.
    return 0.02 * max(3 * len(cloud) / (8 * max_bytes), 0.01) ** 2


def aimed(tolerance: Tolerance, size: float, wanted: float, method: str) -> Tolerance:
    """The tolerance that should take `wanted` bytes, if this one takes `size`."""
    return tolerance.scaled(min(max(wanted / max(size, 1), 0.25), 4) ** (1 / USUAL_SLOPE.get(method, -1)))


def best_trial(
    cloud: PointCloud,
    settings: Settings,
    attempt: Callable[[Tolerance], Trial],
    guess: Callable[[], float],
    enough: float = GOOD_ENOUGH,
) -> Trial:
    """An attempt that takes from `enough` to all of `settings.max_bytes`, or else the nearest to that."""
    given = settings.tolerance
    assert settings.max_bytes is not None
    is_capped = given.default is not None or given.axes is not None or given.by_label
    template = given.resolved(cloud) if is_capped or cloud.unit == "deg" else replace(given, default=1.0)
    if cloud.unit == "deg" and not given.axes:
        template, is_capped = replace(given, axes=tuple(1 / cloud.metres_per_unit)), False
    if template.reach == 0:
        return attempt(template)
    search = _Search(settings.max_bytes, USUAL_SLOPE[settings.method.name], 1.0 if is_capped else math.inf, enough)
    factor: float | None = min(guess() / template.reach, search.largest)
    while factor is not None:
        factor = search.next(factor, attempt(template.scaled(factor)))
    return search.result


class _Search:
    """A secant search on log size against log factor, which bisects once the budget is bracketed and it stalls."""

    def __init__(self, max_bytes: int, slope: float, largest: float, enough: float) -> None:
        self.max_bytes, self.largest, self._usual_slope, self._enough = max_bytes, largest, slope, enough
        self._fits: tuple[float, Trial] | None = None
        self._over: tuple[float, Trial] | None = None
        self._history: list[tuple[float, int]] = []

    @property
    def result(self) -> Trial:
        best = self._fits or self._over
        assert best
        return best[1]

    def next(self, factor: float, trial: Trial) -> float | None:
        """The factor to try after this trial, or None to stop."""
        self._history.append((factor, trial.size))
        if trial.size <= self.max_bytes:
            self._fits = (factor, trial)
            if factor == 0 or trial.size >= self._enough * self.max_bytes:
                return None
        elif factor:
            self._over = (factor, trial)
        if len(self._history) >= MOST_TRIALS:
            return None
        if self._fits and self._over:
            return self._between(self._over[0], self._over[1].size, self._fits[0], self._fits[1].size)
        return self._beyond()

    def _beyond(self) -> float | None:
        """The next factor while all trials lie on one side of the budget."""
        lossy = [entry for entry in self._history if entry[0]]
        factor, size = lossy[-1]
        slope = self._usual_slope
        if len(lossy) > 1:
            slope = math.log(size / lossy[-2][1]) / math.log(factor / lossy[-2][0])
        is_flat = slope > FLAT_SLOPE
        is_stuck = is_flat and len(lossy) > MOST_FLAT_TRIALS
        step = math.log(AIM * self.max_bytes / size) / min(slope, FLAT_SLOPE)
        step = math.copysign(min(abs(step), LONG_STEP * len(lossy)), step)
        if self._fits:
            has_tried_exact = len(lossy) < len(self._history)
            if not has_tried_exact and (is_flat or len(lossy) > 2 or abs(step) >= LONG_STEP):
                return 0.0  # With so much room, the exact cloud may fit.
            return None if is_stuck else factor * math.exp(step)
        if factor >= min(self.largest, LARGEST_FACTOR) or is_stuck:
            return None
        return min(factor * math.exp(step), self.largest)

    def _between(self, low: float, low_size: int, high: float, high_size: int) -> float | None:
        if high < low * NARROWEST_BRACKET:
            return None
        share = math.log(low_size / (AIM * self.max_bytes)) / math.log(low_size / high_size)
        is_bisecting = len(self._history) >= SECANT_TRIALS and len(self._history) % 2 == 0
        return low * (high / low) ** (0.5 if is_bisecting else share)
