"""What a PCD file declares."""

import re
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from sgpc.errors import FormatError
from sgpc.io import declared
from sgpc.io.names import unique

KEYWORDS = ("VERSION", "FIELDS", "COLUMNS", "SIZE", "TYPE", "COUNT", "WIDTH", "HEIGHT", "VIEWPOINT", "POINTS", "DATA")
TYPES = ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8")
PADDING = "_"


@dataclass
class Header:
    entries: dict[str, list[str]]
    comments: list[str]

    @classmethod
    def read(cls, file: BinaryIO) -> "Header":
        header, lines = cls({}, []), declared.header_lines(file)
        while "DATA" not in header.entries:
            line = next(lines)
            keyword, *values = line.split() or [""]
            if keyword.upper() in KEYWORDS:
                header.entries[keyword.upper()] = values
            elif keyword.startswith("#"):
                header.comments += [] if ".PCD v" in line else [line.strip()[1:].removeprefix(" ")]
            elif keyword:
                raise FormatError(f"its header has a line that is not PCD: {line[:60]!r}")
        return header

    def numbers(self, keyword: str, default: list[int]) -> list[int]:
        values = self.entries.get(keyword) or list(map(str, default))
        if len(values) != len(default) or not all(re.fullmatch("[0-9]{1,15}", value) for value in values):
            raise FormatError(f"its {keyword} line must have {len(default)} whole numbers, not {' '.join(values)!r}")
        return list(map(int, values))

    @property
    def shape(self) -> tuple[int, int]:
        return self.numbers("HEIGHT", [1])[0], self.numbers("WIDTH", [0])[0]

    @property
    def count(self) -> int:
        return self.numbers("POINTS", [self.shape[0] * self.shape[1]])[0]

    def record(self) -> tuple[np.dtype, list[str]]:
        """All fields, and the names of those that are padding."""
        names = self.entries.get("FIELDS") or self.entries.get("COLUMNS", [])
        kinds = self.entries.get("TYPE", ["F"] * len(names))
        sizes, widths = self.numbers("SIZE", [4] * len(names)), self.numbers("COUNT", [1] * len(names))
        codes = [f"{kind.lower()}{size}" for kind, size in zip(kinds, sizes, strict=False)]
        if not any(widths) or len(kinds) != len(names) or not set(codes) <= set(TYPES) or sum(widths) > 1 << 16:
            raise FormatError("its FIELDS, SIZE, TYPE and COUNT lines do not describe a point")
        fields = zip(unique(names), codes, widths, strict=True)
        record = np.dtype([(name, "<" + code, (width,) * (width > 1)) for name, code, width in fields if width])
        return record, [name for name, own in zip(unique(names), names, strict=True) if own == PADDING]
