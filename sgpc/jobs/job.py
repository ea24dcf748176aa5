"""What a command was asked to do. It is the same for each of its files, and travels to Dask workers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from sgpc.io.places import Url
from sgpc.options import as_method
from sgpc.schema import Schema

Location: TypeAlias = Path | Url  # Of an input.
Tick: TypeAlias = Callable[[float], None]  # Takes the share of a file that is done. It raises to stop the work.


@dataclass(frozen=True)
class Job:
    # How to read the input.
    labels: str | None = None
    layout: str | None = None
    topic: str | None = None
    frame: int | None = None
    overview: bool = False
    only_archives: bool = False  # In a folder, the .sgpc files are the input, whatever lies beside them.
    stamps: Location | None = None
    poses: Location | None = None
    models: tuple[Path, ...] = ()
    only_clouds: bool = False  # The user lets go of whatever else a file or a folder holds.
    keeps_all: bool = False  # Unless `only_clouds`, it is an error if something of the input would be left out.

    # What to change on the way.
    schema: Schema | None = None
    unit: str | None = None
    segment: str | None = None
    segment_options: tuple[tuple[str, Any], ...] = ()
    relabel: bool = False
    drop: tuple[str, ...] = ()
    keep: Mapping[str, Any] = field(default_factory=dict)  # A selection, as `sgpc.decode` takes it.
    remove: Mapping[str, Any] = field(default_factory=dict)  # Selections, each of which removes its points.

    # How to write the output.
    encoding: Mapping[str, Any] = field(default_factory=dict)  # Options of `sgpc.encode`.
    format: str | None = None  # The suffix of the files that go into a folder.

    # These do not change the output.
    root: Location | None = field(default=None, repr=False)  # The top of a folder's originals, or of its decoded files.
    threads: int = field(default=1, repr=False)
    force: bool = field(default=False, repr=False)
    resume: bool = field(default=False, repr=False)  # Output that is already right is no obstacle.

    @property
    def method(self) -> str:
        return as_method(self.encoding.get("method", "ordered")).name

    @property
    def own_models(self) -> list[Path]:
        """The weights files, if any, that encode and that label."""
        names = getattr(self.encoding.get("method"), "model", None), self.segment
        return [Path(name) for name in names if name and Path(name).is_file()]
