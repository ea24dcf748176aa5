"""The latent method against Draco, on labelled scans cropped to 50 m. Every figure is from a whole file, decoded."""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import clouds_in, is_near

import sgpc
from sgpc import Latent
from sgpc.bench import peers
from sgpc.metrics import Reference
from sgpc.options import LATENT_SIZES
from sgpc.simulator import simulate
from sgpc.view.colouring import colour_of
from sgpc.view.figure import new_figure

METRICS = {"chamfer": "Chamfer distance, m", "plane": "Plane distance, m", "iou": "IoU"}
DRACO_TOLERANCES = (0.4, 0.25, 0.15, 0.1, 0.06, 0.035)  # Metres.
CODED_BITS = (0.4, 0.6, 0.9, 1.3, 2.0, 3.0)


def read_scans(folder):
    scans = map(sgpc.read, clouds_in(folder)) if folder else [simulate(4)]
    scans = (scan.without(*scan.attributes)[is_near(scan)] for scan in scans)
    return [replace(scan, points=scan.points.astype(np.float32), grid=None, source=None) for scan in scans]


def own(method, bits=None):
    """A function from a cloud to its file's size and the decoded cloud."""

    def code(cloud):
        data = sgpc.encode(cloud, method=method, max_bytes=bits and int(bits * len(cloud) / 8))
        return len(data), sgpc.decode(data, models=[method.model] if method.model else ())

    return code


def draco(tolerance):
    def code(cloud):
        coder = peers.draco(cloud, 1, tolerance)
        decoded = coder.decode(data := coder.encode())
        ranks = decoded.get_attribute_by_unique_id(0)["data"].ravel()
        return len(data), sgpc.PointCloud(coder.points(decoded), np.unique(cloud.labels)[ranks], cloud.schema)

    return code


def draco_within(bits):
    """At the finest tolerance that fits."""

    def code(cloud):
        fine, coarse = 0.01, 2.0
        for _ in range(9):
            middle = (fine * coarse) ** 0.5
            fits = 8 * len(peers.draco(cloud, 1, middle).encode()) <= bits * len(cloud)
            fine, coarse = (fine, middle) if fits else (middle, coarse)
        return draco(coarse)(cloud)

    return code


def scores(name, code, scans, references):
    """Prints and returns the means over the scans of bits a point, the METRICS, and label accuracy."""
    rows = []
    for scan, reference in zip(scans, references, strict=True):
        size, decoded = code(scan)
        found = reference.compare(decoded)
        rows.append([8 * size / len(scan), *(getattr(found, metric) for metric in METRICS), found.label_accuracy])
    bits, chamfer, plane, iou, labels = means = np.mean(rows, axis=0)
    print(f"{name:32} {bits:5.3f} bits  Chamfer {chamfer:.4f}  plane {plane:.4f}  IoU {iou:.3f}  labels {labels:.1%}")
    return means


def quality(scans, options):
    """The two defaults, and both codings beside Draco at 2 bits a point."""
    references, half, coded = list(map(Reference, scans)), Latent(), Latent(entropy_coded=True)
    cases = {"half precision": own(half), "entropy coded": own(coded), "half precision, 2 bits": own(half, 2)}
    for name, code in (cases | {"entropy coded, 2 bits": own(coded, 2), "Draco, 2 bits": draco_within(2)}).items():
        scores(name, code, scans, references)


def rates(scans, options):
    """The paper's Figure 4."""
    curves = {
        "half precision": {f"size {size}": own(Latent((size,) * 4)) for size in LATENT_SIZES},
        "entropy coded": {f"{bits} bits": own(Latent(entropy_coded=True), bits) for bits in CODED_BITS},
        "Draco with labels": {f"{tolerance} m": draco(tolerance) for tolerance in DRACO_TOLERANCES},
    }
    references, figure = list(map(Reference, scans)), new_figure(11, 3.4, "bench")
    panels = figure.subplots(1, len(METRICS))
    for curve, cases in curves.items():
        bits, *values = np.transpose([scores(f"{curve}, {name}", cases[name], scans, references) for name in cases])
        for axes, title, value in zip(panels, METRICS.values(), values, strict=False):
            axes.plot(bits, value, "s--" if "Draco" in curve else "o-", label=curve, markersize=4)
            axes.set(xlabel="Bits per point", ylabel=title, xscale="log", xticks=[0.25, 0.5, 1, 2, 4, 8])
            axes.xaxis.set(major_formatter="{x:g}", minor_formatter="")
            axes.grid(alpha=0.25)
    panels[-1].legend(frameon=False)
    figure.savefig(options.output, dpi=90)


