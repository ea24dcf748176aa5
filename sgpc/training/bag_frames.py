"""The clouds of a bag as training scenes."""

import atexit
import shutil
import tempfile
from pathlib import Path

from sgpc.errors import FormatError
from sgpc.files import SUFFIX, write

MOST_FRAMES = 256  # Of one topic, spread evenly over the bag.


def frames_of(bag_path: Path) -> list[Path]:
    """Exact copies in a temporary folder, which lasts as long as the program: a bag cannot be read in random order."""
    from sgpc.ros.bags import cloud_counts, cloud_of
    from sgpc.ros.storage.bag import Bag

    bag, files = Bag(bag_path), list[Path]()
    folder = Path(tempfile.mkdtemp(prefix="sgpc-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for topic, count in cloud_counts(bag).items():
        chosen = {number * count // MOST_FRAMES for number in range(MOST_FRAMES)}
        for number, message in enumerate(bag.records(topic)):
            if number not in chosen:
                continue
            try:
                cloud = cloud_of(message)
            except FormatError as error:
                raise FormatError(f"cannot read message {number + 1} of {topic} in {bag.name}: {error}") from None
            if cloud.valid.any():
                files.append(folder / f"{len(files):06}{SUFFIX}")
                write(files[-1], cloud)
    return files
