"""The folder of a ROS 2 bag: its parts, and its `metadata.yaml`.

A killed recorder leaves that file stale or writes none, so the parts say what the bag holds.
"""

import copy
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from sgpc.errors import FormatError
from sgpc.extras import require
from sgpc.io.places import Url
from sgpc.ros.storage.files import ZSTD
from sgpc.ros.storage.records import QOS, TYPE_HASH, Channel, Message, Record
from sgpc.ros.storage.sqlite_file import SIDE_FILES

METADATA, ROOT = "metadata.yaml", "rosbag2_bagfile_information"
TOPICS, HASH = "topics_with_message_count", "type_description_hash"
PART = re.compile(r"(?P<stem>.+?)(_(?P<number>\d+))?(?P<format>\.db3|\.mcap)(\.zstd)?", re.DOTALL)
REPAIR = f"if that is all there is, remove {METADATA} or run `ros2 bag reindex`"
NAMED_POLICY = re.compile(r"reliability: [a-z]")  # From version 9 of the metadata on. Before, they are numbers.

Folder = Path | Url


def is_bag_folder(folder: Folder) -> bool:
    """It has ROS 2's metadata, or else its parts are numbered as the recorder numbers them."""
    if (folder / METADATA).is_file():
        text = (folder / METADATA).read_bytes()
        if text.strip():  # A full disk leaves it empty.
            return ROOT.encode() in text
    parts = [found for entry in folder.iterdir() if (found := PART.fullmatch(entry.name))]
    if len({part["stem"] for part in parts}) != 1 or not all(part["number"] for part in parts):
        return False
    # MCAP files of separate runs may be numbered too, so they must have the folder's name.
    return parts[0]["stem"] == folder.absolute().name or all(part["format"] == ".db3" for part in parts)


def read_metadata(folder: Folder) -> dict[str, Any]:
    """Empty if there is none."""
    text = (folder / METADATA).read_bytes() if (folder / METADATA).is_file() else b""
    if not text.strip():
        return {}
    yaml = _yaml()
    try:
        metadata = yaml.load(text)[ROOT]
        stated_counts(metadata)
        _listed(metadata)
    except Exception:  # Any part of it may be missing or of another type.
        raise FormatError(f"the {METADATA} of {folder.name} is damaged; remove it, or run `ros2 bag reindex`") from None
    return metadata


def stated_counts(metadata: dict[str, Any]) -> dict[str, int]:
    entries = metadata.get(TOPICS) or ()
    return {str(entry["topic_metadata"]["name"]): int(entry["message_count"]) for entry in entries}


def with_topics(metadata: dict[str, Any], new: dict[str, tuple[Channel, str]]) -> dict[str, Any]:
    """`new` gives a channel and its type's hash for some of the topics. Each gets a copy of that topic's entry."""
    entries = list(metadata.get(TOPICS) or ())
    for topic, own in _topics(metadata).items():
        if topic in new:
            channel, type_hash = new[topic]
            changes = {"name": channel.topic, "type": channel.type} | ({HASH: type_hash} if own.get(HASH) else {})
            entries.append({"topic_metadata": copy.deepcopy(own) | changes, "message_count": 0})
    return metadata | {TOPICS: entries}


def find_parts(folder: Folder, metadata: dict[str, Any]) -> list[Folder]:
    """Those that the metadata lists, and those that are numbered like them, in the order of their numbers."""
    listed = _listed(metadata)
    stems = {found["stem"] for name in listed if (found := PART.fullmatch(name))}
    by_plain_name: dict[str, str] = {}
    for name in sorted(entry.name for entry in folder.iterdir()):
        found = PART.fullmatch(name)
        is_numbered = found and found["number"] and (found["stem"] in stems or not listed)
        # Playing a compressed bag leaves each part unpacked beside itself.
        if name in listed or (is_numbered and name.removesuffix(ZSTD) not in by_plain_name):
            by_plain_name[name.removesuffix(ZSTD)] = name
    if missing := [name for name in listed if name.removesuffix(ZSTD) not in by_plain_name]:
        by_plain_name |= {name: name for name in _unpacked(folder, missing)}
    names = sorted(by_plain_name.values(), key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(32), name))
    return [folder / name for name in names]


