"""Size, error, time and memory of one codec on one cloud."""

import ctypes
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sgpc.bench.contender import Contender
from sgpc.cloud import PointCloud
from sgpc.errors import Error
from sgpc.metrics import Reference

TIMING_SECONDS = 0.2  # Repeats stop after this long, or after MAX_REPEATS.
MAX_REPEATS = 5


@dataclass(frozen=True)
class Result:
    """Distances are in metres, and bits are per valid input point."""

    file: str
    codec: str
    setting: str
    points: int
    size: int
    bits_per_point: float
    chamfer: float
    plane: float
    iou: float
    d1_psnr: float
    max_error: float
    encode_ms: float
    decode_ms: float
    memory_mb: float | None  # The most that encoding or decoding added to the process. Known on Linux only.


class Skipped(NamedTuple):
    file: str
    codec: str
    setting: str
    reason: str


def measure(name: str, cloud: PointCloud, contenders: Sequence[Contender], threads: int) -> Iterator[Result | Skipped]:
    """`cloud` has no missed shots. Every figure comes from a real file that was decoded."""
    reference = Reference(cloud)
    metres = 1.0 if cloud.unit == "deg" else float(cloud.metres_per_unit[0])  # Degrees are compared in metres.
    for codec, setting, prepare in contenders:
        try:
            if len(cloud) == 0:
                raise ValueError("the cloud has no points")
            coder = prepare(cloud, threads)
            data, encode_ms, encode_mb = _profile(coder.encode)
            decoded, decode_ms, decode_mb = _profile(coder.decode, data)
        except (ValueError, ImportError, Error) as error:
            yield Skipped(name, codec, setting, str(error))
            continue
        found = reference.compare(coder.points(decoded))
        yield Result(
            name,
            codec,
            setting,
            points=len(cloud),
            size=len(data),
            bits_per_point=8 * len(data) / len(cloud),
            chamfer=found.chamfer * metres,
            plane=found.plane * metres,
            iou=found.iou,
            d1_psnr=found.d1_psnr,
            max_error=found.max_error * metres,
            encode_ms=encode_ms,
            decode_ms=decode_ms,
            memory_mb=None if encode_mb is None or decode_mb is None else max(encode_mb, decode_mb),
        )


def timed(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[Any, float]:
    """The result, and the milliseconds taken."""
    start = time.perf_counter()
    return function(*arguments, **keywords), 1000 * (time.perf_counter() - start)


def _profile(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float, float | None]:
    """The result, the best milliseconds, and the megabytes of the second run, when all libraries are loaded."""
    times = [timed(function, *arguments)[1]]
    before = _reset_peak_memory()
    result, milliseconds = timed(function, *arguments)
    memory = None if before is None else _peak_memory() - before
    times.append(milliseconds)
    while len(times) < MAX_REPEATS and sum(times[1:]) < 1000 * TIMING_SECONDS:
        times.append(timed(function, *arguments)[1])
    return result, min(times), memory


def _reset_peak_memory() -> float | None:
    if sys.platform != "linux":
        return None
    try:
        ctypes.CDLL(None).malloc_trim(0)  # Freed memory that stayed with the process would hide what is taken next.
        Path("/proc/self/clear_refs").write_text("5")  # 5 resets the peak.
    except (OSError, AttributeError):
        return None
    return _peak_memory()


def _peak_memory() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6
