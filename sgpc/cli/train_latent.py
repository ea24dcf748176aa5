"""sgpc train latent"""

import math
from dataclasses import replace
from typing import Annotated

import typer

from sgpc.cli.common import Force, SchemaName, parse_schema
from sgpc.cli.training import Clouds, Device, Minutes, WeightsOutput, check_run, report


def train_latent(
    paths: Clouds,
    output: WeightsOutput,
    preset: Annotated[str, typer.Option(help="street, or paper for the paper's sizes and schedule.")] = "street",
    minutes: Minutes = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Stop after this many steps.")] = None,
    batch: Annotated[int | None, typer.Option(min=2, help="Patches a step, on each device.")] = None,
    simulated: Annotated[int, typer.Option(min=0, help="Add this many scans from simulated sensors.")] = 0,
    schema: SchemaName = None,
    film: Annotated[bool, typer.Option(help="Tell the networks each patch's class.")] = True,
    position: Annotated[bool, typer.Option(help="Use the position embedding.")] = True,
    device: Device = None,
    force: Force = False,
) -> None:
    """Train the latent method's autoencoders. Run the same command again to resume."""
    check_run(output, force, minutes)
    from sgpc.training.latent.run import PRESETS, find_sources, train
    from sgpc.training.loop import training_device

    if preset not in PRESETS:
        raise ValueError(f"unknown preset {preset!r}; use {' or '.join(PRESETS)}")
    designs = tuple(replace(design, film=film, position=position) for design in PRESETS[preset].designs)
    sources = find_sources(paths, simulated, parse_schema(schema))
    chosen = replace(PRESETS[preset], designs=designs)
    train(sources, output, chosen, training_device(device), batch, steps or math.inf, minutes or math.inf)
    report(f"on {len(sources)} clouds", output)
