"""sgpc bench"""

from collections import Counter, defaultdict
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from sgpc.bench import report
from sgpc.bench.contenders import CODECS, TOLERANCES, contenders, suited_tolerances
from sgpc.bench.measure import Result, Skipped, measure
from sgpc.cli import common, flags
from sgpc.cloud import PointCloud
from sgpc.extras import require
from sgpc.jobs import listing
from sgpc.jobs.job import Job
from sgpc.jobs.outcome import FAULTS, describe, only_reading
from sgpc.jobs.output import check_output, free_names, published
from sgpc.jobs.sources import check_exists
from sgpc.parallel import thread_count
from sgpc.progress import progress
from sgpc.view.frames import frames

Files = Annotated[list[Any], common.input_argument("FILES", "Clouds or folders of them, or their URLs.")]
Codecs = Annotated[flags.Names, typer.Option(metavar="NAMES", help=f"Default: {', '.join(CODECS)}.")]
Tolerances = Annotated[
    flags.Names, typer.Option(metavar="METRES", help="0 is exact. Default: five that suit the cloud.")
]


def bench(
    files: Files,
    codecs: Codecs = None,
    tolerances: Tolerances = None,
    labels: Annotated[bool, typer.Option(help="Every codec stores the labels, and sgpc its graph.")] = True,
    attributes: Annotated[bool, typer.Option(help="Every codec stores the attributes.")] = True,
    crop: Annotated[float | None, typer.Option(min=0, help="Keep the points this near to the origin.")] = None,
    json: Annotated[Path | None, typer.Option(help="Write every file's results here.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw rate against error in this PNG, SVG or PDF.")] = None,
    layout: common.Layout = None,
    topic: flags.Topic = None,
    threads: Annotated[int, typer.Option(help="For every codec that can use them.")] = 1,
    force: common.Force = False,
) -> None:
    """Compare sgpc with Draco, LAZ and zstd on your clouds.

    Prints a table. With neither --json nor --plot, it writes sgpc-bench.json and sgpc-bench.png.
    """
    names = common.split_list(codecs) or CODECS
    chosen = contenders(names, _metres(tolerances))
    paths = [path for given in files for path in (listing.clouds_in(given) if listing.is_folder(given) else [given])]
    notes: list[str] = []
    if not (json or plot):
        json, plot = free_names("sgpc-bench", [".json", ".png"], force)
        if not find_spec("matplotlib"):
            plot, notes = None, ["no plot, which needs the extra [bench]"]
    _check_paths(paths, json, plot, force)
    job, results, skipped = Job(layout=layout, topic=topic, frame=0), list[Result](), list[Skipped]()
    with only_reading(notes), progress("measuring", len(paths) * len(chosen)) as show:
        for path in paths:
            try:
                (cloud,) = frames(path, job, is_thinned=False)
            except FAULTS as error:
                skipped += [Skipped(str(path), one.codec, one.setting, describe(error)) for one in chosen]
                continue
            part = _measured_part(cloud, labels, attributes, crop)
            if not tolerances and not results:  # The first cloud chooses for all, so that their rows add up.
                chosen = contenders(names, suited_tolerances(part))
            for outcome in measure(str(path), part, chosen, thread_count(threads)):
                if isinstance(outcome, Result):
                    results.append(outcome)
                else:
                    skipped.append(outcome)
                show(len(results) + len(skipped))
    if not results:
        raise ValueError("nothing was measured: " + "; ".join(_reasons(skipped, len(chosen))))
    print(report.results_table(rows := report.summary(results)), report.KEY, sep="\n\n")
    for reason in _reasons(skipped, len(chosen)):
        common.say(f"left out {reason}")
    with ExitStack() as outputs:  # Both appear, or neither.
        if json:
            text = report.to_json(results, skipped, labels=labels, attributes=attributes, crop=crop, threads=threads)
            outputs.enter_context(published(json, force)).write_text(text, "utf-8")
        if plot:
            report.plot(rows, outputs.enter_context(published(plot, force)))
    stored = ", ".join(["points", *["labels"] * labels, *["attributes"] * attributes])
    written = " and ".join(str(path) for path in (json, plot) if path)
    common.say(f"measured {stored}; wrote {written}", notes)


def _metres(tolerances: flags.Names) -> list[float]:
    try:
        return [*map(float, common.split_list(tolerances) or TOLERANCES)]
    except ValueError:
        raise ValueError(f"--tolerances takes numbers between commas, not {','.join(tolerances or ())!r}") from None


def _check_paths(inputs: list[Path], json: Path | None, plot: Path | None, force: bool) -> None:
    """Before the long work."""
    if not inputs:
        raise ValueError("there is no cloud file in the folders given")
    for path in inputs:
        check_exists(path)
    for output in filter(None, (json, plot)):
        check_output(output, force, *listing.used_files(inputs, None))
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
        # LAZ needs it for the layout of its records. Any other holds what no peer is given, such as faces.
        source=cloud.source if attributes and cloud.source and cloud.source.format == "las" else None,
        unit=cloud.unit,
    )[keep]


def _reasons(skipped: list[Skipped], contender_count: int) -> list[str]:
    """A line for each file that no codec could take, and one for each codec's other reasons."""
    counts = Counter((row.file, row.reason) for row in skipped)
    groups: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for row in skipped:
        if counts[row.file, row.reason] < contender_count:
            groups[row.codec, row.reason][row.setting] = None
    lines = [f"{file}: {reason}" for (file, reason), count in counts.items() if count >= contender_count]
    return lines + [f"{codec} ({', '.join(settings)}): {reason}" for (codec, reason), settings in groups.items()]
