"""Which bags a folder has, and what their compressed and restored bags are called."""

from contextlib import suppress
from pathlib import Path

from sgpc import io
from sgpc.files import SUFFIX, is_sgpc
from sgpc.io.suffixes import ROS2_FOLDER, bag_suffix
from sgpc.jobs import listing
from sgpc.jobs.job import Job, Location
from sgpc.jobs.outcome import FAULTS
from sgpc.jobs.output_names import beside

FOLDER_END = SUFFIX + ROS2_FOLDER  # A name that ended in .sgpc would be taken for that of a file.


def compressed_name(bag: Location) -> str:
    """`drive.mcap` gives `drive.sgpc.mcap`, and the folder `drive` gives `drive.sgpc.rosbag2`."""
    if bag.is_dir():
        return bag.absolute().name + FOLDER_END
    suffix = bag_suffix(bag.name)
    return bag.name.removesuffix(suffix) + SUFFIX + suffix


def original_name(bag: Location) -> str | None:
    """The reverse of `compressed_name`. None if the name is not such a one."""
    name = bag.absolute().name
    suffix = bag_suffix(name)
    stem, end = (name, FOLDER_END) if bag.is_dir() else (name.removesuffix(suffix), SUFFIX)
    return stem[: -len(end)] + suffix if stem.lower().endswith(end) and len(stem) > len(end) else None


def encoding_target(bag: Location, target: Path | None, job: Job) -> Path | None:
    """The compressed bag to write. None if the user asks for a recording."""
    if target is None or listing.is_folder(target):
        return None if job.topic else (target or beside(bag)) / compressed_name(bag)
    is_folder = bag.is_dir() or not target.suffix or target.name.endswith(FOLDER_END)
    return target if bag_suffix(target.name) or (is_folder and not is_sgpc(target)) else None


def decoding_target(bag: Location, target: Path | None, job: Job) -> Path | None:
    """The whole bag to write. None if the user asks for the clouds' own files."""
    if job.frame is not None or job.format not in (None, ROS2_FOLDER):
        return None
    if target is None or listing.is_folder(target):
        if (name := original_name(bag)) is None:
            raise ValueError(f"name the bag to write, as in: sgpc decode {bag} restored{bag_suffix(bag.name)}")
        return (target or beside(bag)) / (name.removesuffix(bag_suffix(name)) if job.format else name)
    is_folder = job.format == ROS2_FOLDER or (bag.is_dir() and not io.is_supported(target))
    return target if bag_suffix(target.name) or is_folder else None


def bags_in(folder: Location) -> list[Location]:
    """Files and folders, without the parts of those folders."""
    files = [path for path in listing.all_files(folder) if bag_suffix(path.name) and path.is_file()]
    parents = {str(file.parent): file.parent for file in files if file.parent.parts != folder.parts}
    folders = [parent for parent in parents.values() if listing.is_bag(parent)]
    return [bag for bag in outside(folders + files, folders) if not bag.name.startswith(".")]


def raw_bags_in(folder: Location) -> list[Location]:
    """Those with clouds to compress. A damaged one is among them, so that its task tells what is wrong."""
    return [bag for bag in bags_in(folder) if original_name(bag) is None and _may_have_clouds(bag)]


def compressed_bags_in(folder: Location) -> list[Location]:
    return [bag for bag in bags_in(folder) if original_name(bag)]


def outside(paths: list[Location], folders: list[Location]) -> list[Location]:
    """Those of `paths` that do not lie in one of `folders`."""
    tops = {folder.parts for folder in folders}
    return [path for path in paths if not any(path.parts[:depth] in tops for depth in range(len(path.parts)))]


def _may_have_clouds(bag: Location) -> bool:
    from sgpc.ros.definitions import is_raw_cloud
    from sgpc.ros.storage.bag import Bag

    with suppress(*FAULTS):
        return any(map(is_raw_cloud, Bag(bag).counts))
    return True
