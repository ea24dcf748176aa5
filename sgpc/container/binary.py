"""The format's `uint`, `sint` and `block` fields, for the one method that Python codes: `latent`."""

from typing import SupportsInt

from sgpc.errors import CorruptError

LONGEST_UINT = 10  # Bytes.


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

    def uint(self, *values: SupportsInt) -> None:
        for value in values:
            self._data += uint_bytes(int(value))

    def sint(self, *values: SupportsInt) -> None:
        """0, -1, 1, -2 ... as the uints 0, 1, 2, 3 ..."""
        self.uint(*(2 * value if value >= 0 else -2 * value - 1 for value in map(int, values)))

    def block(self, data: bytes) -> None:
        self.uint(len(data))
        self.raw(data)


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

    def uint(self, limit: int = 128**LONGEST_UINT, name: str = "a number") -> int:
        value = shift = 0
        for byte in self._data[self.position : self.position + LONGEST_UINT]:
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

    def block(self) -> memoryview:
        return self.raw(self.uint())
