"""What a golden file decodes to, as JSON: digests of what is exact, and sums of what passes through libm."""

import hashlib
import io
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np

import sgpc
from sgpc.container.records import RecordReader, Type
from sgpc.container.storage import in_memory


def digest(data):
    return hashlib.sha256(data).hexdigest()[:24]


def of_array(values):
    return None if values is None else f"{values.dtype} {values.shape} {digest(values.tobytes())}"


def of_graph(graph):
    nodes = [(node.label, node.name, node.layer, node.point_count, node.is_remainder) for node in graph.nodes]
    boxes = [np.abs([getattr(node, part) for node in graph.nodes]).sum() for part in ("center", "extent", "rotation")]
    return {"nodes": digest(repr(nodes).encode()), "edges": of_array(np.int64(graph.edges)), "boxes": boxes}


def of_las(cloud):
    with tempfile.TemporaryDirectory() as folder:
        sgpc.write(Path(folder, "a.las"), cloud)
        return digest(Path(folder, "a.las").read_bytes())


def of_frame(cloud, info):
    is_latent, tolerance, schema = info.method == "latent", info.tolerance, cloud.schema
    found = {
        "method": info.method,
        "tolerance": repr(asdict(tolerance)) if isinstance(tolerance, sgpc.Tolerance) else tolerance,
        "points": f"{cloud.points.dtype} {cloud.points.shape}" if is_latent else of_array(cloud.points),
        "latents": of_array(np.concatenate(list(info.latents.values()), None)) if is_latent else None,
        "labels": of_array(cloud.labels),
        "node_ids": of_array(cloud.node_ids),
        **{f"attribute {name}": of_array(values) for name, values in cloud.attributes.items()},
        "schema": [list(row) for row in schema.classes] if isinstance(schema, sgpc.Schema) else schema,
        "grid": cloud.grid and np.array(cloud.grid).tolist(),
        "shape": cloud.shape and list(cloud.shape),
        "stamp": cloud.stamp,
        "pose": of_array(cloud.pose),
        "unit": cloud.unit,
        "source": cloud.source and f"{cloud.source.format} {digest(cloud.source.header)}",
        "as las": of_las(cloud) if cloud.source and cloud.source.format == "las" else None,
        "notes": info.notes or None,
        "packet": info.packet and list(info.packet),
        **(of_graph(cloud.graph) if cloud.graph else {}),
    }
    return {key: value for key, value in found.items() if value is not None}


def has_overview(data):
    """Only one that is stored is frozen."""
    reader = RecordReader(in_memory(data))
    return reader.is_finished and any(entry.type == Type.OVERVIEW for entry in reader.walk())


def contents(data):
    with sgpc.open(io.BytesIO(data)) as archive:
        frames = [of_frame(archive[index], archive.info(index)) for index in range(len(archive))]
        if has_overview(data):
            cloud = archive.overview()
            frames[0]["overview"] = list(map(of_array, (cloud.points, cloud.labels, *cloud.attributes.values())))
    return frames