def other_entries(folder: Folder, parts: list[Folder]) -> list[Folder]:
    """What the user put into the folder."""
    plain_names = [part.name.removesuffix(ZSTD) for part in parts]
    own = {METADATA, *(name + end for name in plain_names for end in ("", ZSTD, *SIDE_FILES))}
    return sorted((entry for entry in folder.iterdir() if entry.name not in own), key=lambda entry: entry.name)


@dataclass
class Tally:
    """What was written to one part."""

    name: str
    counts: dict[Channel, int] = field(default_factory=dict)
    times: tuple[int, ...] = ()  # The first and the last.

    def counting(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if isinstance(record, Message):
                self.counts[record.channel] = self.counts.get(record.channel, 0) + 1
                times = (*self.times, record.log_time)
                self.times = (min(times), max(times))
            yield record


def write_metadata(folder: Path, parts: list[Tally], original: dict[str, Any]) -> None:
    """What cannot be counted, such as QoS and `custom_data`, is taken from the `original`."""
    channels: dict[str, Channel] = {}
    counts: dict[str, int] = {}
    for part in parts:
        for channel, count in part.counts.items():
            channels.setdefault(channel.topic, channel)
            counts[channel.topic] = counts.get(channel.topic, 0) + count
    has_named_policies = any(NAMED_POLICY.search(dict(own.metadata).get(QOS, "")) for own in channels.values())
    version = original.get("version", 9 if has_named_policies else 8)
    known = _topics(original)
    is_by_file = parts[0].name.endswith(ZSTD)
    metadata = {"version": version, "compression_format": "", "compression_mode": "", "ros_distro": "", **original}
    if is_by_file != (str(metadata["compression_mode"]).lower() == "file"):
        metadata["compression_format"] = "zstd" if is_by_file else ""
        metadata["compression_mode"] = "FILE" if is_by_file else ""
    metadata.setdefault("custom_data", None)
    metadata |= {
        "storage_identifier": "sqlite3" if parts[0].name.removesuffix(ZSTD).endswith(".db3") else "mcap",
        **_extent(parts),
        TOPICS: [
            {"topic_metadata": known.get(topic) or _topic_metadata(channel, version), "message_count": counts[topic]}
            for topic, channel in channels.items()
        ],
        # Before version 4 each path starts with the folder's name.
        "relative_file_paths": [part.name if version >= 4 else f"{folder.name}/{part.name}" for part in parts],
        "files": [{"path": part.name, **_extent([part])} for part in parts],
    }
    _yaml().dump({ROOT: metadata}, folder / METADATA)


def _yaml() -> Any:
    yaml = require("ruamel.yaml", "ros").YAML(typ="safe")
    yaml.default_flow_style = False
    return yaml


def _topics(metadata: dict[str, Any]) -> dict[str, Any]:
    return {entry["topic_metadata"]["name"]: entry["topic_metadata"] for entry in metadata.get(TOPICS) or ()}


def _listed(metadata: dict[str, Any]) -> list[str]:
    return [PurePosixPath(path.replace("\\", "/")).name for path in metadata.get("relative_file_paths") or ()]


def _unpacked(folder: Folder, missing: list[str]) -> list[str]:
    """The parts that the user has unpacked by hand."""
    for name in missing:
        if not (folder / name.removesuffix(ZSTD)).is_file():
            raise FormatError(f"{folder.name} lacks its part {name}; {REPAIR}")
    return [name.removesuffix(ZSTD) for name in missing]


def _extent(parts: list[Tally]) -> dict[str, Any]:
    times = [time for part in parts for time in part.times] or [0]
    return {
        "starting_time": {"nanoseconds_since_epoch": min(times)},
        "duration": {"nanoseconds": max(times) - min(times)},
        "message_count": sum(sum(part.counts.values()) for part in parts),
    }


def _topic_metadata(channel: Channel, version: int) -> dict[str, Any]:
    metadata = dict(channel.metadata)
    qos = metadata.get(QOS, "")
    return {
        "name": channel.topic,
        "type": channel.type,
        "serialization_format": channel.encoding,
        QOS: qos if version < 9 else _yaml().load(qos) or [],
        HASH: metadata.get(TYPE_HASH, ""),
    }
