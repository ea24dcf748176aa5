"""sgpc info"""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from sgpc.cli import common
from sgpc.cli.common import counted, size_text, tolerance_text
from sgpc.jobs import facts as gathering
from sgpc.jobs.facts import Facts
from sgpc.jobs.job import Job
from sgpc.jobs.outcome import only_reading
from sgpc.parallel import thread_count
from sgpc.schema import LAYERS
from sgpc.text import printable, strict_json
from sgpc.tolerance import Tolerance


def info(
    file: Annotated[Any, common.input_argument("FILE", "A file of any supported format or a folder, or its URL.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every node and edge.")] = False,
    frame: Annotated[int | None, typer.Option(help="Of a recording, from 0. Default: the first.")] = None,
    nodes: Annotated[bool, typer.Option("--nodes", help="List every node.")] = False,
    layout: common.Layout = None,
    models: common.Models = None,
) -> None:
    """Show a cloud's fields, bounds and CRS, and a .sgpc file's models, bytes by part and scene graph."""
    notes: list[str] = []
    with only_reading(notes):
        facts = gathering.of(
            file, Job(frame=frame, layout=layout, models=tuple(models or ()), threads=thread_count(None))
        )
    if as_json:
        print(strict_json(facts))
    else:
        lines = [*_title(str(file), facts), *_header(facts), *_parts(facts), *_graph(facts, nodes), *_members(facts)]
        print("\n".join(map(printable, lines + notes)))
    for member in facts.get("files", ()):
        if "error" in member:
            common.complain(f"{member['name']}: {member['error']}")
    if any("error" in member for member in facts.get("files", ())):
        raise typer.Exit(1)


def _title(name: str, facts: Facts) -> list[str]:
    title = f"{name}: {size_text(facts['size'])}"
    if "files" in facts:
        return [f"{title} in {counted(len(facts['files']), 'file')}"]
    if facts["frames"] == 1:
        return [title]
    first, last = facts.get("first_stamp"), facts.get("last_stamp")
    title += f", {facts['frames']:,} frames" + ("" if first is None else f" over {(last - first) / 1e9:g} s")
    return [title, f"frame {facts['frame']}: {size_text(facts['frame_size'])}"] if "frame" in facts else [title]


def _header(facts: Facts) -> list[str]:
    get, unit, bounds = facts.get, facts.get("unit"), facts.get("bounds")
    count, schema = get("point_count"), get("schema")
    tolerance = Tolerance(**facts["tolerance"]) if isinstance(get("tolerance"), dict) else get("tolerance")
    attributes = (f"{name} {own['type']}{list(own['shape']) or ''}" for name, own in get("attributes", {}).items())
    rows = [
        ("points", count is not None and f"{count:,} {get('point_type', '')}".strip() + _shape(get("shape"))),
        ("bounds", bounds and f"{_triple(bounds[0], unit)} to {_triple(bounds[1], unit)}"),
        ("crs", get("crs_name")),
        ("method", get("method") and f"{facts['method']}, {tolerance_text(tolerance, unit)}"),
        *(("model", _model(model)) for model in get("models", ())),
        ("labels", get("label_type") and f"{facts['label_type']}, {_schema(schema)}"),
        ("attributes", ", ".join(attributes)),
        ("unit", unit),
        ("grid", get("grid") and "scale {scale}, offset {offset}".format(**facts["grid"])),
        ("stamp", get("stamp") is not None and f"{facts['stamp']} ns"),
        ("position", get("pose") and _triple((row[3] for row in facts["pose"][:3]), unit)),
        ("source", get("source")),
        ("notes", get("notes") and json.dumps(facts["notes"], ensure_ascii=False)),
        *(("topic", f"{name}: {own['messages']:,} {own['type']}") for name, own in get("topics", {}).items()),
    ]
    return [f"  {name:<11} {value}" for name, value in rows if value]


def _shape(shape: tuple[int, int] | None) -> str:
    return " ({} x {})".format(*shape) if shape else ""


def _schema(schema: Any) -> str:
    return "a table of its own" if isinstance(schema, list) else schema or "no schema"


def _model(model: Facts) -> str:
    if model["name"]:
        return f"{model['name']} ({model['id']}), {model['licence']}"
    return f"{model['id']}, a custom one {model['place']} the file, under its maker's licence"


def _parts(facts: Facts) -> list[str]:
    if not facts.get("sizes"):
        return []
    count, lines = facts["point_count"], [f"{'part':<26}{'bytes':>14}{'bits a point':>14}"]
    for name, size in facts["sizes"].items():
        lines.append(f"  {name:<24}{size:>14,}" + (f"{8 * size / count:>14.3f}" if count else ""))
    return lines


def _graph(facts: Facts, with_nodes: bool) -> list[str]:
    if not facts.get("graph"):
        return []
    nodes, unit = facts["graph"]["nodes"], facts["unit"]
    title = f"graph: {len(nodes):,} nodes, {len(facts['graph']['edges']):,} edges"
    lines = [f"{title:<39}{'nodes':>8}{'points':>14}"]
    counts, points = Counter[tuple[int, str]](), Counter[tuple[int, str]]()
    for node in nodes[1:]:
        counts[node["layer"], node["name"]] += 1
        points[node["layer"], node["name"]] += node["point_count"]
    for layer, name in sorted(+points, key=lambda key: (key[0], -points[key])):
        lines.append(f"  {LAYERS[layer]:<15}{name:<22}{counts[layer, name]:>8,}{points[layer, name]:>14,}")
    for node in nodes if with_nodes else ():
        place = f"at {_triple(node['center'], unit)}, size {_triple(node['extent'], unit)}"
        lines.append(f"  node {node['id']:<6}{node['name']:<22}{node['point_count']:>11,} points {place}")
    return lines


def _members(facts: Facts) -> list[str]:
    members = [member for member in facts.get("files", ()) if "error" not in member]
    lines = [f"  {own['name']:<38}{size_text(own['size']):>12}{own['point_count']:>15,}" for own in members]
    return [f"{'file':<40}{'size':>12}{'points':>15}", *lines] if lines else []


def _triple(values: Iterable[float], unit: str | None) -> str:
    return ("{:.7f} {:.7f} {:.2f}" if unit == "deg" else "{:.2f} {:.2f} {:.2f}").format(*values)
