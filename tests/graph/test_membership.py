"""Every valid point has one node, the same after a graph has been stored."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sgpc
from sgpc import PointCloud
from sgpc.errors import CorruptError
from sgpc.graph import dump_graph, fit_graph, load_graph
from sgpc.graph.patches import Costs, cut_patches
from sgpc.graph.space import Space
from sgpc.simulator import simulate

SCAN = simulate(3, sensor="vlp16")
SCAN = SCAN[SCAN.valid]


@st.composite
def clouds(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    count, kinds = draw(st.sampled_from([0, 1, 2, 40, 3000])), draw(st.sampled_from([1, 5, 600]))
    things = rng.integers(30, size=count)
    points = rng.normal(size=(30, 3))[things] * 20 + rng.normal(size=(count, 3)) * draw(st.sampled_from([0, 0.3, 5]))
    scale, dtype = draw(
        st.sampled_from([(1, "f2"), (1, "f4"), (1e300, "f8"), (1e-310, "f8"), (100, "i2"), (1e16, "i8")])
    )
    points = (points * scale).astype(dtype)
    points[: count // 20] = draw(st.sampled_from([0, np.nan, np.inf])) if dtype[0] == "f" else 0
    if (label_type := draw(st.sampled_from([None, "i1", "u2", "i8", "u8"]))) is None:
        return PointCloud(points)
    names = rng.integers(np.iinfo(label_type).min, np.iinfo(label_type).max, kinds, label_type, endpoint=True)
    labels = names[things % kinds if kinds < 30 else rng.integers(kinds, size=count)]
    return PointCloud(points, labels, draw(st.sampled_from([None, "semantickitti", "asprs"])))


@settings(max_examples=250)
@given(clouds())
def test_any_cloud_gets_a_graph_that_survives_storage(cloud):
    graph, node_ids = fit_graph(cloud).settle(cloud)
    loaded = load_graph(dump_graph(graph), cloud.schema)
    assert loaded.to_json() == graph.to_json()
    np.testing.assert_array_equal(loaded.assign(cloud), node_ids)
    np.testing.assert_array_equal(node_ids > 0, cloud.valid)
    counts = np.bincount(node_ids[cloud.valid], minlength=len(graph.nodes))
    assert counts.tolist() == [node.point_count for node in graph.nodes] and counts[2:].all()
    for node in graph.nodes[2:]:
        assert set(graph.schema.class_ids(cloud.labels[node_ids == node.id]).tolist()) == {node.label}


def test_boxes_hold_their_points():
    graph, node_ids = fit_graph(SCAN).settle(SCAN)
    for node in graph.nodes:
        points = SCAN.points[node_ids == node.id] if node.id else SCAN.points
        assert (np.abs((points - node.center) @ node.rotation) <= node.extent / 2 + 1e-6).all()


def test_points_that_move_within_the_margin_stay_out_of_remainders():
    graph = fit_graph(SCAN, margin=0.3)
    is_remainder = np.array([node.is_remainder for node in graph.nodes])
    tight = fit_graph(SCAN)
    was_boxed = ~np.array([node.is_remainder for node in tight.nodes])[tight.assign(SCAN)]
    moves = np.random.default_rng(0).choice([-0.17, 0.17], SCAN.points.shape)
    moved = PointCloud(SCAN.points + moves, SCAN.labels, SCAN.schema)
    assert was_boxed.sum() > 1000 and is_remainder[graph.assign(moved)[was_boxed]].mean() < 0.01
    assert (tight.assign(moved) != tight.assign(SCAN)).mean() > 0.01


def test_threads_change_nothing():
    cloud = SCAN[np.tile(np.arange(len(SCAN)), 12)]
    assert dump_graph(sgpc.build_graph(cloud, threads=1)) == dump_graph(sgpc.build_graph(cloud, threads=3))


def test_damaged_bytes_give_an_error_or_a_usable_graph():
    data, rng, few = dump_graph(sgpc.build_graph(SCAN)), np.random.default_rng(0), SCAN[::100]
    for length in range(0, len(data), 7):
        with pytest.raises(CorruptError):
            load_graph(data[:length], SCAN.schema)
    for trial in range(1500):
        damaged = bytearray(data)
        damaged[rng.integers(90 if trial % 2 else len(data))] = rng.integers(256)
        try:
            graph = load_graph(bytes(damaged), SCAN.schema)
        except CorruptError:
            continue
        assert len(graph.edges) == len(graph.nodes) - 1 >= graph.assign(few).max()


@pytest.mark.parametrize("budget", [0, 20_000])
@pytest.mark.parametrize("cloud", [SCAN, PointCloud(np.ones((5000, 3)))], ids=["scan", "copies"])
def test_patches_share_out_each_node_within_the_cap_and_the_budget(cloud, budget):
    graph, node_ids = fit_graph(cloud).settle(cloud)
    space, nodes = Space.of(cloud, graph.table.lattice), len(graph.nodes)
    warped = space.warp(space.to_metres(cloud.points))
    np.testing.assert_allclose(space.from_metres(space.unwarp(warped)), cloud.points, atol=1e-3)
    cut = cut_patches(warped, node_ids, space, [700] * nodes, Costs([32] * nodes, 8, 8, 0), budget)
    assert cut.counts.min() >= 1 and cut.counts.max() <= 700
    np.testing.assert_array_equal(np.repeat(cut.groups, cut.counts), np.sort(node_ids))
    np.testing.assert_array_equal(np.sort(cut.points, axis=0), np.sort(warped, axis=0))
    starts = cut.counts.cumsum() - cut.counts
    np.testing.assert_allclose(np.add.reduceat(cut.points, starts) / cut.counts[:, None], cut.means, atol=1e-3)
    if budget and cloud is SCAN:
        assert len(cut.counts) == budget // 40
