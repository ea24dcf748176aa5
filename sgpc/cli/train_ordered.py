"""`sgpc train ordered`."""

from sgpc.cli.train_networks import command

train_ordered = command("ordered", "Fit the probability model of `ordered` to your sensor or your surveys.")
