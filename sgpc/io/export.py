"""A cloud on its way into a file: named columns, which a writer can look through before it commits to a form."""

import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from sgpc import limits
from sgpc.errors import FormatError, NotStoredWarning
from sgpc.io import digits
from sgpc.io.description import Description
from sgpc.io.names import AXES, implied_schema, label_candidates, plain, unique
from sgpc.io.numbers import cast_exactly
from sgpc.io.table import MAX_COLUMNS, Columns

EXACT = "exact_"  # Starts the name of a field's own values, where a format's form of that field rounds them.


@dataclass
class Export:
    blocks: Callable[[], Iterator[Columns]]  # Each call starts a pass over the rows. There is at least one block.
    count: int
    axes: tuple[str, ...]
    label: str | None
    notes: dict[str, Any]  # See notes.of.
    description: Description  # Of the file that the cloud came from.
    origin: str | None  # That file's format.
    error_bound: float | None = None  # Of points that were coded with loss.

    def __post_init__(self) -> None:
        self.fields = {name: values[:0] for name, values in next(self.blocks()).items()}

    @property
    def attributes(self) -> list[str]:
        return [name for name in self.fields if name not in self.axes and name != self.label]

    def find(self, *spellings: str) -> str | None:
        """The attribute with the first of these plain names."""
        return next((name for spelling in spellings for name in self.attributes if plain(name) == spelling), None)

    def column(self, name: str) -> Iterator[np.ndarray]:
        return (block[name] for block in self.blocks())

    def fits(self, name: str, dtype: Any) -> bool:
        if self.fields[name].dtype == dtype:
            return True
        return all(cast_exactly(values, dtype) is not None for values in self.column(name))

    def remainders(self) -> list[str]:
        """The fields that text holds as further digits of another."""
        names = [name for name in self.fields if digits.is_remainder(self.fields, name)]
        return [name for name in names if all(digits.is_remainder(block, name) for block in self.blocks())]

    def mapped(self, change: Callable[[Columns], Columns]) -> "Export":
        return replace(self, blocks=lambda: map(change, self.blocks()))

    def replaced(self, names: Collection[str], change: Callable[[Columns], Columns]) -> "Export":
        """With the columns that `change` makes in the place of `names`."""

        def spliced(block: Columns) -> Columns:
            first = next((name for name in block if name in names), None)
            others = {name: values for name, values in block.items() if name not in names}
            made = change(block)
            made = dict(zip(unique([*others, *made])[len(others) :], made.values(), strict=True))
            result: dict[str, np.ndarray] = {}
            for name, values in block.items():
                if name == first:
                    result |= made
                elif name not in names:
                    result[name] = values
            return result

        return self.mapped(spliced) if names else self

    def without(self, names: Collection[str]) -> "Export":
        return self.replaced(names, lambda block: {})

    def renamed(self, names: dict[str, str]) -> "Export":
        """A name that is taken gets a number. A remainder follows its field."""
        names = {old + digits.REMAINDER: new + digits.REMAINDER for old, new in names.items()} | names
        kept = [name for name in self.fields if names.get(name, name) == name]
        changed = [name for name in self.fields if names.get(name, name) != name]
        if not changed:
            return self
        new = dict(zip(kept + changed, unique(kept + [names[name] for name in changed]), strict=True))
        result = self.mapped(lambda block: {new[name]: values for name, values in block.items()})
        return replace(result, axes=tuple(new[axis] for axis in self.axes), label=self.label and new[self.label])

    def with_header_names(self, format: str) -> "Export":
        """For PLY and PCD. A cloud from such a file keeps its names, unless they have gained spaces."""
        if self.origin != format or "is_renamed" in self.style(format):
            return self._with_identifiers()
        names = {name: "_".join(name.split()) for name in self.fields}
        return self.renamed({name: "field" if joined in ("", "_") else joined for name, joined in names.items()})

    def _with_identifiers(self) -> "Export":
        """With names that PDAL takes, which also differ in more than letter case. The notes have the old ones."""
        plain_names = [
            re.sub(r"^(?![A-Za-z])", "field_", re.sub(r"\W", "_", name, flags=re.ASCII)) for name in self.fields
        ]
        # Coordinates and names that need no change come first, so that they keep theirs.
        pairs = sorted(zip(self.fields, plain_names, strict=True), key=lambda p: (p[0] not in self.axes, p[0] != p[1]))
        free = unique(new.lower() for _, new in pairs)
        names = {old: new + taken[len(new) :] for (old, new), taken in zip(pairs, free, strict=True)}
        changed = {new: old for old, new in names.items() if new != old}
        return replace(self.renamed(names), notes=self.notes | {"names": changed}) if changed else self

    def cast(self, types: dict[str, Any]) -> "Export":
        return self.mapped(lambda block: {k: v.astype(types.get(k, v.dtype), copy=False) for k, v in block.items()})

    def flattened(self, kept: Collection[str] = ()) -> "Export":
        """With an (N, k) attribute as name_0 to name_{k-1}."""
        widths = {
            name: values.shape[1] for name, values in self.fields.items() if values.ndim == 2 and name not in kept
        }
        limits.check(sum(widths.values()), MAX_COLUMNS, "columns of attributes")
        whole = [name for name in self.fields if name not in widths]
        free = iter(unique([*whole, *(f"{name}_{i}" for name in widths for i in range(widths[name]))])[len(whole) :])
        parts = {name: list(islice(free, width)) for name, width in widths.items()}

        def split(block: Columns) -> Columns:
            columns: dict[str, np.ndarray] = {}
            for name, values in block.items():
                columns.update(zip(parts[name], values.T, strict=True) if name in parts else [(name, values)])
            return columns

        return self.mapped(split)

    def widened(self) -> "Export":
        """With no booleans or half floats, which few formats have."""
        wider = {"b1": "u1", "f2": "f4"}
        return self.cast({name: wider.get(v.dtype.str[1:], v.dtype) for name, v in self.fields.items()})

    def without_64_bit_integers(self, format: str) -> "Export":
        """Except those that the cloud's own file of this format had."""
        types, own = {}, self.description.fields if self.origin == format.lower() else {}
        wide = [name for name, values in self.fields.items() if values.dtype in (np.int64, np.uint64)]
        for name in (name for name in wide if own.get(name) not in ("i8", "u8")):
            types[name] = next((code for code in ("i4", "u4", "f8") if self.fits(name, code)), None)
            if types[name] is None:
                raise FormatError(
                    f"{format} has no 64-bit integers, which {name} needs; write .pcd or .las, or drop it"
                )
        return self.cast(types).widened()

    def in_own_types(self) -> "Export":
        """With the coordinates and labels typed as in the cloud's file, where their values allow."""
        types = self.description.fields
        own = [name for name in (*self.axes, self.label) if name and name in types]
        return self.cast({name: types[name] for name in own if self.fits(name, types[name])})

    def respelled(self, names: dict[str, str]) -> "Export":
        """With the axes x, y and z. Another format's fields get these `names`, which are looked up by plain name."""
        usual = {name: names[plain(name)] for name in self.attributes if plain(name) in names}
        usual = {name: new for name, new in usual.items() if self.origin and new not in self.fields}
        return self.renamed(dict(zip(self.axes, AXES[0], strict=True)) | usual)

    def style(self, format: str) -> dict[str, Any]:
        return self.description.style if self.origin == format else {}

    def all_notes(self) -> dict[str, Any]:
        """With whatever a reader would not work out from the names of the fields."""
        noted = self.notes | ({"las": self.description.las} if self.description.las else {})
        if noted.pop("schema", None) != implied_schema(self.label):
            noted["schema"] = self.notes.get("schema")
        if next(iter(label_candidates(self.fields)), None) != self.label:
            noted["label"] = self.label
        return noted

    def name_what_is_left(self, path: Path, fields: Iterable[str] = ()) -> None:
        """For a format with no room for notes."""
        left = [*fields, *(f"the {name}" for name in ("pose", "stamp", "shape") if name in self.notes)]
        if "crs" in self.description.las:
            left.append("the CRS")
        if not isinstance(self.notes.get("schema", ""), str):
            left.append("the table of classes")
        if self.description.comments:
            left.append("the comments")
        if left:
            warn(f"{path.name} has no room for {', '.join(left)}; .ply, .pcd and .las do")


def warn(message: str) -> None:
    warnings.warn(message, NotStoredWarning, stacklevel=3)