def pictures(scans, options):
    """The paper's Figure 5: the first scan from above, and from its sensor without the terrain."""
    scan, figure = scans[0], new_figure(14, 6.6, "bench")
    size, decoded = own(Latent(entropy_coded=True))(scan)
    bits = 8 * size / len(scan)
    results = {"original": (0, scan), "entropy coded": (size, decoded), "Draco": draco_within(bits)(scan)}
    graph, panels = decoded.graph, figure.subplots(2, len(results), height_ratios=(2, 1)).T
    for (above, beside), (name, (size, cloud)) in zip(panels, results.items(), strict=True):
        labels, kinds = np.unique(cloud.labels, return_inverse=True)
        colours = np.array([colour_of(graph.schema.name_of(label), label) for label in labels.tolist()])[kinds] / 255
        (x, y, z), dot = cloud.points.T, (len(scan) / len(cloud)) ** 0.75  # Fewer points are drawn larger.
        stands = (np.array([graph.layer_of(label) for label in labels.tolist()]) > 1)[kinds] & (x > 1)
        above.scatter(x, y, 0.6 * dot, colours, linewidths=0)
        above.set(xlim=(-4, 20), ylim=(-12, 12), title=f"{name}, {size:,} bytes" if size else name)
        beside.scatter(-y[stands] / x[stands], z[stands] / x[stands], 2 * dot, colours[stands], linewidths=0)
        beside.set(xlim=(0.1, 0.9), ylim=(-0.33, 0.07))
        for axes in (above, beside):
            axes.set(aspect="equal", xticks=[], yticks=[])
    figure.savefig(options.output, dpi=90)


def ablation(scans, options):
    """The paper's Table I: each model on the points of layers 2 and 3."""
    for model in options.models:
        decoded = [own(Latent(model=model))(scan)[1] for scan in scans]
        for layer in (2, 3):
            rows = []
            for scan, cloud in zip(scans, decoded, strict=True):
                labels = [node.label for node in cloud.graph.nodes if node.layer == layer]
                if labels:
                    found = sgpc.compare(scan[np.isin(scan.labels, labels)], cloud[np.isin(cloud.labels, labels)])
                    rows.append([getattr(found, metric) for metric in METRICS])
            print(
                "{:24} layer {}  Chamfer {:.4f}  plane {:.4f}  IoU {:.3f}".format(model.stem, layer, *np.mean(rows, 0))
            )


def speed(scans, options):
    """Graph, encode and decode, on the device that the codec chooses. Each scan's best of five."""

    def round_trip(scan, method):
        start = time.perf_counter()
        data = sgpc.encode(scan, method=method)
        middle = time.perf_counter()
        sgpc.decode(data)
        return middle - start, time.perf_counter() - middle

    for name, method in {"half precision": Latent(), "entropy coded": Latent(entropy_coded=True)}.items():
        encode, decode = np.mean([min((round_trip(scan, method) for _ in range(5)), key=sum) for scan in scans], 0)
        line = f"{name}: graph and encode {1e3 * encode:.1f} ms, decode {1e3 * decode:.1f} ms"
        if not options.without_draco:
            peer = np.mean([peers.draco_round_trip(scan.points) for scan in scans])
            line += f"; {(encode + decode) / peer:.1f} Draco round trips of {1e3 * peer:.1f} ms"
        print(line)


def main():
    experiments = {function.__name__: function for function in (quality, rates, pictures, ablation, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("scans", type=Path, nargs="?", help="a folder of labelled scans; without it, a simulated one")
    parser.add_argument("--output", type=Path, default=Path("latent.png"), help="for rates and pictures")
    parser.add_argument("--models", type=Path, nargs="+", default=[], help="for ablation: weights files")
    parser.add_argument("--without-draco", action="store_true", help="for speed")
    options = parser.parse_args()
    experiments[options.experiment](read_scans(options.scans), options)


if __name__ == "__main__":
    main()
