"""sgpc ros compress and sgpc ros decompress"""

from functools import partial
from typing import Annotated

import typer

from sgpc import api
from sgpc.cli import common, encoding, flags
from sgpc.cli.common import counted
from sgpc.cloud import PointCloud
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
    method: encoding.MethodName = "ordered",
    tolerance: encoding.Distance = None,
    attribute_tolerance: encoding.ByAttribute = None,
    max_bytes: encoding.MaxBytes = None,
    fast: encoding.Fast = False,
    model: encoding.Model = None,
    model_outside: encoding.ModelOutside = False,
    no_graph: encoding.NoGraph = False,
    labels: Annotated[str | None, typer.Option(help="The field that holds the labels.")] = None,
    drop: flags.Drop = None,
    threads: common.Threads = None,
) -> None:
    """Publish the clouds of TOPIC on TOPIC/sgpc, until Ctrl-C."""
    bounds = Tolerance(tolerance, attributes=encoding.parse_pairs(attribute_tolerance, "--attribute-tolerance"))
    chosen = encoding.method_of(method, {"fast": fast, "model": model})
    options = encoding.checked_options(chosen, bounds, max_bytes, no_graph, model_outside)
    threads = thread_count(threads)
    dropped = tuple(common.split_list(drop) or ())

    def encode(cloud: PointCloud) -> bytes:
        return api.encode(without(cloud, dropped), threads=threads, **options)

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
