"""Results as a table, as JSON and as plots."""

import platform
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean

import sgpc
from sgpc.bench.contenders import PEERS
from sgpc.bench.measure import Result, Skipped
from sgpc.text import strict_json
from sgpc.view.figure import new_figure

HEADING = ("codec", "setting", "files", "bytes", "bits/pt", "Chamfer", "largest", "PSNR", "enc ms", "dec ms", "peak MB")
AVERAGED = ("bits_per_point", "chamfer", "plane", "iou", "d1_psnr", "encode_ms", "decode_ms")
PLOTTED = {"chamfer": "Chamfer distance, m", "plane": "Plane distance, m", "d1_psnr": "D1 PSNR, dB"}


def summary(results: Iterable[Result]) -> list[Result]:
    """One row for each codec and setting: means over the files, total sizes, and the largest error and memory."""
    groups = defaultdict(list)
    for result in results:
        groups[result.codec, result.setting].append(result)
    return [
        replace(
            rows[0],
            file=str(len(rows)),
            points=sum(row.points for row in rows),
            size=sum(row.size for row in rows),
            max_error=max(row.max_error for row in rows),
            memory_mb=max((row.memory_mb for row in rows if row.memory_mb is not None), default=None),
            **{name: fmean(getattr(row, name) for row in rows) for name in AVERAGED},  # type: ignore[arg-type]
        )
        for rows in groups.values()
    ]


def table(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """The first row is the heading, and the first `left` columns are text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        [cell.ljust(widths[i]) if i < left else cell.rjust(widths[i]) for i, cell in enumerate(row)] for row in rows
    ]
    return "\n".join("  ".join(line) for line in lines)


def results_table(rows: Iterable[Result]) -> str:
    return table([HEADING, *map(_cells, rows)], left=2)


def _cells(row: Result) -> list[str]:
    return [
        row.codec,
        row.setting,
        row.file,
        f"{row.size:,}",
        f"{row.bits_per_point:.2f}",
        f"{row.chamfer:.4f}",
        f"{row.max_error:.4f}",
        "-" if row.setting == "exact" else f"{row.d1_psnr:.1f}",
        *(f"{value:.1f}" for value in (row.encode_ms, row.decode_ms)),
        "-" if row.memory_mb is None else f"{row.memory_mb:.0f}",
    ]


def to_json(results: Iterable[Result], skipped: Iterable[Skipped], **settings: object) -> str:
    """JSON has no infinity, so the PSNR of an exact result is null."""
    about = {"sgpc": sgpc.__version__, "platform": platform.platform(), **settings}
    rows = {"results": [*map(asdict, results)], "skipped": [row._asdict() for row in skipped]}
    return strict_json(about | rows, indent=1)


def plot(rows: Sequence[Result], path: Path) -> None:
    """Rate against error. Exact settings have no place on these axes."""
    figure = new_figure(14, 4.8, "bench")
    from matplotlib.ticker import LogLocator

    lossy = [row for row in rows if row.setting != "exact" and row.chamfer > 1e-6]
    for axes, (metric, title) in zip(figure.subplots(1, len(PLOTTED)), PLOTTED.items(), strict=True):
        for codec in dict.fromkeys(row.codec for row in lossy):
            curve = sorted((row.bits_per_point, getattr(row, metric)) for row in lossy if row.codec == codec)
            axes.plot(*zip(*curve, strict=True), "s--" if codec in PEERS else "o-", label=codec, markersize=4)
        axes.set(xlabel="Bits per point", ylabel=title, xscale="log", yscale="linear" if metric == "d1_psnr" else "log")
        for axis in (axes.xaxis, axes.yaxis):
            if axis.get_scale() == "log":
                axis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter="")
        axes.grid(which="both", alpha=0.25)
    if lossy:
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path)
