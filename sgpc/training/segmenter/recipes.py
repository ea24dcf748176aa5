"""The three kinds of scene: their classes, their augmentation and their simulated examples."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.models.segmenter.settings import Settings
from sgpc.schema import Schema
from sgpc.segmentation.measurements import Columns
from sgpc.training.segmenter import augment, simulated
from sgpc.training.segmenter.augment import Draw, Rng

IGNORED = -1


@dataclass(frozen=True)
class Recipe:
    settings: Settings
    augment: Callable[[Draw, Collection[int], Rng], Columns]
    points: int  # Cells in a crop.
    aliases: Mapping[int, int] = field(default_factory=dict)  # Labels that are trained and scored as another.
    movable: tuple[int, ...] = ()  # Labels of things that may be pasted into another scene.
    leftover: int | None = None  # A label that means "none of the others" only in files that use all the others.
    simulate: Callable[[Rng], PointCloud] | None = None
    simulated_share: float = 0.0  # Share of the scenes.

    def outputs(self, cloud: PointCloud) -> np.ndarray:
        """For each row the network's output that its label calls for, or IGNORED."""
        if cloud.labels is None:
            return np.full(len(cloud), IGNORED, np.int16)
        ids = (self.settings.label_schema or Schema()).class_ids(cloud.labels)
        labels, rows = np.unique(ids, return_inverse=True)
        known = {label: output for output, label in enumerate(self.settings.classes)}
        found = [self.aliases.get(label, label) for label in labels.tolist()]
        if self.leftover is not None and not known.keys() <= {*found, self.leftover}:
            del known[self.leftover]
        return np.array([known.get(label, IGNORED) for label in found], np.int16)[rows]

    def with_classes(self, classes: Collection[int], schema: Schema | None) -> "Recipe":
        """The same kind of scene under the user's own classes, which the simulator does not know."""
        table = None if schema is None else schema.name or schema.classes
        settings = replace(self.settings, classes=tuple(sorted(classes)), schema=table, unlabelled=0)
        return Recipe(settings, self.augment, self.points)


RECIPES = {
    "street": Recipe(
        Settings(
            classes=(10, 11, 15, 18, 20, 30, 31, 32, 40, 44, 48, 49, 50, 51, 70, 71, 72, 80, 81),
            schema="semantickitti",
            unlabelled=0,
            grid=0.2,
            inputs=("density", "intensity"),
        ),
        augment.street,
        points=24576,
        aliases={13: 20, 16: 20, 60: 40, 252: 10, 253: 31, 254: 30, 255: 32, 256: 20, 257: 20, 258: 18, 259: 20},
        movable=(10, 11, 15, 18, 20, 30, 31, 32, 80, 81),
        simulate=simulated.street,
        simulated_share=0.25,
    ),
    "aerial": Recipe(
        Settings(classes=(1, 2, 5, 6), schema="asprs", unlabelled=0, grid=0.5, inputs=("density", "returns")),
        augment.aerial,
        points=20480,
        aliases={3: 5, 4: 5, 8: 2, 9: 2, 11: 2, 20: 2, 13: 1, 14: 1, 15: 1, 16: 1},
        leftover=1,
        simulate=simulated.survey,
        simulated_share=0.8,
    ),
    "indoor": Recipe(
        Settings(classes=tuple(range(13)), schema="s3dis", unlabelled=12, grid=0.04, inputs=("colour",), passes=4),
        augment.indoor,
        points=32768,
        movable=(7, 8, 9, 10),
    ),
}
