"""nuScenes names a scan's label file by the scan's token, which only its tables give."""

import json
import mmap
import re
from functools import lru_cache
from pathlib import Path

from sgpc.errors import FormatError

# An entry of sample_data.json for a labelled scan. The table has over a gigabyte, so only these are parsed.
KEY_FRAME = re.compile(rb"samples\\?/LIDAR_TOP")


def label_file(scan: Path) -> Path | None:
    """For ROOT/samples/LIDAR_TOP/NAME.pcd.bin: ROOT/lidarseg/VERSION/TOKEN_lidarseg.bin, by the tables of VERSION."""
    root = scan.absolute().parent.parent.parent
    for table in sorted(root.glob("*/sample_data.json")) if (root / "lidarseg").is_dir() else ():
        folder, status = root / "lidarseg" / table.parent.name, table.stat()
        token = _tokens(table, status.st_size, status.st_mtime_ns).get(scan.name) if folder.is_dir() else None
        if token and (found := folder / f"{token}_lidarseg.bin").is_file():
            return found
    return None


@lru_cache(maxsize=4)
def _tokens(table: Path, size: int, modified: int) -> dict[str, str]:
    """By the name of the scan. The size and the time tell the cache that the table has changed."""
    if not size:
        return {}
    tokens = {}
    with table.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        for at in [found.start() for found in KEY_FRAME.finditer(text)]:
            try:
                entry = json.loads(text[text.rfind(b"{", 0, at) : text.find(b"}", at) + 1])
                if entry["token"].isalnum():
                    tokens[entry["filename"].rpartition("/")[2]] = entry["token"]
            except (ValueError, KeyError, AttributeError):
                raise FormatError(
                    f"{table} is damaged near byte {at:,}, so the scan's labels cannot be found"
                ) from None
    return tokens
