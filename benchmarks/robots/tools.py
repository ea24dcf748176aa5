"""KISS-ICP, small_gicp, GTSAM and KISS-Matcher, with the same settings for every codec."""

from collections.abc import Iterable
from typing import NamedTuple

import gtsam
import kiss_matcher
import numpy as np
import small_gicp
from kiss_icp.config import load_config
from kiss_icp.kiss_icp import KissICP
from scipy.spatial.transform import Rotation

LEAST_OVERLAP = 0.5  # Of a scan's points, that have a partner within a metre.
LARGEST_RESIDUAL = 0.6  # GICP's cost for each of them. True pairs of KITTI scans give 0.2, and false ones over 1.
ODOMETRY_SIGMAS = (0.1, 0.05)  # Degrees and metres, from one keyframe to the next.
LOOP_SIGMAS = (0.05, 0.02)


class Closure(NamedTuple):
    pose: np.ndarray  # From the source to the target.
    overlap: float
    residual: float

    @property
    def is_accepted(self) -> bool:
        """small_gicp's own flag is true even with no inliers."""
        return self.overlap >= LEAST_OVERLAP and self.residual <= LARGEST_RESIDUAL


def gap(pose: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Metres and degrees."""
    difference = np.linalg.inv(reference) @ pose
    turn = Rotation.from_matrix(difference[:3, :3])
    return np.array([np.linalg.norm(difference[:3, 3]), np.degrees(turn.magnitude())])


def roughly(pose: np.ndarray, seed: int) -> np.ndarray:
    """Half a metre and two degrees off, as from a place recogniser."""
    rng, error = np.random.default_rng(seed), np.eye(4)
    heading = rng.uniform(0, 2 * np.pi)
    error[:3, :3] = Rotation.from_euler("z", rng.choice([-2, 2]), degrees=True).as_matrix()
    error[:2, 3] = 0.5 * np.cos(heading), 0.5 * np.sin(heading)
    return pose @ error


def odometry(scans: Iterable[np.ndarray]) -> np.ndarray:
    config = load_config(None)
    config.data.deskew, config.registration.max_num_threads = False, 1  # The scans are motion-compensated.
    tracker, poses = KissICP(config), []
    for points in scans:
        tracker.register_frame(points.astype(np.float64), np.empty(0))
        poses.append(tracker.last_pose)
    return np.array(poses)


def prepared(points: np.ndarray) -> tuple:
    return small_gicp.preprocess_points(points.astype(np.float64), 0.25)


def gicp(source: tuple, target: tuple, guess: np.ndarray) -> Closure:
    """Run until it stands still: by default it stops at 0.1 degrees, which is more than a codec changes."""
    found = small_gicp.align(
        target[0], source[0], target[1], guess, max_iterations=60, rotation_epsilon=1e-5, translation_epsilon=1e-4
    )
    return Closure(found.T_target_source, found.num_inliers / source[0].size(), found.error / max(found.num_inliers, 1))


def match(source: np.ndarray, target: np.ndarray, voxel: float) -> np.ndarray:
    """With no guess. The points must lie near the origin."""
    matcher, pose = kiss_matcher.KISSMatcher(kiss_matcher.KISSMatcherConfig(voxel)), np.eye(4)
    found = matcher.estimate(source.astype(np.float32), target.astype(np.float32))
    if found.valid:
        pose[:3, :3], pose[:3, 3] = found.rotation, found.translation
    return pose


def optimised(tracks: list[np.ndarray], loops: list[tuple[int, int, np.ndarray]]) -> list[np.ndarray]:
    """Two robots' poses. A loop is a pose of the first, one of the second, and the way from that to this."""
    if not loops:
        return tracks

    def noise(degrees: float, metres: float) -> gtsam.noiseModel.Diagonal:
        return gtsam.noiseModel.Diagonal.Sigmas(np.repeat([np.radians(degrees), metres], 3))

    i, j, pose = loops[0]
    tracks = [tracks[0], tracks[0][i] @ pose @ np.linalg.inv(tracks[1][j]) @ tracks[1]]
    keys = [[gtsam.symbol(letter, n) for n in range(len(track))] for letter, track in zip("ab", tracks, strict=True)]
    graph, start = gtsam.NonlinearFactorGraph(), gtsam.Values()
    graph.add(gtsam.PriorFactorPose3(keys[0][0], gtsam.Pose3(tracks[0][0]), noise(*LOOP_SIGMAS)))
    for own, track in zip(keys, tracks, strict=True):
        for number, key in enumerate(own):
            start.insert(key, gtsam.Pose3(track[number]))
            if number:
                step = gtsam.Pose3(np.linalg.inv(track[number - 1]) @ track[number])
                graph.add(gtsam.BetweenFactorPose3(own[number - 1], key, step, noise(*ODOMETRY_SIGMAS)))
    robust = gtsam.noiseModel.Robust.Create(gtsam.noiseModel.mEstimator.Huber.Create(1.345), noise(*LOOP_SIGMAS))
    for i, j, pose in loops:
        graph.add(gtsam.BetweenFactorPose3(keys[0][i], keys[1][j], gtsam.Pose3(pose), robust))
    result = gtsam.LevenbergMarquardtOptimizer(graph, start).optimize()
    return [np.array([result.atPose3(key).matrix() for key in own]) for own in keys]


def trajectory_error(track: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Root mean square in metres and degrees, after the rigid motion that best fits the positions."""
    places, true_places, fit = track[:, :3, 3], truth[:, :3, 3], np.eye(4)
    fit[:3, :3] = Rotation.align_vectors(true_places - true_places.mean(0), places - places.mean(0))[0].as_matrix()
    fit[:3, 3] = true_places.mean(0) - fit[:3, :3] @ places.mean(0)
    return np.sqrt(np.mean([gap(pose, true) ** 2 for pose, true in zip(fit @ track, truth, strict=True)], axis=0))


def travelled(poses: np.ndarray) -> np.ndarray:
    return np.r_[0, np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1).cumsum()]
