"""A batch of rows as the records of a graph and its `latent` chunks."""

from dataclasses import replace

import numpy as np

from sgpc import _core
from sgpc.cloud import PointCloud
from sgpc.container.records import CHECKSUM_SIZE, Record, Type, as_file
from sgpc.frames.chunks import Summary
from sgpc.frames.header import read_header
from sgpc.graph import SceneGraph, dump_graph, fit_graph
from sgpc.latent import codec
from sgpc.parallel import ordered_map

LENGTHS_SIZE = 7  # The bytes that the lengths of a chunk's parts usually take.


def batch_records(header: Record, cloud: PointCloud, job: codec.Encoding, most: int, is_last: bool) -> list[Record]:
    """Here `job.max_bytes` is for a file of this frame alone. A chunk has at most `most` points."""
    cloud = replace(cloud, _zeros_are_missed=read_header(header).zeros_are_missed)
    graph, node_ids = fit_graph(cloud).settle(cloud, job.threads)
    chunks = codec.divide(replace(cloud, graph=graph, node_ids=node_ids), most)
    if job.max_bytes is None:
        return _coded(chunks, graph, job, is_last)

    # The sizes of the graph and of the length fields depend a little on the result, so a miss takes another round.
    header_size = len(bytes(header))
    index_entry_size = header_size - len(header.body) - CHECKSUM_SIZE
    room = job.max_bytes - header_size - index_entry_size
    framing = Record(Type.CHUNK, bytes(Summary(len(chunks[0]), True)), bytes(LENGTHS_SIZE))
    left = room - len(as_file([Record(Type.GRAPH, b"", dump_graph(graph)), *[framing] * len(chunks)]))
    while True:
        records = _coded(chunks, graph, job._replace(max_bytes=max(left, 1)), is_last)
        excess = len(as_file(records)) - room
        if excess <= 0 or left <= 1:
            return records
        left -= max(2 * excess, left // 200)  # Half a percent at least, so that few rounds are needed.


def _coded(chunks: list[PointCloud], graph: SceneGraph, job: codec.Encoding, is_last: bool) -> list[Record]:
    total = max(sum(map(len, chunks)), 1)

    def encode(chunk: PointCloud) -> tuple[list[bytes], np.ndarray]:
        share = job.max_bytes and job.max_bytes * len(chunk) // total
        return codec.encode(chunk, job._replace(threads=max(job.threads // len(chunks), 1), max_bytes=share))

    coded = list(ordered_map(encode, chunks, job.threads))
    counted = graph.counted(np.concatenate([node_ids for _, node_ids in coded]))
    records = [Record(Type.GRAPH, b"", dump_graph(counted))]
    for number, (parts, node_ids) in enumerate(coded, 1):
        summary = Summary(len(node_ids), is_last and number == len(chunks))
        records.append(Record(Type.CHUNK, bytes(summary), _core.chunk_body(parts)))
    return records
