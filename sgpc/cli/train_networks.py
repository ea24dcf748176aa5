"""The command that `sgpc train ordered` and `sgpc train octree` share."""

import importlib
from collections.abc import Callable
from typing import Annotated

import typer

from sgpc.cli.common import Force, split_list
from sgpc.cli.training import Clouds, Device, WeightsOutput, check_run, report


def command(method: str, description: str) -> Callable[..., None]:
    def train(
        paths: Clouds,
        output: WeightsOutput,
        network: Annotated[list[str] | None, typer.Option(help="Train only this network.")] = None,
        minutes: Annotated[float, typer.Option(help="For each network.")] = 2.0,
        samples: Annotated[int, typer.Option(min=1, help="For each network. One takes about 100 bytes.")] = 3_000_000,
        simulated: Annotated[bool, typer.Option("--simulated", help="Add scans of random simulated sensors.")] = False,
        start: Annotated[str, typer.Option(help="The model to begin from, or 'random'.")] = "default",
        device: Device = None,
        bfloat16: Annotated[bool, typer.Option("--bfloat16", help="Faster, on a processor that has it.")] = False,
        force: Force = False,
    ) -> None:
        check_run(output, force, minutes)
        from sgpc.training import codec_networks

        recipe = importlib.import_module(f"sgpc.training.{method}").RECIPE
        names, begin = split_list(network) or list(recipe.networks), None if start == "random" else start
        job = codec_networks.Job(paths, output, names, minutes, samples, simulated, begin, device, bfloat16)
        report(f"{', '.join(codec_networks.train(method, recipe, job))} for {method}", output)

    train.__doc__ = f"{description} Run the same command again to resume."
    return train
