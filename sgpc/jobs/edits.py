"""What a job changes in a frame on its way: labels, fields and the choice of points."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.errors import CorruptError
from sgpc.frames.info import Info
from sgpc.frames.rows import BATCH
from sgpc.frames.selection import Selection
from sgpc.graph import build_graph
from sgpc.io import origins
from sgpc.jobs.job import Job
from sgpc.jobs.listing import label_file
from sgpc.jobs.outcome import note, note_licence
from sgpc.jobs.scans import EDITS, Scan
from sgpc.models import store
from sgpc.models.segmenter.settings import KIND

LABELS = "labels"  # As `drop` names them.
SELECTORS = ("classes", "layers", "nodes", "box")
PLAIN_FIELD = re.compile(r"[^./\\:]{1,255}")  # Anything else could be taken for a label file's path.


def edited(scan: Scan, job: Job) -> Scan:
    """The new frame. `recorded_job` reads its `edits` back."""
    edits: dict[str, Any] = {name: getattr(job, name) for name in ("layout", "unit", "drop", "keep", "remove")}
    edits["label_field"] = None if label_file(job.labels) else job.labels
    if job.schema is not None:
        scan = _mapped(scan, partial(replace, schema=job.schema, graph=None, node_ids=None))
    if job.unit is not None:
        scan = _mapped(scan, partial(_with_unit, unit=job.unit))
    if job.segment is not None:
        scan, edits["segmented"] = _segmented(scan, job)
    if job.keep and scan.can_select:
        scan = replace(scan, batches=partial(scan.batches, **job.keep), shape=None)
    elif job.keep:
        scan = replace(_mapped(scan, partial(_chosen, selection=job.keep, scan=scan)), shape=None)
    if job.remove:
        scan = replace(_mapped(scan, partial(_pruned, selections=job.remove, scan=scan)), shape=None)
    if job.keep or job.remove or job.method != "ordered":
        scan = without_attachment(scan)
    if job.drop:
        scan = _mapped(scan, partial(without, names=job.drop))
        note(f"left out: {', '.join(job.drop)}")
    for verb, selection in (("only", job.keep), ("without", job.remove)):
        for kind, values in selection.items():
            note(f"{verb} the box" if kind == "box" else f"{verb} {kind} {', '.join(map(str, values))}")
    return replace(scan, edits={key: value for key, value in edits.items() if value})


def recorded_job(info: Info) -> Job:
    """What the job that made a frame did to its input. `relabel` tells whether a model gave the labels."""
    edits = info.notes.get(EDITS, {})
    if not isinstance(edits, dict) or not all(_is_edit(name, value) for name, value in edits.items()):
        raise CorruptError(f"damaged notes: {EDITS!r} does not say what was done to the original")
    field = edits.get("label_field", "")
    return Job(
        labels=field if PLAIN_FIELD.fullmatch(field) and not label_file(field) else None,
        layout=edits.get("layout"),
        unit=edits.get("unit"),
        relabel=edits.get("segmented", False),
        drop=tuple(edits.get("drop", ())),
        keep=edits.get("keep", {}),
        remove=edits.get("remove", {}),
        topic=edits.get("topic"),
        only_clouds=edits.get("only_clouds", False),
    )


def _is_edit(name: str, value: Any) -> bool:
    match name, value:
        case ("layout" | "unit" | "label_field" | "label_file" | "topic" | "digest", str()):
            return True
        case ("segmented" | "only_clouds", bool()):
            return True
        case "keep" | "remove", dict():
            return all(kind in SELECTORS and _is_edit(kind, values) for kind, values in value.items())
        case "box", [[*low], [*high]]:
            return all(isinstance(item, float) for item in low + high)
        case "drop" | "classes" | "layers" | "nodes", list():
            return all(isinstance(item, str) or (name == "nodes" and isinstance(item, int)) for item in value)
    return False


def _mapped(scan: Scan, change: Callable[[PointCloud], PointCloud]) -> Scan:
    return replace(scan, batches=lambda: map(change, scan.batches()), can_select=False)


def _with_unit(cloud: PointCloud, unit: str) -> PointCloud:
    if cloud.unit not in (None, unit):
        note(f"the unit is {unit}, although the input says {cloud.unit}")
    return replace(cloud, unit=unit)


def without_attachment(scan: Scan) -> Scan:
    """Less a mesh's faces or an archive's other arrays, which are of no use once rows are gone or in another order."""

    def change(cloud: PointCloud) -> PointCloud:
        if (attachment := origins.attachment_of(cloud.source)) is None:
            return cloud
        note(f"left out, since the rows change: {', '.join(attachment.names)}")
        return replace(cloud, source=origins.without_attachment(cloud.source))

    return _mapped(scan, change)


def without(cloud: PointCloud, names: tuple[str, ...]) -> PointCloud:
    if LABELS in names and LABELS not in cloud.attributes:
        cloud = replace(cloud, labels=None, schema=None, graph=None, node_ids=None)
        names = tuple(name for name in names if name != LABELS)
    return cloud.without(*names)


def _chosen(cloud: PointCloud, selection: Mapping[str, Any], scan: Scan) -> PointCloud:
    return cloud[_mask(cloud, selection, scan)]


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
    if job.segment in store.bundled_names(KIND):
        note_licence(f"{KIND}/{job.segment}", store.licence(f"{KIND}/{job.segment}"))

    def batches() -> Iterator[PointCloud]:
        for labels, cloud in zip(segmenter.stream(scan.batches(), scan.count), scan.batches(), strict=True):
            yield segmenter.attach(cloud, labels)

    return replace(scan, batches=batches, can_select=False), True


@lru_cache(maxsize=1)
def _segmenter(model: str, threads: int, options: tuple[tuple[str, Any], ...]) -> Any:
    from sgpc.segmentation import Segmenter

    return Segmenter(model, threads=threads, **dict(options))
