"""`sgpc train octree`."""

from sgpc.cli.train_networks import command

train_octree = command("octree", "Fit the occupancy and folding networks of `octree` to your clouds.")
