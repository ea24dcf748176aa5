"""sgpc segment"""

from typing import Annotated

import typer

from sgpc.cli import common, flags
from sgpc.cli.running import report, run_file, run_folder
from sgpc.files import is_sgpc
from sgpc.io.suffixes import ROS2_FOLDER
from sgpc.jobs import folders, output_names
from sgpc.jobs.job import Job
from sgpc.jobs.listing import is_bag, is_folder
from sgpc.jobs.transfer import transfer
from sgpc.parallel import thread_count


def segment(
    source: flags.Source,
    target: common.Output,
    model: Annotated[str, typer.Option(help="street, aerial, indoor, or a weights file.", show_default=False)],
    relabel: Annotated[bool, typer.Option("--relabel", help="Replace the labels that the input has.")] = False,
    unit: flags.Unit = None,
    grid: Annotated[float | None, typer.Option(help="The side of a cell in metres. Default: the model's.")] = None,
    passes: Annotated[int | None, typer.Option(help="Turns of the cloud to average. Default: the model's.")] = None,
    layout: common.Layout = None,
    topic: flags.Topic = None,
    frame: flags.Frame = None,
    format_name: flags.Format = None,
    scheduler: flags.Scheduler = None,
    threads: common.Threads = None,
    force: common.Force = False,
) -> None:
    """Write the input with a label for each point, and otherwise exactly as it is."""
    job = Job(
        segment=common.absolute_if_file(model),
        segment_options=(("unit", flags.unit_of(unit)), ("grid", grid), ("passes", passes)),
        relabel=relabel,
        layout=layout,
        topic=topic,
        frame=frame,
        encoding={"tolerance": 0},
        format=flags.suffix_of(format_name),
        threads=thread_count(threads),
        force=force,
    )
    if is_folder(source) and not (is_sgpc(target) or is_bag(target) or job.format == ROS2_FOLDER):
        return run_folder(folders.plan_conversion, source, target, job, scheduler, "labelled")
    return report(run_file(transfer, source, output_names.file_target(source, target, job), job, scheduler))
