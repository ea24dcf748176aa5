"""Training the autoencoders of the `latent` method."""
