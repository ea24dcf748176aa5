"""Which points may share a patch, and which network draws them."""

from typing import NamedTuple

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.graph import SceneGraph
from sgpc.graph.table import CLASS
from sgpc.models.autoencoder.vocabulary import Vocabulary
from sgpc.schema import INFRASTRUCTURE, TERRAIN

OTHER = 1  # The node of points with no class, or with a class too rare to have nodes.


class Groups(NamedTuple):
    """Group g is node g + 1. After the nodes comes one group for each rare class."""

    node_ids: np.ndarray
    labels: list[int]
    rare: list[int]
    networks: np.ndarray  # 0 to 3, for layers 1 to 4.
    classes: np.ndarray  # In the model's vocabulary.

    @classmethod
    def of(cls, graph: SceneGraph, rare: list[int], vocabulary: Vocabulary) -> "Groups":
        """The "other" node can hold any shape, so it goes to the network for infrastructure, which has seen most."""
        table = graph.table
        # Each group's place among the graph's classes. -1, for "other" and rare classes, picks a list's last item.
        places = np.r_[table.rows[:, CLASS], np.full(len(rare), -1)]
        numbers = map(vocabulary.number, map(graph.schema.name_of, table.classes), table.layers)
        return cls(
            np.r_[1 : len(table.rows) + 1, np.full(len(rare), OTHER)].astype(np.int32),
            [0, *(table.classes[place] for place in table.rows[1:, CLASS].tolist()), *rare],
            rare,
            np.array([*table.layers, INFRASTRUCTURE])[places] - TERRAIN,
            np.array([*numbers, 0])[places],
        )


def group_points(cloud: PointCloud, graph: SceneGraph, node_ids: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Each point's group, negative for a missed shot, and the rare classes."""
    groups = node_ids - 1
    if cloud.labels is None:
        return groups, []
    in_other = np.flatnonzero(node_ids == OTHER)
    rare, which = np.unique(graph.schema.class_ids(cloud.labels[in_other]), return_inverse=True)
    groups[in_other] = len(graph.table.rows) + which
    return groups, rare.tolist()
