"""Send a run over UDP on loopback at 10 Hz, under a bandwidth cap and with simulated loss.

python examples/udp_link.py [FOLDER] [--scans 20] [--megabits 1.75] [--loss 0.2]

Without a folder of scans, it simulates a drive.
"""

import argparse
import random
import socket
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import sgpc
from sgpc.simulator import World

PERIOD = 0.1  # Seconds.
SIZE = 1200
HEADERS = 28  # Bytes that IPv4 and UDP add to a datagram.


def load(folder: Path | None, count: int, sensor: str) -> list[sgpc.PointCloud]:
    if folder is None:
        world = World(0)
        scans = [world.scan(world.pose_at(number), number * PERIOD, sensor=sensor) for number in range(count)]
    else:
        scans = [sgpc.read(path) for path in sgpc.io.find_clouds(folder)[:count]]
    return [sgpc.PointCloud(scan.points, scan.labels, scan.schema, stamp=scan.stamp) for scan in scans]


def encoded(scans: Iterable[sgpc.PointCloud], bytes_a_second: float) -> Iterator[list[bytes]]:
    """Each scan's packets, no sooner than a sensor would give the scan."""
    budget = int(bytes_a_second * PERIOD)
    most_packets = budget // (SIZE * 3 // 4) + 2  # They are at least three quarters full on average.
    sender = sgpc.Sender(SIZE, sender="rover", max_bytes=budget - HEADERS * most_packets)
    start = time.monotonic()
    for number, scan in enumerate(scans):
        time.sleep(max(start + number * PERIOD - time.monotonic(), 0))
        yield sender.packets(scan)


def transmit(link: socket.socket, packets: list[bytes], bytes_a_second: float, loss: float, rng: random.Random) -> int:
    """A lost packet takes its time on the air too."""
    start, sent = time.monotonic(), 0
    for packet in packets:
        if rng.random() >= loss:
            link.send(packet)
        sent += len(packet) + HEADERS
        time.sleep(max(start + sent / bytes_a_second - time.monotonic(), 0))
    return sent


def send(address: tuple[str, int], scans: list[sgpc.PointCloud], megabits: float, loss: float) -> tuple[int, float]:
    """Bytes and seconds. One scan is on the air while the next is encoded."""
    bytes_a_second = megabits * 1e6 / 8
    rng = random.Random(0)
    start = time.monotonic()
    with socket.socket(type=socket.SOCK_DGRAM) as link, ThreadPoolExecutor(1) as radio:
        link.connect(address)
        jobs = [radio.submit(transmit, link, own, bytes_a_second, loss, rng) for own in encoded(scans, bytes_a_second)]
        return sum(job.result() for job in jobs), time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--scans", type=int, default=20)
    parser.add_argument("--megabits", type=float, default=1.75, help="a second, with the IP and UDP headers")
    parser.add_argument("--loss", type=float, default=0.2)
    parser.add_argument("--sensor", default="hdl64", help="of the simulated drive")
    options = parser.parse_args()
    scans = load(options.folder, options.scans, options.sensor)
    receiver = sgpc.Receiver()

    def show(received: list) -> None:
        for cloud, sender, scan, packets, total in received:
            print(f"{sender!r} scan {scan}: {packets} of {total} packets, {len(cloud):,} points")

    with socket.socket(type=socket.SOCK_DGRAM) as link, ProcessPoolExecutor(1) as robot:
        link.bind(("127.0.0.1", 0))
        link.settimeout(2 * PERIOD)
        sending = robot.submit(send, link.getsockname(), scans, options.megabits, options.loss)
        while True:
            was_done = sending.done()
            try:
                show(receiver.add(link.recv(SIZE)))
            except TimeoutError:
                if was_done:
                    break
    show(receiver.flush())
    size, seconds = sending.result()
    print(f"sent {len(scans)} scans in {seconds:.2f} s: {size * 8 / seconds / 1e6:.2f} Mb/s, {size:,} bytes")


if __name__ == "__main__":
    main()
