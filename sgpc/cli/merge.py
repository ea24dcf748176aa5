"""sgpc merge"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from sgpc.archive import Archive
from sgpc.atomic import replacing
from sgpc.cli import common, flags
from sgpc.cli.running import contents
from sgpc.cloud import PointCloud
from sgpc.files import SUFFIX, is_sgpc
from sgpc.frames.selection import ON_ROAD
from sgpc.io.label_files import refuse_stale
from sgpc.jobs import targets
from sgpc.jobs.edits import edited
from sgpc.jobs.job import Job, Tick
from sgpc.jobs.outcome import Outcome, noting
from sgpc.jobs.sources import Scan, check_exists, opened, promise_of
from sgpc.parallel import thread_count
from sgpc.progress import progress
from sgpc.robots.merging import map_batches

Sources = Annotated[list[Path], typer.Argument(metavar="IN...", help="Recordings, folders or files, with poses.")]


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
    """Put posed frames into one map, in the world's frame."""
    encoding: Any = {name: value for name, value in (("method", method), ("tolerance", tolerance)) if value is not None}
    if encoding and not is_sgpc(target):
        raise ValueError(f"--method and --tolerance are for a {SUFFIX} output")
    if poses and len(sources) > 1:
        raise ValueError("--poses is for one folder; give each folder a poses.txt whose lines start with the names")
    for source in sources:
        check_exists(source)
    common.check_output(target, force, *sources)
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
    outcome = Outcome(sources[0], target)
    with noting(outcome.notes), progress(target.name, 1.0) as tick:
        _write(map_batches(_frames(sources, job, outcome, tick), voxel), target, job, outcome)
    common.say(f"{target}: {common.size_text(target.stat().st_size)}, {contents([outcome])}", outcome.notes)


def _frames(sources: list[Path], job: Job, outcome: Outcome, tick: Tick) -> Iterator[PointCloud]:
    assert outcome.target
    for done, source in enumerate(sources):
        with opened(source, job, outcome.target) as given:
            common.check_output(outcome.target, True, *given.files)
            for number, scan in enumerate(given.scans):
                tick((done + number / max(given.frames, 1)) / len(sources))
                outcome.frames += 1
                yield from edited(scan, job)[0].batches()


def _write(batches: Iterator[PointCloud], target: Path, job: Job, outcome: Outcome) -> None:
    def counted() -> Iterator[PointCloud]:
        for batch in batches:
            outcome.points += len(batch)
            yield batch

    with replacing(target, lambda _, existing: common.check_output(existing, job.force)) as staged:
        if not is_sgpc(target):
            targets.write_cloud(staged, Scan(counted))
            refuse_stale(target, staged)
            return
        with staged.open("wb") as file:
            targets.write_recording(file, [(Scan(counted), {})], job, staged.parent, True)
        with Archive(staged) as archive:
            outcome.points, outcome.promises = archive.info().point_count, [promise_of(archive, 0)]
