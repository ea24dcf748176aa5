"""What `sgpc info` tells of a file or a folder, in the form of its JSON."""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, TypeAlias

import numpy as np

from sgpc.archive import Archive
from sgpc.cloud import PointCloud
from sgpc.errors import FormatError, ModelError
from sgpc.files import is_sgpc
from sgpc.frames.info import Info
from sgpc.io import origins
from sgpc.io.places import is_url
from sgpc.io.summary import summarise
from sgpc.jobs import listing
from sgpc.jobs.job import Job, Location
from sgpc.jobs.outcome import FAULTS, describe, note, noting
from sgpc.jobs.sources import check_archive, check_exists, frame_range, frames_of
from sgpc.parallel import ordered_map
from sgpc.schema import Schema
from sgpc.tolerance import Tolerance

Facts: TypeAlias = dict[str, Any]


def of(path: Location, job: Job) -> Facts:
    check_exists(path)
    if listing.is_bag(path):
        return _bag(path)
    if path.is_dir():
        return _folder(path, job)
    return _archive(path, job) if is_sgpc(path) else _cloud(path, job)[0]


def _archive(path: Location, job: Job) -> Facts:
    """Of a URL only the index, the header and the graph are fetched, so the checksums and the parts are left out."""
    with Archive(path, job.models, job.threads) as archive:
        if job.frame is None and not (is_url(path) and archive.is_finished):
            check_archive(archive)
        stamps = [stamp for stamp in archive.stamps if stamp is not None]
        facts: Facts = {"size": path.stat().st_size, "frames": len(archive), "finished": archive.is_finished}
        facts |= {"first_stamp": min(stamps, default=None), "last_stamp": max(stamps, default=None)}
        if not (chosen := frames_of(archive, job.frame)):
            return facts
        info = archive.info(chosen[0])
        graph = info.graph
        return {
            **facts,
            "frame": chosen[0],
            "frame_size": info.size,
            **_frame(info),
            "sizes": None if is_url(path) else info.sizes,
            "graph": graph and {"nodes": [node.as_dict() for node in graph.nodes], "edges": graph.edges},
        }


def _frame(info: Info) -> Facts:
    try:
        bounds = None if info.bounds is None else info.bounds.tolist()
    except ModelError:
        note("the bounds are not known without the model; pass it with --model")
        bounds = None
    return {
        "point_count": info.point_count,
        "bounds": bounds,
        "method": info.method,
        "tolerance": asdict(info.tolerance) if isinstance(info.tolerance, Tolerance) else info.tolerance,
        "models": [model._asdict() for model in info.models],
        **_fields(info.fields),
        "shape": info.shape,
        "notes": info.notes,
    }


def _fields(cloud: PointCloud) -> Facts:
    facts = {
        "crs": None,
        "crs_name": None,
        "unit": cloud.unit,
        "point_type": cloud.points.dtype.name,
        "label_type": None if cloud.labels is None else cloud.labels.dtype.name,
        "schema": [row._asdict() for row in cloud.schema.classes] if isinstance(cloud.schema, Schema) else cloud.schema,
        "attributes": {name: {"type": v.dtype.name, "shape": v.shape[1:]} for name, v in cloud.attributes.items()},
        "grid": cloud.grid and cloud.grid._asdict(),
        "stamp": cloud.stamp,
        "pose": None if cloud.pose is None else cloud.pose.tolist(),
        "source": cloud.source and cloud.source.format,
    }
    with suppress(FormatError):  # A source that cannot be read hides nothing else.
        facts |= {"crs": origins.crs_of(cloud.source), "crs_name": origins.crs_name(cloud.source)}
    return facts


def _cloud(path: Location, job: Job) -> tuple[Facts, PointCloud]:
    """Of any other format, with its cloud less the rows."""
    frame_range(1, job.frame)
    found, size = summarise(path, layout=job.layout), listing.size_of(listing.files_of(path))
    bounds = None if found.bounds is None else found.bounds.tolist()
    facts = {"size": size, "frames": found.frames, "point_count": found.point_count, "bounds": bounds}
    return facts | _fields(found.fields), found.fields


def _bag(path: Any) -> Facts:
    from sgpc.ros.bags import cloud_counts, topics_of
    from sgpc.ros.storage.bag import Bag

    bag = Bag(path)
    found, clouds = topics_of(bag), sum(cloud_counts(bag).values())
    topics = {name: {"type": topic.type, "messages": topic.messages} for name, topic in found.items()}
    size = listing.size_of(listing.files_of(path))
    return {"size": size, "frames": clouds, "bounds": None, "crs": None, "topics": topics}


def _folder(folder: Location, job: Job) -> Facts:
    """Of its `.sgpc` files, or else of its clouds. A file that cannot be read gets an `error`."""
    if job.frame is not None:
        raise ValueError("--frame is for a recording, not a folder")
    paths = listing.archives_in(folder) or listing.clouds_and_reasons(folder, replace(job, only_clouds=True))[0]
    if not paths:
        raise FormatError(f"{folder} holds no cloud file")
    found = list(ordered_map(lambda path: _member(path, job), paths, job.threads))
    members = [
        {"name": listing.relative(path, folder).as_posix(), **own} for path, (own, _) in zip(paths, found, strict=True)
    ]
    sound = [member for member in members if "error" not in member]
    blanks = [blank for _, blank in found if blank is not None]
    is_one_crs = all(origins.same_crs(blanks[0].source, blank.source) for blank in blanks)
    if not is_one_crs:
        note("the files differ in their CRS, so they have no bounds in common")
    shared = _fields(blanks[0]) if blanks and is_one_crs else {}
    return {
        "size": sum(member["size"] for member in sound),
        "point_count": sum(member["point_count"] for member in sound),
        "bounds": _union([member["bounds"] for member in sound if member["bounds"] and is_one_crs]),
        **{key: shared.get(key) for key in ("crs", "crs_name", "unit")},
        "models": list({model["id"]: model for member in sound for model in member.get("models", ())}.values()),
        "files": members,
    }


def _member(path: Location, job: Job) -> tuple[Facts, PointCloud | None]:
    """A `.sgpc` file is not checked, and a recording has no bounds."""
    try:
        with noting([]):
            if not is_sgpc(path):
                facts, blank = _cloud(path, replace(job, layout=listing.layout_for(path, job.layout)))
                return {key: facts[key] for key in ("size", "frames", "point_count", "bounds", "crs")}, blank
            with Archive(path, job.models, 1) as archive:
                count = sum(archive.info(index).point_count for index in range(len(archive)))
                first = _frame(archive.info()) if len(archive) else {}
                facts = {"size": path.stat().st_size, "frames": len(archive), "point_count": count}
                facts |= {"bounds": first["bounds"] if len(archive) == 1 else None, "crs": first.get("crs")}
                return facts | {"models": first.get("models", [])}, archive.info().fields if first else None
    except FAULTS as error:
        return {"error": describe(error)}, None


def _union(corners: list[Any]) -> list[list[float]] | None:
    boxes = np.array(corners, np.float64)
    return [boxes[:, 0].min(axis=0).tolist(), boxes[:, 1].max(axis=0).tolist()] if corners else None
