"""The `source` of a cloud that came from a message. It is stored with every frame, so it has no keys."""

from typing import NamedTuple

from sgpc.cloud import PointCloud, Source
from sgpc.errors import FormatError
from sgpc.io.forms import UTF8, has_form
from sgpc.io.notes import from_json, to_json

UINT32, TIMES = range(1 << 32), range(-(2**64), 2**64)
FIELD = (UTF8, UINT32, range(256), UINT32)
FORM = (UTF8, [FIELD], UTF8, UINT32, UINT32, bool, bool, UINT32, range(1, 3), UTF8, TIMES, TIMES, UINT32)  # In order.
LIVOX_FORM = (UTF8, range(2**64), range(-(2**32), 2**32), range(256), range(1 << 24))
FORMS = {1: FORM[:1], len(FORM) + 1: (*FORM, LIVOX_FORM)}  # By their length. A packet has only the frame id.


class Livox(NamedTuple):
    """What a CustomMsg has beside its header and its points."""

    message_type: str
    timebase: int
    point_num_excess: int = 0  # Over the number of points.
    lidar_id: int = 0
    reserved: int = 0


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
    livox: Livox | None = None

    def to_source(self) -> Source:
        return Source("ros", to_json(self if self.livox else self[:-1]).encode())

    @classmethod
    def of(cls, cloud: PointCloud) -> "Envelope":
        if cloud.source is None or cloud.source.format != "ros":
            return cls()
        values = from_json(cloud.source.header, list)
        if not has_form(values, FORMS.get(len(values), FORM)):
            raise FormatError("the cloud's ROS source is damaged")
        envelope = cls(*values)
        livox = Livox(*envelope.livox) if envelope.livox else None
        return envelope._replace(fields=tuple((*field,) for field in envelope.fields), livox=livox)
