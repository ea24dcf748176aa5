"""Data, losses and loops that fit the models, and the scene simulator."""
