"""The `.db3` files of ROS 2. rosbags ignores their write-ahead log and fails on `#`, `?` and `%` in paths."""

import os
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sgpc.errors import FormatError
from sgpc.extras import require
from sgpc.io.places import Place, Url, as_path
from sgpc.ros.storage.records import (
    QOS,
    TYPE_HASH,
    Channel,
    Contents,
    Header,
    Message,
    Metadata,
    Record,
    no_room,
    pairs,
    plain_message,
)

SIGNATURE = b"SQLite format 3"
REPAIR = "sqlite3's `.recover` and then `ros2 bag reindex` save what is whole"
LOGS = ("-wal", "-journal")  # These end the names of the files that hold a killed recorder's last writes.
SIDE_FILES = (*LOGS, "-shm")
TABLES = {"schema", "metadata", "topics", "message_definitions", "messages"}
METADATA_NAME, METADATA_KEY = "rosbag2", "serialized_metadata"  # As ROS 2 puts the table `metadata` into MCAP.
WITHOUT_LOCKS = "win32-none" if os.name == "nt" else "unix-none"


def side_files(place: Any) -> list[Any]:
    """Those that lie beside a path or a URL."""
    names = [place.name + end for end in SIDE_FILES] if place.suffix.lower() == ".db3" else []
    return [place.with_name(name) for name in names if place.with_name(name).is_file()]


def read_contents(place: Place) -> Contents:
    with _opened(place) as database:
        stated = dict(database.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id").fetchall())
        counts = Counter[Channel]()
        for number, channel in _channels(database).items():
            counts[channel] += stated.get(number, 0)
        distro = next((row["ros_distro"] for row in _rows(database, "schema")), "")
        return Contents(Header("ros2", distro), counts)


def read_records(place: Place) -> Iterator[Record]:
    with _opened(place) as database:
        if others := sorted(_tables(database) - TABLES):
            raise FormatError(f"it has a table that ROS 2 does not write, and that would be lost: {others[0]}")
        for row in _rows(database, "metadata"):
            yield Metadata(METADATA_NAME, pairs({METADATA_KEY: row["metadata"]}))
        yield from _messages(database, _channels(database), "ORDER BY id")


def read_topic(place: Place, topic: str) -> Iterator[Message]:
    with _opened(place) as database:
        channels = _channels(database)
        numbers = ", ".join(f"{number:d}" for number, channel in channels.items() if channel.topic == topic)
        yield from _messages(database, channels, f"WHERE topic_id IN ({numbers}) ORDER BY timestamp, id")


def write(path: Path, header: Header, channels: Iterable[Channel], records: Iterable[Record]) -> None:
    ids: dict[Channel, int] = {}

    def id_of(channel: Channel) -> int:
        if channel not in ids:
            ids[channel] = len(ids) + 1
            _add_channel(database, ids[channel], channel)
        return ids[channel]

    try:
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA journal_mode = OFF")  # The file comes into view only when it is whole.
            database.executescript(require("rosbags.rosbag2.storage_sqlite3", "ros").Sqlite3Writer.SQLITE_SCHEMA)
            database.execute("UPDATE schema SET ros_distro = ?", (header.distro,))
            for channel in channels:
                id_of(channel)
            for record in records:
                values = dict(record.values) if isinstance(record, Metadata) and record.name == METADATA_NAME else {}
                if METADATA_KEY in values:
                    _add_metadata(database, values[METADATA_KEY])
                else:
                    message = plain_message(record, ".db3")
                    row = (id_of(message.channel), message.log_time, message.data)
                    database.execute("INSERT INTO messages (topic_id, timestamp, data) VALUES (?, ?, ?)", row)
            database.commit()
    except sqlite3.OperationalError as error:
        raise OSError(f"cannot write {path.name}; the disk may be full ({error})") from None


@contextmanager
def _opened(place: Place) -> Iterator[sqlite3.Connection]:
    """Nothing is written to the file or beside it, so it may lie on a read-only disk."""
    if isinstance(place, Url) and (place.parent / (place.name + LOGS[0])).exists():
        raise FormatError(f"some of its messages are in {place.name}{LOGS[0]}; download both files")
    with as_path(place) as given:
        path = given.resolve()
        has_log = any(log.is_file() and log.stat().st_size for log in (Path(f"{path}{end}") for end in LOGS))
        options = f"mode=ro&vfs={WITHOUT_LOCKS}" if has_log else "immutable=1"
        # A generator may be resumed or closed on another thread.
        with closing(sqlite3.connect(f"{path.as_uri()}?{options}", uri=True, check_same_thread=False)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")  # The log's index stays in memory, not in a file.
            yield database


def _tables(database: sqlite3.Connection) -> set[str]:
    names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name for (name,) in names if not name.startswith("sqlite_")}


def _rows(database: sqlite3.Connection, table: str) -> list[dict[str, Any]]:
    """Older releases of ROS 2 write fewer tables and columns."""
    if table not in _tables(database):
        return []
    cursor = database.execute(f"SELECT * FROM {table} ORDER BY rowid")
    return [dict(zip((column[0] for column in cursor.description), row, strict=True)) for row in cursor]


def _channels(database: sqlite3.Connection) -> dict[int, Channel]:
    definitions = {
        row["topic_type"]: (row["encoded_message_definition"].encode(), row["encoding"])
        for row in _rows(database, "message_definitions")
    }
    channels = {}
    for row in _rows(database, "topics"):
        definition, encoding = definitions.get(row["type"], (b"", ""))
        metadata = pairs({QOS: str(row.get(QOS) or ""), TYPE_HASH: str(row.get("type_description_hash") or "")})
        topic, name = str(row["name"]), str(row["type"])
        channels[row["id"]] = Channel(topic, name, str(row["serialization_format"]), definition, encoding, metadata)
    return channels


def _messages(database: sqlite3.Connection, channels: dict[int, Channel], clause: str) -> Iterator[Message]:
    for number, time, data in database.execute(
        f"SELECT topic_id, timestamp, CAST(data AS BLOB) FROM messages {clause}"
    ):
        yield Message(channels[number], data or b"", int(time))


def _add_channel(database: sqlite3.Connection, number: int, channel: Channel) -> None:
    metadata = dict(channel.metadata)
    qos, type_hash = metadata.pop(QOS, ""), metadata.pop(TYPE_HASH, "")
    if channel.ros_version != 2 or any(metadata.values()):
        raise no_room(".db3", f"{channel.topic}, which is not a plain topic of ROS 2")
    row = (number, channel.topic, channel.type, channel.encoding, qos, type_hash)
    database.execute("INSERT INTO topics VALUES (?, ?, ?, ?, ?, ?)", row)
    is_known = database.execute("SELECT 1 FROM message_definitions WHERE topic_type = ?", (channel.type,)).fetchone()
    if channel.definition_encoding and not is_known:
        definition = (channel.type, channel.definition_encoding, channel.definition.decode(), type_hash)
        database.execute("INSERT INTO message_definitions VALUES (NULL, ?, ?, ?, ?)", definition)


def _add_metadata(database: sqlite3.Connection, text: str) -> None:
    version = re.search(r"^version: (\d{1,9})$", text, re.MULTILINE)
    database.execute("INSERT INTO metadata VALUES (NULL, ?, ?)", (int(version[1]) if version else 0, text))
