"""What the `sgpc train` commands share."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from sgpc.cli.common import say, size_text
from sgpc.extras import require
from sgpc.jobs.output import check_output

Clouds = Annotated[list[Path], typer.Argument(metavar="IN...", help="Clouds, or folders of them.")]
WeightsOutput = Annotated[Path, typer.Argument(metavar="OUT", help="The weights file to write, a .safetensors.")]
Minutes = Annotated[float | None, typer.Option(help="Stop after this long.")]
Device = Annotated[str | None, typer.Option(help="Default: a GPU if there is one.")]


def check_run(output: Path, force: bool, minutes: float | None) -> None:
    """Refuse now what would fail at the end of a long run. The suffix keeps a forgotten OUT from costing a cloud."""
    if output.suffix.lower() != ".safetensors":
        raise ValueError(f"the last argument is the weights file to write, and must end in .safetensors: {output}")
    if not output.parent.is_dir():
        raise ValueError(f"there is no folder {output.parent} to write the weights in")
    if minutes is not None and not 0 < minutes < math.inf:
        raise ValueError(f"--minutes must be above 0, not {minutes}")
    check_output(output, force)
    require("torch", "torch")


def report(what: str, output: Path, notes: Iterable[str] = ()) -> None:
    """The closing line. Under torchrun, only the process that wrote the weights gives it."""
    from sgpc.training.loop import rank

    if rank() == 0:
        say(f"trained {what}; wrote {output} ({size_text(output.stat().st_size)})", notes)
