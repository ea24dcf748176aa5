"""The little-endian fields that every record is made of."""

import struct
from typing import Any, SupportsInt

import numpy as np
from numpy.typing import DTypeLike

from sgpc.errors import CorruptError


def uint_bytes(value: int) -> bytearray:
    """Seven bits a byte, lowest first; the top bit says that more follow."""
    data = bytearray()
    while value > 127:
        data.append(value & 127 | 128)
        value >>= 7
    data.append(value)
    return data


class Writer:
    def __init__(self) -> None:
        self._data = bytearray()

    def __bytes__(self) -> bytes:
        return bytes(self._data)

    def __len__(self) -> int:
        return len(self._data)

    def raw(self, data: bytes) -> None:
        self._data += data

    def fixed(self, layout: str, *values: Any) -> None:
        """`layout` is in the notation of `struct`."""
        self.raw(struct.pack("<" + layout, *values))

    def uint(self, *values: SupportsInt) -> None:
        for value in values:
            self._data += uint_bytes(int(value))

    def sint(self, *values: SupportsInt) -> None:
        """0, -1, 1, -2 ... as the uints 0, 1, 2, 3 ..."""
        self.uint(*(2 * value if value >= 0 else -2 * value - 1 for value in map(int, values)))

    def block(self, data: bytes) -> None:
        self.uint(len(data))
        self.raw(data)

    def text(self, value: str) -> None:
        self.block(value.encode(errors="surrogatepass"))

    def array(self, values: np.ndarray) -> None:
        self.raw(values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes())


class Reader:
    """Reads what Writer wrote. `part` names the data in error messages."""

    def __init__(self, data: bytes | memoryview, part: str) -> None:
        self._data = memoryview(data)
        self._part = part
        self.position = 0

    @property
    def remaining(self) -> int:
        return len(self._data) - self.position

    @property
    def rest(self) -> memoryview:
        return self._data[self.position :]

    def error(self, fault: str) -> CorruptError:
        return CorruptError(f"damaged {self._part}: {fault}")

    def check(self, condition: object, fault: str) -> None:
        if not condition:
            raise self.error(fault)

    def raw(self, size: int) -> memoryview:
        data = self._data[self.position : self.position + size]
        if len(data) != size:
            raise self.error("a field runs past its end")
        self.position += size
        return data

    def fixed(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack("<" + layout, self.raw(struct.calcsize("<" + layout)))

    def uint(self, limit: int = 2**70, name: str = "a number") -> int:
        value = shift = 0
        for byte in self._data[self.position : self.position + 10]:
            value |= (byte & 127) << shift
            shift += 7
            if byte < 128:
                if value > limit:
                    raise self.error(f"{name} is {value}, over its limit of {limit}")
                self.position += shift // 7
                return value
        raise self.error("a field runs past its end")

    def sint(self) -> int:
        value = self.uint()
        return value >> 1 if value % 2 == 0 else -(value + 1 >> 1)

    def int64(self) -> int:
        value = self.sint()
        self.check(-(2**63) <= value < 2**63, "a value is outside 64 bits")
        return value

    def block(self) -> memoryview:
        return self.raw(self.uint())

    def text(self) -> str:
        try:
            return str(self.block(), errors="surrogatepass")
        except UnicodeDecodeError:
            raise self.error("a name is not UTF-8") from None

    def array(self, dtype: DTypeLike, count: int) -> np.ndarray:
        stored = np.dtype(dtype).newbyteorder("<")
        return np.frombuffer(self.raw(count * stored.itemsize), stored).astype(dtype)
