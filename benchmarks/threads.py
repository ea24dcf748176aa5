"""Scans a second that Python threads encode and decode, each with scans of its own. Run it on an idle machine."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from common import clouds_in, seconds

import sgpc
from sgpc.parallel import thread_count

SCANS_A_THREAD = 20


def rate(work, items, threads):
    def run():
        with ThreadPoolExecutor(threads) as pool:
            for _ in pool.map(work, (items[i % len(items)] for i in range(SCANS_A_THREAD * threads))):
                pass

    return SCANS_A_THREAD * threads / seconds(run)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    scans = [sgpc.read(path) for path in clouds_in(parser.parse_args().folder)[:SCANS_A_THREAD]]
    encode, decode = partial(sgpc.encode, tolerance=0.005, threads=1), partial(sgpc.decode, threads=1)
    for name, work, items in (("encode", encode, scans), ("decode", decode, list(map(encode, scans)))):
        rates = {threads: rate(work, items, threads) for threads in sorted({1, 2, thread_count(None)})}
        for threads, own in rates.items():
            print(f"{name}, {threads} threads: {own:.0f} scans a second, {own / rates[1]:.2f} times one thread's")


if __name__ == "__main__":
    main()
