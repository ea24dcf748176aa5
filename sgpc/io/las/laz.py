"""LAZ point data, through lazrs, which trusts the sizes in a file and so has them checked first."""

import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import accumulate, compress
from typing import Any, BinaryIO

import lazrs
import numpy as np

from sgpc import limits
from sgpc.errors import FormatError
from sgpc.io import process
from sgpc.io.las.header import LASZIP, Header, Record
from sgpc.io.las.layout import standard_layout
from sgpc.io.places import read_array

BATCH_BYTES = 1 << 25  # Of records handed to lazrs at a time: enough chunks to keep 16 cores busy.
CHUNK_SIZE = 12  # Where the LASzip record has the points of a chunk.
ITEMS = 34  # Where the LASzip record starts its list of items: type, size and version.
POINTWISE = 1  # The oldest kind of compressor, which has no chunks.
LAYERS = {10: 9, 11: 1, 12: 2, 13: 1}  # By type of item; extra bytes have one each.
MAX_POINTS_PER_BYTE = 10_000  # Several times what identical points reach.
MAX_RECORD = 1 << 13  # Bytes. lazrs sets several kilobytes aside for each.
MAX_PARALLEL_CHUNK = 1 << 27  # Bytes. The parallel decoder sets a whole chunk aside.


def _can_use_threads() -> bool:
    """lazrs's thread pool hangs in a forked child, also if it was laspy that used it in the parent."""
    return not process.is_forked()


@contextmanager
def _explained(count: int) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if not isinstance(error, lazrs.LazrsError) and type(error).__name__ != "PanicException":
            raise
        raise FormatError(f"its header says {count} points, but it holds fewer or is damaged ({error})") from None


class Points:
    """The compressed points of a file whose header has just been read."""

    def __init__(self, file: BinaryIO, header: Header) -> None:
        self._vlr = next((record.data for record in header.vlrs if record.key == LASZIP), b"")
        self._start, self._count, self._size = header["points_start"], header.count, header["record_size"]
        if not self._vlr:
            raise FormatError("it is marked as compressed, but has no LASzip record")
        limits.check(self._size, MAX_RECORD, "bytes of a LAZ record")
        if self._count > MAX_POINTS_PER_BYTE * file.seek(0, os.SEEK_END):
            raise FormatError(f"its header says {self._count} points, but it holds far fewer")
        point_format = header["format"] & 0x3F
        self._is_layered, is_chunked = point_format >= 6, self._vlr[0] != POINTWISE
        if not is_chunked:  # LASzip 1.x left any value as the size of a chunk, and lazrs acts on it.
            self._vlr = self._vlr[:CHUNK_SIZE] + struct.pack("<I", 2**32 - 2) + self._vlr[CHUNK_SIZE + 4 :]
        with _explained(self._count):
            vlr = lazrs.LazVlr(self._vlr)
            extra_bytes = max(self._size - standard_layout(point_format).size, 0)
            is_usual = _items(self._vlr) == _items(_laszip_record(point_format, extra_bytes))
            if not is_usual or vlr.item_size() != self._size or (self._is_layered and not is_chunked):
                raise FormatError(f"its LASzip record is not one for format {point_format} with {self._size} bytes")
            self._chunks = self._read_chunk_table(file, vlr) if is_chunked else []
            if self._is_layered:
                self._check_layers(file)
            else:
                chunks = accumulate((size for _, size in self._chunks[:-1]), initial=self._start + 8 * is_chunked)
                _check_streams(file, (start + self._size for start in chunks if self._count))
            if is_chunked:
                self._check_count(file, vlr)

    def reader(self, file: BinaryIO) -> Any:
        """A function that fills an array with the next records."""
        largest = max((count for count, _ in self._chunks), default=0) * self._size
        parallel = len(self._chunks) > 1 and largest <= MAX_PARALLEL_CHUNK and _can_use_threads()
        file.seek(self._start)
        with _explained(self._count):
            decompressor = (lazrs.ParLasZipDecompressor if parallel else lazrs.LasZipDecompressor)(file, self._vlr)

        def fill(records: np.ndarray) -> None:
            with _explained(self._count):
                decompressor.decompress_many(records.reshape(-1))

        return fill

    def _read_chunk_table(self, file: BinaryIO, vlr: Any) -> list[tuple[int, int]]:
        """Points and bytes of each chunk."""
        file_size = file.seek(0, os.SEEK_END)
        table = _integer_at(file, self._start, 8)
        if table == -1:  # Written to a stream, so the position comes last.
            table = _integer_at(file, file_size - 8, 8)
        if not self._start + 8 <= table <= file_size - 8:
            if not self._count and file_size <= self._start + 8:
                return []
            raise FormatError(f"it is cut off or damaged: no chunk table follows its {self._count} points")
        if not 0 <= _integer_at(file, table + 4, 4) <= (table - self._start) // self._size + 1:
            raise FormatError("its chunk table is damaged")
        file.seek(self._start)
        chunks = lazrs.read_chunk_table(file, vlr)
        if sum(size for _, size in chunks) > table - self._start - 8:
            raise FormatError("its chunk table is damaged")
        return chunks if any(size >= self._size for _, size in chunks) else []

    def _check_count(self, file: BinaryIO, vlr: Any) -> None:
        held = sum(count for count, _ in self._chunks)
        if self._chunks and not vlr.uses_variable_size_chunks():  # The table does not count the last chunk's points.
            last_start = self._start + 8 + sum(size for _, size in self._chunks[:-1])
            before = held - vlr.chunk_size()
            if self._is_layered:  # A layered chunk has its count after the first record.
                held = before + _integer_at(file, last_start + self._size, 4)
            elif not before < self._count <= held:
                raise FormatError(f"its header says {self._count} points, but it holds {before + 1} to {held}")
            elif self._has_more(file, last_start, self._count - before):
                raise FormatError(f"its header says {self._count} points, but it holds more")
            else:
                held = self._count
        if held != self._count:
            raise FormatError(f"its header says {self._count} points, but it holds {held}")

    def _check_layers(self, file: BinaryIO) -> None:
        """A chunk is its first record, its count, the size of each layer, and the layers."""
        layers, start = sum(LAYERS.get(kind, size) for kind, size in _items(self._vlr)), self._start + 8
        for number, (count, size) in enumerate(self._chunks, 1):
            sizes = read_array(file, start + self._size + 4, "<u4", layers).tolist() if size else []
            stated = (head := self._size + 4 + 4 * layers) + sum(sizes)
            is_unread = not count and (not size or number == len(self._chunks))
            if size != stated and not is_unread:
                raise FormatError(f"chunk {number} of its compressed points is damaged")
            _check_streams(file, compress(accumulate(sizes, initial=start + head), sizes if count else ()))
            start += size

    def _has_more(self, file: BinaryIO, start: int, count: int) -> bool:
        """The last chunk's points use up its bytes, so decoding all of them from one byte less must fail."""
        if count * self._size > MAX_PARALLEL_CHUNK:
            return False
        file.seek(start)
        pointwise = bytes([POINTWISE]) + self._vlr[1:]
        try:
            decompressor = lazrs.LasZipDecompressor(BytesIO(file.read(self._chunks[-1][1])[:-1]), pointwise)
            decompressor.decompress_many(np.empty(count * self._size, np.uint8))
        except lazrs.LazrsError:
            return False
        return True


