"""A point-cloud codec with a scene graph and an error bound."""

import pkgutil

# Lets Python that starts in a source checkout find the compiled modules of an installed copy.
__path__ = pkgutil.extend_path(__path__, __name__)

from sgpc.cloud import Grid, PointCloud, Source
from sgpc.errors import CorruptError, Error, FormatError, LimitError, ModelError, NotStoredWarning
from sgpc.schema import Schema

__all__ = [
    "CorruptError",
    "Error",
    "FormatError",
    "Grid",
    "LimitError",
    "ModelError",
    "NotStoredWarning",
    "PointCloud",
    "Schema",
    "Source",
]
