"""A whole bag: one file, or a folder of parts."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sgpc.errors import FormatError
from sgpc.io.places import Place, Stream
from sgpc.io.suffixes import bag_suffix
from sgpc.ros.storage import files, folders
from sgpc.ros.storage.records import Channel, Header, Record


class Part(NamedTuple):
    """What goes into one file."""

    name: str
    header: Header
    channels: Iterable[Channel]
    records: Iterable[Record]


def is_bag(place: Place) -> bool:
    if not isinstance(place, Stream) and place.is_dir():
        return folders.is_bag_folder(place)
    return bool(bag_suffix(place.name))


class Bag:
    """Holds no file open."""

    def __init__(self, place: Place) -> None:
        self.name = place.name
        self.is_folder = not isinstance(place, Stream) and place.is_dir()
        self.metadata: dict[str, Any] = {}
        self.files: list[Any] = [place]
        self.others: list[Any] = []  # What a folder holds besides the bag.
        if not isinstance(place, Stream) and self.is_folder:
            self.metadata = folders.read_metadata(place)
            self.files = folders.find_parts(place, self.metadata)
            self.others = folders.other_entries(place, self.files)
        if not self.files:
            raise FormatError(f"{self.name} holds no part of a ROS 2 bag")
        self.contents = [files.read_contents(file) for file in self.files]
        self.counts = Counter[Channel]()
        for contents in self.contents:
            self.counts.update(contents.counts)
        for topic, stated in folders.stated_counts(self.metadata).items():
            if (found := _count(self.counts, topic)) < stated:
                raise FormatError(
                    f"{self.name} states {stated:,} messages on {topic}, but its parts have {found:,}; {folders.REPAIR}"
                )

    def parts(self, topic: str | None = None) -> Iterator[Part]:
        """With all their records in the files' order, or with one topic's messages by log time."""
        for file, (header, counts) in zip(self.files, self.contents, strict=True):
            yield Part(file.name, header, list(counts), files.read_records(file, _count(counts, topic), topic))

    def records(self, topic: str | None = None) -> Iterator[Any]:
        for part in self.parts(topic):
            yield from part.records

    def only_in_folder(self) -> str | None:
        """Something that the parts do not hold, and that one file therefore cannot."""
        if self.others:
            return self.others[0].name
        if self.metadata.get("custom_data"):
            return f"the custom_data of {folders.METADATA}"
        if str(self.metadata.get("compression_mode")).lower() == "message":
            return "messages that are each compressed"
        return None


def write_folder(folder: Path, parts: Iterable[Part], metadata: dict[str, Any]) -> None:
    """`metadata` is that of the bag which the parts come from."""
    folder.mkdir()
    tallies = []
    for part in parts:
        tally = folders.Tally(part.name, dict.fromkeys(part.channels, 0))
        files.write(folder / part.name, part.header, list(tally.counts), tally.counting(part.records))
        if any(channel.ros_version == 1 for channel in tally.counts):
            raise FormatError("the folder of a ROS 2 bag cannot hold messages of ROS 1; write a .mcap file")
        tallies.append(tally)
    folders.write_metadata(folder, tallies, metadata)


def first_part_name(folder: Path) -> str:
    """As ROS 2 names it."""
    return f"{folder.name}_0.mcap"


def _count(counts: dict[Channel, int], topic: str | None) -> int:
    return sum(count for channel, count in counts.items() if topic in (None, channel.topic))
