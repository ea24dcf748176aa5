"""Can robots work from decoded scans as from raw ones? docs/robots.md gives the method and the results.

    python benchmarks/robots simulated          the paper's Table III, on a simulated drive of two robots
    python benchmarks/robots table FOLDER       the same on sequences 00 and 07 of a whole SemanticKITTI
    python benchmarks/robots real FOLDER        odometry over a run, and two loop closures
    python benchmarks/robots link FOLDER        time a frame, the cost of packets, and the precision of pruning

FOLDER is SemanticKITTI as published, or holds scans named like 00_000052.bin and a poses.txt whose lines start with
those names. Needs the extras [robots] and [torch].
"""

import argparse
from pathlib import Path

from channels import CHANNELS
from sessions import Dataset, simulated_pair


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["simulated", "table", "real", "link"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--bytes", type=int, default=21_875, help="for each scan")
    parser.add_argument("--codecs", nargs="+", choices=CHANNELS, default=list(CHANNELS))
    parser.add_argument("--seed", type=int, default=0, help="of the simulated town")
    options = parser.parse_args()
    if (options.folder is None) != (options.part == "simulated"):
        parser.error("every part but 'simulated' takes a FOLDER")
    channels = {name: CHANNELS[name](options.bytes) for name in dict.fromkeys(["raw", *options.codecs])}

    if options.part == "link":
        import link

        return link.report(Dataset(options.folder), options.bytes)
    import real
    import table

    if options.part == "real":
        return real.report(Dataset(options.folder), channels)
    if options.part == "simulated":
        return table.report(*simulated_pair(options.seed), channels)
    dataset = Dataset(options.folder)
    return table.report(*table.in_one_world(dataset.session("00"), dataset.session("07")), channels)


if __name__ == "__main__":
    main()
