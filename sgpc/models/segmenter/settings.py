"""What a segmenter's weights file says about it."""

import math
from dataclasses import dataclass, fields
from numbers import Real

from sgpc.errors import ModelError
from sgpc.models.store import Weights
from sgpc.schema import Schema, SemanticClass, as_schema

KIND = "segmenter"
WIDTHS = {"light": (16, 32, 64, 128, 256), "full": (16, 64, 128, 256, 512)}
INPUT_FEATURES = {"density": 2, "intensity": 3, "colour": 4, "returns": 3}
HEIGHT_FEATURES = 9
MAX_TILE = 200_000  # Cells that the network takes at once, which bounds its memory.


@dataclass(frozen=True)
class Settings:
    classes: tuple[int, ...]  # The label that each output stands for.
    schema: str | tuple[SemanticClass, ...] | None
    unlabelled: int  # The label of a missed shot.
    grid: float  # Metres.
    inputs: tuple[str, ...]  # Keys of INPUT_FEATURES. Each may be missing from a cloud.
    widths: tuple[int, ...] = WIDTHS["light"]
    tile: int = MAX_TILE
    passes: int = 1

    def __post_init__(self) -> None:
        if not isinstance(self.grid, Real) or not 1e-4 <= self.grid <= 1000:
            raise ValueError(f"grid must be from 0.0001 to 1000 metres; got {self.grid!r}")
        _check_count("passes", self.passes, 1, 64)
        _check_count("tile", self.tile, 256, MAX_TILE)
        _check_count("the number of classes", len(self.classes), 1, 255)
        for label in (*self.classes, self.unlabelled):
            _check_count("a label", label, -(2**31), 2**31 - 1)
        if tuple(self.widths) not in WIDTHS.values() or len(INPUT_FEATURES.keys() & self.inputs) < len(self.inputs):
            raise ValueError(f"unknown widths {self.widths} or inputs {self.inputs}")
        as_schema(self.schema)

    @staticmethod
    def of(weights: Weights) -> "Settings":
        try:
            values = {field.name: weights.settings[field.name] for field in fields(Settings)}
            return Settings(**{name: tuple(v) if isinstance(v, list) else v for name, v in values.items()})  # type: ignore[arg-type]
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(f"{weights.name} has unusable settings: {error}") from None

    @property
    def label_schema(self) -> Schema | None:
        return None if self.schema is None else as_schema(self.schema)

    @property
    def feature_count(self) -> int:
        """Padded to a multiple of 8, for a GPU's matrix units."""
        return math.ceil((HEIGHT_FEATURES + sum(INPUT_FEATURES[name] for name in self.inputs)) / 8) * 8


def _check_count(name: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, int) or not least <= value <= most:
        raise ValueError(f"{name} must be a whole number from {least} to {most}; got {value!r}")
