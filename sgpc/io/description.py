"""The `source` of a table: what its file says besides the numbers."""

from dataclasses import dataclass, field
from typing import Any

from sgpc.cloud import Source
from sgpc.errors import FormatError
from sgpc.io import notes
from sgpc.io.attachment import Attachment
from sgpc.io.forms import LINE, UTF8, has_form

LAS_FORM = {
    "crs": {"wkt": UTF8, "keys": [range(1 << 16)], "doubles": [float], "text": "[\0-\xff]*"},
    "gps_time": str,
    "time_offset": range(1 << 16),  # Of LAS 1.5, in millions of seconds.
    "colour_factor": int,
}
FORM = {
    "fields": {str: "b1|[iu][1248]|f[248]"},
    "label": str,
    "comments": [LINE],
    "las": LAS_FORM,
    "shape": (int, int),
    "count": int,
}
STYLE_FORMS = {
    "ply": {
        "encoding": "ascii|binary_(little|big)_endian",
        "obj_info": [LINE],
        "lists": [str],
        "widened": [str],
        "is_renamed": bool,
    },
    "pcd": {
        "encoding": "ascii|binary|binary_compressed",
        "padding": {str: range(1, 1 << 24)},
        "viewpoint": ["[!-~]+"],
        "widened": [str],
        "is_renamed": bool,
        "is_narrowed": bool,
    },
    "crs": {},  # A cloud that has outlived the rest of its source.
    "e57": {},
    "raw": {"layout": str},
    "numpy": {"is_matrix": bool, "key": str},
    "text": {
        "suffix": str,
        "separator": "[\t;,| ]",
        "decimal_mark": "[.,]",
        "header": "[#/% ]*",
        "has_count": bool,
        "newline": "\r?\n",
        "words": {str: [LINE]},
        "widths": {str: range(64)},
    },
}


@dataclass
class Description:
    fields: dict[str, str] = field(default_factory=dict)  # Each column's NumPy type, in the file's order.
    label: str | None = None
    comments: list[str] = field(default_factory=list)
    las: dict[str, Any] = field(default_factory=dict)  # For the way back to LAS: the CRS, and forms of time and colour.
    shape: list[int] = field(default_factory=list)  # Of an organised cloud, whose batches cannot have it.
    style: dict[str, Any] = field(default_factory=dict)  # Whatever else one format needs.
    count: int | None = None  # Of the file's points, if it has comments, which may state it.
    attachment: Attachment | None = None

    def to_source(self, format: str) -> Source:
        """JSON, and after a zero byte the attachment."""
        entries = vars(self) | {"style": {key: value for key, value in self.style.items() if value is not None}}
        del entries["attachment"]
        text = notes.to_json({key: value for key, value in entries.items() if value}).encode()
        return Source(format, text + b"\0" + self.attachment.to_bytes() if self.attachment else text)

    @classmethod
    def of(cls, source: Source | None) -> "Description":
        """Empty unless the source is a table's."""
        if source is None or source.format not in STYLE_FORMS:
            return cls()
        text, _, attached = source.header.partition(b"\0")
        entries = notes.from_json(text)
        if (not entries and text != b"{}") or not has_form(entries, FORM | {"style": STYLE_FORMS[source.format]}):
            raise FormatError(f"the cloud's {source.format} source is damaged")
        return cls(**entries, attachment=Attachment.from_bytes(attached) if attached else None)
