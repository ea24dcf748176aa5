"""The scene graph on labelled scans cropped to 50 m: instances found, bytes, and time against a Draco round trip."""

import argparse
from pathlib import Path

import numpy as np
from common import clouds_in, cropped_scans, seconds

import sgpc
from sgpc.bench.peers import draco_round_trip
from sgpc.graph import dump_graph, fit_graph
from sgpc.latent import budget
from sgpc.latent.cutting import Cutter
from sgpc.latent.model import model_of
from sgpc.models import store

SMALLEST_INSTANCE = 50  # Points.


def instances_found(cloud, instances):
    """For each true instance, whether one node matches it with a point IoU above a half."""
    graph, node_ids = fit_graph(cloud).settle(cloud)
    things = instances.astype(np.int64) << 16 | cloud.labels
    for thing in np.unique(things[instances > 0]):
        if (shared := np.bincount(node_ids[things == thing])).sum() >= SMALLEST_INSTANCE:
            yield shared.max() > (shared.sum() + graph.nodes[shared.argmax()].point_count - shared.max()) / 2


def graph_and_patches(cloud):
    model = model_of(store.load("street", "latent"))
    cutter = Cutter.of(cloud, *fit_graph(cloud).settle(cloud, 1), model.vocabulary, model.caps)
    return budget.half_precision(cutter, sgpc.Latent().sizes, None)


def measure(cloud):
    graph, data = sgpc.build_graph(cloud), sgpc.encode(cloud)
    times = {
        "graph": seconds(sgpc.build_graph, cloud, threads=1),
        "graph and patches": seconds(graph_and_patches, cloud),
        "inspect with the graph": seconds(lambda: sgpc.inspect(data).graph.edges),
    }
    return len(graph.nodes), len(dump_graph(graph)), draco_round_trip(cloud.points), times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scans", type=Path, help="a folder of SemanticKITTI scans with their labels")
    parser.add_argument("--others", type=Path, nargs="*", default=[], help="folders of any labelled clouds, to time")
    options = parser.parse_args()
    found, rows = [], []
    for scan in cropped_scans(options.scans).values():
        cloud = scan.without(*scan.attributes)
        found += instances_found(cloud, scan.attributes["instance"])
        rows.append(measure(cloud))
    nodes, sizes, draco, times = zip(*rows, strict=True)
    print(f"{sum(found)} of {len(found)} instances found from class labels alone ({np.mean(found):.1%})")
    print(f"a mean scan: {np.mean(nodes):.0f} nodes, {np.mean(sizes):.0f} bytes; Draco {1e3 * np.mean(draco):.1f} ms")
    for name in times[0]:
        mean = np.mean([row[name] for row in times])
        print(f"{name:24} {1e3 * mean:6.2f} ms, {mean / np.mean(draco):.3f} Draco round trips")
    for path in (path for folder in options.others for path in clouds_in(folder)):
        cloud = sgpc.read(path)
        graph, each = sgpc.build_graph(cloud), seconds(sgpc.build_graph, cloud, threads=1) / len(cloud)
        sizes = f"{len(cloud):9,} points {len(graph.nodes):5} nodes {len(dump_graph(graph)):6,} bytes"
        print(f"{path.name:44.44} {sizes} {1e9 * each:4.0f} ns a point")


if __name__ == "__main__":
    main()
