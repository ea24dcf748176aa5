"""What predicted labels cost each method: the scene-graph paper's Table II, on scans cropped to 50 m."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import clouds_in, is_near

import sgpc

METHODS = {"ordered": {"tolerance": 0.02}, "octree": {"tolerance": 0.1}, "latent": {}}


def measured(cloud, method):
    data = sgpc.encode(cloud, method=method, **METHODS[method])
    sizes, result = sgpc.inspect(data).sizes, sgpc.compare(cloud, sgpc.decode(data))
    return (
        8 * len(data) / len(cloud),
        sizes.get("labels", 0),
        sizes.get("graph", 0),
        result.chamfer,
        result.plane,
        result.iou,
    )


def table(title, scans, methods):
    """`scans` has, for each scan, its cloud under each source of labels."""
    print(f"\n{title}")
    for source in list(scans[0])[1:]:
        right = np.concatenate([(scan[source].labels == scan["true"].labels) for scan in scans])
        print(f"{source}: {right.mean():.1%} of the points have their true label")
    print(f"{'':20}bits/point  label B  graph B  Chamfer   plane     IoU  Chamfer change")
    for method in methods:
        try:
            rows = {source: np.mean([measured(scan[source], method) for scan in scans], 0) for source in scans[0]}
        except (ImportError, sgpc.ModelError) as error:
            print(f"{method}: {error}")
            continue
        for source, (bits, labels, graph, chamfer, plane, iou) in rows.items():
            print(
                f"{method:8} {source:10} {bits:10.3f} {labels:8.0f} {graph:8.0f} "
                f"{chamfer:8.4f} {plane:7.4f} {iou:7.3f} {chamfer / rows['true'][3] - 1:+10.1%}"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scans", type=Path, help="a folder of SemanticKITTI scans with their labels")
    parser.add_argument("predicted", type=Path, help="a folder of another network's .label files for some of them")
    parser.add_argument("--methods", nargs="+", choices=list(METHODS), default=list(METHODS))
    options = parser.parse_args()
    everything, with_predicted = [], []
    for path in clouds_in(options.scans):
        cloud = sgpc.read(path)
        labels = {"true": cloud.labels, "street": sgpc.segment(cloud, "street")}
        if (other := options.predicted / f"{path.stem}.label").exists():
            labels["predicted"] = sgpc.read(path, labels=other).labels
        near = is_near(cloud)
        clouds = {source: replace(cloud, labels=values, attributes={})[near] for source, values in labels.items()}
        everything.append({source: clouds[source] for source in ("true", "street")})
        with_predicted += [clouds] * other.exists()
    if with_predicted:
        table(f"{len(with_predicted)} scan(s) with another network's labels", with_predicted, options.methods)
    table(f"all {len(everything)} scans", everything, options.methods)


if __name__ == "__main__":
    main()
