"""Any input as frames, each of which streams in batches."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from sgpc import io
from sgpc.archive import Archive
from sgpc.cloud import PointCloud
from sgpc.errors import CorruptError, FormatError
from sgpc.files import is_sgpc
from sgpc.frames.rows import BATCH
from sgpc.io.places import as_path, is_url
from sgpc.io.suffixes import E57, FORMATS
from sgpc.jobs import listing, poses, tile_sets
from sgpc.jobs.job import Job, Location
from sgpc.jobs.outcome import LeftOutError, Promise, note, note_models, some
from sgpc.jobs.scans import Input, Scan, stored_edit, stored_scan
from sgpc.resuming import RECOVER

WHOLE_BAG = "or keep them all by naming a bag as OUT, such as small.mcap"
CHECKED_WHOLE = 1 << 22  # Bytes. Of a larger file, a selection checks only the records that it reads.


def check_exists(path: Location) -> None:
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))


@contextmanager
def opened(path: Location, job: Job, output: Location | None = None) -> Iterator[Input]:
    """A cloud's file, a `.sgpc` file, a bag, or a folder of scans. `output` may lie in that folder."""
    check_exists(path)
    is_bag = listing.is_bag(path)
    if job.topic is not None and not is_bag:
        raise ValueError(f"--topic is for a ROS bag, which {path} is not")
    if (job.stamps or job.poses) and not listing.is_folder(path):
        raise ValueError("--stamps and --poses are for a folder of scans")
    archives = _archived_tiles(path, job) if path.is_dir() and not is_bag else []
    if job.overview and not (archives or is_sgpc(path)):
        raise ValueError(f"only .sgpc files have an overview, and {path} is none")
    if archives:
        yield _one_frame(tile_sets.joined(archives, job), job)
    elif is_bag:
        yield _one_frame(_bag(path, job), job)
    elif path.is_dir():
        yield _one_frame(_folder(path, job, output), job)
    elif is_sgpc(path):
        if job.labels is not None or job.layout is not None:
            raise ValueError("a .sgpc file names its own labels and fields")
        with Archive(path, job.models, job.threads) as archive:
            if _needs_check(archive, path, job):
                check_archive(archive)
            yield _archive(archive, path, job)
    else:
        # The library for E57 takes only paths, and would fetch a URL anew for each scan.
        with as_path(path) if FORMATS.get(path.suffix.lower()) == E57 else nullcontext(path) as own:
            count = io.count_frames(own)
            scans = (_file(own, job, number if count > 1 else None) for number in range(count))
            yield _one_frame(Input(scans, count, listing.files_of(path, job.labels)), job)


def _archived_tiles(folder: Location, job: Job) -> list[Location]:
    """The `.sgpc` files of a folder, if it is they that the job is on."""
    if job.keeps_all or not (archives := listing.archives_in(folder)):
        return []
    return archives if job.only_archives or not listing.clouds_in(folder, job.layout) else []


def _needs_check(archive: Archive, path: Location, job: Job) -> bool:
    """Whether to check the whole file first. In any case each record is checked as it is read."""
    if job.frame is not None or not archive.is_finished:
        return job.frame is None
    return not is_url(path) and not ((job.keep or job.overview) and path.stat().st_size > CHECKED_WHOLE)


def check_archive(archive: Archive) -> None:
    """Raise for any damage, unless this is a recording that is cut off: its whole frames are worth having."""
    try:
        if archive.is_finished or archive.has_gaps or len(archive) < 2:
            archive.check()
    except CorruptError as error:
        raise CorruptError(f"{error}; {RECOVER}") from None


def advice_on_losses(path: Location, job: Job, method: str | None = None) -> str | None:
    """How the user lets go of what a reader of `path` leaves out. None if that was done, or follows from the method."""
    if job.only_clouds or not job.keeps_all:
        return None
    if listing.is_bag(path):
        return None if job.topic else f"name the one topic to keep with --topic, {WHOLE_BAG}"
    return "pass --only-clouds to store just the clouds" if (method or job.method) == "ordered" else None


