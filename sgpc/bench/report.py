"""Results as a table, as JSON and as plots."""

import math
import platform
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import sgpc
from sgpc.bench.contenders import CODECS, EXACT, PEERS
from sgpc.bench.measure import Result, Skipped
from sgpc.text import strict_json
from sgpc.view.figure import new_figure

HEADING = (
    *("tolerance", "codec", "files", "bytes", "x smallest", "bits a point"),
    *("mean error", "largest error", "encode", "decode", "memory"),
)
KEY = """ordered, laz and zstd keep every point in its order, and octree-unmerged keeps every point.
octree and draco merge points that share a cell, and latent has no bound. The mean error is the Chamfer distance."""
AVERAGED = ("bits_per_point", "chamfer", "plane", "iou", "d1_psnr", "encode_ms", "decode_ms")
NO_ERROR = 1e-6  # Metres. A tolerance finer than a cloud's grid gives none, and has no place on a log axis.
PLOTTED = {"chamfer": "Chamfer distance, m", "plane": "Plane distance, m", "d1_psnr": "D1 PSNR, dB"}


@dataclass(frozen=True)
class Summary(Result):
    """One codec and setting over several files: means, but total sizes, and the largest error and memory."""

    files: int


def summary(results: Iterable[Result]) -> list[Summary]:
    groups = defaultdict(list)
    for result in results:
        groups[result.codec, result.setting].append(result)
    return sorted(map(_summed, groups.values()), key=lambda row: (CODECS.index(row.codec), row.setting != EXACT))


def _summed(rows: list[Result]) -> Summary:
    means = {name: fmean(getattr(row, name) for row in rows) for name in AVERAGED}
    return Summary(
        file="",
        codec=rows[0].codec,
        setting=rows[0].setting,
        files=len(rows),
        points=sum(row.points for row in rows),
        size=sum(row.size for row in rows),
        max_error=max(row.max_error for row in rows),
        memory_mb=max((row.memory_mb for row in rows if row.memory_mb is not None), default=None),
        **means,
    )


def table(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """The first row is the heading, and the first `left` columns are text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        [cell.ljust(widths[i]) if i < left else cell.rjust(widths[i]) for i, cell in enumerate(row)] for row in rows
    ]
    return "\n".join("  ".join(line).rstrip() for line in lines)


def results_table(rows: Sequence[Summary]) -> str:
    """Codecs side by side at each setting, the smallest first."""
    lines: list[Sequence[str]] = [HEADING]
    for setting in sorted({row.setting for row in rows}, key=_place_of_setting):
        alike = sorted((row for row in rows if row.setting == setting), key=lambda row: (-row.files, row.size))
        lines += [[""] * len(HEADING), *(_cells(row, alike[0]) for row in alike)]
    return table(lines, left=2)


def _place_of_setting(setting: str) -> tuple[bool, float]:
    """Exact first, then by rising tolerance, and last the rates of the methods that have no bound."""
    number, _, unit = setting.partition(" ")
    return unit == "bits", 0.0 if setting == EXACT else float(number)


def _cells(row: Summary, smallest: Summary) -> list[str]:
    return [
        _length(float(row.setting[:-2])) if row.setting.endswith(" m") else row.setting,
        row.codec,
        str(row.files),
        f"{row.size:,}",
        f"{row.size / smallest.size:.2f}" if row.files == smallest.files else "-",
        f"{row.bits_per_point:.2f}",
        _length(row.chamfer),
        _length(row.max_error),
        *(f"{value:.1f} ms" for value in (row.encode_ms, row.decode_ms)),
        "-" if row.memory_mb is None else f"{row.memory_mb:.0f} MB",
    ]


def _length(metres: float) -> str:
    if metres < NO_ERROR / 1000:
        return "0"
    metres = float(f"{metres:.3g}")
    return f"{1000 * metres:g} mm" if metres < 1 else f"{metres:g} m"


def to_json(results: Iterable[Result], skipped: Iterable[Skipped], **settings: object) -> str:
    """JSON has no infinity, so the PSNR of an exact result is null."""
    about = {"sgpc": sgpc.__version__, "platform": platform.platform(), **settings}
    rows = {"results": [*map(asdict, results)], "skipped": [row._asdict() for row in skipped]}
    return strict_json(about | rows, indent=1)


def plot(rows: Sequence[Summary], path: Path) -> None:
    """Rate against each kind of error, and bars for the exact settings. Rows that lack a file would mislead."""
    most_files = max(row.files for row in rows)
    rows = [row for row in rows if row.files == most_files]
    exact = [row for row in rows if row.setting == EXACT]
    lossy = [row for row in rows if row.setting != EXACT and row.chamfer > NO_ERROR]
    metrics = list(PLOTTED) if lossy else []
    count = max(len(metrics) + bool(exact), 1)
    figure = new_figure(4.2 * count + 1.5, 4.8, "bench")
    panels = figure.subplots(1, count, squeeze=False)[0]
    for axes, metric in zip(panels, metrics, strict=False):
        _draw_curves(axes, lossy, metric)
    if exact:
        codecs, rates = [row.codec for row in exact], [row.bits_per_point for row in exact]
        panels[-1].bar_label(panels[-1].barh(codecs, rates, color=[*map(_colour, codecs)]), fmt="%.1f", padding=3)
        panels[-1].set(xlabel="Bits per point, exact", xmargin=0.25)
        panels[-1].invert_yaxis()
    if lossy:
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path)


def _draw_curves(axes: Any, rows: Sequence[Result], metric: str) -> None:
    from matplotlib.ticker import LogLocator

    for codec in dict.fromkeys(row.codec for row in rows):
        curve = sorted((row.bits_per_point, getattr(row, metric)) for row in rows if row.codec == codec)
        style = "s--" if codec in PEERS else "o-"
        axes.plot(*zip(*curve, strict=True), style, color=_colour(codec), label=codec, markersize=4)
    axes.set(xlabel="Bits per point", xscale="log")
    axes.set(ylabel=PLOTTED[metric], yscale="linear" if metric == "d1_psnr" else "log")
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            decades = math.log10(max(axis.get_view_interval()) / min(axis.get_view_interval()))
            digits = (1, 2, 5) if decades < 1.7 else (1, 3) if decades < 2.7 else (1,)  # So that labels stay apart.
            axis.set(major_locator=LogLocator(subs=digits), major_formatter="{x:g}", minor_formatter="")
    axes.grid(which="both", alpha=0.25)


def _colour(codec: str) -> str:
    return f"C{CODECS.index(codec)}"
