"""sgpc train segmenter"""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from sgpc.cli.common import Force, SchemaName, parse_schema, split_list
from sgpc.cli.training import Clouds, Device, Minutes, WeightsOutput, check_run, report

DEFAULT_STEPS = 20_000


def train_segmenter(
    paths: Clouds,
    output: WeightsOutput,
    like: Annotated[str | None, typer.Option(help="street, aerial or indoor. Default: by the labels' schema.")] = None,
    schema: SchemaName = None,
    ignore: Annotated[list[str] | None, typer.Option(help="Classes not to learn.")] = None,
    unlabelled: Annotated[list[Path] | None, typer.Option(help="More clouds, which a teacher labels.")] = None,
    minutes: Minutes = None,
    steps: Annotated[int | None, typer.Option(min=1, help=f"Default: {DEFAULT_STEPS:,} without --minutes.")] = None,
    full: Annotated[bool, typer.Option("--full", help="The full widths of RandLA-Net.")] = False,
    grid: Annotated[float | None, typer.Option(help="The side of a cell in metres.")] = None,
    points: Annotated[int | None, typer.Option(min=1024, help="Cells in a crop.")] = None,
    batch: Annotated[int | None, typer.Option(min=1, help="Crops a step, on each device.")] = None,
    simulated: Annotated[float | None, typer.Option(min=0, max=1, help="The share of simulated scenes.")] = None,
    eight_bit: Annotated[bool, typer.Option("--8-bit/--float", help="How to store the weights.")] = True,
    device: Device = None,
    workers: Annotated[int | None, typer.Option(min=0, help="Processes that prepare batches.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    force: Force = False,
) -> None:
    """Train a model for sgpc segment. Run the same command again to resume."""
    check_run(output, force, minutes)
    from sgpc.models.segmenter import weights as segmenter_weights
    from sgpc.models.segmenter.settings import WIDTHS
    from sgpc.training.clouds import find_scenes
    from sgpc.training.loop import rank
    from sgpc.training.segmenter.plan import plan
    from sgpc.training.segmenter.train import Run, train

    scenes, extra = find_scenes(paths), find_scenes(unlabelled or ())
    recipe, labelled = plan(scenes, like, parse_schema(schema), split_list(ignore) or ())
    if simulated and recipe.simulate is None:
        raise ValueError("there are simulated scenes only for the classes of the street and aerial models")
    settings = replace(recipe.settings, widths=WIDTHS["full" if full else "light"])
    recipe = replace(
        recipe,
        settings=settings if grid is None else replace(settings, grid=grid),
        points=points or recipe.points,
        simulated_share=recipe.simulated_share if simulated is None else simulated,
    )
    limit = steps or (math.inf if minutes else DEFAULT_STEPS)
    run = Run(limit, minutes or math.inf, batch, device, workers, seed, output.with_name(f"{output.name}.checkpoint"))
    network = train(recipe, labelled, run, extra)
    if rank() == 0:
        segmenter_weights.save(output, network, recipe.settings, eight_bit)
        run.remove_checkpoints()
    skipped = [f"skipped {len(scenes) - len(labelled)} with no labels"] if len(labelled) < len(scenes) else []
    report(f"{len(settings.classes)} classes on {len(labelled)} clouds", output, skipped)
