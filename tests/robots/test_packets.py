import multiprocessing
import os
import random
import re
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

import sgpc


@pytest.fixture(scope="module")
def sent(scan):
    return sgpc.packets(scan, 600, tolerance=0.1, sender="rover", scan=7)


def farthest(a, b):
    return max(KDTree(x.points).query(y.points)[0].max() for x, y in ((a, b), (b, a)))


def rows(*clouds):
    return sorted((*p, label) for c in clouds for p, label in zip(c.points.tolist(), c.labels.tolist(), strict=True))


def test_each_packet_is_a_file_that_tells_its_place(scan, sent):
    assert len(sent) > 8
    for place, packet in enumerate(sent):
        info = sgpc.inspect(packet)
        assert len(packet) <= 600 and info.packet[:4] == ("rover", 7, place, len(sent))
        assert len(sgpc.decode(packet)) == info.point_count > 0 and info.fields.stamp == scan.stamp
    assert sgpc.inspect(sgpc.encode(scan[:10])).packet is None


def test_agents_come_first_with_their_boxes(sent):
    shares = [len(sgpc.decode(packet, layers="agents")) / sgpc.inspect(packet).point_count for packet in sent]
    assert shares == sorted(shares, reverse=True) and set(shares) == {0, 1}
    assert any(node.name.endswith("car") for node in sgpc.inspect(sent[0]).graph.nodes)


@settings(max_examples=10)
@given(st.lists(st.integers(0, 8), min_size=1, max_size=12))
def test_any_subset_gives_the_points_that_it_holds(sent, places):
    cloud = sgpc.assemble(sent[place] for place in places)
    assert rows(cloud) == rows(*(sgpc.decode(sent[place]) for place in set(places)))
    assert sum(node.point_count for node in cloud.graph.nodes) == len(cloud)


@pytest.mark.parametrize("method", ["octree", "ordered", sgpc.Octree(merge=False)])
@pytest.mark.parametrize("tolerance", [0, 0.03, 0.5])
def test_the_union_keeps_the_tolerance(drive, method, tolerance):
    cloud = drive[0][::3]
    packets = sgpc.packets(cloud, method=method, tolerance=tolerance)
    whole = sgpc.assemble(packets)
    assert max(map(len, packets)) <= 1200 and farthest(cloud, whole) <= tolerance
    assert np.array_equal(sgpc.decode(packets[-1]).pose, cloud.pose)
    if method != "octree":
        assert sorted(whole.attributes["intensity"]) == sorted(cloud.attributes["intensity"])


def test_tolerances_by_layer_hold(scan):
    whole = sgpc.assemble(sgpc.packets(scan, tolerance=sgpc.Tolerance(0.3, layers={"terrain": 0.02})))
    assert 0.1 < farthest(scan, whole) <= 0.3
    assert farthest(scan[scan.labels == 40], whole[whole.labels == 40]) <= 0.02


def test_max_bytes_is_for_the_whole_scan(drive):
    sender = sgpc.Sender(max_bytes=8000, sender=3)
    for number, cloud in enumerate(drive):
        packets = sender.packets(cloud)
        info = sgpc.inspect(packets[0])
        assert 7200 < sum(map(len, packets)) <= 8000 and info.packet[:2] == (3, number)
        assert farthest(cloud, sgpc.assemble(packets)) <= info.tolerance


def test_latent_packets_fit(scan):
    pytest.importorskip("torch")
    packets = sgpc.packets(scan, method="latent", max_bytes=6000)
    assert sum(map(len, packets)) <= 6000 and max(map(len, packets)) <= 1200
    assert np.median(KDTree(sgpc.assemble(packets).points).query(scan.points)[0]) < 0.4


def test_packets_cost_at_most_30_percent_more_than_a_file():
    scan = sgpc.simulate(2).without("intensity", "instance")
    packets = sgpc.packets(scan, tolerance=0.15)
    assert sum(map(len, packets)) <= 1.3 * len(sgpc.encode(scan, method="octree", tolerance=0.15))


