"""`.npy` and `.npz` to columns."""

import re
import tokenize
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import numpy as np

from sgpc import limits
from sgpc.errors import FormatError
from sgpc.io import headerless, notes
from sgpc.io.attachment import Attachment
from sgpc.io.description import Description
from sgpc.io.names import NoPointsError, parse_layout, plain, unique
from sgpc.io.places import Place
from sgpc.io.table import MAX_COLUMNS, Columns, Table, fields_of, in_memory

POINT_NAMES = ("points", "xyz", "coords", "coord", "coordinates", "positions", "pos", "vertices", "arr0")
NOTES = "sgpc"  # The array of a .npz that holds them, as one string.
MAX_HEADER = 1 << 20  # Bytes.
WIDEST_LIKELY = 64  # Columns. Three or four rows of more are rather a transposed cloud.
ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def open_file(place: Place, layout: str | None) -> Table:
    if place.suffix.lower() == ".npz":
        return _open_archive(place, layout)
    array = load(place)
    rows, shape = _as_rows(array)
    names = _column_names(rows, layout)
    # A map is made anew each time, so that its pages do not add up in memory. Fortran's order has been copied by now.
    is_mapped = isinstance(array, np.memmap) and array.flags.c_contiguous

    def read(start: int, stop: int) -> Columns:
        return _columns(np.array((_as_rows(load(place))[0] if is_mapped else rows)[start:stop]), names)

    style = {"is_matrix": rows.ndim == 2}
    return Table("numpy", len(rows), read, Description(style=style), {"shape": shape})


def count_points(place: Place, layout: str | None) -> int | None:
    return len(_as_rows(load(place))[0]) if isinstance(place, Path) and place.suffix.lower() == ".npy" else None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings():  # A header is parsed as Python, of any age.
            for category in (SyntaxWarning, DeprecationWarning):
                warnings.simplefilter("ignore", category)
            warnings.filterwarnings("ignore", ".*created on Python 2")
            yield
    except (ValueError, EOFError, SyntaxError, TypeError, LookupError, OverflowError, tokenize.TokenError) as error:
        raise FormatError(f"it is cut off, or is not an array of numbers: {error}") from None
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise FormatError(f"it is not a whole .npz archive: {error}") from None


def load(place: Place) -> np.ndarray:
    """A `.npy`, which is mapped if it is a local file."""
    with _explained():
        if isinstance(place, Path):
            return np.lib.format.open_memmap(place, "r", max_header_size=MAX_HEADER)
        return np.lib.format.read_array(place.open("rb", 1 << 22), max_header_size=MAX_HEADER)


def _as_rows(array: np.ndarray) -> tuple[np.ndarray, list[int] | None]:
    """One row a point, and the shape of an organised cloud."""
    depth = array.ndim - (array.dtype.names is None)
    if depth not in (1, 2) or (array.dtype.names is None and not 3 <= array.shape[-1] <= MAX_COLUMNS):
        hint = "; save its transpose" if array.ndim == 2 and 3 <= len(array) < array.shape[1] else ""
        raise FormatError(f"its array has shape {array.shape}, not one row of x, y, z and more for each point{hint}")
    if depth == 1 and array.ndim == 2 and len(array) in (3, 4) and array.shape[1] > WIDEST_LIKELY:
        raise FormatError(f"its array has shape {array.shape}, so its points seem to be columns; save its transpose")
    if depth == 1:
        return array, None
    return array.reshape(array.shape[0] * array.shape[1], *array.shape[2:]), list(array.shape[:2])


def _column_names(rows: np.ndarray, layout: str | None) -> list[str]:
    if rows.dtype.names:
        return []
    _check_numbers("its array", rows)
    sample = list(rows[: headerless.SAMPLE].T)
    if not layout:
        headerless.check_axes_come_first(sample)
    names = list(parse_layout(layout)) if layout else headerless.usual_names(sample)
    if len(names) != rows.shape[1]:
        raise FormatError(f"it has {rows.shape[1]} columns, but the layout names {len(names)}")
    return names


