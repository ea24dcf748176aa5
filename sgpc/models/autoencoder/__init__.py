"""The networks of the `latent` method."""