@pytest.mark.parametrize(("method", "turn"), [("octree", 0), ("octree", 1), ("ordered", 0)])
def test_no_lost_packet_leaves_a_hole_near_the_sensor(method, turn):
    scan = sgpc.simulate(3, sensor="vlp16")
    scan = sgpc.PointCloud(scan.points[:, [turn, 1 - turn, 2]], scan.labels, scan.schema)[scan.valid]
    near = scan.points[np.linalg.norm(scan.points, axis=1) < 10][::5]
    packets = sgpc.packets(scan, method=method, tolerance=0.08)
    trees = [KDTree(sgpc.decode(packet).points) for packet in packets]
    is_held = np.array([tree.query(near, distance_upper_bound=0.5)[0] < np.inf for tree in trees])
    assert len(packets) > 4 and min(np.delete(is_held, lost, 0).any(0).mean() for lost in range(len(packets))) >= 0.95


def test_ordered_packets_are_well_filled_and_keep_the_rows_order():
    scan = sgpc.simulate(3, sensor="vlp16")
    scan = sgpc.PointCloud(scan.points, attributes={**scan.attributes, "row": np.arange(len(scan))})
    packets = sgpc.packets(scan, method="ordered", tolerance=0.005)
    assert np.mean(list(map(len, packets))) > 950 and max(map(len, packets)) <= 1200
    assert np.array_equal(sgpc.assemble(packets[::-1]).attributes["row"], scan.attributes["row"])


def test_threads_change_no_byte(scan):
    assert sgpc.packets(scan, tolerance=0.1, threads=1) == sgpc.packets(scan, tolerance=0.1, threads=3)


RNG = np.random.default_rng(0)
ODD = {
    "empty": np.empty((0, 3)),
    "one": np.ones((1, 3)),
    "missed": np.full((5, 3), np.nan),
    "copies": np.ones((3000, 3), np.float32),
    "integers": RNG.integers(1, 100, (500, 3)),
    "far": RNG.normal(0, 5, (500, 3)) + np.array([5e5, 5e6, 0]),
    "outliers": np.vstack([RNG.normal(0, 5, (500, 3)), [[1e30, 0, 0], [np.inf, 0, 0], [0, 0, 0]]]),
}


