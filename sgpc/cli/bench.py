"""sgpc bench"""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

import sgpc
from sgpc.atomic import replacing
from sgpc.bench import report
from sgpc.bench.contenders import CODECS, TOLERANCES, contenders
from sgpc.bench.measure import Result, Skipped, measure
from sgpc.cli.common import Force, Layout, check_output, collected_notes, printable, say, split_list
from sgpc.cloud import PointCloud
from sgpc.extras import require
from sgpc.parallel import thread_count
from sgpc.progress import progress


def bench(
    files: Annotated[list[Path], typer.Argument(help="Clouds, or folders of them.", show_default=False)],
    codecs: Annotated[list[str] | None, typer.Option(help=f"Default: {','.join(CODECS)}.")] = None,
    tolerances: Annotated[
        list[str] | None,
        typer.Option(help=f"In metres; 0 is exact. Default: {','.join(f'{t:g}' for t in TOLERANCES)}."),
    ] = None,
    labels: Annotated[bool, typer.Option(help="Every codec stores the labels, and sgpc its graph.")] = True,
    attributes: Annotated[bool, typer.Option(help="Every codec stores the attributes.")] = False,
    crop: Annotated[
        float | None, typer.Option(min=0, help="Keep the points within this distance of the origin.")
    ] = None,
    json: Annotated[Path | None, typer.Option(help="Write every file's results here.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw rate against error in this PNG, SVG or PDF.")] = None,
    layout: Layout = None,
    threads: Annotated[int, typer.Option(help="For every codec that can use them.")] = 1,
    force: Force = False,
) -> None:
    """Compare sgpc's methods with Draco, LAZ and zstd on your clouds."""
    chosen = contenders(split_list(codecs) or CODECS, [*map(float, split_list(tolerances) or TOLERANCES)])
    paths = [path for given in files for path in (sgpc.io.find_clouds(given) if given.is_dir() else [given])]
    _check_paths(paths, json, plot, force)
    outcomes: list[Result | Skipped] = []
    with collected_notes() as notes, progress("measuring", len(paths) * len(chosen)) as show:
        for path in paths:
            cloud = _measured_part(sgpc.read(path, layout=layout), labels, attributes, crop)
            for outcome in measure(str(path), cloud, chosen, thread_count(threads)):
                outcomes.append(outcome)
                show(len(outcomes))
    results = [outcome for outcome in outcomes if isinstance(outcome, Result)]
    skipped = [outcome for outcome in outcomes if isinstance(outcome, Skipped)]
    if not results:
        raise ValueError("nothing was measured: " + "; ".join(_reasons(skipped)))
    print(report.results_table(rows := report.summary(results)))
    for reason in _reasons(skipped):
        print(printable(f"left out {reason}"))
    if json:
        with replacing(json) as target:
            target.write_text(
                report.to_json(results, skipped, labels=labels, attributes=attributes, crop=crop, threads=threads)
            )
    if plot:
        with replacing(plot) as target:
            report.plot(rows, target)
    stored = ", ".join(["points", *["labels"] * labels, *["attributes"] * attributes])
    say(f"measured {stored}, with errors in metres", [*notes, *(f"wrote {path}" for path in (json, plot) if path)])


def _check_paths(inputs: list[Path], json: Path | None, plot: Path | None, force: bool) -> None:
    """Before the long work."""
    if not inputs:
        raise ValueError("there is no cloud file in the folders given")
    for path in inputs:
        path.stat()
    for output in filter(None, (json, plot)):
        check_output(output, force, *inputs)
        output.parent.stat()
    if plot:
        if plot.suffix.lower() not in (".png", ".svg", ".pdf") or plot == json:
            raise ValueError(f"--plot takes a .png, .svg or .pdf file of its own, not {plot}")
        require("matplotlib", "bench")


def _measured_part(cloud: PointCloud, labels: bool, attributes: bool, crop: float | None) -> PointCloud:
    keep = cloud.valid if crop is None else cloud.valid & (np.linalg.norm(cloud.points, axis=1) <= crop)
    return PointCloud(
        cloud.points,
        cloud.labels if labels else None,
        cloud.schema if labels else None,
        cloud.attributes if attributes else {},
        grid=cloud.grid,
        source=cloud.source if attributes else None,
        unit=cloud.unit,
    )[keep]


def _reasons(skipped: list[Skipped]) -> list[str]:
    groups: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for row in skipped:
        groups[row.codec, row.reason][row.setting] = None
    return [f"{codec} ({', '.join(settings)}): {reason}" for (codec, reason), settings in groups.items()]
