"""sgpc demo"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import sgpc
from sgpc.bench.measure import timed
from sgpc.bench.report import table
from sgpc.cli.common import Force, Threads, say, size_text, tolerance_text
from sgpc.jobs.output import check_output, free_names, published
from sgpc.metrics import errors
from sgpc.options import METHODS
from sgpc.view.picture import save_picture
from sgpc.view.scene import scene_of

TOLERANCES = {"ordered": 0.01, "octree": 0.2}  # Metres: an archive's, and a radio link's.
HEADING: tuple[str, ...] = ("method", "promise", "size", "bits/pt", "ratio", "Chamfer", "largest", "encode", "decode")


def demo(
    output: Annotated[Path | None, typer.Argument(metavar="OUT", help="Default: sgpc-demo.png.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the street.")] = 0,
    sensor: Annotated[str, typer.Option(help="The simulated sensor.")] = "hdl64",
    threads: Threads = None,
    force: Force = False,
) -> None:
    """Try each method on a simulated street: a table and a picture."""
    output = output or free_names("sgpc-demo", [".png"], force)[0]
    if output.suffix.lower() != ".png":
        raise ValueError(f"OUT must end in .png, not {output.name}")
    check_output(output, force)
    scan = sgpc.simulate(seed, sensor=sensor)
    cloud = scan.without(*scan.attributes)[scan.valid]
    plain_size = cloud.points.nbytes + len(cloud)  # With a byte a label.
    print(
        f"A simulated street: {len(cloud):,} labelled points, {size_text(plain_size)} as float32 and a byte a label\n"
    )
    rows, notes = [HEADING], []
    scenes = {"original, with its scene graph": scene_of(cloud, sgpc.build_graph(cloud))}
    for method in METHODS:
        try:
            tolerance = TOLERANCES.get(method) if METHODS[method].has_bound else None
            encode = partial(sgpc.encode, method=method, tolerance=tolerance, threads=threads)
            sgpc.decode(encode(cloud[::50]))  # Loads the libraries and weights before the clock runs.
        except (ImportError, sgpc.ModelError) as error:
            notes.append(f"left out {method}: {error}")
            continue
        data, encode_ms = timed(encode, cloud)
        decoded, decode_ms = timed(sgpc.decode, data, threads=threads)
        chamfer, largest = errors(cloud, decoded, threads=threads)
        size, bits, ratio = size_text(len(data)), f"{8 * len(data) / len(cloud):.2f}", f"{plain_size / len(data):.0f}"
        distances = (f"{100 * metres:.1f} cm" for metres in (chamfer, largest))
        times = (f"{milliseconds:.0f} ms" for milliseconds in (encode_ms, decode_ms))
        rows.append((method, tolerance_text(tolerance, "m"), size, bits, ratio, *distances, *times))
        scenes[f"{method}: {size}, Chamfer {100 * chamfer:.1f} cm"] = scene_of(decoded)
    print(table(rows, left=2), end="\n\n")
    try:
        with published(output, force) as target:
            save_picture(target, scenes, zoom=2)
    except ImportError as error:
        say(f"no picture: {error}", notes)
    else:
        say(f"wrote {output}", notes)
