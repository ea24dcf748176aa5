"""What a box and the overview of a large map fetch over HTTP.

    python benchmarks/remote.py tile.laz --points 10_000_000

The map is copies of one real tile, side by side, each in the tile's own order. A server on loopback counts the bytes
that it sends. It needs the extra [urls].
"""

import argparse
import math
import re
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np

import sgpc

BOX_METRES = 50


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    data, sent = b"", 0

    def do_HEAD(self) -> bytes:
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        body = self.data[int(wanted[1]) : int(wanted[2]) + 1] if wanted else self.data
        self.send_response(206 if wanted else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self) -> None:
        body = self.do_HEAD()
        Handler.sent += len(body)
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def copies(tile: sgpc.PointCloud, count: int) -> Iterator[sgpc.PointCloud]:
    scale, offset = np.array(tile.grid)
    steps = np.rint((tile.points - offset) / scale)
    total = math.ceil(count / len(tile))
    for number in range(total):
        shift = np.array([*divmod(number, math.ceil(math.sqrt(total))), 0]) * (np.ptp(steps, axis=0) + 1)
        yield replace(tile, points=(steps + shift) * scale + offset)[: count - number * len(tile)]


def fetched(url: str, method: str, **selection: object) -> tuple[float, float, int]:
    """MB, seconds and points, from opening the map."""
    Handler.sent, start = 0, time.perf_counter()
    with sgpc.open(url) as archive:
        count = len(getattr(archive, method)(**selection))
    return Handler.sent / 1e6, time.perf_counter() - start, count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tile", type=Path, help="a LAS or LAZ file")
    parser.add_argument("--points", type=int, default=10_000_000)
    parser.add_argument("--boxes", type=int, default=15)
    options = parser.parse_args()
    tile = sgpc.read(options.tile)
    with tempfile.TemporaryDirectory() as folder:
        with sgpc.open(path := Path(folder, "map.sgpc"), "w") as recorder:
            recorder.append(copies(tile, options.points))
        Handler.data = path.read_bytes()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/map.sgpc"
        with sgpc.open(url) as archive:
            places = archive.overview().points[:, :2]
        centres = places[np.random.default_rng(0).choice(len(places), options.boxes)]
        half = BOX_METRES / 2 / tile.metres_per_unit[:2]
        boxes = np.array([fetched(url, "read", box=(centre - half, centre + half)) for centre in centres])
        rows = {"A box, median": np.median(boxes, 0), "A box, most": boxes.max(0), "Overview": fetched(url, "overview")}
        server.shutdown()
    print(f"| {options.points:,} points in {len(Handler.data) / 1e6:.2f} MB | MB fetched | Seconds | Points |")
    print("|---|---|---|---|")
    for name, (megabytes, seconds, count) in rows.items():
        print(f"| {name} | {megabytes:.2f} | {seconds:.2f} | {count:,.0f} |")


if __name__ == "__main__":
    main()
