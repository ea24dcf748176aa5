"""sgpc info"""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from sgpc.archive import Archive
from sgpc.cli.common import size_text, tolerance_text
from sgpc.frames.info import Info
from sgpc.jobs.outcome import noting
from sgpc.jobs.sources import check_archive, frames_of
from sgpc.schema import LAYERS, Schema
from sgpc.text import printable, strict_json
from sgpc.tolerance import Tolerance


def info(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .sgpc file.", show_default=False)],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every node and edge.")] = False,
    frame: Annotated[int | None, typer.Option(help="Of a recording, from 0. Default: the first.")] = None,
    nodes: Annotated[bool, typer.Option("--nodes", help="List every node.")] = False,
) -> None:
    """Show a file's header, its bytes by part and its scene graph."""
    notes: list[str] = []
    with noting(notes), Archive(file) as archive:
        if frame is None:
            check_archive(archive)
        chosen = frames_of(archive, frame)
        details = archive.info(chosen[0]) if chosen else None
        size, stamps = file.stat().st_size, [stamp for stamp in archive.stamps if stamp is not None]
        if as_json:
            facts: dict[str, Any] = {"size": size, "frames": len(archive), "finished": archive.is_finished}
            facts |= {"first_stamp": min(stamps, default=None), "last_stamp": max(stamps, default=None)}
            print(strict_json(facts | (_facts(details) if details else {})))
            return
        lines = [f"{file}: {size_text(size)}"]
        if len(archive) != 1:
            span = f" over {(max(stamps) - min(stamps)) / 1e9:g} s" if stamps else ""
            lines[0] += f", {len(archive):,} frames{span}"
            lines += [f"frame {chosen[0]}: {size_text(details.size)}"] if details else []
        lines += _lines(details, nodes) if details else []
    print("\n".join(map(printable, lines + notes)))


def _facts(info: Info) -> dict[str, Any]:
    cloud, graph = info.fields, info.graph
    return {
        "point_count": info.point_count,
        "method": info.method,
        "tolerance": asdict(info.tolerance) if isinstance(info.tolerance, Tolerance) else info.tolerance,
        "unit": cloud.unit,
        "point_type": cloud.points.dtype.name,
        "label_type": None if cloud.labels is None else cloud.labels.dtype.name,
        "schema": [row._asdict() for row in info.schema.classes] if isinstance(info.schema, Schema) else info.schema,
        "attributes": {name: {"type": v.dtype.name, "shape": v.shape[1:]} for name, v in cloud.attributes.items()},
        "grid": cloud.grid and cloud.grid._asdict(),
        "shape": info.shape,
        "stamp": cloud.stamp,
        "pose": None if cloud.pose is None else cloud.pose.tolist(),
        "source": cloud.source and cloud.source.format,
        "notes": info.notes,
        "sizes": info.sizes,
        "graph": graph and {"nodes": [node.as_dict() for node in graph.nodes], "edges": graph.edges},
    }


def _lines(info: Info, with_nodes: bool) -> list[str]:
    cloud, graph = info.fields, info.graph
    schema = "a table of its own" if isinstance(info.schema, Schema) else info.schema or "no schema"
    rows = {
        "points": f"{info.point_count:,} {cloud.points.dtype}"
        + (" ({} x {})".format(*info.shape) if info.shape else ""),
        "method": f"{info.method}, {tolerance_text(info.tolerance, cloud.unit)}",
        "labels": cloud.labels is not None and f"{cloud.labels.dtype}, {schema}",
        "attributes": ", ".join(f"{name} {v.dtype}{list(v.shape[1:]) or ''}" for name, v in cloud.attributes.items()),
        "unit": cloud.unit,
        "grid": cloud.grid and f"scale {cloud.grid.scale}, offset {cloud.grid.offset}",
        "stamp": cloud.stamp is not None and f"{cloud.stamp} ns",
        "position": cloud.pose is not None and _triple(cloud.pose[:3, 3], cloud.unit),
        "source": cloud.source and cloud.source.format,
        "notes": info.notes and json.dumps(info.notes, ensure_ascii=False),
    }
    lines = [f"  {name:<11} {value}" for name, value in rows.items() if value]
    lines.append(f"{'part':<26}{'bytes':>14}{'bits a point':>14}")
    for name, size in info.sizes.items():
        lines.append(f"  {name:<24}{size:>14,}" + (f"{8 * size / info.point_count:>14.3f}" if info.point_count else ""))
    if graph is None:
        return lines
    title = f"graph: {len(graph.nodes):,} nodes, {len(graph.edges):,} edges"
    lines.append(f"{title:<39}{'nodes':>8}{'points':>14}")
    counts, points = Counter[tuple[int, str]](), Counter[tuple[int, str]]()
    for node in graph.nodes[1:]:
        counts[node.layer, node.name] += 1
        points[node.layer, node.name] += node.point_count
    for layer, name in sorted(+points, key=lambda key: (key[0], -points[key])):
        lines.append(f"  {LAYERS[layer]:<15}{name:<22}{counts[layer, name]:>8,}{points[layer, name]:>14,}")
    for node in graph.nodes if with_nodes else ():
        place = f"at {_triple(node.center, cloud.unit)}, size {_triple(node.extent, cloud.unit)}"
        lines.append(f"  node {node.id:<6}{node.name:<22}{node.point_count:>11,} points {place}")
    return lines


def _triple(values: Iterable[float], unit: str | None) -> str:
    return ("{:.7f} {:.7f} {:.2f}" if unit == "deg" else "{:.2f} {:.2f} {:.2f}").format(*values)
