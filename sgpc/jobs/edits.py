"""What a job changes in a frame on its way: labels, fields and the choice of points."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.frames.rows import BATCH
from sgpc.frames.selection import Selection
from sgpc.graph import build_graph
from sgpc.jobs.job import Job
from sgpc.jobs.listing import label_file
from sgpc.jobs.outcome import note
from sgpc.jobs.sources import Scan

LABELS = "labels"  # As `drop` names them.


def edited(scan: Scan, job: Job) -> tuple[Scan, dict[str, Any]]:
    """The new frame, and the notes from which `verify` can make the same changes to the original."""
    notes: dict[str, Any] = {"drop": job.drop, "keep": job.keep, "remove": job.remove, "layout": job.layout}
    notes["label_field"] = None if label_file(job.labels) else job.labels
    if job.schema is not None:
        scan = _mapped(scan, partial(_with_schema, schema=job.schema))
    if job.segment is not None:
        scan, notes["segmented"] = _segmented(scan, job)
    if job.keep and scan.can_select:
        scan = replace(scan, batches=partial(scan.batches, **job.keep), shape=None)
    elif job.keep:
        scan = replace(_mapped(scan, lambda cloud, whole=scan: cloud[_mask(cloud, job.keep, whole)]), shape=None)
    if job.remove:
        scan = replace(_mapped(scan, partial(_pruned, selections=job.remove, scan=scan)), shape=None)
    if job.drop:
        scan = _mapped(scan, partial(_without, names=job.drop))
        note(f"left out: {', '.join(job.drop)}")
    for verb, selection in (("only", job.keep), ("without", job.remove)):
        for kind, values in selection.items():
            note(f"{verb} the box" if kind == "box" else f"{verb} {kind} {', '.join(map(str, values))}")
    return scan, {key: value for key, value in notes.items() if value}


def _mapped(scan: Scan, change: Any) -> Scan:
    return replace(scan, batches=lambda: map(change, scan.batches()), can_select=False)


def _with_schema(cloud: PointCloud, schema: Any) -> PointCloud:
    return replace(cloud, schema=schema, graph=None, node_ids=None)


def _without(cloud: PointCloud, names: tuple[str, ...]) -> PointCloud:
    if LABELS in names and LABELS not in cloud.attributes:
        cloud = replace(cloud, labels=None, schema=None, graph=None, node_ids=None)
        names = tuple(name for name in names if name != LABELS)
    return cloud.without(*names)


def _pruned(cloud: PointCloud, selections: Mapping[str, Any], scan: Scan) -> PointCloud:
    return cloud[~np.any([_mask(cloud, {kind: values}, scan) for kind, values in selections.items()], axis=0)]


def _mask(cloud: PointCloud, selection: Mapping[str, Any], scan: Scan) -> np.ndarray:
    if "nodes" in selection and cloud.graph is None:
        if (scan.count or len(cloud) + 1) > BATCH and len(cloud) == BATCH:
            raise ValueError(f"over {BATCH:,} points have no nodes until they are encoded; select from the .sgpc file")
        graph = build_graph(cloud)
        cloud = replace(cloud, graph=graph, node_ids=graph.assign(cloud))
    return Selection.of(cloud, **selection).mask(cloud)


def _segmented(scan: Scan, job: Job) -> tuple[Scan, bool]:
    from sgpc.segmentation import has_labels

    if not job.relabel and any(map(has_labels, scan.batches())):
        note("the input's own labels are kept (--relabel replaces them)")
        return scan, False
    segmenter = _segmenter(job.segment, job.threads, job.segment_options)
    note(f"labelled by the model {job.segment}")

    def batches() -> Iterator[PointCloud]:
        for labels, cloud in zip(segmenter.stream(scan.batches(), scan.count), scan.batches(), strict=True):
            yield segmenter.attach(cloud, labels)

    return replace(scan, batches=batches, can_select=False), True


@lru_cache(maxsize=1)
def _segmenter(model: str, threads: int, options: tuple[tuple[str, Any], ...]) -> Any:
    from sgpc.segmentation import Segmenter

    return Segmenter(model, threads=threads, **dict(options))
