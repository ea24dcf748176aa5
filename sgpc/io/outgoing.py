"""Batches of a cloud as an Export, less whatever its source says that is no longer true."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from sgpc import limits
from sgpc.cloud import PointCloud
from sgpc.io import notes, origins
from sgpc.io.attachment import Fingerprint
from sgpc.io.export import Export, warn
from sgpc.io.forms import UNWRITABLE
from sgpc.io.names import AXES, find_axes, unique
from sgpc.io.suffixes import FORMATS, TEXT
from sgpc.io.table import BLOCK, MAX_COLUMNS, Columns
from sgpc.spool import Spool

ATTACHMENT_SUFFIXES = {"ply": ".ply", "numpy": ".npz"}  # By the source's format.
ABOUT_COUNT = re.compile("point|vert|count|num|rows", re.IGNORECASE)
ABOUT_SHAPE = re.compile(r"\s*num_(cols|rows)\b")  # PCL takes a PLY's number of points from these.
ABOUT_FACES = re.compile(r"\s*TextureFile\b")


@contextmanager
def exporting(batches: Iterator[PointCloud], path: Path | None, keep_las_integers: bool = False) -> Iterator[Export]:
    """Several batches wait in a temporary file beside `path`."""
    first = next(batches)
    description, meaning = origins.describe_with_meaning(first.source)
    fingerprint = Fingerprint()
    if description.attachment:
        fingerprint.add(first)
        batches = fingerprint.passing(batches)
    fields = description.fields
    axes = find_axes(fields) if fields else AXES[0]
    wanted = description.label or ("classification" if first.schema == "asprs" else "label")
    label = unique([*axes, *first.attributes, "label" if wanted in first.attributes else wanted])[-1]
    names = unique([*axes, *[label] * (first.labels is not None), *first.attributes])
    limits.check(len(names), MAX_COLUMNS, "fields")
    order = [*(name for name in fields if name in names), *(name for name in names if name not in fields)]
    suffix = path.suffix.lower() if path else ""

    def blocks_of(clouds: Iterable[PointCloud]) -> Iterator[Columns]:
        for cloud in clouds:
            arrays = [*cloud.points.T, *([] if cloud.labels is None else [cloud.labels]), *cloud.attributes.values()]
            columns = dict(zip(names, arrays, strict=True))
            for start in range(0, max(len(cloud), 1), BLOCK):
                block = {name: columns[name][start : start + BLOCK] for name in order}
                yield block if keep_las_integers else meaning(block)

    words = [name for name in names if name in description.style.get("words", ())]
    if words and FORMATS.get(suffix) != TEXT:
        warn(f"only a text file can hold the words of {', '.join(words)}, so they are stored as numbers")

    def export(blocks: Callable[[], Iterator[Columns]], count: int, shape: Any) -> Export:
        noted = notes.of(first) | notes.cloud_fields({"shape": shape}, count)
        origin = first.source.format if first.source else None
        own = Export(blocks, count, axes, None if first.labels is None else label, noted, description, origin)
        own.error_bound = first.error_bound
        own = _without_stale_parts(own, suffix, fingerprint)
        return own.renamed({name: re.sub(f"[{UNWRITABLE}]", "_", name) for name in names})

    second = next(batches, None)
    with np.errstate(all="ignore"):  # Any float may be huge or a signalling NaN. Writers check their results instead.
        if second is None:
            yield export(lambda: blocks_of([first]), len(first), first.shape and list(map(int, first.shape)))
            return
        with Spool[Columns](path and path.parent) as spool:
            count = 0
            for block in blocks_of(chain([first, second], batches)):
                spool.append({name: np.ascontiguousarray(values) for name, values in block.items()})
                count += len(block[axes[0]])
            yield export(lambda: iter(spool), count, description.shape)


def _without_stale_parts(export: Export, suffix: str, fingerprint: Fingerprint) -> Export:
    description, attachment = export.description, export.description.attachment
    if attachment and suffix != ATTACHMENT_SUFFIXES.get(export.origin or ""):
        warn(f"only the vertices are written, not the original's {', '.join(attachment.names)}")
        attachment = None
    elif attachment and not fingerprint.has_rows_of(attachment.fingerprint):
        warn(f"the points or their order have changed, so the original's {', '.join(attachment.names)} are not written")
        attachment = None
    obj_info = description.style.get("obj_info", [])
    sides = [
        int(found[1]) for line in obj_info if (found := re.fullmatch(r"\s*num_(?:cols|rows)\s+(\d{1,18})\s*", line))
    ]
    has_shape = bool(attachment) or (len(sides) == 2 and sides[0] * sides[1] == export.count)
    old_count = None if description.count in (None, export.count) else re.compile(rf"\b{description.count}\b(?![.,]\d)")

    def is_true(line: str) -> bool:
        if ABOUT_SHAPE.match(line):
            return has_shape
        if ABOUT_FACES.match(line):
            return bool(attachment) or not description.attachment
        return not (old_count and old_count.search(line) and ABOUT_COUNT.search(line))

    style = description.style | ({"obj_info": list(filter(is_true, obj_info))} if obj_info else {})
    comments = list(filter(is_true, description.comments))
    return replace(export, description=replace(description, comments=comments, style=style, attachment=attachment))
