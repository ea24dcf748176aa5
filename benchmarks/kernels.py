"""sgpc.kernels against pykdtree, SciPy and torch.cdist, on simulated scans. With --gpu it first runs the GPU tests."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--gpu", action="store_true", help="test and time the CUDA kernels")
parser.add_argument("--threads", type=int, default=1, help="for every library on the CPU")
parser.add_argument("--quick", action="store_true", help="only the small cases, which check the script")
options = parser.parse_args()
os.environ["OMP_NUM_THREADS"] = str(options.threads)  # pykdtree and PyTorch read this when they are imported.

import numpy as np  # noqa: E402
import torch  # noqa: E402

from sgpc import kernels  # noqa: E402
from sgpc.simulator import World  # noqa: E402

DEVICE = "cuda" if options.gpu else "cpu"
CLOUD_SIZES = 100, 30_000, 120_000, 1_200_000
PATCH_BATCHES = [(2048, 300), (256, 720), (256, 1720)] if options.gpu else [(64, 300), (32, 720), (16, 1720)]
CDIST_PAIRS = 2**30  # In one call: 4 GB of distances.
rng = np.random.default_rng(0)


def milliseconds(function, *arguments, **keywords):
    """The best of up to 20 runs after a first, in about half a second."""
    wait = torch.cuda.synchronize if options.gpu else lambda: None
    times = []
    while len(times) < 2 or (len(times) <= 20 and sum(times[1:]) < 0.5):
        wait()
        start = time.perf_counter()
        function(*arguments, **keywords)
        wait()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def report(case, own, **peers):
    others = "".join(f"  {name} {value:8.3f} ms" for name, value in peers.items())
    ratio = f"  {min(peers.values()) / own:6.1f} times faster" if peers else ""
    print(f"{case:42} sgpc {own:8.3f} ms{others}{ratio}", flush=True)


def street(count):
    """One thinned scan, or a map of several."""
    world, parts = World(1), []
    while sum(map(len, parts)) < count:
        pose = world.pose_at(5.0 * len(parts))
        scan = world.scan(pose)
        parts.append(scan.points[scan.valid] @ pose[:3, :3].T + pose[:3, 3])
    points = np.concatenate(parts).astype(np.float32)
    return points[np.sort(rng.choice(len(points), count, replace=False))]


def jittered(points):
    return points + rng.normal(0, 0.02, points.shape).astype(np.float32)


def crops(points, batches, size):
    rows = rng.choice(len(points), batches)
    nearby = [np.argpartition(np.square(points - points[row]).sum(1), size)[:size] for row in rows]
    return points[np.array(nearby)] - points[rows, None]


def tensor(values):
    return torch.from_numpy(values).to(DEVICE)


def tree_peers(points, queries, k):
    from pykdtree.kdtree import KDTree
    from scipy.spatial import cKDTree

    def scipy_knn():  # Its faster build: splits at the midpoint, not the median.
        cKDTree(points, balanced_tree=False, compact_nodes=False).query(queries, k, workers=options.threads)

    return {"pykdtree": milliseconds(lambda: KDTree(points).query(queries, k)), "SciPy": milliseconds(scipy_knn)}


def cdist_peer(points, queries, k):
    """All pairs do not fit in memory, so one block of queries is timed, and scaled to all of them."""
    block = queries[..., : CDIST_PAIRS // (points.numel() // 3), :]

    def cdist_knn():
        pairs = torch.cdist(block, points)
        return pairs.min(-1) if k == 1 else pairs.topk(k, largest=False)

    return {"cdist": milliseconds(cdist_knn) * queries.shape[-2] / block.shape[-2]}


def time_knn(case, points):
    clouds = points, jittered(points)
    clouds = [*map(tensor, clouds)] if options.gpu else clouds
    for k in 1, 16:
        own = milliseconds(kernels.knn, *clouds, k, threads=options.threads)
        report(f"kNN, {case}, k = {k}", own, **(cdist_peer if options.gpu else tree_peers)(*clouds, k))


def time_chamfer(patches):
    a, b = tensor(patches).requires_grad_(), tensor(jittered(patches))

    def cdist_chamfer():
        pairs = torch.cdist(a, b)
        (pairs.min(1).values.mean() + pairs.min(2).values.mean()).backward()

    own = milliseconds(lambda: kernels.chamfer(a, b, threads=options.threads).mean().backward())
    report(f"Chamfer and gradient, {len(a)} x {a.shape[1]:,}", own, cdist=milliseconds(cdist_chamfer))


def time_boxes(points):
    cells = np.unique(points[:, :2] // 8, axis=0, return_inverse=True)[1]
    points, cells, count = tensor(points), tensor(cells), int(cells.max()) + 1
    report(f"fit_boxes, {count} groups", milliseconds(kernels.fit_boxes, points, cells, count, threads=options.threads))
    boxes = kernels.fit_boxes(points, cells)
    own = milliseconds(kernels.extract_patches, points, boxes, 1024, threads=options.threads)
    report(f"extract_patches, {count} boxes", own)


def main():
    if options.gpu:
        if not (torch.cuda.is_available() and kernels.cuda_available()):
            sys.exit("--gpu needs a CUDA GPU, PyTorch with CUDA, and sgpc built with nvcc")
        tests = Path(__file__).parents[1] / "tests" / "kernels"
        if subprocess.run([sys.executable, "-m", "pytest", "-q", tests]).returncode:
            sys.exit("the tests failed, so nothing was timed")
        print(torch.cuda.get_device_name())
    for count in CLOUD_SIZES[: 1 if options.quick else None]:
        time_knn(f"{count:,} points", street(count))
    small, scan = street(30_000), street(120_000)
    if options.gpu:
        time_knn("32 x 8,192 points", crops(scan, 32, 8192))
    for batches, size in PATCH_BATCHES[: 1 if options.quick else None]:
        time_chamfer(crops(small, batches, size))
    time_boxes(scan)


if __name__ == "__main__":
    main()
