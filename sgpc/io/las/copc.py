"""COPC: LAZ 1.4 whose chunks are the nodes of an octree. laspy reads it but does not write it."""

import tempfile
from collections.abc import Iterable
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from sgpc.io.las import laz
from sgpc.io.las.header import COMPRESSED, COPC_HIERARCHY, COPC_INFO, EVLR, LAS_INDEX, Header, Record
from sgpc.io.las.layout import COORDINATE_BYTES
from sgpc.io.las.octree import INFO, Octree
from sgpc.io.las.records import Block, Packer

WAVEFORMS = (b"LASF_Spec", 65535)
WAVEFORM_BITS = 0b110  # Of the global encoding.


def write(path: Path, header: Header, blocks: Iterable[Block], known: Octree | None) -> None:
    """For a header of LAS 1.4 and point format 6 to 8. Rows that still suit the `known` octree keep their order."""
    packer = Packer(header)
    with tempfile.TemporaryFile(dir=path.parent) as waiting, path.open("w+b") as file:
        waiting.writelines(packed.data for packed in packer.records(blocks))
        waiting.flush()
        shape = packer.count, header["record_size"]
        records = np.memmap(waiting, np.uint8, "r", shape=shape) if packer.count else np.empty(shape, np.uint8)
        integers = np.ascontiguousarray(records[:, :COORDINATE_BYTES]).view("<i4")
        if known and known.holds(integers, header.grid):
            octree, rows = known, np.arange(packer.count)
        else:
            octree, rows = Octree.build(integers, header.grid)
        del integers

        others = [record for record in header.evlrs() if record.key not in (WAVEFORMS, LAS_INDEX)]
        header.tail, header.block["evlr_count"], header.block["waveform_start"] = b"", 0, 0
        header.block["encoding"] &= 0xFFFF ^ WAVEFORM_BITS
        header.vlrs.insert(0, Record.new(COPC_INFO, bytes(INFO.size)))
        packer.update(header)
        nodes = octree.nodes
        is_filled = nodes["count"] > 0
        runs = pairwise(accumulate(nodes["count"][is_filled].tolist(), initial=0))
        written = laz.write_chunks(file, header, (records[rows[start:stop]] for start, stop in runs))
        sizes = np.array(written[: is_filled.sum()], np.int64)
        nodes["size"][is_filled] = sizes
        nodes["offset"][is_filled] = header["points_start"] + 8 + sizes.cumsum() - sizes  # After the table's position.

        start = file.seek(0, 2)
        file.write(EVLR.pack(*COPC_HIERARCHY, nodes.nbytes, b"") + nodes.tobytes())
        file.writelines(record.head + record.data for record in others)
        header.block["evlr_start"], header.block["evlr_count"] = start, len(others) + 1
        latest, earliest = packer.gps_times
        page = start + EVLR.size, nodes.nbytes
        info = INFO.pack(*octree.centre, octree.half_side, octree.spacing, *page, earliest, latest)
        header.vlrs[0] = Record.new(COPC_INFO, info)
        header.block["format"] |= COMPRESSED
        file.seek(0)
        file.write(header.to_bytes())
