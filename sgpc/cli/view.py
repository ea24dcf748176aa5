"""sgpc view"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import sgpc
from sgpc.atomic import replacing
from sgpc.cli.common import (
    Force,
    Input,
    Layout,
    Models,
    SchemaName,
    check_output,
    collected_notes,
    parse_schema,
    printable,
    say,
    split_list,
)
from sgpc.cloud import PointCloud
from sgpc.view.frames import frames
from sgpc.view.picture import save_picture
from sgpc.view.scene import Scene, scene_of
from sgpc.view.viewer import show


def view(
    source: Input,
    output: Annotated[
        Path | None, typer.Argument(metavar="[OUT]", help="A .png, or an .rrd for Rerun. Default: IN's name plus .png.")
    ] = None,
    rerun: Annotated[bool, typer.Option("--rerun", help="Open Rerun instead of writing a file.")] = False,
    against: Annotated[Path | None, typer.Option(help="Colour by the distance to this original.")] = None,
    frame: Annotated[int | None, typer.Option(help="Of a recording. Default: the first, or all for Rerun.")] = None,
    graph: Annotated[bool, typer.Option(help="Draw the scene graph's boxes and edges.")] = True,
    hide: Annotated[list[str] | None, typer.Option(help="Classes to leave out, such as ceiling.")] = None,
    azimuth: Annotated[float | None, typer.Option(help="Degrees; at 0, x points right.")] = None,
    elevation: Annotated[float, typer.Option(min=-90, max=90, help="Degrees; 90 looks straight down.")] = 35,
    zoom: Annotated[float, typer.Option(min=0.01)] = 1,
    schema: SchemaName = None,
    layout: Layout = None,
    model: Models = None,
    force: Force = False,
) -> None:
    """Draw a cloud by class, with its graph's boxes and edges."""
    if rerun and output:
        raise ValueError("--rerun opens a window and writes nothing; leave it out to write OUT")
    output = None if rerun else output or Path(f"{source.name}.png")
    if output and output.suffix.lower() not in (".png", ".rrd"):
        raise ValueError(f"OUT must end in .png or .rrd, not {output.name}")
    if output:
        check_output(output, force, *filter(None, (source, against)))
    is_picture = output is not None and output.suffix.lower() == ".png"
    only = (frame or 0) if is_picture else frame

    def scenes() -> Iterator[tuple[PointCloud, Scene]]:
        originals = frames(against, only, model or [], layout, is_thinned=False) if against else None
        for cloud in frames(source, only, model or [], layout):
            cloud = replace(cloud, schema=parse_schema(schema), graph=None) if schema else cloud
            original = next(originals, None) if originals else None
            if against and original is None:
                raise ValueError(f"{against.name} has fewer frames than {source.name}")
            yield cloud, _scene(cloud, original, graph and not against, split_list(hide) or [])

    with collected_notes() as notes:
        if output is None:
            done = f"frames sent to Rerun: {show(scenes())}"
        else:
            with replacing(output) as target:
                if is_picture:
                    _, scene = next(scenes())
                    save_picture(target, {printable(source.name): scene}, azimuth, elevation, zoom)
                    done = f"wrote {output}: {len(scene.points):,} points, {len(scene.boxed)} boxes"
                else:
                    done = f"wrote {output}; frames: {show(scenes(), target)}"
    say(done, notes)


def _scene(cloud: PointCloud, original: PointCloud | None, with_graph: bool, hidden: list[str]) -> Scene:
    graph = (cloud.graph or sgpc.build_graph(cloud)) if with_graph and cloud.labels is not None else None
    return scene_of(cloud, graph, original, hidden)
