"""The clouds of ROS 1 bags, MCAP files and ROS 2 bags."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from sgpc.atomic import replacing
from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.io.export import warn
from sgpc.io.places import PathLike
from sgpc.ros import storage
from sgpc.ros.envelope import Envelope
from sgpc.ros.messages import LAST_TIME, POINT_CLOUD, SECOND, deserialise, from_message, serialise

SUFFIXES = (".bag", ".mcap", ".db3")
PERIOD = SECOND // 10  # Between clouds that have no time of their own.


def is_bag(path: PathLike) -> bool:
    """Whether the name is that of a bag file, or the path is the folder of a ROS 2 bag."""
    path = Path(path)
    if not path.is_dir():
        return path.suffix.lower() in SUFFIXES
    metadata = path / "metadata.yaml"
    return metadata.is_file() and b"rosbag2_bagfile_information" in metadata.read_bytes()


def topics(path: PathLike) -> dict[str, storage.Topic]:
    """Each topic's type and number of messages."""
    return storage.list_topics(Path(path))


def read_bag(path: PathLike, topic: str | None = None, *, labels: str | None = None) -> Iterator[PointCloud]:
    """The clouds of one topic, which need not be named if it is the only one. Others are named in a warning."""
    path = Path(path)
    known = topics(path)
    topic = _choose(topic, known, path)
    if left := [name for name, found in known.items() if found.messages and name != topic]:
        warn(f"these topics of {path.name} are not stored: {', '.join(left)}")
    for number, (data, version, log_time, delay, sequence) in enumerate(storage.read_messages(path, topic), 1):
        try:
            cloud = from_message(deserialise(data, version), labels=labels)
        except FormatError as error:
            raise FormatError(f"cannot read message {number} of {topic} in {path.name}: {error}") from None
        envelope = Envelope.of(cloud)._replace(topic=topic, log_time=log_time, publish_delay=delay, sequence=sequence)
        yield replace(cloud, source=envelope.to_source())


def write_bag(path: PathLike, clouds: Iterable[PointCloud], *, topic: str | None = None) -> None:
    """Write a `.bag`, a `.mcap`, a `.db3`, or with no suffix the folder of a ROS 2 bag.

    A cloud from a bag keeps its topic, frame id and log time. MCAP gets the ROS version of the first cloud.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in (*SUFFIXES, ""):
        raise ValueError(f"a bag's name ends in {', '.join(SUFFIXES)}, or has no suffix for a folder; got {suffix}")
    clouds = iter(clouds)
    first = next(clouds, None)
    own_version = 2 if first is None else Envelope.of(first).ros_version
    version = 1 if suffix == ".bag" or (suffix == ".mcap" and own_version == 1) else 2
    with replacing(path) as temporary:
        storage.write_messages(
            temporary, version, _serialise(chain([] if first is None else [first], clouds), version, topic)
        )


def _choose(wanted: str | None, known: dict[str, storage.Topic], path: Path) -> str:
    clouds = [name for name, found in known.items() if found.type == POINT_CLOUD]
    if not clouds:
        raise FormatError(f"{path.name} has no PointCloud2 topic; its topics are {', '.join(known) or 'none'}")
    if wanted is None:
        matches = [name for name in clouds if known[name].messages] or clouds[:1]
    else:
        matches = [name for name in clouds if name == wanted] or [
            n for n in clouds if n.strip("/") == wanted.strip("/")
        ]
    if len(matches) != 1:
        fault = "several PointCloud2 topics" if wanted is None else f"no PointCloud2 topic {wanted}"
        raise ValueError(f"{path.name} has {fault}; choose a topic from {', '.join(clouds)}")
    return matches[0]


def _serialise(clouds: Iterable[PointCloud], version: int, topic: str | None) -> Iterator[tuple[Envelope, bytes]]:
    time = 0
    for cloud in clouds:
        envelope = Envelope.of(cloud)
        stamp = time + PERIOD if cloud.stamp is None else int(cloud.stamp)
        time = stamp if envelope.log_time < 0 else envelope.log_time
        data = serialise(replace(cloud, stamp=stamp), version)
        if not all(0 <= moment <= LAST_TIME for moment in (time, time - envelope.publish_delay)):
            raise FormatError("a bag holds times from 1970 to 2038, but the cloud was logged or published outside them")
        yield envelope._replace(topic=topic or envelope.topic, log_time=time), data
