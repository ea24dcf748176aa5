"""The options that the commands on files share."""

import operator
from typing import Annotated, Any

import typer

from sgpc.cli.common import input_argument, parse_numbers, split_list
from sgpc.cloud import METRES_PER_UNIT
from sgpc.frames.selection import ON_ROAD
from sgpc.io.places import locate
from sgpc.io.suffixes import ROS2_FOLDER, WRITABLE

Names = list[str] | None

Source = Annotated[Any, input_argument("IN", "A file, a ROS bag or a folder, or its URL.")]
Classes = Annotated[Names, typer.Option(metavar="NAMES", help="Keep only these classes, by name or id.")]
Layers = Annotated[Names, typer.Option(metavar="NAMES", help="Keep only these layers, by name or number.")]
Nodes = Annotated[Names, typer.Option(metavar="IDS", help="Keep only these nodes of the graph.")]
Box = Annotated[str | None, typer.Option(metavar="X,Y[,Z],X,Y[,Z]", help="Keep only the points between two corners.")]
DropClasses = Annotated[Names, typer.Option(metavar="NAMES", help="Leave out these classes, or 'moving'.")]
DropLayers = Annotated[Names, typer.Option(metavar="NAMES", help="Leave out these layers.")]
DropNodes = Annotated[Names, typer.Option(metavar="IDS", help=f"Leave out these nodes, or '{ON_ROAD}'.")]
Drop = Annotated[Names, typer.Option(metavar="NAMES", help="Leave out these attributes, or 'labels'.")]
Unit = Annotated[str | None, typer.Option(help=f"{', '.join(METRES_PER_UNIT)}: for an input that does not say.")]
Topic = Annotated[str | None, typer.Option(help="The PointCloud2 topic of a bag that has several.")]
Frame = Annotated[int | None, typer.Option(help="Only this frame of a recording, from 0.")]
Stamps = Annotated[
    Any,
    typer.Option(metavar="FILE", parser=locate, help="For a folder of scans: a file with each one's time in seconds."),
]
Poses = Annotated[
    Any, typer.Option(metavar="FILE", parser=locate, help="For a folder of scans: a file with each one's 3x4 pose.")
]
Format = Annotated[str | None, typer.Option("--format", help="Of the files in a folder OUT, such as laz; or rosbag2.")]
Overview = Annotated[bool, typer.Option("--overview", help="Only the thinned copy that a map holds of itself.")]
OnlyClouds = Annotated[bool, typer.Option("--only-clouds", help="Leave out whatever in the input is no cloud.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run a folder on this Dask scheduler.")]


def selection(classes: Names, layers: Names, nodes: Names, box: str | None = None) -> dict[str, Any]:
    """As `sgpc.decode` takes it, with only what was given."""
    chosen: dict[str, Any] = {"classes": split_list(classes), "layers": split_list(layers), "nodes": split_list(nodes)}
    if chosen["nodes"]:
        if not all(node.isdecimal() or node.lower() == ON_ROAD for node in chosen["nodes"]):
            raise ValueError(f"nodes are given by the ids that sgpc info shows, not {','.join(chosen['nodes'])!r}")
        chosen["nodes"] = [int(node) if node.isdecimal() else node for node in chosen["nodes"]]
    if box is not None:
        corners = parse_numbers(box, 6, "--box", or_count=4)
        low, high = corners[: len(corners) // 2], corners[len(corners) // 2 :]
        if any(map(operator.gt, low, high)):
            raise ValueError(f"--box takes the least of each axis and then the greatest, as xmin,ymin,xmax,ymax: {box}")
        chosen["box"] = [low, high]
    return {kind: values for kind, values in chosen.items() if values}


def unit_of(name: str | None) -> str | None:
    if name is not None and name.lower() not in METRES_PER_UNIT:
        raise ValueError(f"unknown unit {name!r}; use one of {', '.join(METRES_PER_UNIT)}")
    return name and name.lower()


def suffix_of(format_name: str | None) -> str | None:
    suffix = format_name and "." + format_name.lower().lstrip(".")
    known = (*WRITABLE, ".copc.laz", ".pcd.bin", ".sgpc", ROS2_FOLDER)
    if suffix is not None and suffix not in known:
        raise ValueError(f"unknown format {format_name!r}; use one of {' '.join(name[1:] for name in known)}")
    return suffix
