"""libsgpc through ctypes. SGPC_PREFIX names the folder that it is installed in, with the example in its `bin`."""

import ctypes as c
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sgpc
from sgpc.models import store

TYPES = [None, *map(np.dtype, ("u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "?"))]
OK, CORRUPT, FORMAT, LIMIT, MODEL, ARGUMENT, CUT_OFF = range(7)
ALL_CHUNKS = c.c_size_t(-1)


def struct(**fields):
    return type("Struct", (c.Structure,), {"_fields_": list(fields.items())})


Field = struct(
    name=c.c_char_p, type=c.c_int, data=c.c_void_p, stride=c.c_ssize_t, width=c.c_size_t, tolerance=c.c_double
)
Cloud = struct(
    count=c.c_size_t,
    **dict.fromkeys(("x", "y", "z", "labels"), Field),
    attributes=c.POINTER(Field),
    attribute_count=c.c_size_t,
    schema=c.c_char_p,
    classes=c.c_void_p,
    class_count=c.c_size_t,
    columns=c.c_size_t,
    grid=c.POINTER(c.c_double),
    unit=c.c_int,
    stamp=c.POINTER(c.c_int64),
    pose=c.POINTER(c.c_double),
)
ClassTolerance = struct(id=c.c_int64, distance=c.c_double)
Options = struct(
    method=c.c_int,
    **dict.fromkeys(("fast", "merge", "graph"), c.c_bool),
    threads=c.c_int,
    tolerance=c.c_double,
    axes=c.POINTER(c.c_double),
    by_class=c.POINTER(ClassTolerance),
    by_class_count=c.c_size_t,
    by_layer=c.POINTER(ClassTolerance),
    by_layer_count=c.c_size_t,
)


def doubles(values):
    return None if values is None else (c.c_double * np.size(values))(*np.ravel(values))


def field(values, name=""):
    width = values.shape[1] if values.ndim == 2 else 0
    return Field(name.encode(), TYPES.index(values.dtype, 1), values.ctypes.data, values.strides[0], width)


def described(cloud):
    attributes = [field(values, name) for name, values in cloud.attributes.items()]
    return Cloud(
        len(cloud),
        *map(field, cloud.points.T),
        Field() if cloud.labels is None else field(cloud.labels),
        (Field * len(attributes))(*attributes),
        len(attributes),
        schema=cloud.schema and cloud.schema.encode(),
        columns=cloud.shape[1] if cloud.shape else 0,
        grid=doubles(cloud.grid),
        unit=[None, "m", "ft", "us-ft", "deg"].index(cloud.unit),
        stamp=None if cloud.stamp is None else c.pointer(c.c_int64(cloud.stamp)),
        pose=doubles(cloud.pose),
    )


class Library:
    def __init__(self, prefix):
        self.calls = calls = c.CDLL(str(next(prefix.rglob("libsgpc.so"))))
        calls.sgpc_encoder_create.restype = calls.sgpc_decoder_create.restype = c.c_void_p
        calls.sgpc_encoder_message.restype = calls.sgpc_decoder_message.restype = c.c_char_p
        calls.sgpc_default_options.restype = Options
        self.encoder, self.decoder = c.c_void_p(calls.sgpc_encoder_create()), c.c_void_p(calls.sgpc_decoder_create())

    def encode(self, cloud, **changes):
        """The file, or else the status and the message."""
        options, file, size = self.calls.sgpc_default_options(), c.c_void_p(), c.c_size_t()
        for name, value in changes.items():
            setattr(options, name, value)
        status = self.calls.sgpc_encode(self.encoder, c.byref(cloud), c.byref(options), c.byref(file), c.byref(size))
        return (
            (status, self.calls.sgpc_encoder_message(self.encoder).decode())
            if status
            else c.string_at(file, size.value)
        )

    def decode(self, data, cloud, chunk=ALL_CHUNKS):
        """Fills in the cloud, and returns the status."""
        ids = None if cloud.node_ids is None else c.c_void_p(cloud.node_ids.ctypes.data)
        status = self.calls.sgpc_open(self.decoder, data, c.c_size_t(len(data)), None)
        return status or self.calls.sgpc_decode(self.decoder, c.c_size_t(0), chunk, c.byref(described(cloud)), ids, 2)


@pytest.fixture(scope="module")
def prefix():
    if not os.environ.get("SGPC_PREFIX"):
        pytest.skip("set SGPC_PREFIX to where libsgpc is installed, as .ci/native does")
    return Path(os.environ["SGPC_PREFIX"])


@pytest.fixture
def library(prefix):
    library = Library(prefix)
    yield library
    library.calls.sgpc_encoder_destroy(library.encoder)
    library.calls.sgpc_decoder_destroy(library.decoder)


@pytest.fixture(scope="module")
def scan():
    cloud = sgpc.simulate(seed=3, sensor="vlp16")
    normals = np.random.default_rng(0).normal(size=(len(cloud), 3)).astype(np.float32)
    return replace(cloud, attributes={**cloud.attributes, "normal": normals}, stamp=-7, pose=np.eye(4), source=None)


def emptied(cloud):
    attributes = {name: np.zeros_like(values) for name, values in cloud.attributes.items()}
    labels, node_ids = np.zeros_like(cloud.labels), np.zeros(len(cloud), np.int32)
    return replace(cloud, points=np.zeros_like(cloud.points), labels=labels, attributes=attributes, node_ids=node_ids)


@pytest.mark.parametrize(
    ("in_c", "in_python"),
    [
        ({}, {}),
        ({"tolerance": 0, "graph": False}, {"tolerance": 0, "graph": False}),
        ({"fast": True, "threads": 3}, {"method": sgpc.Ordered(fast=True)}),
        ({"method": 1, "tolerance": 0.1}, {"method": "octree", "tolerance": 0.1}),
        ({"method": 1, "merge": False}, {"method": sgpc.Octree(merge=False)}),
        ({"axes": doubles([0.1, 0.1, 0.01])}, {"tolerance": sgpc.Tolerance(axes=(0.1, 0.1, 0.01))}),
        (
            {"tolerance": 0.1, "by_class": c.pointer(ClassTolerance(10, 0.01)), "by_class_count": 1}
            | {"by_layer": c.pointer(ClassTolerance(1, 0.05)), "by_layer_count": 1},
            {"tolerance": sgpc.Tolerance(0.1, classes={"car": 0.01}, layers={"terrain": 0.05})},
        ),
    ],
)
def test_c_and_python_give_the_same_bytes(library, scan, in_c, in_python):
    assert library.encode(described(scan), **in_c) == sgpc.encode(scan, **in_python)


def test_so_they_do_for_a_survey_an_image_and_nothing(library, scan):
    grid = sgpc.Grid((0.01,) * 3, (5e5, 5e6, 0.0))
    survey = replace(scan, points=np.rint(scan.points * 100.0) * 0.01 + grid.offset, grid=grid, unit="ft")
    for cloud in (survey, replace(scan[:1600], shape=(16, 100)), scan[:0]):
        assert library.encode(described(cloud)) == sgpc.encode(cloud)


def test_a_model_of_the_users_goes_inside_or_is_passed(library, scan, tmp_path):
    path, cloud = tmp_path / "own.safetensors", scan[:500]
    store.save(path, "codec", store.load("default", "codec").tensors, remark="own")
    weights = path.read_bytes()
    for embed in (False, True):
        assert library.calls.sgpc_encoder_set_model(library.encoder, weights, c.c_size_t(len(weights)), embed) == OK
        data = library.encode(described(cloud))
        assert data == sgpc.encode(cloud, method=sgpc.Ordered(model=path), embed_model=embed)
        assert library.decode(data, emptied(cloud)) == (OK if embed else MODEL)
    assert library.calls.sgpc_decoder_add_model(library.decoder, weights, c.c_size_t(len(weights))) == OK
    assert library.decode(sgpc.encode(cloud, method=sgpc.Ordered(model=path), embed_model=False), emptied(cloud)) == OK


def test_chosen_fields_of_a_frame_or_a_chunk_are_those_of_python(library, scan, monkeypatch):
    monkeypatch.setattr("sgpc.limits.CHUNK_POINTS", len(scan) // 3 + 1)
    data = sgpc.encode(scan)
    whole = sgpc.decode(data, attributes=["normal"])
    for chunk, expected in ((ALL_CHUNKS, whole), (c.c_size_t(2), whole[len(scan) * 2 // 3 :])):
        cloud = emptied(expected)
        assert library.decode(data, cloud, chunk) == OK
        assert np.array_equal(cloud.points, expected.points) and np.array_equal(cloud.node_ids, expected.node_ids)
        assert np.array_equal(cloud.attributes["normal"], expected.attributes["normal"])
    unlabelled = replace(emptied(whole), labels=None)
    assert library.decode(data, unlabelled) == OK and np.array_equal(unlabelled.node_ids, whole.node_ids)


@pytest.mark.parametrize(
    ("to_cloud", "options", "status", "message"),
    [
        ({"x": Field(type=10)}, {}, ARGUMENT, "x has no data"),
        ({"labels": Field(type=99)}, {}, ARGUMENT, "no known type"),
        ({"schema": b"dragons"}, {}, ARGUMENT, "unknown schema"),
        ({"columns": 7}, {}, ARGUMENT, "whole rows"),
        ({"attributes": None}, {}, ARGUMENT, "null"),
        ({"count": 2**40}, {}, LIMIT, "over the limit"),
        ({"unit": 4}, {"tolerance": 0.1}, ARGUMENT, "degrees"),
        ({}, {"tolerance": np.nan}, ARGUMENT, "finite"),
        ({}, {"method": 2}, ARGUMENT, "method"),
        ({}, {"threads": 0}, ARGUMENT, "threads"),
    ],
)
def test_a_wrong_call_gives_a_status_and_a_message(library, scan, to_cloud, options, status, message):
    cloud = described(scan[:100])
    for name, value in to_cloud.items():
        setattr(cloud, name, value)
    found = library.encode(cloud, **options)
    assert found[0] == status and message in found[1]


def test_a_wrong_file_or_target_gives_a_status(library, scan):
    data, cloud = sgpc.encode(scan[:100]), emptied(scan[:100])
    assert library.decode(data[:-1], cloud) == CUT_OFF
    assert library.decode(data[:99] + bytes([data[99] ^ 1]) + data[100:], cloud) == CORRUPT
    assert library.decode(b"LASF" * 9, cloud) == FORMAT
    narrow, other = replace(cloud, points=cloud.points.astype(np.float16)), {"other": cloud.labels}
    for wrong in (cloud[:99], narrow, replace(cloud, attributes=other)):
        assert library.decode(data, wrong) == ARGUMENT
    assert library.decode(data, cloud, c.c_size_t(1)) == ARGUMENT and library.decode(data, cloud) == OK


def test_a_name_that_is_no_c_string_is_not_taken_for_another(library):
    data = sgpc.encode(np.ones((3, 3)), attributes={"a": [1, 2, 3], "a\0b": [4, 5, 6]})
    assert library.calls.sgpc_open(library.decoder, data, c.c_size_t(len(data)), None) == OK
    assert library.calls.sgpc_inspect(library.decoder, c.c_size_t(0), c.byref(c.c_void_p())) == FORMAT


def test_the_example_writes_what_python_writes(prefix, scan, tmp_path):
    intensity = scan.attributes["intensity"].astype(np.float32)
    np.column_stack([scan.points, intensity]).tofile(tmp_path / "scan.bin")
    subprocess.run([prefix / "bin" / "point_cloud2", "scan.bin", "scan.sgpc"], cwd=tmp_path, check=True)
    expected = sgpc.encode(scan.points, attributes={"intensity": intensity}, tolerance=0.005)
    assert (tmp_path / "scan.sgpc").read_bytes() == expected
