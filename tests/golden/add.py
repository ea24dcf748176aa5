"""Adds the golden files that are missing, from simulated scans. It never changes one that exists.

python tests/golden/add.py
"""

import io
import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from contents import contents
from scipy.spatial.transform import Rotation

import sgpc
from sgpc.container.records import VERSION
from sgpc.models import store
from sgpc.schema import BUILT_IN
from sgpc.simulator import SENSORS, survey

FOLDER = Path(__file__).parent / f"version-{VERSION}"
ORDERED = {"ordered": sgpc.Ordered(), "fast": sgpc.Ordered(fast=True)}
OCTREE = {"octree": sgpc.Octree(), "unmerged": sgpc.Octree(merge=False)}
NUMBER_TYPES = ("u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8")


def random():
    return np.random.default_rng(0)


def scan(sensor="vlp16", columns=200, **changes):
    return sgpc.simulate(1, sensor=replace(SENSORS[sensor], columns=columns, **changes))


def bare(cloud):
    return cloud.without(*cloud.attributes)


def tile(density=0.2):
    """A survey with the fields of a LAS file, in the order in which it was shot."""
    cloud, grid = survey(1, density=density), sgpc.Grid((0.01,) * 3, (5e5, 4e6, 0.0))
    sight = cloud.points[:, :2] / (400 - cloud.points[:, 2:])
    cloud = cloud[np.lexsort([cloud.attributes["return_number"], sight[:, 1], np.rint(sight[:, 0] * 150)])]
    pulses, green = np.cumsum(cloud.attributes["return_number"] == 1), random().integers(0, 30, len(cloud))
    colours = {name: (green + cloud.labels * 9 * at) * 256 for at, name in enumerate(("red", "green", "blue"))}
    fields = {name: values.astype(np.uint16) for name, values in colours.items()}
    fields |= {"intensity": (cloud.attributes["intensity"] * 900).astype(np.uint16), "gps_time": 1e5 + pulses / 71e3}
    points = np.rint(cloud.points / 0.01) * 0.01 + grid.offset
    return replace(cloud, points=points, attributes=cloud.attributes | fields, grid=grid, unit="m")


def with_every_kind_of_attribute(cloud):
    rng, count, ranges = random(), len(cloud), np.linalg.norm(cloud.points, axis=1)
    walk = rng.integers(-3, 4, count).cumsum() % 100
    marked = np.where(rng.random(count) < 0.02, np.float32(np.nan), walk.astype(np.float32) * np.float32(0.01))
    fields = {f"as {code}": walk.astype(code) for code in NUMBER_TYPES} | {
        "intensity": (intensity := cloud.attributes["intensity"].astype(np.uint16)),
        "range": (ranges * 250).astype(np.uint32) * 4,
        "reflectivity": (ranges**2 * intensity / 100).astype(np.uint16),
        "rgb": (walk * 0x010203).astype(np.uint32).view(np.float32),
        "normal": rng.normal(size=(count, 2)).astype(np.float16),
        "marked": marked,
        "lossy": rng.normal(size=count),
        "sparse": (walk**2 * 7 + walk % 2).astype(np.int32),
        "seen ✓": walk > 50,
        "stage": np.arange(count) // 900,
        "constant": np.full(count, -7),
    }
    return replace(cloud, attributes=cloud.attributes | fields)


def with_strays(points):
    """Stand-ins beside the sensor for some missed shots, and a few returns from far away."""
    points[np.flatnonzero(np.isnan(points[:, 0]))[::3]] = 0.001
    points[::97] *= np.linspace(20, 200, len(points[::97]), dtype=np.float32)[:, None]
    return points


def wandering_beams():
    """A sensor without rings, such as a Livox."""
    time = np.arange(3000) // 2 / 200
    azimuths, elevations = 0.5 * np.sin(3 * time), 0.2 * np.cos(2.3 * time) + np.arange(3000) % 2 * 0.3
    directions = np.column_stack([np.cos(azimuths), np.sin(azimuths), elevations])
    return (directions * random().choice([8, 20, 21], (3000, 1), p=[0.2, 0.7, 0.1])).astype(np.float32)


def ordered_cases():
    """Each is a cloud and its tolerance."""
    moved = Rotation.from_euler("xyz", (5, 20, 100), degrees=True).apply(scan(missed="nan").points) + 4e6
    by_class = sgpc.Tolerance(0.1, classes={"car": 0.01, "pole": 0}, layers={"terrain": 0.05})
    yield "rings", (sgpc.simulate(1, sensor=replace(SENSORS["hdl64"], travel=0.8))[40_000:48_000], 0.02)
    yield "firings", (scan("hdl32", 400, travel=0.5, azimuth_jitter=0.05), 0.01)
    yield "organised", (scan("ouster64", 64), 0.03)
    yield "two-returns", (bare(scan("hesai64", 150, clockwise=True)), 0.05)
    yield "world-frame", (moved, 0.02)
    yield "strays", (with_strays(scan(missed="nan").points), 0.002)
    yield "exact", (scan().points, 0)
    yield "exact-millimetres", (scan().points.round(3), 0)
    yield "by-class", (scan(missed="zero"), by_class)
    yield (
        "attributes",
        (with_every_kind_of_attribute(scan()), sgpc.Tolerance(0.02, attributes={"lossy": 0.1, "as i2": 3})),
    )
    yield "wandering-beams", (wandering_beams(), 0.005)
    yield "shuffled", (scan()[random().permutation(len(scan()))], 0.05)
    yield "survey", (tile(), None)
    yield "survey-by-axis", (tile(0.05), sgpc.Tolerance(axes=(0.05, 0.05, 0.02)))
    yield "integers", (random().integers(-2, 3, (500, 3)).cumsum(axis=0) % 11 - 5, 4)
    yield "empty", (scan()[:0], None)


