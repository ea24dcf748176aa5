"""The lattice that a graph's boxes lie on. Its step sets the scale of everything: a room, a street or a survey."""

from typing import NamedTuple


class Lattice(NamedTuple):
    """In the cloud's unit."""

    origin: tuple[float, ...]
    step: tuple[float, ...]
