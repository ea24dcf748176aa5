"""Real scans: odometry over a run, and two places that the car came back to. Each against the result from raw scans."""

import numpy as np
import tools
from channels import Channel
from printing import show
from sessions import Dataset

from sgpc.parallel import ordered_map, thread_count

RUN = "00", 25
LOOPS = ("00_000052", "00_004501"), ("08_000720", "08_001500")
MATCH_VOXEL = 0.3


def report(dataset: Dataset, channels: dict[str, Channel]) -> None:
    session, rng = dataset.session(*RUN), np.random.default_rng(0)
    run = [session.scan(number) for number in range(len(session.poses))]
    reference = tools.odometry(scan.points for scan in run)
    distance, columns = tools.travelled(reference)[-1], {}
    print(f"{len(run)} scans over {distance:.1f} m. The raw column has its rows shuffled: that is the tools' own noise")

    for name, channel in channels.items():
        threads = thread_count(None)
        if name == "raw":
            channel, threads = lambda scan, whole=channel: (whole(scan)[0], rng.permutation(scan.points)), 1
        sizes, scans = zip(*ordered_map(channel, run, threads), strict=True)
        drift = [tools.gap(*poses)[0] for poses in zip(tools.odometry(scans), reference, strict=True)]
        columns[name] = {
            "Bandwidth at 10 Hz": f"{np.mean(sizes) * 80 / 1e6:.2f} Mb/s",
            "Odometry, at the end": f"{100 * drift[-1] / distance:.2f}%",
            "Odometry, largest gap": f"{100 * max(drift) / distance:.2f}%",
        }
        for names in LOOPS:
            columns[name] |= _loop(dataset, names, channel)
    show(columns)


def _loop(dataset: Dataset, names: tuple[str, str], channel: Channel) -> dict[str, str]:
    """Either scan in turn is the decoded one. GICP's figure is the worse of the two, and the matcher's their mean."""
    closed, matched = [], []
    for own, other in (names, names[::-1]):
        target, source = dataset.scan(own).points, dataset.scan(other)
        guess = tools.roughly(np.linalg.inv(dataset.poses[own]) @ dataset.poses[other], 0)
        decoded, ready = channel(source)[1], tools.prepared(target)
        reference, found = (tools.gicp(tools.prepared(points), ready, guess) for points in (source.points, decoded))
        closed.append(tools.gap(found.pose, reference.pose))
        matched.append(tools.gap(tools.match(decoded, target, MATCH_VOXEL), reference.pose))
    return {
        f"Loop in {names[0][:2]}, GICP": "{:.2f} cm, {:.3f}°".format(*np.max(closed, axis=0) * (100, 1)),
        f"Loop in {names[0][:2]}, KISS-Matcher": "{:.3f} m, {:.2f}°".format(*np.mean(matched, axis=0)),
    }
