"""The `ordered` method: every point, in its order, within the tolerance."""

import math

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.codecs.attributes import FieldChain
from sgpc.codecs.interface import Decoding, Encoding, Parts
from sgpc.codecs.ordered.cartesian import code_cartesian
from sgpc.container.binary import Reader, Writer
from sgpc.models.store import Weights
from sgpc.options import Method

BOUNDED = True
PARTS = ("order", "points")

HALVED_FROM = 50_000  # Points. A scan of this many uses two cores.
USUAL_CHUNK = 1 << 18


def weights(method: Method) -> Weights | None:
    return None


def divide(cloud: PointCloud, job: Encoding, most: int) -> list[PointCloud]:
    count = max(math.ceil(len(cloud) / min(most, USUAL_CHUNK)), 1)
    count += count % 2 if len(cloud) >= HALVED_FROM else 0
    return [cloud[len(cloud) * i // count : len(cloud) * (i + 1) // count] for i in range(count)]


def encode(cloud: PointCloud, job: Encoding, parts: Parts[Writer]) -> PointCloud:
    chain = FieldChain(parts, cloud, len(cloud), job.tolerance.attributes)
    return chain.finish(code_cartesian(chain, job.tolerance.bound(float(np.min(job.tolerance.distances(cloud))))))


def decode(parts: Parts[Reader], job: Decoding) -> PointCloud:
    chain = FieldChain(parts, job.blank, job.count)
    return chain.finish(code_cartesian(chain, None))


def guess_tolerance(cloud: PointCloud, max_bytes: int) -> float:
    """From a street scan's rates: about 3 bits a point at 2 cm, and 1.4 times as many for each halving."""
    return 0.02 * max(3 * len(cloud) / (8 * max_bytes), 0.01) ** 2
