"""How well labels match the true ones, point by point."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.schema import Schema
from sgpc.training.segmenter.recipes import IGNORED, Recipe


@dataclass(frozen=True)
class Scores:
    """Shares from 0 to 1. Points whose true label is ignored or leftover, and classes with no point, do not count."""

    # (true, predicted) counts, in the order of the recipe's classes. The last column is for points left unlabelled.
    confusion: np.ndarray
    recipe: Recipe

    @staticmethod
    def of(pairs: Iterable[tuple[PointCloud, np.ndarray]], recipe: Recipe) -> "Scores":
        """From clouds with true labels, each with its predicted ones."""
        count, plain = len(recipe.settings.classes), replace(recipe, leftover=None)
        confusion = np.zeros((count, count + 1), np.int64)
        for cloud, labels in pairs:
            true, predicted = plain.outputs(cloud), plain.outputs(replace(cloud, labels=labels))
            counted = (true != IGNORED) & cloud.valid
            np.add.at(confusion, (true[counted], predicted[counted]), 1)
        confusion[[label == recipe.leftover for label in recipe.settings.classes]] = 0
        return Scores(confusion, recipe)

    @property
    def accuracy(self) -> float:
        return self.confusion.trace() / self.confusion.sum()

    @property
    def layer_accuracy(self) -> float:
        known = map(self._schema.get, self.recipe.settings.classes)
        layers = np.array([-1 if entry is None else entry.layer for entry in known])
        return self.confusion[:, :-1][layers[:, None] == layers].sum() / self.confusion.sum()

    @property
    def iou(self) -> dict[str, float]:
        common, true, predicted = self.confusion.diagonal(), self.confusion.sum(1), self.confusion.sum(0)
        names = map(self._schema.name_of, self.recipe.settings.classes)
        return {name: common[i] / (true[i] + predicted[i] - common[i]) for i, name in enumerate(names) if true[i]}

    @property
    def mean_iou(self) -> float:
        return float(np.mean(list(self.iou.values())))

    @property
    def _schema(self) -> Schema:
        return self.recipe.settings.label_schema or Schema()
