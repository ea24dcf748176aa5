"""sgpc view"""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from sgpc import io
from sgpc.cli import common, flags
from sgpc.cli.common import counted
from sgpc.cloud import PointCloud
from sgpc.files import is_sgpc
from sgpc.graph import build_graph
from sgpc.io.places import locate
from sgpc.jobs.job import Job
from sgpc.jobs.listing import is_bag
from sgpc.jobs.outcome import only_reading
from sgpc.jobs.output import check_output, published
from sgpc.parallel import thread_count
from sgpc.view.colouring import MODES
from sgpc.view.frames import frames, is_large_map
from sgpc.view.picture import save_picture
from sgpc.view.scene import Scene, scene_of
from sgpc.view.viewer import open_viewer, save_recording

OVERVIEW_ZOOM = 2  # Closer than this, an overview is too sparse.

Target = Annotated[Path | None, typer.Argument(metavar="OUT", help="A .png, or an .rrd for Rerun. Default: IN.png.")]
Original = Annotated[Any, typer.Option(metavar="FILE", parser=locate, help="Colour by the distance to this original.")]


def view(
    source: flags.Source,
    output: Target = None,
    rerun: Annotated[bool, typer.Option("--rerun", help="Open Rerun instead of writing a file.")] = False,
    against: Original = None,
    frame: Annotated[int | None, typer.Option(help="Of a recording. Default: the first, or all for Rerun.")] = None,
    graph: Annotated[bool, typer.Option(help="Draw the scene graph's boxes and edges.")] = True,
    hide: Annotated[flags.Names, typer.Option(metavar="NAMES", help="Classes to leave out, such as ceiling.")] = None,
    colour: Annotated[str, typer.Option("--colour", "--color", help=f"One of {', '.join(MODES)}.")] = "auto",
    up: Annotated[str | None, typer.Option(help="The axis that points up: x, y, z, -x, -y or -z.")] = None,
    overview: Annotated[bool | None, typer.Option(help="Show a map's thinned copy. Default: for large maps.")] = None,
    azimuth: Annotated[float | None, typer.Option(min=-360, max=360, help="Degrees; at 0, x points right.")] = None,
    elevation: Annotated[float, typer.Option(min=-90, max=90, help="Degrees; 90 looks straight down.")] = 35,
    zoom: Annotated[float, typer.Option(min=0.01, max=1000, help="2 shows half the width.")] = 1,
    labels: common.Labels = None,
    layout: common.Layout = None,
    schema: common.SchemaName = None,
    topic: flags.Topic = None,
    models: common.Models = None,
    force: common.Force = False,
) -> None:
    """Draw a cloud, with its graph's boxes and edges."""
    if rerun and output:
        raise ValueError("--rerun opens a window and writes nothing; leave it out to write OUT")
    output = output or Path(f"{source.absolute().name}.png")
    if output.suffix.lower() not in (".png", ".rrd"):
        raise ValueError(f"OUT must end in .png or .rrd, not {output.name}")
    if not rerun:
        check_output(output, force, *filter(None, (source, against)))
    is_picture = not rerun and output.suffix.lower() == ".png"
    job = Job(
        labels=labels,
        layout=layout,
        topic=topic,
        frame=(frame or 0) if is_picture else frame,
        models=tuple(models or ()),
        schema=common.parse_schema(schema),
        threads=thread_count(None),
    )
    notes: list[str] = []
    if overview is None:
        with only_reading(notes):
            overview = zoom <= OVERVIEW_ZOOM and against is None and is_large_map(source, job)
    if overview:
        job = replace(job, overview=True)
        notes.append("this is the map's overview; --no-overview reads all of it")
    look = partial(scene_of, hidden=common.split_list(hide) or [], colour=colour.lower(), up=up)
    with only_reading(notes), closing(_scenes(source, against, job, graph and not overview, look)) as scenes:
        if rerun:
            done = f"sent {counted(open_viewer(scenes), 'frame')} to Rerun"
        elif is_picture:
            _, scene = next(scenes)
            title = source.absolute().name + f", frame {frame}" * (frame is not None)
            with published(output, force) as staged:
                boxes = save_picture(staged, {title: scene}, azimuth, elevation, zoom)
            done = f"wrote {output}: {counted(len(scene.points), 'point')}, {scene.colouring.summary}"
            if scene.boxed:
                done += f", boxes: {boxes:,} of {len(scene.boxed):,}" + " (--zoom shows them)" * (boxes == 0)
        else:
            with published(output, force) as staged:
                done = f"wrote {output}: {counted(save_recording(scenes, staged), 'frame')}"
    common.say(done, notes)


def _scenes(
    source: Path, against: Path | None, job: Job, with_graph: bool, look: Callable[..., Scene]
) -> Generator[tuple[PointCloud, Scene], None, None]:
    if against is None:
        for cloud in frames(source, job):
            graph = (cloud.graph or build_graph(cloud)) if with_graph and cloud.labels is not None else None
            yield cloud, look(cloud, graph)
        return
    originals = frames(against, _suited(job, against), is_thinned=False)
    for cloud in frames(source, _suited(job, source)):
        if (original := next(originals, None)) is None:
            raise ValueError(f"{against} has fewer frames than {source}")
        yield cloud, look(cloud, against=original)


def _suited(job: Job, path: Path) -> Job:
    """Of two inputs, each takes the options that are for its kind."""
    job = replace(job, labels=None, layout=None) if is_sgpc(path) else replace(job, overview=False)
    return replace(job, topic=job.topic if is_bag(path) else None, frame=None if io.is_supported(path) else job.frame)
