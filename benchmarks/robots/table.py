"""The paper's Table III: one robot has its own raw scans and the other's decoded ones, and then the reverse."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import tools
from channels import Channel
from printing import show
from sessions import Session

import sgpc
from sgpc.parallel import ordered_map, thread_count

KEYFRAME = 8.0  # Metres between the scans that are sent. Two within this distance are a candidate for a loop.
MAP_VOXEL, MATCH_VOXEL = 0.2, 0.8


class Robot(NamedTuple):
    scans: list[sgpc.PointCloud]  # Keyframes.
    truth: np.ndarray
    track: np.ndarray  # By odometry on all its raw scans.


class View(NamedTuple):
    """A robot's keyframes as someone has them."""

    sizes: list[int]
    scans: list[np.ndarray]
    map: np.ndarray
    prepared_map: tuple


def report(first: Session, second: Session, channels: dict[str, Channel]) -> None:
    robots = list(ordered_map(_drive, [first, second], 2))
    apart = np.linalg.norm(robots[0].truth[:, None, :3, 3] - robots[1].truth[:, :3, 3], axis=2)
    candidates, before = np.argwhere(apart < KEYFRAME).tolist(), _error([robot.track for robot in robots], robots)
    lengths = " and ".join(f"{tools.travelled(robot.truth)[-1]:.0f} m" for robot in robots)
    print(f"{lengths}, {sum(apart.shape)} keyframes, {len(candidates)} candidate loops")
    print(f"trajectory error of odometry alone: {before[0]:.3f} m, {before[1]:.3f} degrees")

    own, columns = [_view(robot, channels["raw"]) for robot in robots], {}
    for name, channel in channels.items():
        sent = own if name == "raw" else [_view(robot, channel) for robot in robots]
        pairs = [(own[0], sent[1]), (sent[0], own[1])]
        closures = [_closures(robots, pair, candidates) for pair in pairs]
        gain = 100 * (1 - np.mean([_optimised_error(robots, candidates, found) for found in closures], axis=0) / before)
        if name == "raw":
            raw_gain, raw_closures, raw_size = gain, closures[0], np.mean(own[0].sizes + own[1].sizes)
        moved = [
            tools.gap(closure.pose, reference.pose)
            for found in closures
            for closure, reference in zip(found, raw_closures, strict=True)
            if reference.is_accepted
        ]
        size = np.mean(sent[0].sizes + sent[1].sizes)
        merged = np.mean([_merging_errors(robots, pair, way) for way, pair in enumerate(pairs)], axis=0)
        columns[name] = {
            "Gain in trajectory error, position": f"{gain[0]:.1f}%",
            "Gain in trajectory error, rotation": f"{gain[1]:.1f}%",
            "Share of raw data's gain, position": f"{100 * gain[0] / raw_gain[0]:.1f}%",
            "Share of raw data's gain, rotation": f"{100 * gain[1] / raw_gain[1]:.1f}%",
            "Rejected loops": f"{sum(not closure.is_accepted for found in closures for closure in found) / 2:g}",
            "Loops against raw, median": "{:.1f} cm, {:.3f}°".format(*np.median(moved, axis=0) * (100, 1)),
            "Loops against raw, worst": "{:.1f} cm, {:.3f}°".format(*np.max(moved, axis=0) * (100, 1)),
            "Bandwidth at 10 Hz": f"{size * 80 / 1e6:.2f} Mb/s",
            "Compression rate": f"{100 * (1 - size / raw_size):.1f}%",
            "Map merging": "{:.3f} m, {:.3f}°".format(*merged[0]),
            "Map merging, then GICP": "{:.3f} m, {:.3f}°".format(*merged[1]),
        }
    show(columns)


def in_one_world(first: Session, second: Session) -> tuple[Session, Session]:
    """Each sequence has its own origin. The way between them is found on the raw maps, by matching and then GICP."""
    source, target = (
        _map((session.scan(number).points for number in _keyframes(session)), session.poses[_keyframes(session)])
        for session in (second, first)
    )
    found = tools.gicp(tools.prepared(source), tools.prepared(target), tools.match(source, target, MATCH_VOXEL))
    if found.overlap < 0.01 or found.residual > tools.LARGEST_RESIDUAL:
        raise SystemExit("the raw maps of the two sequences do not match")
    return first, second._replace(poses=first.poses[0] @ found.pose @ np.linalg.inv(second.poses[0]) @ second.poses)


def _keyframes(session: Session) -> list[int]:
    return np.unique(tools.travelled(session.poses) // KEYFRAME, return_index=True)[1].tolist()


def _drive(session: Session) -> Robot:
    keyframes, scans = _keyframes(session), []

    def points(number: int) -> np.ndarray:
        scan = session.scan(number)
        scans.extend([scan] * (number in keyframes))
        return scan.points

    track = tools.odometry(map(points, range(len(session.poses))))
    return Robot(scans, session.poses[keyframes], track[keyframes])


def _view(robot: Robot, channel: Channel) -> View:
    sizes, scans = zip(*ordered_map(channel, robot.scans, thread_count(None)), strict=True)
    whole = _map(scans, robot.truth)
    return View(list(sizes), list(scans), whole, tools.prepared(whole))


def _map(scans: Iterable[np.ndarray], poses: np.ndarray) -> np.ndarray:
    """In the frame of the first scan. The poses are the true ones, so that drift has no part in the merging error."""
    return sgpc.merge(map(sgpc.PointCloud, scans), np.linalg.inv(poses[0]) @ poses, voxel=MAP_VOXEL).points


def _closures(robots: list[Robot], pair: tuple[View, View], candidates: list[list[int]]) -> list[tools.Closure]:
    targets, sources = (
        {number: tools.prepared(view.scans[number]) for number in set(numbers)}
        for view, numbers in zip(pair, zip(*candidates, strict=True), strict=True)
    )
    return [
        tools.gicp(sources[j], targets[i], tools.roughly(np.linalg.inv(robots[0].truth[i]) @ robots[1].truth[j], seed))
        for seed, (i, j) in enumerate(candidates)
    ]


def _error(tracks: list[np.ndarray], robots: list[Robot]) -> np.ndarray:
    return np.mean([tools.trajectory_error(own, robot.truth) for own, robot in zip(tracks, robots, strict=True)], 0)


def _optimised_error(robots: list[Robot], candidates: list[list[int]], closures: list[tools.Closure]) -> np.ndarray:
    loops = [(i, j, found.pose) for (i, j), found in zip(candidates, closures, strict=True) if found.is_accepted]
    return _error(tools.optimised([robot.track for robot in robots], loops), robots)


def _merging_errors(robots: list[Robot], pair: tuple[View, View], target: int) -> list[np.ndarray]:
    """Of KISS-Matcher alone, as in the paper, and after GICP from there."""
    moved, fixed = pair[1 - target], pair[target]
    truth = np.linalg.inv(robots[target].truth[0]) @ robots[1 - target].truth[0]
    rough = tools.match(moved.map, fixed.map, MATCH_VOXEL)
    return [tools.gap(rough, truth), tools.gap(tools.gicp(moved.prepared_map, fixed.prepared_map, rough).pose, truth)]
