"""What labels mean: each class's name and its layer of the scene graph."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sgpc import _core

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
        packs_instances = self.name == "semantickitti" and labels.dtype.itemsize > 2
        return labels & 0xFFFF if packs_instances else labels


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


BUILT_IN = {
    name: Schema(tuple(map(SemanticClass._make, rows)), name) for name, rows in _core.built_in_schemas().items()
}