def octree_cases():
    lines = np.indices((70, 70, 1)).reshape(3, -1).T * 0.7 + 1000
    yield "coarse", (scan("hdl64", 1000)[::4].without("intensity"), 0.4)
    yield "fine", (scan(columns=100), 0.002)
    yield "exact", (scan(columns=50), 0)
    yield "by-class", (bare(scan()), sgpc.Tolerance(0.3, classes={"car": 0.05}))
    yield "by-axis", (scan().points, sgpc.Tolerance(axes=(0.2, 0.2, 0.05)))
    yield "integers", ((scan().points * 10).astype(np.int16), 2)
    yield "survey", (tile(0.1), 0.5)
    yield "survey-on-its-grid", (bare(tile(0.1)), 0.03)
    yield "flight-lines", (lines + random().normal(0, 0.01, lines.shape), 0.02)


def recording(clouds, **options):
    with sgpc.open(file := io.BytesIO(), "w", **options) as recorder:
        for cloud in clouds:
            recorder.append(cloud)
    return file.getvalue()


def by_command(folder, name, cloud, *flags):
    source, target = folder / name, folder / f"{name}.sgpc"
    sgpc.ros.write_bag(source, [cloud]) if source.suffix == ".mcap" else sgpc.write(source, cloud)
    subprocess.run([sys.executable, "-m", "sgpc", "encode", source, target, *flags], check=True)
    return target.read_bytes()


def files(folder):
    for methods, cases in ((ORDERED, ordered_cases), (OCTREE, octree_cases)):
        for method_name, method in methods.items():
            for name, (cloud, tolerance) in cases():
                yield f"{method_name}-{name}", sgpc.encode(cloud, method=method, tolerance=tolerance)
    with mock.patch("sgpc.codecs.columns.PRICE_OF_LEARNING", -2):  # Networks wherever they can be used.
        yield "ordered-networks", sgpc.encode(scan("hdl64", 2000)[50_000:55_000], tolerance=0.02)
    whole = sgpc.encode(scan().without("time"), method="octree", tolerance=0.1)
    base, rest = sgpc.split(whole, len(whole) // 4)
    yield from {"octree-base": base, "octree-base-and-rest": base + rest}.items()
    for number, packet in enumerate(sgpc.packets(bare(scan()), method="octree", tolerance=0.2)):
        yield f"packet-{number}", packet

    street = bare(scan("hdl64", 1000))[::20]
    yield "latent", sgpc.encode(street, method="latent")
    yield "latent-entropy-coded", sgpc.encode(street, method=sgpc.Latent((128, 64, 32, 8), entropy_coded=True))
    rare = np.where(np.arange(len(street)) % 10, street.labels, 100 + np.arange(len(street)) // 10)
    yield "latent-integers", sgpc.encode((street.points * 4).astype(np.int16), rare, method="latent")
    yield "latent-survey", sgpc.encode(bare(tile(0.1)), method=sgpc.Latent(entropy_coded=True), max_bytes=3000)

    few, world = bare(scan())[::20], sgpc.simulator.World(seed=1)
    points = (np.abs(few.points) * 2).clip(1, 120)
    yield "number-types", recording((points.astype(code) for code in NUMBER_TYPES), tolerance=2)
    yield "units", recording((replace(few, unit=unit) for unit in ("m", "ft", "us-ft", "deg")), tolerance=0)
    schemas = [*BUILT_IN.values(), sgpc.schema.as_schema([(-1, "Straße", 1), (2**40, "vegetation", 2)])]
    labels = [np.resize([known.id for known in schema.classes], 4000) for schema in schemas]
    clumps = (sgpc.PointCloud(np.c_[ids % 37, ids % 5, np.arange(4000) / 2000], ids) for ids in labels)
    yield "schemas", recording((replace(c, schema=s) for c, s in zip(clumps, schemas, strict=True)), method="octree")
    sensor = replace(SENSORS["vlp16"], columns=40)
    drive = recording((world.scan(world.pose_at(at), time=at / 10, sensor=sensor) for at in range(4)), tolerance=0.05)
    yield from {"recording": drive, "recording-unfinished": drive[: len(drive) * 2 // 3]}.items()
    with mock.patch("sgpc.recorder.BATCH", 900):  # A map of several graphs, in a small file.
        for method in ("ordered", "octree"):
            yield f"map-{method}", recording([[bare(tile())]], method=method, tolerance=0.5)

    weights = store.load("default", "ordered")
    store.save(folder / "own.safetensors", "ordered", weights.tensors, adaptation={})
    yield "own-model", sgpc.encode(bare(scan()), method=sgpc.Ordered(model=folder / "own.safetensors"))
    yield "from-las", by_command(folder, "a.las", tile(0.03))
    for name in ("a.ply", "a.pcd", "a.csv", "a.npz", "a.mcap"):
        yield f"from-{name[2:]}", by_command(folder, name, scan(columns=20), "--drop", "time")


def main():
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files(Path(folder)):
            path = FOLDER / f"{name}.sgpc"
            if not path.exists():
                frames = contents(data)
                path.with_suffix(".json").write_text(json.dumps(frames, indent=1) + "\n", "utf-8")
                if frames[0]["method"] == "latent":
                    np.save(path.with_suffix(".npy"), sgpc.decode(data).points)
                path.write_bytes(data)


if __name__ == "__main__":
    main()
