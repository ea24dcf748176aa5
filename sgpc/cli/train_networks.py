"""The command that `sgpc train ordered` and `sgpc train octree` share."""

import importlib
import math
from collections.abc import Callable
from typing import Annotated

import typer

from sgpc.cli.common import Force, split_list
from sgpc.cli.training import Clouds, Device, WeightsOutput, check_run, report

USUAL_MINUTES = 2.0


def command(method: str, description: str) -> Callable[..., None]:
    def train(
        paths: Clouds,
        output: WeightsOutput,
        network: Annotated[list[str] | None, typer.Option(help="Train only this network.")] = None,
        minutes: Annotated[float | None, typer.Option(help="For each network. Default: 2.")] = None,
        steps: Annotated[int | None, typer.Option(min=1, help="For each network, in place of minutes.")] = None,
        samples: Annotated[int, typer.Option(min=1, help="For each network. One takes about 100 bytes.")] = 3_000_000,
        simulated: Annotated[bool, typer.Option("--simulated", help="Add scans of random simulated sensors.")] = False,
        start: Annotated[str, typer.Option(help="The model to begin from, or 'random'.")] = "default",
        device: Device = None,
        bfloat16: Annotated[bool, typer.Option("--bfloat16", help="Faster, on a processor that has it.")] = False,
        force: Force = False,
    ) -> None:
        check_run(output, force, minutes)
        from sgpc.training import codec_networks, held_out, loop

        recipe = importlib.import_module(f"sgpc.training.{method}").RECIPE
        names, begin = split_list(network) or list(recipe.networks), None if start == "random" else start
        minutes = minutes or (math.inf if steps else USUAL_MINUTES)
        job = codec_networks.Job(
            paths, output, names, minutes, samples, simulated, begin, device, bfloat16, steps or math.inf
        )
        result = codec_networks.train(method, recipe, job)
        if loop.rank() == 0:  # Only that process has written the model.
            comparison = held_out.comparison(method, output, result.held_out)
            report(f"{', '.join(result.networks)} for {method}", output, [comparison])

    train.__doc__ = f"{description} Run the same command again to resume."
    return train
