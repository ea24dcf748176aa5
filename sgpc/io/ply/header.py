"""What a PLY file declares."""

import re
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

import numpy as np

from sgpc.errors import FormatError
from sgpc.io import declared
from sgpc.io.names import NoPointsError, unique

ORDERS = {"ascii": "<", "binary_little_endian": "<", "binary_big_endian": ">"}
NAMES = {"i1": "char", "u1": "uchar", "i2": "short", "u2": "ushort", "i4": "int", "u4": "uint", "f4": "float"}
NAMES |= {"f8": "double", "i8": "int64", "u8": "uint64"}  # The last two are not standard, and few tools read them.
TYPES = {name: code for code, name in NAMES.items()} | {np.dtype(code).name: code for code in NAMES}


class Property(NamedTuple):
    name: str
    type: str  # As NumPy spells it.
    length_type: str | None = None  # Of a list.


@dataclass(eq=False)
class Element:
    name: str
    count: int
    properties: list[Property] = field(default_factory=list)
    declaration: str = ""  # Its lines of the header.

    @property
    def lists(self) -> list[str]:
        return [each.name for each in self.properties if each.length_type]

    def record(self, order: str) -> np.dtype:
        """With one item in the place of each list."""
        names = unique(each.name for each in self.properties)
        return np.dtype([(name, order + each.type) for name, each in zip(names, self.properties, strict=True)])


@dataclass
class Header:
    encoding: str = ""
    comments: list[str] = field(default_factory=list)
    obj_info: list[str] = field(default_factory=list)
    elements: list[Element] = field(default_factory=list)

    @classmethod
    def read(cls, file: BinaryIO) -> "Header":
        header, lines = cls(), declared.header_lines(file)
        if next(lines).strip().lower() != "ply":
            raise FormatError("it does not start with the line 'ply'")
        while (line := next(lines)).strip() != "end_header":
            header._add(line)
            if line.split()[:1] in (["element"], ["property"]):
                header.elements[-1].declaration += line + "\n"
        if not header.encoding:
            raise FormatError("its header has no format line")
        return header

    @property
    def vertex(self) -> Element:
        for element in self.elements:
            if element.name.lower() in ("vertex", "vertices", "point", "points"):
                return element
        raise NoPointsError(f"it has no vertex element, only {', '.join(e.name for e in self.elements) or 'a header'}")

    def _add(self, line: str) -> None:
        match line.split():
            case ["format", encoding, _] if encoding in ORDERS:
                self.encoding = encoding
            case ["comment" | "obj_info" as keyword, *_]:
                (self.comments if keyword == "comment" else self.obj_info).append(line.lstrip()[len(keyword) + 1 :])
            case ["element", name, count] if re.fullmatch("[0-9]{1,18}", count):
                self.elements.append(Element(name, int(count)))
            case ["property", "list", length, kind, name] if self.elements and {length, kind} <= TYPES.keys():
                self.elements[-1].properties.append(Property(name, TYPES[kind], TYPES[length]))
            case ["property", kind, *name] if self.elements and kind in TYPES and name:
                self.elements[-1].properties.append(Property(" ".join(name), TYPES[kind]))
            case [_, *_]:
                raise FormatError(f"its header has a line that is not PLY: {line[:60]!r}")
