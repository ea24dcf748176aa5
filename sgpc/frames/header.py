"""The frame record: everything about a cloud but its rows."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from sgpc import limits
from sgpc.cloud import METRES_PER_UNIT, Grid, PointCloud, Source
from sgpc.container.binary import Reader, Writer
from sgpc.container.metadata import read_packed, write_packed
from sgpc.container.records import Record, Type
from sgpc.frames.packet import Packet
from sgpc.models.store import ID_SIZE
from sgpc.options import METHODS
from sgpc.schema import BUILT_IN, Schema, as_schema
from sgpc.tolerance import Tolerance

# Files name these by position.
NUMBER_TYPES = [np.dtype(code) for code in ("u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "?")]
USUAL_NAMES = (  # Of attributes. Spelled out, those of LAS would take a sixth of a packet.
    *("intensity", "instance", "ring", "time", "timestamp", "reflectivity", "red", "green", "blue"),
    *("return_number", "number_of_returns", "scan_direction_flag", "edge_of_flight_line", "classification"),
    *("synthetic", "key_point", "withheld", "overlap", "scanner_channel", "scan_angle_rank", "scan_angle"),
    *("user_data", "point_source_id", "gps_time"),
)
FIELDS = (
    *("tolerance", "model", "labels", "schema", "attributes", "details", "shape"),
    *("grid", "unit", "pose", "source", "unmerged", "notes", "packet"),
)


@dataclass(frozen=True)
class FrameHeader:
    method: str
    tolerance: Tolerance | None
    model_id: bytes | None
    blank: PointCloud  # The cloud with no rows.
    shape: tuple[int, int] | None
    is_unmerged: bool = False  # An octree that keeps every valid point.
    notes: Mapping[str, Any] | None = None
    packet: Packet | None = None

    def record(self) -> Record:
        cloud, tolerance = self.blank, self.tolerance
        fields = {name: Writer() for name in FIELDS}
        if tolerance and tolerance.default is not None:
            _write_decimal(fields["tolerance"], tolerance.default)
        if tolerance and tolerance.simplest is tolerance:
            _write_details(fields["details"], tolerance)
        if self.model_id:
            fields["model"].raw(self.model_id)
        if cloud.labels is not None:
            fields["labels"].uint(NUMBER_TYPES.index(cloud.labels.dtype))
        if cloud.schema is not None:
            _write_schema(fields["schema"], as_schema(cloud.schema))
        if cloud.attributes:
            _write_attributes(fields["attributes"], cloud.attributes)
        if self.shape is not None:
            fields["shape"].uint(*self.shape)
        if cloud.grid is not None:
            fields["grid"].fixed("6d", *cloud.grid[0], *cloud.grid[1])
        if cloud.unit is not None:
            fields["unit"].uint(list(METRES_PER_UNIT).index(cloud.unit))
        if cloud.pose is not None:
            _write_pose(fields["pose"], cloud.pose)
        if cloud.source is not None:
            fields["source"].text(cloud.source.format)
            write_packed(fields["source"], cloud.source.header, "the source file's header")
        if self.is_unmerged:
            fields["unmerged"].uint(1)
        if self.notes:
            text = json.dumps(self.notes, separators=(",", ":"))
            write_packed(fields["notes"], text.encode(), "the notes", limits.NOTES_BYTES)
        if self.packet:
            self.packet.write(fields["packet"])

        summary, body = Writer(), Writer()
        if cloud.stamp is not None:
            summary.sint(checked_stamp(cloud.stamp))
        body.uint(list(METHODS).index(self.method), NUMBER_TYPES.index(cloud.points.dtype))
        body.uint(sum(1 << bit for bit, field in enumerate(fields.values()) if len(field)))
        return Record(Type.FRAME, bytes(summary), bytes(body) + b"".join(map(bytes, fields.values())))


def checked_stamp(stamp: Any) -> int:
    if not isinstance(stamp, Integral) or isinstance(stamp, bool):
        raise TypeError(f"a stamp is a whole number of nanoseconds, not {stamp!r}; for seconds pass round(t * 1e9)")
    if not -(2**63) <= int(stamp) < 2**64:
        raise ValueError(f"a stamp must fit 64 bits, which {stamp} nanoseconds do not")
    return int(stamp)


def read_stamp(summary: bytes) -> int | None:
    return Reader(summary, "stamp").sint() if summary else None


def read_header(record: Record) -> FrameHeader:
    reader = Reader(record.body, "frame header")
    method, point_type = _choice(reader, list(METHODS), "the method"), _number_type(reader)
    present = reader.uint((1 << len(FIELDS)) - 1, "the set of fields")

    def field(name: str, read: Callable[[], Any]) -> Any:
        return read() if present >> FIELDS.index(name) & 1 else None

    try:
        default = field("tolerance", lambda: _read_decimal(reader))
        model_id = field("model", lambda: bytes(reader.raw(ID_SIZE)))
        labels = field("labels", lambda: np.empty(0, _number_type(reader)))
        schema = field("schema", lambda: _read_schema(reader))
        attributes = field("attributes", lambda: _read_attributes(reader))
        details = field("details", lambda: _read_details(reader))
        shape = field("shape", lambda: (reader.uint(), reader.uint()))
        blank = PointCloud(
            np.empty((0, 3), point_type),
            labels,
            schema,
            attributes,
            grid=field("grid", lambda: Grid(reader.fixed("3d"), reader.fixed("3d"))),
            unit=field("unit", lambda: _choice(reader, list(METRES_PER_UNIT), "the unit")),
            pose=field("pose", lambda: _read_pose(reader)),
            source=field("source", lambda: Source(reader.text(), read_packed(reader, "the source file's header"))),
            stamp=read_stamp(record.summary),
        )
        is_unmerged = bool(field("unmerged", lambda: reader.uint(1)))
        notes = field("notes", lambda: {**json.loads(read_packed(reader, "the notes", limits.NOTES_BYTES))})
        packet = field("packet", lambda: Packet.read(reader))
        tolerance = None if default is None and not details else replace(details or Tolerance(), default=default)
    except (ValueError, TypeError, RecursionError) as error:
        raise reader.error(str(error)) from None
    reader.check((tolerance is None) == (method == "latent"), "its tolerance does not suit its method")
    reader.check(model_id or method == "ordered", "it names no model")
    reader.check(not reader.remaining, "it has bytes after its last field")
    return FrameHeader(method, tolerance, model_id, blank, shape, is_unmerged, notes, packet)


def _choice(reader: Reader, choices: list[Any], name: str) -> Any:
    return choices[reader.uint(len(choices) - 1, name)]


def _number_type(reader: Reader) -> np.dtype:
    return _choice(reader, NUMBER_TYPES, "a number type")


def _write_decimal(writer: Writer, value: float) -> None:
    """The shortest decimal that gives the float64 back: two bytes for a round number."""
    number, _, exponent = repr(abs(float(value))).partition("e")
    whole, _, fraction = number.partition(".")
    writer.uint(int(whole + fraction))
    writer.sint(int(exponent or 0) - len(fraction))


def _read_decimal(reader: Reader) -> float:
    return float(f"{reader.uint()}e{reader.sint()}")


def _write_pose(writer: Writer, pose: np.ndarray) -> None:
    has_own_last_row = pose[3].tobytes() != np.eye(4)[3].tobytes()
    writer.uint(has_own_last_row)
    writer.array(pose[: 3 + has_own_last_row])


def _read_pose(reader: Reader) -> np.ndarray:
    return reader.array(np.float64, 12 + 4 * reader.uint(1, "the form of the pose")).reshape(-1, 4)


def _write_schema(writer: Writer, schema: Schema) -> None:
    if any(not -(2**63) <= known.id < 2**64 for known in schema.classes):
        raise ValueError("a schema's class ids must fit 64 bits")
    writer.uint([None, *BUILT_IN].index(schema.name))
    if schema.name is None:
        writer.uint(len(schema.classes))
        for known in schema.classes:
            writer.sint(known.id)
            writer.text(known.name)
            writer.uint(known.layer)


def _read_schema(reader: Reader) -> Schema:
    name = _choice(reader, [None, *BUILT_IN], "the schema")
    return as_schema(name or [(reader.sint(), reader.text(), reader.uint()) for _ in range(reader.uint())])


def _write_attributes(writer: Writer, attributes: Mapping[str, np.ndarray]) -> None:
    writer.uint(len(attributes))
    for name, values in attributes.items():
        writer.uint(USUAL_NAMES.index(name) + 1 if name in USUAL_NAMES else 0)
        if name not in USUAL_NAMES:
            writer.text(name)
        writer.uint(NUMBER_TYPES.index(values.dtype), 0 if values.ndim == 1 else values.shape[1] + 1)


def _read_attributes(reader: Reader) -> dict[str, np.ndarray]:
    attributes = {}
    for _ in range(reader.uint(limits.ATTRIBUTE_COLUMNS, "the number of attributes")):
        name = _choice(reader, [None, *USUAL_NAMES], "an attribute's name") or reader.text()
        dtype = _number_type(reader)
        width = reader.uint(limits.ATTRIBUTE_COLUMNS + 1, "an attribute's width")
        reader.check(name not in attributes, "two attributes have the same name")
        attributes[name] = np.empty((0, width - 1) if width else 0, dtype)
    return attributes


def _write_details(writer: Writer, tolerance: Tolerance) -> None:
    axes = dict(enumerate(tolerance.axes or ()))
    for table in (tolerance.classes, tolerance.layers, axes, tolerance.attributes):
        writer.uint(len(table))
        for key, value in table.items():
            writer.text(key) if isinstance(key, str) else writer.sint(key)
            _write_decimal(writer, value)


def _read_details(reader: Reader) -> Tolerance:
    def table(read_key: Callable[[], Any]) -> dict[Any, float]:
        return {read_key(): _read_decimal(reader) for _ in range(reader.uint())}

    classes, layers = table(reader.sint), table(reader.sint)
    axes: Any = tuple(table(reader.sint).values())
    return Tolerance(classes=classes, layers=layers, axes=axes or None, attributes=table(reader.text))