def write(file: BinaryIO, header: Header, blocks: Iterable[np.ndarray]) -> None:
    """The header, which gains the LASzip record, and the blocks of point records."""
    needs_check = header["format"] >= 9  # lazrs garbles the waveform fields of interleaved scanner channels.
    waiting, checksum, size = bytearray(), 0, 0
    with _compressing(file, header, False) as (compressor, record):
        for block in blocks:
            waiting += block.data
            checksum, size = zlib.crc32(block.data, checksum) if needs_check else 0, size + block.size
            if len(waiting) >= BATCH_BYTES:
                compressor.compress_many(waiting)
                waiting.clear()
        compressor.compress_many(waiting)
    if needs_check and size and _checksum(file, header, record, size) != checksum:
        raise FormatError("LAZ would change the waveform fields of these scanner channels; write .las")


def write_chunks(file: BinaryIO, header: Header, chunks: Iterable[np.ndarray]) -> list[int]:
    """As `write`, but each block is a chunk. Returns their bytes."""
    with _compressing(file, header, True) as (compressor, record):
        waiting, size = [], 0
        for chunk in chunks:
            waiting.append(chunk.tobytes())
            if (size := size + chunk.size) >= BATCH_BYTES:
                compressor.compress_chunks(waiting)
                waiting, size = [], 0
        compressor.compress_chunks(waiting)
    file.seek(header["points_start"])
    return [size for _, size in lazrs.read_chunk_table(file, lazrs.LazVlr(record))]


@contextmanager
def _compressing(file: BinaryIO, header: Header, has_own_chunks: bool) -> Iterator[tuple[Any, bytes]]:
    limits.check(header["record_size"], MAX_RECORD, "bytes of a LAZ record", "write .las")
    extra_bytes = header["record_size"] - standard_layout(header["format"]).size
    record = _laszip_record(header["format"], extra_bytes, has_own_chunks)
    header.remove(*LASZIP)
    header.vlrs.append(Record.new(LASZIP, record))
    file.write(header.to_bytes())
    compressor_type = lazrs.ParLasZipCompressor if _can_use_threads() else lazrs.LasZipCompressor
    try:
        compressor = compressor_type(file, lazrs.LazVlr(record))
        yield compressor, record
        compressor.done()
    except lazrs.LazrsError as error:  # lazrs hides the OSError behind its own.
        raise OSError(f"cannot write the compressed points; the disk may be full ({error})") from None


def _check_streams(file: BinaryIO, starts: Iterable[int]) -> None:
    """No arithmetic coder starts with 32 ones, which lie outside its range. lazrs panics on them."""
    if any(_integer_at(file, start, 4) == -1 and file.tell() == start + 4 for start in starts):
        raise FormatError("its compressed points are damaged")


def _laszip_record(point_format: int, extra_bytes: int, has_own_chunks: bool = False) -> bytes:
    record = bytes(lazrs.LazVlr.new_for_compression(point_format, extra_bytes, has_own_chunks).record_data())
    # lazrs marks the waveform item of formats 4 and 5 as version 2, which LASzip refuses. Its coding is version 1.
    return record[:ITEMS] + record[ITEMS:].replace(struct.pack("<3H", 9, 29, 2), struct.pack("<3H", 9, 29, 1))


def _items(record: bytes) -> list[list[int]]:
    """The type and size of each item of a LASzip record."""
    count = int.from_bytes(record[ITEMS - 2 : ITEMS], "little")
    return np.frombuffer(record, "<u2", 3 * count, ITEMS).reshape(-1, 3)[:, :2].tolist()


def _checksum(file: BinaryIO, header: Header, record: bytes, size: int) -> int:
    file.seek(header["points_start"])
    decompressor, checksum, step = lazrs.LasZipDecompressor(file, record), 0, header["record_size"] << 12
    for start in range(0, size, step):
        records = bytearray(min(step, size - start))
        decompressor.decompress_many(records)
        checksum = zlib.crc32(records, checksum)
    return checksum


def _integer_at(file: BinaryIO, position: int, size: int) -> int:
    file.seek(position)
    return int.from_bytes(file.read(size), "little", signed=True)
