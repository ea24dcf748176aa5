"""What robots need beyond a file: packets for lossy links, pruning and merging."""
