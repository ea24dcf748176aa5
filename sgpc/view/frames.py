"""A file's frames, ready to be shown."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import sgpc
from sgpc.cloud import PointCloud, concatenate
from sgpc.files import is_sgpc
from sgpc.sampling import spread_rows

MAX_SHOWN = 4_000_000


def frames(
    path: Path, only: int | None, models: list[Path], layout: str | None, is_thinned: bool = True
) -> Iterator[PointCloud]:
    """Every frame or `only` one. A large map is thinned as it is decoded."""
    if not is_sgpc(path):
        _check_frame(path, only, 1)
        cloud = sgpc.read(path, layout=layout)
        yield _thinned(cloud, len(cloud)) if is_thinned else cloud
        return
    with sgpc.open(path, models=models) as archive:
        _check_frame(path, only, len(archive))
        for index in range(len(archive)) if only is None else [only]:
            info = archive.info(index)
            if is_thinned and info.point_count > MAX_SHOWN:
                parts = [_thinned(batch, info.point_count) for batch in archive.batches(index)]
                yield replace(concatenate(parts), graph=info.graph)
            else:
                yield archive[index]


def _thinned(cloud: PointCloud, total: int) -> PointCloud:
    return cloud if total <= MAX_SHOWN else cloud[spread_rows(len(cloud), 1 + len(cloud) * MAX_SHOWN // total)]


def _check_frame(path: Path, index: int | None, count: int) -> None:
    if index is not None and not -count <= index < count:
        raise ValueError(f"there is no frame {index}: {path.name} has {count}, numbered from 0")
