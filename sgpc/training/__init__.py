"""Data, losses and loops that fit the models."""
