"""Labels for any cloud, from a light RandLA-Net."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sgpc.api import as_cloud
from sgpc.cloud import PointCloud
from sgpc.extras import require
from sgpc.models import store
from sgpc.models.segmenter.settings import KIND
from sgpc.parallel import thread_count
from sgpc.progress import progress
from sgpc.segmentation.cells import to_cells
from sgpc.segmentation.measurements import measurements
from sgpc.segmentation.tiles import Pieces, Tiler
from sgpc.segmentation.vehicle import GROUND, VEHICLES, own_vehicle

__all__ = ["BATCH", "Segmenter", "has_labels", "labelled", "segment"]

BATCH = 1 << 19  # Points gridded at a time. Files that are read in batches of this size get the labels of `segment`.
HALO = 40  # Cells of context around a tile.


def segment(
    cloud: Any,
    model: store.ModelLike,
    *,
    unit: str | None = None,
    grid: float | None = None,
    passes: int | None = None,
    threads: int | None = None,
) -> np.ndarray:
    """One label for each row of a PointCloud or an (N, 3) array, whose z points up.

    `model` is "street", "aerial", "indoor" or a weights file. `unit` ("m", "ft", "us-ft" or "deg") replaces the
    cloud's own. A `grid` in metres that is coarser than the model's is faster; more `passes` are more accurate.
    """
    return Segmenter(model, unit=unit, grid=grid, passes=passes, threads=threads).labels(cloud)


def labelled(cloud: Any, model: store.ModelLike, *, overwrite: bool = False, **options: Any) -> PointCloud:
    """The cloud with the labels and schema of `segment`. One that has labels keeps them, unless `overwrite`."""
    cloud, segmenter = as_cloud(cloud), Segmenter(model, **options)
    return cloud if has_labels(cloud) and not overwrite else segmenter.attach(cloud, segmenter.labels(cloud))


def has_labels(cloud: PointCloud) -> bool:
    """False also where a format has a field for labels but nobody filled it in, as in most LAS files."""
    if cloud.labels is None:
        return False
    blank = {"asprs": (0, 1), "s3dis": ()}.get(str(cloud.schema), (0,))
    return not np.isin(cloud.labels, blank).all()


class Segmenter:
    """A loaded model. It takes the options of `segment`."""

    def __init__(
        self,
        model: store.ModelLike,
        *,
        unit: str | None = None,
        grid: float | None = None,
        passes: int | None = None,
        threads: int | None = None,
    ) -> None:
        weights = store.load(model, KIND)
        self._threads = thread_count(threads)
        self._unit = PointCloud(np.empty((0, 3)), unit=unit).unit  # Which checks it.
        require("torch", "torch")
        from sgpc.segmentation import predict

        self._network, settings = predict.load(weights)
        self.settings = settings if passes is None else replace(settings, passes=passes)
        self._grid = settings.grid if grid is None else replace(settings, grid=grid).grid
        known = [*settings.classes, settings.unlabelled]  # By class number. The last is for missed shots.
        self._labels = np.array(known, np.result_type(*map(np.min_scalar_type, known)))

    def labels(self, cloud: Any) -> np.ndarray:
        cloud = as_cloud(cloud)
        batches = (cloud[start : start + BATCH] for start in range(0, max(len(cloud), 1), BATCH))
        return np.concatenate(list(self.stream(batches, len(cloud))))

    def stream(self, batches: Iterable[PointCloud], count: int | None = None) -> Iterator[np.ndarray]:
        """The labels of each batch of one map, in any order of points. `count`, of all points, is for the progress bar.

        All batches are read before the first labels come. Their cells wait in temporary files.
        """
        with Pieces() as cells, Pieces() as owners, Pieces() as classes:
            cell_count = self._spool(batches, count, cells, owners)
            with progress("segmenting", cell_count) as report:
                tiler = Tiler(self._classify, self.settings.tile, HALO * self.settings.grid, report)
                for piece in tiler.label(cells):
                    classes.append(piece)
            for by_cell, rows in zip(classes, owners, strict=True):
                # A missed shot's cell is -1, which picks the class that is appended.
                yield self._labels[np.append(by_cell, len(self._labels) - 1)][rows]

    def attach(self, cloud: PointCloud, labels: np.ndarray) -> PointCloud:
        """The cloud with these labels, and without what was derived from any that it had."""
        if "instance" in cloud.attributes and cloud.labels is not None:
            cloud = cloud.without("instance")
        return replace(cloud, labels=labels, schema=self.settings.label_schema, graph=None, node_ids=None)

    def _spool(self, batches: Iterable[PointCloud], count: int | None, cells: Pieces, owners: Pieces) -> int:
        """Adds each batch's cells to `cells`, and each row's cell to `owners`. Returns the number of cells."""
        cell_count = done = 0
        metres = None  # In a unit. For degrees that depends on the latitude, so the first point decides for all.
        with progress("reading", count) as report:
            for batch in batches:
                valid = batch.valid
                if metres is None and valid.any():
                    metres = replace(batch, unit=self._unit or batch.unit).metres_per_unit
                columns = measurements(batch, self.settings.inputs, np.ones(3) if metres is None else metres)
                rows = np.full(len(batch), -1, np.int32)
                batch_cells, rows[valid] = to_cells(columns, self._grid)
                cells.append(batch_cells)
                owners.append(rows)
                cell_count += len(batch_cells)
                done += len(batch)
                report(done)
        return cell_count

    def _classify(self, cells: np.ndarray) -> np.ndarray:
        from sgpc.segmentation.predict import probabilities

        classes = probabilities(cells, self._network, self.settings, self._threads).argmax(1).astype(np.uint8)
        if self.settings.schema == "semantickitti":
            labels = self._labels[classes]
            is_own = own_vehicle(cells, np.isin(labels, GROUND), np.isin(labels, VEHICLES))
            classes[is_own] = len(self._labels) - 1
        return classes
