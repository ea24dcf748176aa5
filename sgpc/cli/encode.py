"""sgpc encode"""

from pathlib import Path
from typing import Annotated, Any

import typer

from sgpc.cli import common, encoding, flags
from sgpc.cli.running import report, run_file, run_folder
from sgpc.files import SUFFIX, is_sgpc
from sgpc.jobs import bag_names, folders, output_names
from sgpc.jobs.job import Job
from sgpc.jobs.listing import is_bag, is_folder
from sgpc.jobs.transfer import transfer
from sgpc.parallel import thread_count
from sgpc.tolerance import Tolerance

Target = Annotated[Path | None, common.output_argument("A .sgpc file, a bag or a folder. Default: beside IN.")]


def encode(
    source: flags.Source,
    target: Target = None,
    method: encoding.MethodName = "ordered",
    tolerance: encoding.Distance = None,
    axes: Annotated[str | None, typer.Option(metavar="X,Y,Z", help="The largest error along each axis.")] = None,
    class_tolerance: encoding.ByClass = None,
    layer_tolerance: encoding.ByLayer = None,
    attribute_tolerance: encoding.ByAttribute = None,
    max_bytes: encoding.MaxBytes = None,
    fast: encoding.Fast = False,
    no_merge: Annotated[bool, typer.Option("--no-merge", help="octree: keep every point.")] = False,
    sizes: Annotated[str | None, typer.Option(metavar="A,B,C,D", help="latent: vector lengths by layer.")] = None,
    entropy_coded: Annotated[bool, typer.Option("--entropy-coded", help="latent: code the vectors.")] = False,
    model: encoding.Model = None,
    model_outside: encoding.ModelOutside = False,
    no_graph: encoding.NoGraph = False,
    labels: common.Labels = None,
    layout: common.Layout = None,
    schema: common.SchemaName = None,
    unit: flags.Unit = None,
    segment: Annotated[str | None, typer.Option(metavar="MODEL", help="Label a cloud that has no labels.")] = None,
    relabel: Annotated[bool, typer.Option("--relabel", help="Let --segment replace the input's labels.")] = False,
    drop: flags.Drop = None,
    classes: flags.Classes = None,
    layers: flags.Layers = None,
    nodes: flags.Nodes = None,
    box: flags.Box = None,
    drop_classes: flags.DropClasses = None,
    drop_layers: flags.DropLayers = None,
    drop_nodes: flags.DropNodes = None,
    only_clouds: flags.OnlyClouds = False,
    topic: flags.Topic = None,
    stamps: flags.Stamps = None,
    poses: flags.Poses = None,
    scheduler: flags.Scheduler = None,
    threads: common.Threads = None,
    force: common.Force = False,
) -> None:
    """Compress a cloud, a bag or a folder.

    A folder into a folder gives one file each; into a .sgpc file, one recording.
    A bag into a bag keeps every topic.
    """
    lengths = sizes and tuple(int(n) if n.is_integer() else n for n in common.parse_numbers(sizes, 4, "--sizes"))
    given: dict[str, Any] = {"fast": fast, "no-merge": no_merge, "sizes": lengths, "entropy-coded": entropy_coded}
    given["model"] = common.absolute_if_file(model)
    bounds = Tolerance(
        tolerance,
        axes=axes and tuple(common.parse_numbers(axes, 3, "--axes")),  # type: ignore[arg-type]
        classes=encoding.parse_pairs(class_tolerance, "--class-tolerance"),
        layers=encoding.parse_pairs(layer_tolerance, "--layer-tolerance"),
        attributes=encoding.parse_pairs(attribute_tolerance, "--attribute-tolerance"),
    )
    options = encoding.checked_options(encoding.method_of(method, given), bounds, max_bytes, no_graph, model_outside)
    if relabel and segment is None:
        raise ValueError("--relabel needs --segment MODEL")
    job = Job(
        labels=labels,
        layout=layout,
        topic=topic,
        stamps=stamps,
        poses=poses,
        only_clouds=only_clouds,
        keeps_all=True,
        schema=common.parse_schema(schema),
        unit=flags.unit_of(unit),
        segment=common.absolute_if_file(segment),
        relabel=relabel,
        drop=tuple(common.split_list(drop) or ()),
        keep=flags.selection(classes, layers, nodes, box),
        remove=flags.selection(drop_classes, drop_layers, drop_nodes),
        encoding=options,
        threads=thread_count(threads),
        force=force,
    )
    if is_folder(source) and not (target and is_sgpc(target)):
        folder = output_names.folder_target(source, target)
        return run_folder(folders.plan_encoding, source, folder, job, scheduler, "encoded")
    if is_bag(source) and (bag := bag_names.encoding_target(source, target, job)):
        from sgpc.jobs.bags import encode_bag

        return report(run_file(encode_bag, source, bag, job, scheduler), is_encoded=True)
    if target is None or target.is_dir():
        target = (target or output_names.beside(source)) / output_names.encoded_name(source)
    if not target.suffix:
        raise ValueError(f"there is no folder {target}; make it first, or name a file that ends in {SUFFIX}")
    if not is_sgpc(target):
        raise ValueError(f"the output's name must end in {SUFFIX}; sgpc convert writes other formats")
    return report(run_file(transfer, source, target, job, scheduler))
