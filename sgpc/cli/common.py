"""What the commands share: arguments, checks on output paths, and the closing line."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from sgpc.io.places import is_url, locate
from sgpc.jobs.tables import read_schema
from sgpc.schema import BUILT_IN, Schema, as_schema
from sgpc.text import printable
from sgpc.tolerance import Tolerance


def input_argument(metavar: str, help_text: str) -> Any:
    """A path or a URL."""
    return typer.Argument(metavar=metavar, help=help_text, show_default=False, parser=locate)


def output_argument(help_text: str) -> Any:
    return typer.Argument(metavar="OUT", help=help_text, show_default=False, parser=_local_path)


def _local_path(text: str) -> Path:
    if is_url(text):
        raise typer.BadParameter("a URL can only be read; write a local file and copy it there")
    return Path(text)


Output = Annotated[Path, output_argument("Its suffix gives the format.")]
Force = Annotated[bool, typer.Option("--force", "-f", help="Overwrite the output.")]
Threads = Annotated[int | None, typer.Option(help="Default: all cores.")]
Labels = Annotated[str | None, typer.Option(help="A label file, or the field that holds the labels.")]
Layout = Annotated[str | None, typer.Option(help="The fields of a raw .bin or of text, as in x,y,z,intensity.")]
SchemaName = Annotated[
    str | None, typer.Option("--schema", help="What labels mean: a built-in name, or a CSV file of id, name, layer.")
]
Models = Annotated[
    list[Path] | None, typer.Option("--model", metavar="FILE", help="A weights file that the input needs.")
]


def say(line: str, notes: Iterable[str] = ()) -> None:
    print(printable("; ".join([line, *notes])))


def complain(message: str) -> None:
    print(f"sgpc: error: {printable(message)}", file=sys.stderr)


def fail(message: str, status: int = 1) -> NoReturn:
    complain(message)
    sys.exit(status)


def split_list(values: Iterable[str] | None) -> list[str] | None:
    """An option that may be repeated, or hold several values between commas."""
    return [item.strip() for value in values for item in value.split(",")] if values else None


def parse_numbers(text: str, count: int, option: str, or_count: int | None = None) -> list[float]:
    try:
        numbers = [float(item) for item in text.replace(",", " ").split()]
    except ValueError:
        numbers = []
    if len(numbers) not in (count, or_count):
        counts = f"{or_count} or {count}" if or_count else count
        raise ValueError(f"{option} takes {counts} numbers between commas, not {text!r}")
    return numbers


def parse_schema(text: str | None) -> Schema | None:
    """A built-in name, or a CSV file of id, name and layer."""
    if text is None:
        return None
    file: Any = locate(text)
    is_file = text not in BUILT_IN and (file.suffix or file.is_file())
    return read_schema(file) if is_file else as_schema(text)


def absolute_if_file(model: str | None) -> str | None:
    """A Dask worker has another working folder."""
    return str(Path(model).absolute()) if model and Path(model).is_file() else model


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def size_text(size: int) -> str:
    if size < 10_000:
        return f"{size:,} B"
    return f"{size / 1e3:.1f} kB" if size < 1e6 else f"{size / 1e6:,.2f} MB"


def tolerance_text(tolerance: float | Tolerance | None, unit: str | None) -> str:
    if tolerance is None:
        return "no error bound"
    if not isinstance(tolerance, Tolerance):
        return f"tolerance {tolerance:.4g} {unit or 'm'}" if tolerance else "exact"
    details = [] if tolerance.default is None else [tolerance_text(tolerance.default, unit)]
    if tolerance.axes:
        x, y, z = tolerance.axes
        units = "(x and y in degrees)" if unit == "deg" else unit or "m"
        details.append(f"per axis {x:.4g} {y:.4g} {z:.4g} {units}")
    for kind, table in (("class ", tolerance.classes), ("layer ", tolerance.layers), ("", tolerance.attributes)):
        details += [f"{kind}{key} {error:.4g}" for key, error in table.items()]
    return ", ".join(details)
