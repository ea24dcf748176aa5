"""The options of `sgpc.encode`, for the commands `encode` and `ros compress`."""

from dataclasses import fields
from typing import Annotated, Any

import typer

from sgpc.cli import common, flags
from sgpc.frames.encoder import Settings
from sgpc.options import Method, as_method
from sgpc.tolerance import Tolerance


def _table(help_text: str) -> Any:
    return typer.Option(metavar="NAME=ERROR,...", help=help_text)


MethodName = Annotated[str, typer.Option(help="ordered, octree or latent.")]
Distance = Annotated[float | None, typer.Option(help="The largest error, in the cloud's unit; 0 is exact.")]
ByClass = Annotated[flags.Names, _table("Tolerances by class, as in person=0.01.")]
ByLayer = Annotated[flags.Names, _table("Tolerances by layer, as in terrain=0.1.")]
ByAttribute = Annotated[flags.Names, _table("Attributes are exact unless named here.")]
MaxBytes = Annotated[int | None, typer.Option(help="The best quality that fits, for each frame.")]
Fast = Annotated[bool, typer.Option("--fast", help="ordered: more bytes in less time.")]
Model = Annotated[str | None, typer.Option(help="A weights file from sgpc train.")]
ModelOutside = Annotated[bool, typer.Option("--model-outside", help="Name the --model, but do not store it.")]
NoGraph = Annotated[bool, typer.Option("--no-graph", help="Store no scene graph.")]


def checked_options(
    method: Method, tolerance: Tolerance, max_bytes: int | None, no_graph: bool, model_outside: bool
) -> dict[str, Any]:
    """As `sgpc.encode` takes them. Wrong ones fail here, and not for each file or frame."""
    if model_outside and method.model is None:
        raise ValueError("--model-outside needs --model FILE")
    options: dict[str, Any] = {
        "method": method,
        "max_bytes": max_bytes,
        "graph": not no_graph,
        "tolerance": None if tolerance == Tolerance() else tolerance,
        "embed_model": not model_outside,
    }
    Settings.of(**options)
    return options


def method_of(name: str, given: dict[str, Any]) -> Method:
    """`given` has the values of the methods' own options, by their flags."""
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
