"""sgpc train latent"""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from sgpc.cli.common import Force, SchemaName, check_output, parse_schema, say, size_text
from sgpc.extras import require


def train_latent(
    folders: Annotated[
        list[Path], typer.Argument(metavar="FOLDER...", help="Clouds, with labels where they have any.")
    ],
    output: Annotated[Path, typer.Argument(metavar="OUT", help="The weights file to write.")],
    preset: Annotated[str, typer.Option(help="street, or paper for the paper's sizes and schedule.")] = "street",
    minutes: Annotated[float | None, typer.Option(help="Stop after this long.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Stop after this many steps.")] = None,
    batch: Annotated[int | None, typer.Option(min=2, help="Patches a step, on each device.")] = None,
    simulated: Annotated[int, typer.Option(min=0, help="Add this many scans from simulated sensors.")] = 0,
    schema: SchemaName = None,
    film: Annotated[bool, typer.Option(help="Tell the networks each patch's class.")] = True,
    position: Annotated[bool, typer.Option(help="Use the position embedding.")] = True,
    device: Annotated[str | None, typer.Option(help="Default: a GPU if there is one.")] = None,
    force: Force = False,
) -> None:
    """Train the latent method's autoencoders. Run the same command again to resume."""
    require("torch", "torch")
    from sgpc.training.latent.run import PRESETS, find_sources, train
    from sgpc.training.loop import rank, training_device

    if preset not in PRESETS:
        raise ValueError(f"unknown preset {preset!r}; use {' or '.join(PRESETS)}")
    if minutes is not None and not minutes > 0:
        raise ValueError(f"--minutes must be above 0, not {minutes}")
    check_output(output, force)
    if not output.parent.is_dir():
        raise ValueError(f"there is no folder {output.parent} to write the weights in")
    designs = tuple(replace(design, film=film, position=position) for design in PRESETS[preset].designs)
    sources = find_sources(folders, simulated, parse_schema(schema))
    chosen = replace(PRESETS[preset], designs=designs)
    train(sources, output, chosen, training_device(device), batch, steps or math.inf, minutes or math.inf)
    if rank() == 0:
        say(f"trained on {len(sources)} clouds; wrote {output} ({size_text(output.stat().st_size)})")
