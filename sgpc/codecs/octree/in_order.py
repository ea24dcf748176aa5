"""Points with no tree, as `ordered` codes them: a sparse survey's flight lines can predict more than its cells.

It needs bundled weights, so a file with a model of the user's does without it.
"""

from copy import copy
from dataclasses import replace

from sgpc.cloud import PointCloud
from sgpc.codecs import ordered
from sgpc.codecs.interface import Decoding, Encoding, Parts, Stream
from sgpc.codecs.octree.lattice import Cells, Lattice
from sgpc.container.binary import Reader, Writer
from sgpc.models import store
from sgpc.options import Ordered

FEWEST_CELLS = 4096  # Packets hold fewer, and have no time for a second try.


def is_worth_trying(cloud: PointCloud, lattice: Lattice, cells: Cells) -> bool:
    is_sparse = len(cells.keys) >= max(len(cloud) / 2, FEWEST_CELLS)
    return is_sparse and not lattice.has_sensor and not ordered.looks_shuffled(cloud.points)


def write_in_order(parts: Parts[Writer], cloud: PointCloud, job: Encoding) -> PointCloud:
    weights = store.load("default", "ordered")
    parts["points"].raw(weights.id)
    return ordered.encode(cloud, replace(job, method=Ordered(), weights=weights), _renamed(parts))


def read_in_order(parts: Parts[Reader], job: Decoding) -> PointCloud:
    weights = store.find(bytes(parts["points"].raw(store.ID_SIZE)), "ordered", ())
    return ordered.decode(_renamed(parts), replace(job, weights=lambda: weights))


def _renamed(parts: Parts[Stream]) -> Parts[Stream]:
    renamed, own = copy(parts), dict(parts.own)
    renamed.own = {"order": own.pop("folding"), **own}
    return renamed
