"""What labels mean: each class's name and its layer of the scene graph."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import numpy as np

LAYERS = ("frame", "terrain", "infrastructure", "objects", "agents")
FRAME, TERRAIN, INFRASTRUCTURE, OBJECTS, AGENTS = range(5)


class SemanticClass(NamedTuple):
    id: int
    name: str
    layer: int


@dataclass(frozen=True)
class Schema:
    """A table of classes. A label that it does not list is named by its number."""

    classes: tuple[SemanticClass, ...] = ()
    name: str | None = None  # Only the built-in schemas have one.

    def get(self, class_id: int) -> SemanticClass | None:
        return next((known for known in self.classes if known.id == class_id), None)

    def name_of(self, class_id: int) -> str:
        known = self.get(class_id)
        return known.name if known else str(class_id)

    def id_of(self, name_or_id: str | int) -> int:
        """The id of a class given by id, by id as text, or by name in any letter case."""
        if isinstance(name_or_id, Integral):
            return int(name_or_id)
        for known in self.classes:
            if _plain(known.name) == _plain(str(name_or_id)):
                return known.id
        try:
            return int(name_or_id)
        except ValueError:
            names = ", ".join(known.name for known in self.classes) or "no names, so give the class's number"
            raise ValueError(f"unknown class {name_or_id!r}; the schema has {names}") from None

    def class_ids(self, labels: np.ndarray) -> np.ndarray:
        """Labels without the instance ids that SemanticKITTI keeps in the top 16 bits."""
        return labels & 0xFFFF if self._packs_instances(labels) else labels

    def instance_ids(self, labels: np.ndarray) -> np.ndarray | None:
        return labels >> 16 if self._packs_instances(labels) else None

    def _packs_instances(self, labels: np.ndarray) -> bool:
        return self.name == "semantickitti" and labels.dtype.itemsize > 2


SchemaLike: TypeAlias = str | Schema | Mapping[int, tuple[str, int | str]] | Iterable[tuple[int, str, int | str]] | None


def layer_id(name_or_id: str | int) -> int:
    for number, name in enumerate(LAYERS):
        if _plain(str(name_or_id)) in (str(number), name, name.removesuffix("s")):
            return number
    raise ValueError(f"unknown layer {name_or_id!r}; layers are 0 to 4, or {', '.join(LAYERS)}")


def as_schema(schema: SchemaLike) -> Schema:
    """A built-in schema's name, rows of (id, name, layer), a mapping of id to (name, layer), or None."""
    if schema is None:
        return Schema()
    if isinstance(schema, Schema):
        return schema
    if isinstance(schema, str):
        if _plain(schema) not in BUILT_IN:
            raise ValueError(f"unknown schema {schema!r}; use {', '.join(BUILT_IN)}, or rows of (id, name, layer)")
        return BUILT_IN[_plain(schema)]
    rows: Any = ((key, *value) for key, value in schema.items()) if isinstance(schema, Mapping) else schema
    classes = tuple(sorted(map(_as_class, rows)))
    if len({known.id for known in classes}) < len(classes):
        raise ValueError("the schema lists a class id twice")
    return Schema(classes)


def _as_class(row: Any) -> SemanticClass:
    fields: Any = (row["id"], row["name"], row["layer"]) if isinstance(row, Mapping) else row
    if isinstance(fields, Sequence) and len(fields) == 3:
        class_id, name, layer = fields
        if isinstance(class_id, Integral) and isinstance(name, str) and layer_id(layer) != FRAME:
            return SemanticClass(int(class_id), name, layer_id(layer))
    raise ValueError(f"a row of a schema is (id, name, layer), with a layer from 1 to 4; got {row!r}")


def _plain(name: str) -> str:
    return name.strip().lower().replace("_", "-").replace(" ", "-")


def _built_in(name: str, *layers: str) -> Schema:
    """Each of `layers`, from terrain to agents, lists its classes as `id:name`."""
    entries = ((entry.split(":"), layer) for layer, text in enumerate(layers, TERRAIN) for entry in text.split())
    return Schema(tuple(sorted(SemanticClass(int(number), title, layer) for (number, title), layer in entries)), name)


# Files name these by position, so the order and the tables are part of the format.
BUILT_IN = {
    schema.name or "": schema
    for schema in (
        _built_in(
            "semantickitti",
            "40:road 44:parking 48:sidewalk 49:other-ground 60:lane-marking 72:terrain",
            "0:unlabeled 1:outlier 50:building 51:fence 52:other-structure 70:vegetation",
            "71:trunk 80:pole 81:traffic-sign 99:other-object",
            "10:car 11:bicycle 13:bus 15:motorcycle 16:on-rails 18:truck 20:other-vehicle 30:person 31:bicyclist "
            "32:motorcyclist 252:moving-car 253:moving-bicyclist 254:moving-person 255:moving-motorcyclist "
            "256:moving-on-rails 257:moving-bus 258:moving-truck 259:moving-other-vehicle",
        ),
        _built_in(
            "semantickitti-train",
            "9:road 10:parking 11:sidewalk 12:other-ground 17:terrain",
            "0:unlabeled 13:building 14:fence 15:vegetation",
            "16:trunk 18:pole 19:traffic-sign",
            "1:car 2:bicycle 3:motorcycle 4:truck 5:other-vehicle 6:person 7:bicyclist 8:motorcyclist",
        ),
        _built_in(
            "nuscenes",
            "24:driveable-surface 25:other-flat 26:sidewalk 27:terrain",
            "0:noise 28:manmade 29:other-static 30:vegetation",
            "9:barrier 10:debris 11:pushable-pullable 12:traffic-cone 13:bicycle-rack",
            "1:animal 2:adult 3:child 4:construction-worker 5:personal-mobility 6:police-officer 7:stroller "
            "8:wheelchair 14:bicycle 15:bendy-bus 16:rigid-bus 17:car 18:construction-vehicle 19:ambulance "
            "20:police-vehicle 21:motorcycle 22:trailer 23:truck 31:ego-vehicle",
        ),
        _built_in(
            "asprs",
            "2:ground 8:model-key-point 9:water 10:rail 11:road-surface 20:ignored-ground 21:snow",
            "0:never-classified 1:unclassified 3:low-vegetation 4:medium-vegetation 5:high-vegetation 6:building "
            "7:low-noise 12:overlap 17:bridge-deck 18:high-noise 19:overhead-structure 22:temporal-exclusion",
            "13:wire-guard 14:wire-conductor 15:transmission-tower 16:wire-connector",
        ),
        _built_in(
            "s3dis",
            "1:floor",
            "0:ceiling 2:wall 3:beam 4:column 5:window 6:door",
            "7:table 8:chair 9:sofa 10:bookcase 11:board 12:clutter",
        ),
    )
}