@pytest.mark.parametrize("name", ODD)
@pytest.mark.parametrize("method", ["ordered", sgpc.Octree(merge=False)])
@pytest.mark.parametrize("options", [{}, {"max_bytes": 20_000}])
def test_odd_clouds_keep_their_points(name, method, options):
    cloud = sgpc.PointCloud(ODD[name], np.arange(len(ODD[name])) % 3)
    packets = sgpc.packets(cloud, 400, method=method, **options)
    whole = sgpc.assemble(packets)
    assert max(map(len, packets)) <= 400 and len(whole) == (len(cloud) if method == "ordered" else cloud.valid.sum())
    if cloud.valid.any():
        assert farthest(cloud[cloud.valid], whole[whole.valid]) <= sgpc.inspect(packets[0]).tolerance


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 40}, "size=40 is too small"),
        ({"max_bytes": 50}, "cannot fit max_bytes=50"),
        ({"max_bytes": 2000, "tolerance": 0.05}, "cannot fit"),
        ({"scan": -1}, "scan must be from 0"),
        ({"sender": 1.5}, "whole number"),
    ],
)
def test_wrong_options_are_named(scan, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sgpc.packets(scan, **options)


def test_wrong_arguments_for_receiving_are_named(sent):
    with pytest.raises(TypeError, match="wait must be a whole number"):
        sgpc.Receiver(wait=1.5)
    with pytest.raises(TypeError, match="several packets"):
        sgpc.assemble(sent[0])


def test_a_receiver_drops_repeats_and_damage(scan, sent):
    flipped = [packet[:at] + bytes([packet[at] ^ 4]) + packet[at + 1 :] for at, packet in enumerate(sent)]
    junk = [b"", b"hello", sent[0][:100], sgpc.encode(scan[:10]), *flipped]
    datagrams = [*sent, *sent[:3], *junk]
    random.Random(0).shuffle(datagrams)
    receiver = sgpc.Receiver()
    (received,) = [found for datagram in datagrams for found in receiver.add(datagram)]
    assert received[1:] == ("rover", 7, len(sent), len(sent)) and rows(received.cloud) == rows(*map(sgpc.decode, sent))
    assert (receiver.repeats, receiver.rejected, receiver.flush()) == (3, len(junk), [])


def test_a_receiver_hands_out_gaps_and_late_packets(drive):
    sender, receiver = sgpc.Sender(tolerance=0.3), sgpc.Receiver()
    first, second, third = (sender.packets(cloud) for cloud in drive[:3])
    other = sgpc.packets(drive[3], tolerance=0.3, sender=1)
    assert not any(map(receiver.add, (*first[1:], other[0], second[0])))
    assert [found[1:] for found in receiver.add(third[0])] == [(0, 0, len(first) - 1, len(first))]
    assert [found[1:] for found in receiver.add(first[0])] == [(0, 0, 1, len(first))]
    assert [found[1:3] for found in receiver.flush()] == [(1, 0), (0, 1), (0, 2)]


def test_two_scans_with_one_number_are_not_mixed(scan):
    first, second = (sgpc.packets(replace(scan, points=scan.points + up), tolerance=0.3) for up in (0, 0.01))
    receiver = sgpc.Receiver()
    assert [found.packets for packet in first + second for found in receiver.add(packet)] == [len(first), len(second)]
    with pytest.raises(ValueError, match="several scans"):
        sgpc.assemble([first[0], second[1]])


def test_a_receivers_memory_is_bounded(scan):
    halves = [sgpc.packets(scan[:3000], 600, tolerance=0.3, sender=number)[-1] for number in range(60)]
    receiver, handed = sgpc.Receiver(max_memory=50_000), 0
    tracemalloc.start()
    for packet in halves:
        handed += len(receiver.add(packet))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 250_000 and handed > 40 and handed + len(receiver.flush()) == 60
    small = sgpc.Receiver(max_memory=3000)
    assert small.add(halves[0]) == [] and "max_memory" in str(small.last_error)


def test_threads_share_a_sender_and_a_receiver(scan):
    sender, receiver, interval = sgpc.Sender(400, tolerance=0.3, threads=1), sgpc.Receiver(), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            sent = list(pool.map(sender.packets, [scan[:1500]] * 4))
            twice = [packet for packets in sent for packet in packets for _ in range(2)]
            received = [*chain.from_iterable(pool.map(receiver.add, twice)), *receiver.flush()]
    finally:
        sys.setswitchinterval(interval)
    assert {one.scan for one in received} == {0, 1, 2, 3}
    assert sum(one.packets for one in received) == receiver.repeats == len(twice) // 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_may_use_a_sender_and_a_receiver_that_a_thread_was_using(scan):
    sender, receiver, done = sgpc.Sender(tolerance=0.3, threads=1), sgpc.Receiver(), threading.Event()

    def send():
        assert sum(one.packets for packet in sender.packets(scan[:300]) for one in receiver.add(packet))

    def keep_sending():
        while not done.is_set():
            send()

    send()
    (thread := threading.Thread(target=keep_sending)).start()
    try:
        for _ in range(10):
            (child := multiprocessing.get_context("fork").Process(target=send, daemon=True)).start()
            child.join(20)
            assert child.exitcode == 0
    finally:
        done.set()
        thread.join()


def test_the_udp_example_keeps_its_cap():
    example = Path(__file__).parents[2] / "examples" / "udp_link.py"
    command = [sys.executable, example, "--scans", "5", "--sensor", "vlp16", "--megabits", "1"]
    output = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    scans, arrived, total = np.array(re.findall(r"scan (\d+): (\d+) of (\d+)", output), int).T
    assert scans.tolist() == [0, 1, 2, 3, 4] and 0.6 < arrived.sum() / total.sum() < 0.95
    assert int(re.search(r"([\d,]+) bytes", output)[1].replace(",", "")) <= 5 * 12_500


@pytest.mark.parametrize("method", ["octree", "ordered"])
def test_any_packet_tells_the_ros_frame(method):
    points = np.random.default_rng(0).random((400, 3), np.float32) * 20
    sent = sgpc.ros.from_message(sgpc.ros.to_message(sgpc.PointCloud(points), frame_id="rear_lidar"))
    packets = sgpc.packets(sent, 400, method=method, tolerance=0.1)
    for cloud in (sgpc.decode(packets[-1]), sgpc.assemble(packets[1:])):
        assert sgpc.ros.to_message(cloud).header.frame_id == "rear_lidar"
