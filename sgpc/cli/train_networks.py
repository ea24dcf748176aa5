"""The command that `sgpc train ordered` and `sgpc train octree` share."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from sgpc.cli.common import Force, check_output, say, size_text, split_list
from sgpc.extras import require


def command(method: str, description: str) -> Callable[..., None]:
    def train(
        paths: Annotated[list[Path], typer.Argument(metavar="IN...", help="Files or folders; each counts equally.")],
        output: Annotated[Path, typer.Argument(metavar="OUT", help="The weights file, a .safetensors.")],
        network: Annotated[list[str] | None, typer.Option(help="Train only this network.")] = None,
        minutes: Annotated[float, typer.Option(min=0.001, help="For each network.")] = 2.0,
        samples: Annotated[int, typer.Option(min=1, help="For each network. One takes up to 520 bytes.")] = 3_000_000,
        simulated: Annotated[bool, typer.Option("--simulated", help="Add scans of random simulated sensors.")] = False,
        start: Annotated[str, typer.Option(help="The model to begin from, or 'random'.")] = "default",
        device: Annotated[str | None, typer.Option(help="Default: a GPU if there is one.")] = None,
        bfloat16: Annotated[bool, typer.Option("--bfloat16", help="Faster, on a processor that has it.")] = False,
        force: Force = False,
    ) -> None:
        require("torch", "torch")
        from sgpc.training import codec_networks

        if output.suffix != ".safetensors":
            raise ValueError(f"the last argument is the weights file to write, and must end in .safetensors: {output}")
        check_output(output, force)
        roles = importlib.import_module(f"sgpc.training.{method}").ROLES
        names, begin = split_list(network) or list(roles), None if start == "random" else start
        job = codec_networks.Job(paths, output, names, minutes, samples, simulated, begin, device, bfloat16)
        trained = codec_networks.train(method, roles, job)
        say(f"trained {', '.join(trained)} for {method}: {output}, {size_text(output.stat().st_size)}")

    train.__doc__ = f"{description} A stopped run goes on where it was."
    return train
