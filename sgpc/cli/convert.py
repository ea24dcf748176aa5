"""sgpc convert"""

from sgpc.cli import common, flags
from sgpc.cli.running import report, run_file, run_folder
from sgpc.files import is_sgpc
from sgpc.io.suffixes import ROS2_FOLDER
from sgpc.jobs import folders, output_names
from sgpc.jobs.job import Job
from sgpc.jobs.listing import is_bag, is_folder
from sgpc.jobs.transfer import transfer
from sgpc.parallel import thread_count


def convert(
    source: flags.Source,
    target: common.Output,
    labels: common.Labels = None,
    layout: common.Layout = None,
    schema: common.SchemaName = None,
    unit: flags.Unit = None,
    drop: flags.Drop = None,
    topic: flags.Topic = None,
    frame: flags.Frame = None,
    stamps: flags.Stamps = None,
    poses: flags.Poses = None,
    format_name: flags.Format = None,
    models: common.Models = None,
    scheduler: flags.Scheduler = None,
    threads: common.Threads = None,
    force: common.Force = False,
) -> None:
    """Write any supported format as any other, exactly."""
    job = Job(
        labels=labels,
        layout=layout,
        topic=topic,
        frame=frame,
        stamps=stamps,
        poses=poses,
        models=tuple(models or ()),
        schema=common.parse_schema(schema),
        unit=flags.unit_of(unit),
        drop=tuple(common.split_list(drop) or ()),
        encoding={"tolerance": 0},
        format=flags.suffix_of(format_name),
        threads=thread_count(threads),
        force=force,
    )
    if is_folder(source) and not (is_sgpc(target) or is_bag(target) or job.format == ROS2_FOLDER):
        if job.format is None:
            raise ValueError("to convert each file of a folder, name a folder as OUT and give --format, such as laz")
        return run_folder(folders.plan_conversion, source, target, job, scheduler, "converted")
    return report(run_file(transfer, source, output_names.file_target(source, target, job), job, scheduler))
