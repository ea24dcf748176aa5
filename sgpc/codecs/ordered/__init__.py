"""The `ordered` method: every point, in its order, within the tolerance."""

import math

import numpy as np

from sgpc import _codecs
from sgpc.cloud import PointCloud
from sgpc.codecs.attributes import FieldChain
from sgpc.codecs.columns import column_network
from sgpc.codecs.interface import Decoding, Encoding, Parts, empty_parts
from sgpc.codecs.networks import network
from sgpc.codecs.ordered.geometry import read_geometry, write_geometry
from sgpc.codecs.ordered.layout import Layout, Tracks
from sgpc.codecs.ordered.survey import is_survey
from sgpc.codecs.ordered.tracks import find_tracks
from sgpc.container.binary import Reader, Writer
from sgpc.models import store
from sgpc.options import Method, Ordered
from sgpc.sampling import median, spread_rows

BOUNDED = True
PARTS = ("order", "points")

HALVED_FROM = 50_000  # Points. A scan of this many uses two cores.
USUAL_CHUNK = 1 << 18
LASER_ATTRIBUTES = ("ring", "channel", "laser_id", "laser_number", "line")


def weights(method: Method) -> store.Weights | None:
    assert isinstance(method, Ordered)
    return None if method.fast else store.load(method.model or "default", "ordered")


def guess_tolerance(cloud: PointCloud, max_bytes: int) -> float:
    """From a street scan's rates: about 3 bits a point at 2 cm, and 1.4 times as many for each halving."""
    return 0.02 * max(3 * len(cloud) / (8 * max_bytes), 0.01) ** 2


def divide(cloud: PointCloud, job: Encoding, most: int) -> list[PointCloud]:
    count = max(math.ceil(len(cloud) / min(most, USUAL_CHUNK)), 1)
    count += count % 2 if len(cloud) >= HALVED_FROM else 0
    return [cloud[len(cloud) * i // count : len(cloud) * (i + 1) // count] for i in range(count)]


def encode(cloud: PointCloud, job: Encoding, parts: Parts[Writer]) -> PointCloud:
    valid, (ranges, columns) = cloud.valid, _networks(job.weights)
    rings = next((v for name, v in cloud.attributes.items() if name.lower() in LASER_ATTRIBUTES and v.ndim == 1), None)
    with np.errstate(all="ignore"):
        points, metre = np.ascontiguousarray(cloud.points, np.float64), 1 / float(cloud.metres_per_unit[2])
        if rings is None and is_survey(cloud):
            tracks = Tracks(Layout.none(len(cloud)))
        else:
            tracks = find_tracks(points, valid, rings, metre)._replace(metre=metre)
        own = empty_parts(PARTS, cloud)
        own["order"].uint(False)
        tracks.layout.write(own["order"])
        order = tracks.layout.order
        rows = cloud if order is None else cloud[order]
        if order is not None:
            points, valid = points.take(order, 0), valid[order]
        chain = FieldChain(own, rows, len(cloud), columns, job.tolerance.attributes)
        decoded = chain.finish(write_geometry(chain, points, tracks, valid, job.tolerance, ranges))

        # The tree needs bundled weights, which a file with a model of the user's must do without.
        if job.weights and job.weights.is_bundled and not is_survey(cloud) and looks_shuffled(points):
            from sgpc.codecs.ordered.shuffled import write_shuffled

            other = empty_parts(PARTS, cloud)
            other["order"].uint(True)
            if (found := write_shuffled(other, cloud, job.tolerance, columns)) and other.size < own.size:
                own, (decoded, order) = other, found
    parts.extend(own)
    return _in_file_order(decoded, order)


def decode(parts: Parts[Reader], job: Decoding) -> PointCloud:
    ranges, columns = _networks(job.weights())
    if parts["order"].uint(1, "whether it has a tree"):
        from sgpc.codecs.ordered.shuffled import read_shuffled

        return _in_file_order(*read_shuffled(parts, job.blank, job.count, columns))
    layout = Layout.read(parts["order"], job.count)
    chain = FieldChain(parts, job.blank, job.count, columns)
    return _in_file_order(chain.finish(read_geometry(chain, layout, ranges)), layout.order)


def looks_shuffled(points: np.ndarray) -> bool:
    """Whether a row is typically not much closer to the one before it than to any other."""
    rows = spread_rows(len(points) - 1, 512)
    sample = points.take(rows, 0).astype(np.float64)
    strides = np.abs(points.take(rows + 1, 0) - sample).sum(axis=1)
    return len(rows) > 64 and 25 * median(strides) > median(
        np.abs(sample - np.roll(sample, len(rows) // 3, 0)).sum(axis=1)
    )


def _networks(model: store.Weights | None) -> tuple[_codecs.Network | None, _codecs.Network | None]:
    return (network(model, "ranges"), column_network(model)) if model else (None, None)


def _in_file_order(cloud: PointCloud, order: np.ndarray | None) -> PointCloud:
    if order is None:
        return cloud
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return cloud[places]
