"""sgpc decode"""

from pathlib import Path
from typing import Annotated, Any

from sgpc import io
from sgpc.cli import common, flags
from sgpc.cli.running import report, run_file, run_folder
from sgpc.files import SUFFIX, is_sgpc
from sgpc.jobs import bag_names, folders, output_names
from sgpc.jobs.job import Job
from sgpc.jobs.listing import is_bag
from sgpc.jobs.transfer import transfer
from sgpc.parallel import thread_count

Source = Annotated[Any, common.input_argument("IN", "A .sgpc file, a compressed bag or a folder of them, or its URL.")]
Target = Annotated[Path | None, common.output_argument("Its suffix gives the format. Default: beside IN.")]


def decode(
    source: Source,
    target: Target = None,
    classes: flags.Classes = None,
    layers: flags.Layers = None,
    nodes: flags.Nodes = None,
    box: flags.Box = None,
    drop_classes: flags.DropClasses = None,
    drop_layers: flags.DropLayers = None,
    drop_nodes: flags.DropNodes = None,
    drop: flags.Drop = None,
    overview: flags.Overview = False,
    only_clouds: flags.OnlyClouds = False,
    frame: flags.Frame = None,
    format_name: flags.Format = None,
    models: common.Models = None,
    scheduler: flags.Scheduler = None,
    threads: common.Threads = None,
    force: common.Force = False,
) -> None:
    """Write a .sgpc file's points in another format.

    A recording becomes a folder of scans or a ROS bag. In a folder, a.las.sgpc becomes a.las.
    A folder of tiles into one file joins them. A compressed bag becomes the whole bag again.
    """
    job = Job(
        frame=frame,
        overview=overview,
        only_archives=True,
        only_clouds=only_clouds,
        models=tuple(models or ()),
        drop=tuple(common.split_list(drop) or ()),
        keep=flags.selection(classes, layers, nodes, box),
        remove=flags.selection(drop_classes, drop_layers, drop_nodes),
        format=flags.suffix_of(format_name),
        threads=thread_count(threads),
        force=force,
    )
    if job.format == SUFFIX or (target and is_sgpc(target)):
        raise ValueError(f"sgpc decode writes other formats; sgpc encode makes a {SUFFIX} file of another")
    if is_bag(source):
        from sgpc.jobs.bags import decode_bag

        bag = bag_names.decoding_target(source, target, job)
        output = bag or output_names.file_target(source, target, job)
        return report(run_file(decode_bag if bag else transfer, source, output, job, scheduler))
    if source.is_dir() and target and io.is_supported(target) and not target.is_dir():
        folders.archives_of(source)  # Raises if there is none.
        return report(run_file(transfer, source, target, job, scheduler))
    if source.is_dir():
        folder = output_names.folder_target(source, target)
        return run_folder(folders.plan_decoding, source, folder, job, scheduler, "decoded")
    if not is_sgpc(source):
        raise ValueError(f"{source} is not a {SUFFIX} file; sgpc convert reads other formats")
    return report(run_file(transfer, source, output_names.file_target(source, target, job), job, scheduler))
