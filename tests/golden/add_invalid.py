"""Adds the invalid golden files that are missing. Each is a golden file of format 1 with one fault.

python tests/golden/add_invalid.py
"""

import json
from pathlib import Path

from sgpc.container.binary import Reader, Writer, uint_bytes
from sgpc.container.records import Record, RecordReader, Type, as_file
from sgpc.container.storage import in_memory

FOLDER = Path(__file__).parent
ORDER, POINTS = 0, 1  # The parts of an `ordered` chunk. Those of `octree` are the points and the folding.


def golden(name):
    return (FOLDER / "version-1" / f"{name}.sgpc").read_bytes()


def records_of(name):
    reader = RecordReader(in_memory(golden(name)))
    records = [reader.load(entry) for entry in reader.walk() if entry.type not in (Type.END, Type.INDEX)]
    return [record._replace(body=bytes(record.body)) for record in records]


def edited(name, kind, **changes):
    """Each change is a function from the old `summary` or `body` of the records of this type to the new."""
    return as_file(
        record._replace(**{key: change(getattr(record, key)) for key, change in changes.items()})
        if record.type == kind
        else record
        for record in records_of(name)
    )


def with_part(name, index, change):
    def edit(body):
        reader, writer, parts = Reader(body, "chunk"), Writer(), []
        while reader.remaining:
            parts.append(bytes(reader.block()))
        parts[index] = change(parts[index])
        for part in parts:
            writer.block(part)
        return bytes(writer)

    return edited(name, Type.CHUNK, body=edit)


def with_count(name, count):
    return edited(name, Type.CHUNK, summary=lambda _: bytes(uint_bytes(2 * count + 1)))


def files():
    """Each is a name, a file, the error that it must raise, and words from the message."""
    small, damaged = "fast-integers", "CorruptError"
    data, (frame, graph, chunk) = golden(small), records_of(small)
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

    yield "header-too-long", edited(small, Type.FRAME, body=lambda body: body + b"\0"), damaged, "after its last"
    yield "unknown-number-type", edited(small, Type.FRAME, body=lambda b: b[:1] + b"\x0c" + b[2:]), damaged, "type"
    yield "graph-cut-off", edited(small, Type.GRAPH, body=lambda body: body[:-1]), damaged, "scene graph"
    yield "graph-of-256-classes", edited(small, Type.GRAPH, body=lambda b: b"\x80\4" + b[1:]), damaged, "classes"
    yield "bytes-after-the-last-part", edited(small, Type.CHUNK, body=lambda body: body + b"\0"), damaged, "last part"
    yield "chunk-over-the-limit", with_count(small, 2**21 + 1), "LimitError", "points in a chunk"
    yield "more-points-than-its-streams", with_count(small, 50_000), damaged, "ends early"

    yield "unknown-layout", with_part(small, ORDER, lambda _: b"\0\4"), damaged, "the layout"
    yield "tracks-repeat", with_part(small, ORDER, lambda _: b"\0\2\2\x0a\2\0"), damaged, "numbered once"
    yield "unknown-group-form", with_part(small, POINTS, lambda _: b"\3\4"), damaged, "a group's form"
    yield "scan-with-no-step", with_part(small, POINTS, lambda _: b"\3\2\0\0\0\0"), damaged, "range step"
    exact_field = b"\3\0\0\0\0"  # One group of exact coordinates with a step of 1. A column follows.
    yield "long-plain-column", with_part(small, POINTS, lambda _: exact_field + b"\x0a"), damaged, "plain"
    yield "network-with-no-model", with_part(small, POINTS, lambda _: exact_field + b"\3\0\0"), damaged, "needs a model"

    tree = "octree-integers"
    yield "refined-with-no-base", with_part(tree, 0, lambda part: b"\3" + part[1:]), damaged, "its form"
    yield "cells-of-no-size", with_part(tree, 0, lambda _: bytes(9)), damaged, "no size"
    yield "more-cells-than-points", with_count(tree, 5), damaged, "more cells"


def main():
    folder = FOLDER / "invalid"
    folder.mkdir(exist_ok=True)
    errors = {}
    for name, data, error, words in files():
        errors[name] = [error, words]
        if not (folder / f"{name}.sgpc").exists():
            (folder / f"{name}.sgpc").write_bytes(data)
    lines = ",\n".join(f" {json.dumps(name)}: {json.dumps(error)}" for name, error in errors.items())
    (folder / "errors.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
