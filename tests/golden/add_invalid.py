"""Adds the invalid golden files of the current format that are missing. Each is a golden file with one fault.

python tests/golden/add_invalid.py
"""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

import sgpc
from sgpc.container.binary import Reader, Writer, uint_bytes
from sgpc.container.records import VERSION, Record, RecordReader, Type, as_file
from sgpc.container.storage import in_memory
from sgpc.frames.header import read_header

FOLDER = Path(__file__).parent / f"version-{VERSION}"
SEARCHED_BYTES = 12  # At the start of each part of a chunk, where its form and settings are.
WRONG_BYTES = (0x00, 0x05, 0x7F, 0xFF)
LARGEST_SEARCHED = 6000  # Bytes of a file.


def records_of(data):
    reader = RecordReader(in_memory(data))
    records = [reader.load(entry) for entry in reader.walk() if entry.type not in (Type.END, Type.INDEX)]
    return [record._replace(body=bytes(record.body)) for record in records]


def edited(data, kind, **changes):
    """Each change is a function from the old `summary` or `body` of the records of this type to the new."""
    return as_file(
        record._replace(**{key: change(getattr(record, key)) for key, change in changes.items()})
        if record.type == kind
        else record
        for record in records_of(data)
    )


def with_count(data, count):
    return edited(data, Type.CHUNK, summary=lambda _: bytes(uint_bytes(2 * count + 1)))


def with_point_type(name, dtype):
    frame, *others = records_of((FOLDER / f"{name}.sgpc").read_bytes())
    header = read_header(frame)
    return as_file([replace(header, blank=replace(header.blank, points=np.empty((0, 3), dtype))).record(), *others])


def container_faults():
    """Each is a name, a file, the error that it must raise, and words from the message."""
    data, damaged = (FOLDER / "fast-integers.sgpc").read_bytes(), "CorruptError"
    frame, graph, chunk = records_of(data)
    yield "not-sgpc", b"LASF" + data[4:], "FormatError", "not a .sgpc file"
    yield "version-255", data[:4] + b"\xff" + data[5:], "FormatError", "255"
    yield "flipped-bit", data[:99] + bytes([data[99] ^ 1]) + data[100:], damaged, "checksum"
    yield "cut-off", data[:200], damaged, "cut off"
    yield "bytes-after-the-end", data + b"\7\0\0", damaged, "cut off"
    yield "record-missing", data.replace(bytes(graph), b""), damaged, "missing"
    yield "unknown-record", as_file([frame, Record(0x7F, b"", b""), graph, chunk]), "FormatError", "newer"
    yield "chunk-before-its-frame", as_file([chunk, frame, graph, chunk]), damaged, "out of place"
    model = Record(Type.MODEL, bytes(8), b"\0\0")
    yield "model-inside-a-frame", as_file([frame, model, graph, chunk]), damaged, "out of place"
    yield "header-too-long", edited(data, Type.FRAME, body=lambda body: body + b"\0"), damaged, "after its last"
    yield "graph-cut-off", edited(data, Type.GRAPH, body=lambda body: body[:-1]), damaged, "scene graph"
    yield "bytes-after-the-last-part", edited(data, Type.CHUNK, body=lambda body: body + b"\0"), damaged, "last part"
    yield "chunk-over-the-limit", with_count(data, 2**21 + 1), "LimitError", "points in a chunk"
    yield "image-of-integers", with_point_type("ordered-image-bare", np.int32), damaged, "image"
    yield "scan-of-64-bit-integers", with_point_type("ordered-scan-integers", np.int64), damaged, "must be paths"


def changed_chunks(body):
    """The chunk with one part cut short or made longer, or with one of that part's first bytes replaced."""
    reader, parts = Reader(body, "chunk"), []
    while reader.remaining:
        parts.append(bytes(reader.block()))
    for index, part in enumerate(parts):
        changes = [part[: len(part) // 2], part + b"\1"]
        for at in range(min(len(part), SEARCHED_BYTES)):
            changes += [part[:at] + bytes([byte]) + part[at + 1 :] for byte in WRONG_BYTES]
        for change in changes:
            writer = Writer()
            for block in (*parts[:index], change, *parts[index + 1 :]):
                writer.block(block)
            yield bytes(writer)


def stream_faults():
    """The same, for each distinct refusal that a small change to a chunk brings about, from the smallest file."""
    paths = sorted(FOLDER.glob("*.sgpc"), key=lambda path: (path.stat().st_size, path.name))
    found = set()
    for path in paths:
        data = path.read_bytes()
        if len(data) > LARGEST_SEARCHED or not path.name.startswith(("ordered", "octree")) or "base" in path.name:
            continue
        *others, chunk = records_of(data)
        for body in changed_chunks(chunk.body):
            changed = as_file([*others, chunk._replace(body=body)])
            try:
                sgpc.decode(changed)
            except sgpc.CorruptError as error:
                words, *excess = re.split(r" is \d+, over its limit", str(error).rpartition(": ")[2])
                name = re.sub(r"\W+", "-", words.lower().replace("'", "")) + "-is-too-large" * len(excess)
                if name not in found:
                    found.add(name)
                    yield name, changed, "CorruptError", re.escape(words).replace("\\ ", " ")


def main():
    folder = FOLDER / "invalid"
    folder.mkdir(exist_ok=True)
    index = folder / "errors.json"
    errors = json.loads(index.read_text()) if index.exists() else {}
    for name, data, error, words in (*container_faults(), *stream_faults()):
        if name not in errors:
            errors[name] = [error, words]
            (folder / f"{name}.sgpc").write_bytes(data)
    lines = ",\n".join(f" {json.dumps(name)}: {json.dumps(error)}" for name, error in errors.items())
    index.write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
