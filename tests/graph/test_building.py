"""What becomes a node, and what it stands on."""

import json
from dataclasses import replace

import numpy as np
import pytest

import sgpc
from sgpc import PointCloud
from sgpc.graph import class_layers, merge_graphs

ROAD, SIDEWALK, BUILDING, POLE, CAR = 40, 48, 50, 80, 10
rng = np.random.default_rng(0)


def block(count, center, extent, yaw=0.0):
    turn = np.array([[np.cos(yaw), np.sin(yaw), 0], [-np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
    return rng.uniform(-0.5, 0.5, (count, 3)) * extent @ turn + center


def cloud_of(*parts, schema="semantickitti"):
    labels = np.concatenate([np.full(len(points), label) for label, points in parts])
    return PointCloud(np.concatenate([points for _, points in parts]), labels, schema)


STREET = cloud_of(
    (ROAD, block(20000, (0, 0, 0), (60, 10, 0.02))),
    (SIDEWALK, block(12000, (0, 9, 0.1), (60, 8, 0.02))),
    (CAR, block(1500, (5, 1, 0.9), (4.4, 1.8, 1.4), yaw=0.5)),
    (CAR, block(1500, (-9, 8, 1.0), (4.4, 1.8, 1.4))),
    (POLE, block(300, (14, 7, 2.6), (0.15, 0.15, 5))),
    (BUILDING, block(6000, (0, 20, 4), (20, 0.05, 8))),
    (BUILDING, block(4000, (10, 27, 4), (0.05, 14, 8))),
    (CAR, block(3, (0, -40, 0), (50, 5, 1))),
)


def named(graph, name):
    return sorted(
        (node for node in graph.nodes if node.name == name and not node.is_remainder), key=lambda n: n.center[0]
    )


def test_things_are_one_node_each_and_a_corner_is_two_walls():
    graph = sgpc.build_graph(STREET)
    assert [[node.point_count for node in named(graph, name)] for name in ("car", "pole")] == [[1500, 1500], [300]]
    walls = named(graph, "building")
    assert len(walls) == 2 and all(wall.extent.min() <= 1 for wall in walls)
    assert [node.point_count for node in graph.nodes if node.name == "car" and node.is_remainder] == [3]


def test_a_box_follows_its_object():
    car = named(sgpc.build_graph(STREET), "car")[1]
    np.testing.assert_allclose(car.center, (5, 1, 0.9), atol=0.1)
    np.testing.assert_allclose(car.extent, (4.4, 1.8, 1.4), atol=0.4)
    assert np.arctan2(car.rotation[1, 0], car.rotation[0, 0]) == pytest.approx(0.5, abs=0.06)


def test_a_sloping_roof_gets_a_tilted_box():
    roof = block(8000, (0, 0, 0), (16, 12, 0.03))
    roof[:, 2] += 6 + 0.6 * roof[:, 1]
    (node,) = named(sgpc.build_graph(cloud_of((ROAD, block(9000, 0, (40, 40, 0.1))), (BUILDING, roof))), "building")
    assert node.extent.min() < 0.5
    assert abs(node.rotation[:, node.extent.argmin()] @ [0, -0.6, 1]) / np.hypot(0.6, 1) > 0.999


def test_edges_lead_from_the_frame_to_terrain_to_what_stands_on_it():
    graph = sgpc.build_graph(STREET)
    parent = {child: graph.nodes[above] for above, child in graph.edges}
    assert sorted(parent) == list(range(1, len(graph.nodes)))
    assert all(parent[node.id].layer == (node.layer > 1) for node in graph.nodes[1:])
    standing = [*named(graph, "car"), *named(graph, "pole"), *named(graph, "building")]
    assert [parent[node.id].name for node in standing] == ["sidewalk", "road", "sidewalk", "other", "other"]


@pytest.mark.parametrize("packed", [False, True])
def test_instance_labels_part_things_that_touch(packed):
    cloud = cloud_of(
        (ROAD, block(9000, 0, (40, 40, 0.1))), *((CAR, block(900, (x, 0, 1), (4, 2, 1))) for x in (0, 4.3))
    )
    assert len(named(sgpc.build_graph(cloud), "car")) == 1
    instances = np.repeat([0, 7, 8], [9000, 900, 900])
    fields = {"labels": cloud.labels | instances << 16} if packed else {"attributes": {"instance": instances}}
    assert [node.point_count for node in named(sgpc.build_graph(replace(cloud, **fields)), "car")] == [900, 900]


def test_without_a_schema_layers_come_from_shape():
    cloud = replace(STREET, schema=None)
    layers = {ROAD: 1, SIDEWALK: 1, BUILDING: 2, POLE: 3, CAR: 4}
    assert class_layers(cloud) == layers
    assert {node.label: node.layer for node in sgpc.build_graph(cloud).nodes[2:]} == layers


@pytest.mark.parametrize(
    ("scale", "offset", "unit"),
    [
        (1, (5e5, 5.5e6, 300), None),
        (1 / 0.3048, 0, "ft"),
        ((1 / 111320 / np.cos(np.pi / 4), 1 / 111320, 1), (10, 45, 0), "deg"),
        (1e-3, 0, None),
        (1e290, 0, None),
    ],
)
def test_place_and_unit_do_not_change_what_is_found(scale, offset, unit):
    graph = sgpc.build_graph(replace(STREET, points=STREET.points * scale + offset, unit=unit))
    assert [node.point_count for node in named(graph, "car") + named(graph, "pole")] == [1500, 1500, 300]


def test_far_outliers_change_nothing():
    points = STREET.points.copy()
    points[-3:] = [[1e300, 0, 0], [0, -1e9, 0], [0, 0, 1e6]]
    assert [node.point_count for node in named(sgpc.build_graph(replace(STREET, points=points)), "car")] == [1500, 1500]


def test_an_array_is_not_a_cloud():
    for function in (sgpc.build_graph, sgpc.build_graph(STREET).assign):
        with pytest.raises(TypeError, match=r"pass PointCloud\(points, labels\)"):
            function(STREET.points)


def test_exports_hold_every_node_and_edge():
    graph = sgpc.build_graph(STREET)
    loaded, network = json.loads(graph.to_json()), graph.to_networkx()
    assert [node["center"] for node in loaded["nodes"]] == [node.center.tolist() for node in graph.nodes]
    assert sorted(map(tuple, loaded["edges"])) == sorted(network.edges) == sorted(graph.edges)
    assert network.nodes[named(graph, "pole")[0].id]["point_count"] == 300


def test_merged_graphs_share_one_frame():
    clouds = [STREET, replace(STREET, points=STREET.points + np.array([100, 0, 0]))]
    graphs = [sgpc.build_graph(cloud) for cloud in clouds]
    merged, id_maps = merge_graphs(graphs)
    assert [node.id for node in merged.nodes] == list(range(sum(len(graph.nodes) for graph in graphs) - 1))
    assert merged.nodes[0].extent[0] == pytest.approx(160, abs=1)
    for graph, ids in zip(graphs, id_maps, strict=True):
        assert all((merged.nodes[ids[node.id]].center == node.center).all() for node in graph.nodes[1:])
        assert {(ids[a], ids[b]) for a, b in graph.edges} <= set(merged.edges)


def test_real_instances_are_found_from_classes_alone(data):
    found = []
    for path in sorted((data / "semantickitti/test").glob("*.bin")):
        cloud = sgpc.read(path)
        cloud = cloud[np.linalg.norm(cloud.points, axis=1) <= 50]
        things = cloud.attributes["instance"].astype(np.int64) << 16 | cloud.labels
        graph = sgpc.build_graph(cloud.without("instance"))
        node_ids = graph.assign(cloud)
        for thing in np.unique(things[things >> 16 > 0]):
            if (shared := np.bincount(node_ids[things == thing])).sum() >= 50:
                union = shared.sum() + graph.nodes[shared.argmax()].point_count - shared.max()
                found.append(shared.max() > union / 2)
    assert len(found) > 50 and np.mean(found) >= 0.95
