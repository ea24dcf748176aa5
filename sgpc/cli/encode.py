"""sgpc encode"""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from sgpc.cli import common, flags
from sgpc.cli.running import report, run_file, run_folder
from sgpc.files import SUFFIX, is_sgpc
from sgpc.frames.encoder import Settings
from sgpc.jobs import bag_names, folders
from sgpc.jobs.job import Job
from sgpc.jobs.listing import is_bag, is_folder
from sgpc.jobs.transfer import transfer
from sgpc.options import Method, as_method
from sgpc.parallel import thread_count
from sgpc.tolerance import Tolerance

Target = Annotated[Path | None, common.output_argument("A .sgpc file, a bag or a folder. Default: beside IN.")]


def _table(help_text: str) -> Any:
    return typer.Option(metavar="NAME=ERROR,...", help=help_text)


def encode(
    source: flags.Source,
    target: Target = None,
    method: Annotated[str, typer.Option(help="ordered, octree or latent.")] = "ordered",
    tolerance: Annotated[float | None, typer.Option(help="The largest error, in the cloud's unit; 0 is exact.")] = None,
    axes: Annotated[str | None, typer.Option(metavar="X,Y,Z", help="The largest error along each axis.")] = None,
    class_tolerance: Annotated[flags.Names, _table("Tolerances by class, as in person=0.01.")] = None,
    layer_tolerance: Annotated[flags.Names, _table("Tolerances by layer, as in terrain=0.1.")] = None,
    attribute_tolerance: Annotated[flags.Names, _table("Attributes are exact unless named here.")] = None,
    max_bytes: Annotated[int | None, typer.Option(help="The best quality that fits, for each frame.")] = None,
    fast: Annotated[bool, typer.Option("--fast", help="ordered: more bytes in less time.")] = False,
    no_merge: Annotated[bool, typer.Option("--no-merge", help="octree: keep every point.")] = False,
    sizes: Annotated[str | None, typer.Option(metavar="A,B,C,D", help="latent: vector lengths by layer.")] = None,
    entropy_coded: Annotated[bool, typer.Option("--entropy-coded", help="latent: code the vectors.")] = False,
    model: Annotated[str | None, typer.Option(help="A weights file from sgpc train.")] = None,
    model_outside: Annotated[bool, typer.Option("--model-outside", help="Only name the --model.")] = False,
    no_graph: Annotated[bool, typer.Option("--no-graph", help="Store no scene graph.")] = False,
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
    lengths = sizes and tuple(
        int(size) if size.is_integer() else size for size in common.parse_numbers(sizes, 4, "--sizes")
    )
    given: dict[str, Any] = {"fast": fast, "no-merge": no_merge, "sizes": lengths, "entropy-coded": entropy_coded}
    given["model"] = common.absolute_if_file(model)
    bounds = Tolerance(
        tolerance,
        axes=axes and tuple(common.parse_numbers(axes, 3, "--axes")),  # type: ignore[arg-type]
        classes=parse_pairs(class_tolerance, "--class-tolerance"),
        layers=parse_pairs(layer_tolerance, "--layer-tolerance"),
        attributes=parse_pairs(attribute_tolerance, "--attribute-tolerance"),
    )
    encoding: dict[str, Any] = {"method": method_of(method, given), "max_bytes": max_bytes, "graph": not no_graph}
    encoding["tolerance"] = None if bounds == Tolerance() else bounds
    if model_outside and model is None:
        raise ValueError("--model-outside needs --model FILE")
    encoding["embed_model"] = not model_outside
    Settings.of(**encoding)  # So that wrong options fail once, and not for each file.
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
        encoding=encoding,
        threads=thread_count(threads),
        force=force,
    )
    if is_folder(source) and not (target and is_sgpc(target)):
        return run_folder(
            folders.plan_encoding, source, folders.folder_target(source, target), job, scheduler, "encoded"
        )
    if is_bag(source) and (bag := bag_names.encoding_target(source, target, job)):
        from sgpc.jobs.bags import encode_bag

        return report(run_file(encode_bag, source, bag, job, scheduler), is_encoded=True)
    if target is None or target.is_dir():
        target = (target or folders.beside(source)) / folders.encoded_name(source)
    if not is_sgpc(target):
        raise ValueError(f"the output's name must end in {SUFFIX}; sgpc convert writes other formats")
    return report(run_file(transfer, source, target, job, scheduler))


def method_of(name: str, given: dict[str, Any]) -> Method:
    kind, options = type(as_method(name)), dict[str, Any]()
    for flag, value in given.items():
        option = flag.removeprefix("no-").replace("-", "_")
        if value and option not in [field.name for field in fields(kind)]:
            raise ValueError(f"--{flag} is not an option of the {kind.name} method")
        if value:
            options[option] = not value if flag.startswith("no-") else value
    return kind(**options)


def parse_pairs(values: flags.Names, option: str) -> dict[str, float]:
    try:
        pairs = [(name, float(error)) for name, error in (p.rsplit("=", 1) for p in common.split_list(values) or ())]
    except ValueError:
        raise ValueError(f"{option} takes NAME=ERROR between commas, not {','.join(values or ())!r}") from None
    errors = dict(pairs)
    for name, error in pairs:
        if errors[name] != error:
            raise ValueError(f"{option} gives {name} both {error:g} and {errors[name]:g}")
    return errors
