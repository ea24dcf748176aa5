"""Adds the golden files that are missing, from simulated scans. It never changes one that exists.

Run it once a release's format and weights are final.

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
from cases import encoded_cases
from clouds import NUMBER_TYPES, bare, scan, tile
from contents import contents

import sgpc
from sgpc.container.records import VERSION
from sgpc.models import store
from sgpc.schema import BUILT_IN
from sgpc.simulator import SENSORS

FOLDER = Path(__file__).parent / f"version-{VERSION}"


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
    yield from encoded_cases()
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

    with mock.patch.multiple("sgpc.overviews", SMALLEST_SURVEY=1000, SHARE=0.2):
        yield "map-with-overview", recording([[tile()]])

    weights = store.load("default", "codec")
    store.save(folder / "own.safetensors", "codec", weights.tensors)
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
