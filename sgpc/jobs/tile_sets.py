"""Tiles in one CRS as one frame. A box opens only the tiles that it touches, beyond their headers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from sgpc import io
from sgpc.archive import Archive
from sgpc.cloud import PointCloud
from sgpc.errors import Error
from sgpc.files import is_sgpc
from sgpc.frames.rows import BATCH, alike
from sgpc.frames.selection import Selection
from sgpc.io.suffixes import FORMATS, LAS
from sgpc.io.summary import summarise
from sgpc.jobs.job import Job, Location
from sgpc.jobs.outcome import Promise, note, note_models, some
from sgpc.jobs.scans import Input, Scan, stored_scan
from sgpc.joining import CommonForm, check_one_crs
from sgpc.parallel import ordered_map


class Tile(NamedTuple):
    path: Location
    blank: PointCloud
    point_count: int | None
    is_touched: bool = True
    promise: Promise | None = None


def joined(paths: list[Location], job: Job) -> Input:
    if any(isinstance(node, int) for node in (*job.keep.get("nodes", ()), *job.remove.get("nodes", ()))):
        raise ValueError("each tile numbers its own nodes, so choose by class, layer or box")
    tiles = list(ordered_map(lambda path: look_at(path, job), paths, job.threads))
    if posed := next((tile.path for tile in tiles if tile.blank.pose is not None), None):
        raise ValueError(f"{posed} has a pose, so it is no tile; sgpc merge puts posed frames into one map")
    check_one_crs({str(tile.path): tile.blank for tile in tiles})
    used = [tile for tile in tiles if tile.is_touched] or tiles[:1]
    form = CommonForm({str(tile.path): tile.blank for tile in used})
    if left_out := [name for name in form.left_out if name not in job.drop and not job.overview]:
        note(f"left out, since not every tile has them: {some(left_out)}")

    def batches(**selection: Any) -> Iterator[PointCloud]:
        return alike(form(batch) for tile in used for batch in _batches(tile.path, job, selection))

    counts = [tile.point_count for tile in used]
    count = None if None in counts or job.overview else sum(filter(None, counts))
    promises = [tile.promise for tile in used if tile.promise]
    return Input(iter([Scan(batches, count, can_select=True)]), 1, [tile.path for tile in used], promises)


def look_at(path: Location, job: Job) -> Tile:
    if FORMATS.get(path.suffix.lower()) == LAS:  # Its header tells all.
        found = summarise(path)
        return Tile(path, found.fields, found.point_count)
    if not is_sgpc(path):
        return Tile(path, next(io.read_batches(path, 1))[:0], io.count_points(path))
    with _named(path), Archive(path, job.models) as archive:
        if len(archive) != 1 or not archive.is_finished:
            kind = f"a recording of {len(archive):,} frames" if len(archive) != 1 else "unfinished"
            raise Error(f"it is {kind}, and no tile")
        info, box = archive.info(), job.keep.get("box")
        return Tile(path, info.fields, info.point_count, box is None or archive.may_touch(box), Promise.of(info))


def _batches(path: Location, job: Job, selection: dict[str, Any]) -> Iterator[PointCloud]:
    if not is_sgpc(path):
        for batch in io.read_batches(path, BATCH):
            yield batch[Selection.of(batch, **selection).mask(batch)] if selection else batch
        return
    with _named(path), Archive(path, job.models, job.threads) as archive:
        note_models(archive.info())
        yield from stored_scan(archive, 0, job).batches(**selection)


@contextmanager
def _named(path: Location) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise type(error)(f"{path}: {error}") from None
