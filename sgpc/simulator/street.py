"""Where things stand along one side of a road."""

import math
from collections.abc import Iterator

import numpy as np

from sgpc.simulator.ground import Side
from sgpc.simulator.objects import Builder


def furnish(builder: Builder, side: Side, start: float, end: float, greenery: float, rng: np.random.Generator) -> None:
    """Fill the frontage from `start` to `end`. Each one draws its own character, from wooded to built up."""
    away = complex(side.outwards, 0) if side.axis == 0 else complex(0, side.outwards)
    yaw = math.atan2(away.imag, away.real) - math.pi / 2  # A thing's +y points away from the road.

    def at(along: float, beyond_kerb: float, turn: float = 0.0, speed: float = 0.0) -> Builder:
        across = side.kerb + side.outwards * beyond_kerb
        x, y = (across, along) if side.axis == 0 else (along, across)
        return builder.at(x, y, yaw + turn, speed)

    def spots(least_gap: float, most_gap: float, share: float = 1.0) -> Iterator[float]:
        along = start + rng.uniform(0, most_gap)
        while along < end:
            if rng.random() < share:
                yield along
            along += rng.uniform(least_gap, most_gap)

    built = rng.uniform(0.2, 1.4)  # The chance that a lot has a building.
    green = greenery * rng.uniform(0.1, 1)
    busy = rng.uniform(0.2, 1)
    edge = side.verge + side.walk  # Metres from the kerb to the lots.
    garden = rng.uniform(2.5, 9) * (rng.random() < 0.75)  # Metres deep.
    lot_start = start + 1
    while (width := min(rng.uniform(10, 24), end - 1 - lot_start)) > 6:
        middle, boundary = lot_start + width / 2, rng.random()
        is_built, front = rng.random() < built, edge + garden * rng.uniform(0.8, 1.2)
        if is_built:
            at(middle, front, rng.normal(0, 0.03) * bool(garden)).building(width - min(garden, 4), rng.uniform(8, 13))
        if garden or not is_built:
            if boundary < 0.5:
                at(middle - 1, edge + 0.1).fence(width - 3)
            if 0.3 < boundary < 0.75:
                at(middle - 1, edge + 0.9).hedge(width - 3)
            for _ in range(rng.poisson(green * (3 if is_built else 9))):
                plant = at(lot_start + rng.uniform(0, width), rng.uniform(edge + 1, front if is_built else edge + 22))
                if rng.random() < 0.45:
                    plant.tree()
                else:
                    plant.bush()
            if garden > 6 and rng.random() < 0.4:
                at(lot_start + width - 1.5, edge + 2.8, math.pi / 2).vehicle()
        lot_start += width

    for along in spots(6.2, 8, busy * (1 if side.parking else 0.25 * (side.lane > 3.8))):
        at(along, rng.normal(-1.1 if side.parking else -0.5, 0.12), math.pi + rng.normal(0, 0.03)).vehicle()
    for along in spots(7, 14, green * (1 if side.verge else 0.15)):
        at(along, max(side.verge / 2, 0.6)).tree()
    for along in spots(22, 40):
        at(along, rng.choice([0.4, edge - 0.2])).lamp()
    for along in spots(15, 60):
        at(along, 0.5, rng.normal(0, 0.3)).sign()
    for along in spots(5, 50, busy):
        at(along, side.verge + side.walk / 2, math.pi * rng.integers(2), 1.3 * rng.integers(2)).person()
    for along in spots(10, 60, busy):
        thing = at(along, edge - 0.4, rng.normal(0, 0.2))
        if rng.random() < 0.6:
            thing.bin()
        else:
            thing.bicycle()
    # Traffic has one speed and keeps to the middle of its lane, so it never runs into itself.
    for along in spots(12, 70, 0.5):
        mover = at(along, -side.parking - side.lane / 2, math.pi, 7.0)
        if rng.random() < 0.85:
            mover.vehicle()
        else:
            mover.bicycle()