def frame_range(count: int, frame: int | None) -> range:
    """All frames, or the one that the user chose."""
    if frame is not None and not -count <= frame < count:
        raise ValueError(f"no frame {frame}: the input has {count:,}, numbered from 0")
    return range(count) if frame is None else range(frame % count, frame % count + 1)


def frames_of(archive: Archive, frame: int | None) -> range:
    try:
        return frame_range(len(archive), frame)
    except ValueError:
        if archive.has_gaps:
            raise CorruptError(f"the file is damaged, and no frame {frame} can be told in it; {RECOVER}") from None
        raise


def _one_frame(whole: Input, job: Job) -> Input:
    chosen = frame_range(whole.frames, job.frame)
    return whole if job.frame is None else Input(islice(whole.scans, chosen.start, chosen.stop), 1, whole.files)


def _file(path: Location, job: Job, frame: int | None = None, **given: Any) -> Scan:
    def batches() -> Iterator[PointCloud]:
        for batch in io.read_batches(path, BATCH, labels=job.labels, layout=job.layout, frame=frame):
            yield replace(batch, **given) if given else batch

    count = io.count_points(path, layout=job.layout)
    return Scan(batches, count, io.shape_of(path, layout=job.layout) if count and count > BATCH else None)


def _archive(archive: Archive, path: Location, job: Job) -> Input:
    def scan(index: int) -> Scan:
        note_models(archive.info(index))
        return stored_scan(archive, index, job)

    chosen = frames_of(archive, job.frame)
    infos = [archive.info(index) for index in chosen[:1]]
    label_file = next((stored_edit(info, "label_file") for info in infos), None)
    return Input(map(scan, chosen), len(chosen), [path], list(map(Promise.of, infos)), label_file)


def _bag(path: Location, job: Job) -> Input:
    from sgpc.ros.bags import choose_topic, cloud_counts, read_clouds
    from sgpc.ros.storage.bag import Bag

    bag = Bag(path)
    try:
        topic = choose_topic(bag, job.topic)
    except ValueError as error:
        raise ValueError(f"{error} with --topic" + f", {WHOLE_BAG}" * (job.keeps_all and not job.topic)) from None
    clouds = read_clouds(bag, topic, job.labels, job.models)
    scans = (Scan(partial(iter, [cloud]), len(cloud), cloud.shape) for cloud in clouds)
    return Input(scans, cloud_counts(bag)[topic], listing.files_of(path))


def _folder(folder: Location, job: Job, output: Location | None) -> Input:
    paths, reasons = listing.clouds_and_reasons(folder, job)
    if not paths:
        raise FormatError("; ".join([f"{folder} holds no cloud file", *reasons[:1]]))
    inside = [listing.relative(path, folder) for path in paths]
    common = Path(os.path.commonpath([path.parent for path in inside]))
    names = ["_".join(path.relative_to(common).parts) for path in inside]
    if any(path.parent != common for path in inside):
        note(f"a recording has no folders, so each name holds them, as in {max(names, key=len)}")
    files = listing.used_files(paths, job.labels)
    given: dict[str, list[Any]] = {}
    for key, named, usual, read in (
        ("stamp", job.stamps, folder / poses.STAMPS, poses.read_stamps),
        ("pose", job.poses, folder / poses.POSES, poses.read_poses),
    ):
        # KITTI's own poses.txt is in the camera's frame, so only one that names the scans is taken unasked.
        if named or (usual.is_file() and (key == "stamp" or poses.names_a_scan(usual, names[0]))):
            try:
                given[key] = read(named or usual, names)
                files.append(named or usual)
            except FormatError as error:
                if named:
                    raise
                reasons.append(str(error))
    if others := listing.left_out(folder, files, output):
        left = "; ".join([some(others), *reasons[:1]])
        if job.keeps_all and not job.only_clouds:
            advice = "encode the folder into a folder, which keeps all, or pass --only-clouds"
            raise LeftOutError(f"a recording holds only clouds, not {left}; {advice}")
        note(f"not stored, so keep: {left}")

    def scan(index: int) -> Scan:
        path, own = paths[index], {key: values[index] for key, values in given.items()}
        return replace(_file(path, replace(job, layout=listing.layout_for(path, job.layout)), **own), name=names[index])

    return Input(map(scan, range(len(paths))), len(paths), files)
