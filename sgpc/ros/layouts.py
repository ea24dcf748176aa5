"""Where the fields of a PointCloud2 lie in its bytes."""

from typing import Any

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.io import pcl
from sgpc.io.export import Export
from sgpc.io.names import find_axes, unique
from sgpc.io.table import MAX_PADDING
from sgpc.ros.envelope import Envelope

DATATYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8", "i8", "u8", "b1"), 1))
LARGEST_POINT = 1 << 24  # Bytes.
MOST_OVERLAP = 4  # Fields that one byte may be part of, in the mean. Some is normal, as of rgb with r, g and b.


def fields_in(message: Any) -> tuple[tuple[str, int, int, int], ...]:
    return tuple((field.name, int(field.offset), int(field.datatype), int(field.count)) for field in message.fields)


def row_padding_in(message: Any) -> int:
    """The size of the data decides, since drivers put 0 or the size of the whole cloud into `row_step`."""
    height, width, step = int(message.height), int(message.width), int(message.point_step)
    size, row_step = len(message.data), int(message.row_step)
    if size == height * width * step:
        return 0
    if size != height * row_step or row_step < width * step:
        raise FormatError(f"the message has {size} bytes, but {height} x {width} points of {step} bytes each")
    return row_step - width * step


def rows_in(message: Any, envelope: Envelope) -> np.ndarray:
    data, row_size = message.data, int(message.width) * envelope.point_step
    data = np.asarray(data, np.uint8) if isinstance(data, list | np.ndarray) else np.frombuffer(data, np.uint8)
    rows = data.reshape(int(message.height), row_size + envelope.row_padding)[:, :row_size]
    return np.ascontiguousarray(rows).reshape(-1).view(record_of(envelope))


def padded(data: np.ndarray, height: int, row_padding: int) -> np.ndarray:
    if not (row_padding and height):
        return data
    return np.pad(data.reshape(height, len(data) // height), ((0, 0), (0, row_padding))).reshape(-1)


def named_columns(cloud: PointCloud, envelope: Envelope) -> dict[str, np.ndarray]:
    """By the names that they had in the message."""
    axes = find_axes(record_of(envelope).names or ())
    labels = {} if cloud.labels is None else {envelope.label: cloud.labels}
    return {**dict(zip(axes, cloud.points.T, strict=True)), **labels, **cloud.attributes}


def record_of(envelope: Envelope) -> np.dtype:
    """Without the fields that only mark padding."""
    names, formats, offsets = [], [], []
    for name, offset, datatype, count in envelope.fields:
        if datatype not in DATATYPES:
            raise FormatError(f"field {name} has the unknown datatype {datatype}")
        dtype = np.dtype((">" if envelope.is_bigendian else "<") + DATATYPES[datatype])
        if not 0 <= offset <= envelope.point_step - dtype.itemsize * max(count, 1) < LARGEST_POINT:
            raise FormatError(f"field {name} at offset {offset} does not fit a point of {envelope.point_step} bytes")
        if name != "_":
            names.append(name or "field")
            formats.append((dtype, (count,) * (count > 1)))  # Some drivers leave the count at 0.
            offsets.append(offset)
    find_axes(names)
    record = np.dtype({"names": unique(names), "formats": formats, "offsets": offsets, "itemsize": envelope.point_step})
    if _packed_size(record) > MOST_OVERLAP * record.itemsize:
        raise FormatError(f"its {len(names)} fields overlap in a point of {record.itemsize} bytes")
    return record


def _packed_size(record: np.dtype) -> int:
    return sum(record[name].itemsize for name in record.names or ())


def in_own_layout(export: Export, envelope: Envelope) -> Export | None:
    if not envelope.fields:
        return None
    record = record_of(envelope)
    if max(record.itemsize - _packed_size(record), envelope.row_padding) > MAX_PADDING:
        return None
    names = dict(zip(export.axes, find_axes(record.names or ()), strict=True))
    export = export.renamed(names | ({export.label: envelope.label} if export.label and envelope.label else {}))
    is_same = set(export.fields) == set(record.names or ()) and all(
        record[name].shape == values.shape[1:] and export.fits(name, record[name].base.newbyteorder("="))
        for name, values in export.fields.items()
    )
    return export if is_same else None


def in_new_layout(export: Export, envelope: Envelope) -> tuple[Export, Envelope]:
    export = pcl.in_usual_form(export).without_64_bit_integers("PointCloud2")
    export = export.renamed({name: name.encode(errors="replace").decode() or "field" for name in export.fields})
    numbers = {code: number for number, code in DATATYPES.items()}
    fields, offset = [], 0
    for name, values in export.fields.items():
        offset += -offset % values.itemsize
        fields.append((name, offset, numbers[values.dtype.str[1:]], values.shape[1] if values.ndim == 2 else 1))
        offset += fields[-1][3] * values.itemsize
    step = offset + -offset % max(values.itemsize for values in export.fields.values())
    return export, envelope._replace(fields=tuple(fields), point_step=step, row_padding=0, is_bigendian=False)
