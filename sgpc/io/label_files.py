"""Labels in a file of their own, as SemanticKITTI and nuScenes keep them."""

from collections.abc import Iterator
from dataclasses import replace
from io import TextIOWrapper
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.io.names import unique
from sgpc.io.numbers import cast_exactly
from sgpc.io.places import Place, Readable, Stream, Url, is_url, locate
from sgpc.schema import BUILT_IN

LIDARSEG = "_lidarseg.bin"
CHALLENGE_BACKGROUND = range(11, 17)  # Its highest classes, some of which are in every scan.
SAMPLE = 1 << 20  # Labels looked at to recognise a schema.
KNOWN_SHARE = 0.95  # Of those labels, so many must be of its classes.
Named = TypeVar("Named", Path, Url)


def is_label_file(path: Place) -> bool:
    return path.name.lower().endswith((".label", LIDARSEG))


def is_nuscenes(scan: Place) -> bool:
    return scan.name.lower().endswith(".pcd.bin")


def beside(scan: Named) -> Named:
    if is_nuscenes(scan):
        return scan.with_name(scan.name[: -len(".pcd.bin")] + LIDARSEG)
    return scan.with_suffix(".label")


def choose(scan: Place, labels: Readable | None) -> Place | None:
    """The label file that `labels` names, or else a raw scan's own. None if `labels` is the name of a field."""
    if isinstance(labels, str) and not is_url(labels):
        file = Path(labels)
        return file if file.is_file() or file.suffix or len(file.parts) > 1 else None
    if labels is not None:
        return locate(labels)
    if scan.suffix.lower() != ".bin" or isinstance(scan, Stream):
        return None
    whole: Any = scan.absolute()
    own = beside(whole)
    names = (own.name, own.stem + own.suffix.upper())
    folders = (scan.parent, whole.parent.parent / "labels")
    found = next((folder / name for folder in folders for name in names if (folder / name).is_file()), None)
    if found is None and is_nuscenes(scan) and isinstance(scan, Path):
        from sgpc.io import nuscenes

        return nuscenes.label_file(scan)
    return found


def refuse_stale(scan: Path, staged: Path) -> None:
    """Raise if `staged`, which is about to become `scan`, has no labels and would be read with an earlier file's."""
    if scan.suffix.lower() == ".bin" and beside(scan).exists() and not beside(staged).exists():
        raise FormatError(f"the cloud has no labels, but {beside(scan)} would be read as its labels; remove that file")


def attach(batches: Iterator[PointCloud], file: Place, count: int) -> Iterator[PointCloud]:
    values = _load(file)
    if len(values) != count:
        raise FormatError(f"it has {count} points, but {file.name} has {len(values)} labels")
    packed = file.suffix.lower() == ".label"
    schema = _nuscenes_schema(values[:SAMPLE]) if file.name.lower().endswith(LIDARSEG) else None
    if packed and _is_semantickitti(values[:SAMPLE] & 0xFFFF):
        schema = "semantickitti"
    start = 0
    for cloud in batches:
        labels = np.array(values[start : start + len(cloud)])
        start += len(cloud)
        added = {} if cloud.labels is None else {"classification": cloud.labels}
        if packed:
            labels, added["instance"] = labels.astype(np.uint16), (labels >> 16).astype(np.uint16)
        attributes = dict(cloud.attributes)
        for name, column in added.items():
            attributes[unique([*attributes, name])[-1]] = column
        yield replace(cloud, labels=labels, schema=schema, attributes=attributes)


def _load(file: Place) -> np.ndarray:
    """Mapped where possible, since a map's labels may not fit in memory."""
    suffix, size = file.suffix.lower(), file.stat().st_size
    if suffix in (".label", ".bin"):
        dtype = np.dtype("<u4" if suffix == ".label" else "u1")
        if size % dtype.itemsize:
            raise FormatError(f"{file.name} is not a label file: its {size} bytes are not whole labels of 4 bytes")
        if size and isinstance(file, Path):
            return np.memmap(file, dtype, "r")
        return np.frombuffer(file.read_bytes(), dtype)
    from sgpc.io import rows  # Here, since they would slow `import sgpc`.
    from sgpc.io.arrays import reader as arrays

    try:
        if suffix == ".npy":
            values = arrays.load(file)
        else:
            with TextIOWrapper(file.open("rb"), "utf-8-sig") as lines:
                values = rows.load([line.partition("#")[0] for line in lines], np.float64)
    except (ValueError, FormatError) as error:
        raise FormatError(f"{file.name} is not a label file: {error}") from None
    whole = cast_exactly(values, np.int32) if values.dtype.kind == "f" else values
    if whole is None or whole.dtype.kind not in "iu" or (whole.size and whole.shape[1:] not in ((), (1,))):
        raise FormatError(f"{file.name} does not hold one whole number a point")
    return whole.reshape(-1)


def _nuscenes_schema(classes: np.ndarray) -> str:
    """The challenge's predictions have the same file names. Their ground is 11 to 14, and the data set's 24 to 27."""
    return "nuscenes-16" if classes.max(initial=0) in CHALLENGE_BACKGROUND else "nuscenes"


def _is_semantickitti(classes: np.ndarray) -> bool:
    """Other data sets, such as RELLIS-3D, use the same file layout with classes of their own."""
    counts = np.bincount(classes, minlength=1 << 16)[1:]
    known = counts[[known.id - 1 for known in BUILT_IN["semantickitti"].classes if known.id]]
    return bool(known.sum() >= KNOWN_SHARE * counts.sum())
