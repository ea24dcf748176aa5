"""The `source` of a cloud that came from a message. It is stored with every frame, so it has no keys."""

import json
from typing import Any, NamedTuple

from sgpc.cloud import PointCloud, Source
from sgpc.errors import FormatError
from sgpc.io.notes import to_json


class Envelope(NamedTuple):
    frame_id: str = "map"
    fields: tuple[tuple[str, int, int, int], ...] = ()  # Name, offset, datatype and count, as in PointField.
    label: str = ""  # The field that became the labels.
    point_step: int = 0
    row_padding: int = 0
    is_bigendian: bool = False
    is_dense: bool = True
    seq: int = 0  # Of a ROS 1 header.
    ros_version: int = 2
    topic: str = "/points"
    log_time: int = -1  # Nanoseconds; -1 if the message came from no bag.
    publish_delay: int = 0  # From an MCAP message's publish time to its log time.
    sequence: int = 0  # Of an MCAP message.

    def to_source(self) -> Source:
        return Source("ros", to_json(self).encode())

    @classmethod
    def of(cls, cloud: PointCloud) -> "Envelope":
        if cloud.source is None or cloud.source.format != "ros":
            return cls()
        try:
            kinds: list[Any] = [type(default) for default in cls()]
            envelope = cls(*(kind(value) for kind, value in zip(kinds, json.loads(cloud.source.header), strict=True)))
            return envelope._replace(fields=tuple((str(a), int(b), int(c), int(d)) for a, b, c, d in envelope.fields))
        except (ValueError, TypeError, OverflowError) as error:
            raise FormatError(f"the cloud's ROS source is damaged: {error}") from None
