"""A point-cloud codec with a scene graph and an error bound."""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

# Lets Python that starts in a source checkout find the compiled modules of an installed copy.
__path__ = pkgutil.extend_path(__path__, __name__)

from sgpc.api import decode, encode, inspect
from sgpc.archive import Archive, open
from sgpc.cloud import Grid, PointCloud, Source
from sgpc.errors import CorruptError, Error, FormatError, LimitError, ModelError, NotStoredWarning, UnfinishedWarning
from sgpc.files import read, write
from sgpc.frames.info import Info
from sgpc.graph import Node, SceneGraph, build_graph
from sgpc.options import Latent, Octree, Ordered
from sgpc.schema import Schema
from sgpc.tolerance import Tolerance

if TYPE_CHECKING:
    from sgpc import kernels, latent, ros, segmentation, simulator
    from sgpc.frames.split import split
    from sgpc.metrics import compare
    from sgpc.robots.merging import merge
    from sgpc.robots.pruning import prune
    from sgpc.robots.receiver import Receiver, assemble
    from sgpc.robots.sender import Sender, packets
    from sgpc.segmentation import segment
    from sgpc.simulator import simulate

__version__ = "0.2.0"

# Imported on first use, to keep `import sgpc` quick.
_LAZY = {
    "Receiver": "sgpc.robots.receiver",
    "Sender": "sgpc.robots.sender",
    "assemble": "sgpc.robots.receiver",
    "compare": "sgpc.metrics",
    "kernels": "sgpc.kernels",
    "latent": "sgpc.latent",
    "merge": "sgpc.robots.merging",
    "packets": "sgpc.robots.sender",
    "prune": "sgpc.robots.pruning",
    "ros": "sgpc.ros",
    "segment": "sgpc.segmentation",
    "segmentation": "sgpc.segmentation",
    "simulate": "sgpc.simulator",
    "simulator": "sgpc.simulator",
    "split": "sgpc.frames.split",
}

__all__ = [
    "Archive",
    "CorruptError",
    "Error",
    "FormatError",
    "Grid",
    "Info",
    "Latent",
    "LimitError",
    "ModelError",
    "Node",
    "NotStoredWarning",
    "Octree",
    "Ordered",
    "PointCloud",
    "Receiver",
    "SceneGraph",
    "Schema",
    "Sender",
    "Source",
    "Tolerance",
    "UnfinishedWarning",
    "assemble",
    "build_graph",
    "compare",
    "decode",
    "encode",
    "inspect",
    "kernels",
    "latent",
    "merge",
    "open",
    "packets",
    "prune",
    "read",
    "ros",
    "segment",
    "segmentation",
    "simulate",
    "simulator",
    "split",
    "write",
]


if not TYPE_CHECKING:  # A type checker would accept any name.

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'sgpc' has no attribute {name!r}")
        module = importlib.import_module(_LAZY[name])
        return module if module.__name__ == f"sgpc.{name}" else getattr(module, name)


def __dir__() -> list[str]:
    return __all__
