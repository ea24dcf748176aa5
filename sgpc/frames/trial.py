"""Format 2 through the core, until `sgpc.encode` writes it."""

import importlib
import os
import sys
from dataclasses import replace
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

from sgpc.cloud import PointCloud, concatenate
from sgpc.frames.rows import allocated
from sgpc.models import store
from sgpc.options import as_method
from sgpc.tolerance import as_tolerance

_flags = sys.getdlopenflags()
sys.setdlopenflags(os.RTLD_LAZY)  # A function that is not written yet fails only if it is called.
core: Any = importlib.import_module("sgpc._core")
sys.setdlopenflags(_flags)


@lru_cache(maxsize=4)
def _model(weights: store.Weights) -> Any:
    return core.Model(weights.data)


def encode(
    cloud: PointCloud,
    method: Any = "ordered",
    tolerance: Any = None,
    weights: Any = None,
    graph: bool = False,
    samples: Any = None,
) -> SimpleNamespace:
    method = as_method(method)
    weights = weights or store.load(method.model or "default", "codec")
    blank = allocated(cloud, 0)
    header = SimpleNamespace(
        method=method.name,
        version=2,
        is_fast=getattr(method, "fast", False),
        is_unmerged=not getattr(method, "merge", True),
        tolerance=as_tolerance(tolerance).resolved(cloud),
        model_id=weights.id,
        blank=blank,
        zeros_are_missed=core.zeros_are_missed(cloud),
        shape=cloud.shape if method.name == "ordered" else None,
        packet=None,
    )
    record, model = core.header_record(header, None, None), _model(weights)
    options = {"is_first": True, "is_last": True, "most_chunk_points": 1 << 21, "threads": 1, "samples": samples}
    records = core.encode_batch(record, cloud, model, has_graph=graph, **options)
    size = 16 + sum(len(summary) + len(body) + 8 for _, summary, body in (record, *records))
    return SimpleNamespace(header=record, records=records, model=model, blank=blank, size=size)


def sizes(coded: SimpleNamespace) -> dict[str, int]:
    chunks = [core.chunk_parts(coded.header, body, False) for kind, _, body in coded.records if kind == 3]
    return {name.removeprefix("attribute "): sum(len(parts[name]) for parts in chunks) for name in chunks[0]}


def decode(coded: SimpleNamespace, attributes: Any = None) -> PointCloud:
    wanted = {name: v for name, v in coded.blank.attributes.items() if attributes is None or name in attributes}
    clouds = []
    for kind, summary, body in coded.records:
        if kind == 3:
            clouds.append(allocated(replace(coded.blank, attributes=wanted), core.read_summary(summary)[0]))
            core.decode_chunk(coded.header, body, None, None, coded.model, None, clouds[-1])
    return concatenate(clouds)
