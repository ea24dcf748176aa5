"""sgpc ros compress and sgpc ros decompress"""

from functools import partial
from typing import Annotated, Any

import typer

from sgpc import api
from sgpc.cli import common, flags
from sgpc.cli.encode import method_of, parse_pairs
from sgpc.cli.running import counted
from sgpc.cloud import PointCloud
from sgpc.frames.encoder import Settings
from sgpc.jobs.edits import without
from sgpc.parallel import thread_count
from sgpc.ros import live
from sgpc.ros.compressed import compress_message, decompress_message
from sgpc.ros.definitions import COMPRESSED, POINT_CLOUD, TOPIC_END, typestore
from sgpc.tolerance import Tolerance

ROS_ARGUMENTS = "--ros-args"
SPARE_END = "/decompressed"

Topic = Annotated[str, typer.Argument(metavar="TOPIC", help="The sensor's PointCloud2 topic.", show_default=False)]
Output = Annotated[str | None, typer.Option(metavar="TOPIC", help="Publish here instead.")]


def compress(
    context: typer.Context,
    topic: Topic,
    output: Output = None,
    method: Annotated[str, typer.Option(help="ordered, octree or latent.")] = "ordered",
    tolerance: Annotated[float | None, typer.Option(help="The largest error in metres; 0 is exact.")] = None,
    attribute_tolerance: Annotated[
        flags.Names, typer.Option(metavar="NAME=ERROR,...", help="Attributes are exact unless named here.")
    ] = None,
    max_bytes: Annotated[int | None, typer.Option(help="The best quality that fits, for each frame.")] = None,
    fast: Annotated[bool, typer.Option("--fast", help="ordered: take the small networks.")] = False,
    model: Annotated[str | None, typer.Option(help="A weights file from sgpc train.")] = None,
    model_outside: Annotated[bool, typer.Option("--model-outside", help="Only name the --model.")] = False,
    no_graph: Annotated[bool, typer.Option("--no-graph", help="Store no scene graph.")] = False,
    labels: Annotated[str | None, typer.Option(help="The field that holds the labels.")] = None,
    drop: flags.Drop = None,
    threads: common.Threads = None,
) -> None:
    """Publish the clouds of TOPIC on TOPIC/sgpc, until Ctrl-C."""
    bounds = Tolerance(tolerance, attributes=parse_pairs(attribute_tolerance, "--attribute-tolerance"))
    encoding: dict[str, Any] = {
        "method": method_of(method, {"fast": fast, "model": model}),
        "tolerance": None if bounds == Tolerance() else bounds,
        "max_bytes": max_bytes,
        "graph": not no_graph,
        "embed_model": not model_outside,
        "threads": threads,
    }
    Settings.of(**encoding)  # So that wrong options fail now, and not for each frame.
    dropped = tuple(common.split_list(drop) or ())

    def encode(cloud: PointCloud) -> bytes:
        return api.encode(without(cloud, dropped), **encoding)

    convert = partial(compress_message, ros_version=2, encode=encode, labels=labels)
    _run(live.Route("compress", topic, POINT_CLOUD, output or topic + TOPIC_END, COMPRESSED, convert), context)


def decompress(
    context: typer.Context,
    topic: Topic,
    output: Output = None,
    models: common.Models = None,
    threads: common.Threads = None,
) -> None:
    """Publish the clouds of TOPIC/sgpc on TOPIC, until Ctrl-C.

    Where the sensor itself publishes TOPIC, they go to TOPIC/decompressed.
    """
    topic = topic.removesuffix(TOPIC_END)
    decode = partial(api.decode, models=models or (), threads=thread_count(threads))
    convert = partial(decompress_message, ros_version=2, decode=decode)
    spare = None if output else topic + SPARE_END
    _run(live.Route("decompress", topic + TOPIC_END, COMPRESSED, output or topic, POINT_CLOUD, convert, spare), context)


def _run(route: live.Route, context: typer.Context) -> None:
    if context.args and context.args[0] != ROS_ARGUMENTS:
        context.fail(f"unexpected argument {context.args[0]}; those for ROS 2 come last, after {ROS_ARGUMENTS}")
    typestore(2)  # So that the first frame does not wait for it.
    counts = live.run(route, context.args)
    sizes = f"{common.size_text(counts.bytes_in)} -> {common.size_text(counts.bytes_out)}"
    states = f"{counts.published:,} published, {counts.dropped:,} dropped, {counts.failed:,} failed"
    common.say(f"{route.source}: {counted(counts.received, 'frame')} received, {states}: {sizes}")
