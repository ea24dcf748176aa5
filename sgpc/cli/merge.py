"""sgpc merge"""

from typing import Annotated, Any

import typer

from sgpc.cli import common, flags
from sgpc.cli.running import contents
from sgpc.files import SUFFIX, is_sgpc
from sgpc.frames.selection import ON_ROAD
from sgpc.jobs import merging
from sgpc.jobs.job import Job
from sgpc.parallel import thread_count
from sgpc.progress import progress

Sources = Annotated[list[Any], common.input_argument("IN", "Recordings, folders or files, with poses or in one CRS.")]


def merge(
    sources: Sources,
    target: common.Output,
    voxel: Annotated[float | None, typer.Option(help="Keep one point in each cube of this side.")] = None,
    poses: flags.Poses = None,
    classes: flags.Classes = None,
    layers: flags.Layers = None,
    drop_classes: flags.DropClasses = None,
    drop_layers: flags.DropLayers = None,
    drop_nodes: flags.DropNodes = None,
    drop: flags.Drop = None,
    method: Annotated[str | None, typer.Option(help="For a .sgpc OUT: ordered, octree or latent.")] = None,
    tolerance: Annotated[float | None, typer.Option(help="For a .sgpc OUT: the largest error.")] = None,
    schema: common.SchemaName = None,
    models: common.Models = None,
    threads: common.Threads = None,
    force: common.Force = False,
) -> None:
    """Put posed frames, or tiles that share a CRS, into one map."""
    encoding = {name: value for name, value in (("method", method), ("tolerance", tolerance)) if value is not None}
    if encoding and not is_sgpc(target):
        raise ValueError(f"--method and --tolerance are for a {SUFFIX} output")
    if poses and len(sources) > 1:
        raise ValueError("--poses is for one folder; give each folder a poses.txt whose lines start with the names")
    job = Job(
        poses=poses,
        models=tuple(models or ()),
        schema=common.parse_schema(schema),
        drop=tuple(common.split_list(drop) or ()),
        keep=flags.selection(classes, layers, None),
        remove=flags.selection(drop_classes, drop_layers, drop_nodes),
        encoding=encoding,
        threads=thread_count(threads),
        force=force,
    )
    if any(isinstance(node, int) for node in job.remove.get("nodes", ())):
        raise ValueError(f"each frame numbers its own nodes, so --drop-nodes takes only {ON_ROAD} here")
    with progress(target.name, 1.0) as tick:
        outcome = merging.merge(sources, target, voxel, job, tick)
    common.say(f"{target}: {common.size_text(outcome.target_size)}, {contents([outcome])}", outcome.notes)
