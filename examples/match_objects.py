"""Finds the objects of one labelled scan in the next from their latents and sizes, and says how many it gets right.

    python examples/match_objects.py first.bin second.bin

An object's descriptor is the mean of its patches' vectors and sides. Places are used only to score: a match is right if
the two objects are each other's nearest of their class, and no farther apart than a vehicle moves between two scans.
"""

import argparse

import numpy as np

import sgpc

MOST_MOVEMENT = 3.0  # Metres.
OBJECTS, AGENTS = 3, 4  # Layers of the scene graph.


def objects_in(path):
    """The class, the centre and the descriptor of each object or agent that has a vector."""
    scan = sgpc.read(path)
    table = sgpc.latent.patches(sgpc.encode(scan.without(*scan.attributes), method="latent"))
    table = table[table.vectors.any(axis=1)]
    nodes = [table.graph.nodes[node_id] for node_id in np.unique(table.node_ids)]
    nodes = [node for node in nodes if node.layer in (OBJECTS, AGENTS) and not node.is_remainder]
    if not nodes:
        raise SystemExit(f"{path} has no labelled objects")
    features = np.column_stack([table.vectors, table.boxes[:, 3:6]])
    rows = [table.node_ids == node.id for node in nodes]
    descriptors = [np.average(features[own], axis=0, weights=table.counts[own]) for own in rows]
    return np.array([node.label for node in nodes]), np.array([node.center for node in nodes]), np.array(descriptors)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scans", nargs=2)
    first, second = parser.parse_args().scans
    classes, centres, descriptors = objects_in(first)
    next_classes, next_centres, next_descriptors = objects_in(second)
    is_alike = classes[:, None] == next_classes

    def distances(own, others):
        return np.where(is_alike, np.linalg.norm(own[:, None] - others, axis=2), np.inf)

    apart = distances(centres, next_centres)
    truth = apart.argmin(1)
    is_in_both = (apart.min(1) <= MOST_MOVEMENT) & (apart.argmin(0)[truth] == np.arange(len(truth)))
    is_right = distances(descriptors, next_descriptors).argmin(1) == truth
    by_chance = (1 / is_alike.sum(1)[is_in_both]).sum()
    found, total = is_right[is_in_both].sum(), is_in_both.sum()
    print(f"found {found} of {total} objects; guessing by class would find {by_chance:.1f}")


if __name__ == "__main__":
    main()
