"""The `latent` method: a box and a vector for each patch of each node."""
