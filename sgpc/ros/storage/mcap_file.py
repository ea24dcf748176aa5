"""MCAP files, of any profile. rosbags refuses that of ROS 1, so the mcap library handles these."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sgpc.extras import require
from sgpc.io.places import Place
from sgpc.ros.storage.records import Attachment, Channel, Contents, Header, Message, Metadata, Record, pairs

SIGNATURE = b"\x89MCAP"
REPAIR = "`mcap recover` saves what is whole"


def read_contents(place: Place) -> Contents:
    with place.open("rb") as file:
        reader = _reader(file)
        header, summary = Header(reader.get_header().profile), reader.get_summary()
    counts = Counter[Channel]()
    if _is_complete(summary):
        for number, channel in summary.channels.items():
            count = summary.statistics.channel_message_counts.get(number, 0)
            counts[_channel(channel, summary.schemas.get(channel.schema_id))] += count
    else:
        for record in _walk(place):
            if isinstance(record, Channel):
                counts[record] += 0
            elif isinstance(record, Message):
                counts[record.channel] += 1
    return Contents(header, counts)


def read_records(place: Place) -> Iterator[Record]:
    return (record for record in _walk(place) if not isinstance(record, Channel))


def read_topic(place: Place, topic: str) -> Iterator[Message]:
    with place.open("rb") as file:
        reader = _reader(file)
        summary = reader.get_summary()
        if _is_complete(summary) and summary.chunk_indexes:  # Else the library would hold every message in memory.
            for schema, channel, message in reader.iter_messages([topic]):
                yield _message(_channel(channel, schema), message)
            return
    yield from (record for record in _walk(place) if isinstance(record, Message) and record.channel.topic == topic)


def write(path: Path, header: Header, channels: Iterable[Channel], records: Iterable[Record]) -> None:
    schema_ids: dict[tuple[str, str, bytes], int] = {("", "", b""): 0}  # 0 stands for no schema.
    channel_ids: dict[Channel, int] = {}

    def id_of(channel: Channel) -> int:
        if channel not in channel_ids:
            schema = (channel.type, channel.definition_encoding, channel.definition)
            if schema not in schema_ids:
                schema_ids[schema] = writer.register_schema(*schema)
            metadata = dict(channel.metadata)
            channel_ids[channel] = writer.register_channel(
                channel.topic, channel.encoding, schema_ids[schema], metadata
            )
        return channel_ids[channel]

    with path.open("wb") as file:
        writer = require("mcap.writer", "ros").Writer(file)
        writer.start(profile=header.profile)
        for channel in channels:
            id_of(channel)
        for record in records:
            if isinstance(record, Attachment):
                writer.add_attachment(*record)
            elif isinstance(record, Metadata):
                writer.add_metadata(record.name, dict(record.values))
            else:
                publish_time = record.log_time - record.publish_delay
                writer.add_message(id_of(record.channel), record.log_time, record.data, publish_time, record.sequence)
        writer.finish()


def _reader(file: Any) -> Any:
    return require("mcap.reader", "ros").SeekingReader(file, validate_crcs=True)


def _is_complete(summary: Any) -> bool:
    """Each part of a summary is optional."""
    if not (summary and summary.statistics and summary.channels):
        return False
    counts = summary.statistics.channel_message_counts
    has_schemas = all(channel.schema_id in (0, *summary.schemas) for channel in summary.channels.values())
    return (
        has_schemas
        and set(counts) <= set(summary.channels)
        and sum(counts.values()) == summary.statistics.message_count
    )


def _walk(place: Place) -> Iterator[Record | Channel]:
    """In the file's order, one chunk at a time."""
    library = require("mcap.records", "ros")
    schemas: dict[int, Any] = {0: None}
    channels: dict[int, Channel] = {}
    with place.open("rb") as file:
        for record in require("mcap.stream_reader", "ros").StreamReader(file, validate_crcs=True).records:
            if isinstance(record, library.Message):
                yield _message(channels[record.channel_id], record)
            elif isinstance(record, library.Schema):
                schemas[record.id] = record
            elif isinstance(record, library.Channel):
                channels[record.id] = _channel(record, schemas[record.schema_id])
                yield channels[record.id]
            elif isinstance(record, library.Attachment):
                yield Attachment(record.create_time, record.log_time, record.name, record.media_type, record.data)
            elif isinstance(record, library.Metadata):
                yield Metadata(record.name, pairs(record.metadata))


def _channel(channel: Any, schema: Any) -> Channel:
    name, definition, encoding = (schema.name, schema.data, schema.encoding) if schema else ("", b"", "")
    return Channel(channel.topic, name, channel.message_encoding, definition, encoding, pairs(channel.metadata))


def _message(channel: Channel, message: Any) -> Message:
    delay = message.log_time - message.publish_time
    return Message(channel, message.data, message.log_time, delay, message.sequence)