def _columns(rows: np.ndarray, names: list[str]) -> Columns:
    columns = dict(zip(names, rows.T, strict=True)) if names else fields_of(rows)
    for name, values in columns.items():
        _check_numbers(f"field {name}", values)
    joined = next((name for name in columns if plain(name) in POINT_NAMES and columns[name].shape[1:] == (3,)), None)
    if joined and "x" not in columns:
        columns = dict(zip("xyz", columns.pop(joined).T, strict=True)) | columns
    return columns


def _is_numbers(values: np.ndarray) -> bool:
    return values.dtype.kind in "fiub" and values.itemsize <= 8 and values.ndim <= 2


def _check_numbers(what: str, values: np.ndarray) -> None:
    if not _is_numbers(values):
        raise FormatError(f"{what} is {values.dtype} of {values.ndim} dimensions, not one or a row of numbers a point")


def _load_archive(place: Place) -> tuple[dict[str, np.ndarray], dict[str, bytes]]:
    """The arrays, and the members that are no arrays of plain values, unread. Nothing is unpickled."""
    arrays, others = {}, {}
    with _explained(), place.open("rb", 1 << 22) as file, zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        # NumPy uses no other compression, and others can expand a millionfold.
        offsets = range(place.stat().st_size)
        if any(m.header_offset not in offsets or m.compress_type not in ZIP_METHODS for m in members):
            raise zipfile.BadZipFile("its directory is damaged, or it is compressed with another method than deflate")
        for member in members:
            with archive.open(member) as stored:
                is_pickled = b"'|O'" in stored.readline(MAX_HEADER)
                stored.seek(0)
                if is_pickled or not member.filename.endswith(".npy"):
                    limits.check(member.file_size, limits.METADATA_BYTES, f"bytes of {member.filename}")
                    others[member.filename] = stored.read()
                else:
                    arrays[member.filename.removesuffix(".npy")] = np.lib.format.read_array(stored)
    return arrays, others


def _open_archive(place: Place, layout: str | None) -> Table:
    arrays, others = _load_archive(place)
    noted = notes.from_json(str(arrays.pop(NOTES))) if NOTES in arrays and arrays[NOTES].dtype.kind == "U" else {}
    key = next((name for spelling in POINT_NAMES for name in arrays if plain(name) == spelling), None)
    key = next(iter(arrays)) if len(arrays) == 1 else key
    columns: Columns = {}
    if key is not None:
        rows, shape = _as_rows(arrays.pop(key))
        columns = _columns(rows, _column_names(rows, layout))
        if shape:
            noted["shape"] = shape
            organised = [name for name, values in arrays.items() if list(values.shape[:2]) == shape]
            arrays |= {name: arrays[name].reshape(len(rows), *arrays[name].shape[2:]) for name in organised}
    lengths = [len(v) for k, v in (columns or arrays).items() if v.ndim and (columns or plain(k) == "x")]
    count = lengths[0] if lengths else 0
    fields = {name: values for name, values in arrays.items() if values.shape[:1] == (count,) and _is_numbers(values)}
    for name in arrays.keys() - fields.keys():
        np.save(saved := BytesIO(), arrays[name])
        others[f"{name}.npy"] = saved.getvalue()
    if not lengths:
        raise NoPointsError(f"it has no array named points, xyz or x; its arrays are {', '.join(arrays) or 'none'}")
    named = dict(zip(unique([*columns, *fields]), [*columns.values(), *fields.values()], strict=True))
    names = sorted(others)
    attachment = Attachment([member_name(name) for name in names], [others[name] for name in names]) if others else None
    return Table("numpy", count, in_memory(named), Description(style={"key": key}), noted, attachment)


def member_name(name: str) -> str:
    """One that ZIP can hold, and that no tool unpacks as a path."""
    return re.sub(r"[\0\r\n/\\\ud800-\udfff]", "_", name[:1000])
