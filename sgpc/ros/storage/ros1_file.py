"""The `.bag` files of ROS 1.

The reader of rosbags holds an index of every message in memory, and drops some fields of a connection. So a whole bag
is walked record by record, with that library's parsers.
"""

import io
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

from sgpc.errors import FormatError
from sgpc.extras import require
from sgpc.io.places import Place
from sgpc.ros.storage.records import (
    ENCODINGS,
    MD5,
    Channel,
    Contents,
    Header,
    Message,
    Record,
    as_bytes,
    as_text,
    no_room,
    pairs,
    plain_message,
)

SIGNATURE = b"#ROSBAG V2.0\n"
REPAIR = "`rosbag reindex` saves what is whole"
MESSAGE, CHUNK, CHUNK_INFO, CONNECTION = 2, 5, 6, 7  # The kinds of record.
END_OF_TIME = 2**32 * 10**9


def read_contents(place: Place) -> Contents:
    with place.open("rb") as file:
        channels, counts = _read_index(file)
        chunks = (fields for kind, fields, _ in _records(file) if kind == CHUNK)
        compression = next((fields.get_string("compression") for fields in chunks), "none")
    by_channel = Counter[Channel]()
    for number, channel in channels.items():
        by_channel[channel] += counts[number]
    return Contents(Header("ros1", compression=compression), by_channel)


def read_records(place: Place) -> Iterator[Record]:
    decompressors = require("rosbags.rosbag1.reader", "ros").decompressors
    with place.open("rb") as file:
        channels, _ = _read_index(file)
        for chunk, data in ((fields, data) for kind, fields, data in _records(file) if kind == CHUNK):
            for kind, fields, message in _records(io.BytesIO(decompressors[chunk.get_string("compression")](data))):
                if kind == MESSAGE:
                    yield Message(channels[fields.get_uint32("conn")], message, fields.get_time("time"))


def read_topic(place: Place, topic: str) -> Iterator[Message]:
    with place.open("rb") as file:
        channels, _ = _read_index(file)
    path = SimpleNamespace(exists=lambda: True, open=place.open)  # All that rosbags asks of a path.
    with require("rosbags.rosbag1", "ros").Reader(path) as reader:
        wanted = [connection for connection in reader.connections if channels[connection.id].topic == topic]
        for connection, time, data in reader.messages(wanted) if wanted else ():
            yield Message(channels[connection.id], data, time)


def write(path: Path, header: Header, channels: Iterable[Channel], records: Iterable[Record]) -> None:
    library = require("rosbags.rosbag1.writer", "ros")
    connections: dict[Channel, Any] = {}
    added: list[Channel] = []

    class Writer(library.Writer):  # type: ignore[name-defined]
        def write_connection(self, connection: Any, file: BinaryIO) -> None:
            channel = added[connection.id]
            number = struct.pack("<L", connection.id)
            library.Header(conn=number, topic=as_bytes(channel.topic)).write(file, CONNECTION)
            library.Header(_fields(channel)).write(file)

        def write_chunk(self, chunk: Any) -> None:
            super().write_chunk(chunk)
            # From here on only the number of messages is needed, and their index would fill the memory.
            chunk.connections = {number: range(len(index)) for number, index in chunk.connections.items()}

    def connection_of(channel: Channel) -> Any:
        if channel not in connections:
            if channel.ros_version != 1:
                raise no_room(".bag", f"{channel.topic}, whose messages are not those of ROS 1")
            added.append(channel)
            # `write_connection` uses none of these arguments, which only have to differ between channels.
            connections[channel] = writer.add_connection(str(len(added)), "", msgdef="", md5sum="*")
        return connections[channel]

    writer = Writer(path)
    if header.compression != "none":
        writer.set_compression(Writer.CompressionFormat[header.compression.upper()])
    if header.compression == "lz4":  # ROS 1 reads only such frames, which are not those that rosbags writes.
        compress = require("lz4.frame", "ros").compress
        writer.compressor = partial(compress, block_linked=False, content_checksum=True, store_size=False)
    with writer:
        for channel in channels:
            connection_of(channel)
        for record in records:
            message = plain_message(record, ".bag")
            if message.log_time >= END_OF_TIME:
                raise no_room(".bag", "times after 2106")
            writer.write(connection_of(message.channel), message.log_time, message.data)


def _records(file: BinaryIO) -> Iterator[tuple[int, Any, bytes]]:
    """The kind, the fields and the data of each record, from where the file stands to its end."""
    library = require("rosbags.rosbag1.reader", "ros")
    start, end = file.tell(), file.seek(0, io.SEEK_END)
    file.seek(start)
    while file.tell() < end:
        fields = library.Header.read(file)
        size = library.read_uint32(file)
        if size > end - file.tell():
            raise EOFError("a record is longer than the file")
        yield fields.get_uint8("op"), fields, file.read(size)


def _read_index(file: BinaryIO) -> tuple[dict[int, Channel], Counter[int]]:
    """The channel and the number of messages of each connection. The file then stands at its first chunk."""
    if file.read(len(SIGNATURE)) != SIGNATURE:
        raise ValueError("it does not start as a bag of version 2.0")
    _, header, _ = next(_records(file))
    first_chunk = file.tell()
    if header.get("encryptor"):
        raise FormatError("it is encrypted; `rosbag decrypt` gives a plain bag")
    if not file.seek(header.get_uint64("index_pos")):
        raise ValueError("it has no index")
    channels, counts, chunks = dict[int, Channel](), Counter[int](), 0
    for kind, fields, data in _records(file):
        if kind == CONNECTION:
            channels[fields.get_uint32("conn")] = _channel(as_text(fields["topic"]), data)
        elif kind == CHUNK_INFO:
            counts.update(dict(struct.iter_unpack("<LL", data)))
            chunks += 1
    if (len(channels), chunks) != (header.get_uint32("conn_count"), header.get_uint32("chunk_count")):
        raise ValueError("its index is not whole")
    file.seek(first_chunk)
    return channels, counts


def _channel(topic: str, data: bytes) -> Channel:
    fields = require("rosbags.rosbag1.reader", "ros").Header.read(io.BytesIO(struct.pack("<L", len(data)) + data))
    name, definition = as_text(fields.pop("type")), fields.pop("message_definition", b"")
    metadata = {key: as_text(value) for key, value in fields.items()}
    if metadata.get("topic") == topic:  # It differs if the topic was renamed while recording.
        del metadata["topic"]
    return Channel(topic, name, ENCODINGS[1], definition, "ros1msg", pairs(metadata))


def _fields(channel: Channel) -> dict[str, bytes]:
    texts = {"topic": channel.topic, "type": channel.type, MD5: "*", **dict(channel.metadata)}  # "*" matches any type.
    return {key: as_bytes(text) for key, text in texts.items()} | {"message_definition": channel.definition}
