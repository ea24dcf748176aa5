"""What stands along a street, each thing a few solids. Sizes are in metres."""

import math

import numpy as np

from sgpc.simulator.solids import BALL, BOX, ROUNDED, SOLID, UPRIGHT, WHEEL, Triple

CAR, BICYCLE, TRUCK, OTHER_VEHICLE, PERSON, BICYCLIST = 10, 11, 18, 20, 30, 31
BUILDING, FENCE, VEGETATION, TRUNK, POLE, SIGN, OTHER_OBJECT = 50, 51, 70, 71, 80, 81, 99
MOVING = {CAR: 252, BICYCLIST: 253, PERSON: 254, TRUCK: 258, OTHER_VEHICLE: 259}


class Builder:
    """Collects solids. `at` says where the next thing stands; its own x runs along its heading."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._solids: list[tuple[object, ...]] = []
        self._anchors: list[tuple[float, float]] = []
        self._instances = 0

    def at(self, x: float, y: float, yaw: float, speed: float = 0.0) -> "Builder":
        self._anchor, self._yaw, self._speed = (x, y), yaw, speed
        self._albedo = self._between(0.1, 0.55)
        self._instances += 1
        return self

    def finished(self) -> tuple[np.ndarray, np.ndarray]:
        """The solids, centred relative to the ground under their anchors, and the anchors (S, 2)."""
        return np.array(self._solids, SOLID), np.array(self._anchors)

    def vehicle(self) -> None:
        kind = self._rng.random()
        label = CAR if kind < 0.92 else OTHER_VEHICLE if kind < 0.96 else TRUCK
        if label == CAR:
            length, width, height = self._between(3.6, 4.9), self._between(1.65, 1.9), self._between(1.4, 1.85)
            waist, cabin = 0.62 * height, length * self._between(0.55, 0.8)
            shift = (cabin - length) * self._between(0.1, 0.45)
            self._add(label, (0, 0, 0.2), (length, width, waist - 0.2), ROUNDED)
            self._add(label, (shift, 0, 0.3), (cabin, width - 0.1, height - 0.32), (0.95, 0.55, 0.7), free_path=0.7)
            self._add(label, (shift, 0, height - 0.14), (0.58 * cabin, 0.74 * width, 0.14), ROUNDED)
        else:
            length, width, height = self._between(5, 6.5), self._between(1.9, 2.3), self._between(2.2, 3.2)
            self._add(label, (-0.75, 0, 0.45), (length - 1.5, width, height - 0.45), BOX if label == TRUCK else ROUNDED)
            self._add(label, (length / 2 - 1, 0, 0.35), (2, width - 0.1, 0.68 * height), ROUNDED)
        for x in (-0.3 * length, 0.31 * length):
            for y in (0.12 - width / 2, width / 2 - 0.12):
                self._add(label, (x, y, 0), (0.64, 0.22, 0.64), WHEEL, albedo=0.08)

    def person(self, label: int = PERSON, seat: float = 0.0) -> None:
        height, stride = self._between(1.5, 1.9), self._between(0, 0.2)
        for side in (-1, 1):
            self._add(label, (side * stride, side * 0.1, seat), (0.18, 0.16, 0.5 * height), UPRIGHT)
            self._add(
                label, (-side * stride / 2, side * 0.25, seat + 0.45 * height), (0.1, 0.1, 0.35 * height), UPRIGHT
            )
        self._add(label, (0, 0, seat + 0.46 * height), (0.28, 0.42, 0.4 * height), (0.9, 0.9, 0.3))
        self._add(label, (0.02, 0, seat + 0.86 * height), (0.2, 0.17, 0.14 * height), BALL)

    def bicycle(self) -> None:
        label = BICYCLIST if self._speed else BICYCLE
        for x in (-0.55, 0.55):
            self._add(label, (x, 0, 0), (0.68, 0.06, 0.68), WHEEL, free_path=0.12)
        self._add(label, (0, 0, 0.35), (1, 0.08, 0.6), free_path=0.2)
        self._add(label, (0.45, 0, 0.98), (0.06, 0.55, 0.06))
        if self._speed:
            self.person(label, seat=0.15)

    def tree(self) -> None:
        stem, crown, girth = self._between(1.6, 3.8), self._between(2, 7), self._between(0.15, 0.6)
        self._add(TRUNK, (0, 0, -0.3), (girth, girth, stem + 1), UPRIGHT, roll=self._between(-0.08, 0.08))
        free_path = self._between(0.25, 1.3)
        for _ in range(5):
            x, y = crown * self._between(-0.3, 0.3), crown * self._between(-0.3, 0.3)
            size = crown * self._between(0.4, 0.8)
            self._add(VEGETATION, (x, y, stem + crown * self._between(0, 0.5)), (size,) * 3, BALL, free_path=free_path)

    def bush(self) -> None:
        size, free_path = self._between(0.7, 3), self._between(0.06, 0.35)
        for _ in range(3):
            place = size * self._between(-0.4, 0.4), size * self._between(-0.4, 0.4), -0.25 * size
            self._add(VEGETATION, place, (size, size, size * self._between(0.7, 1.5)), BALL, free_path=free_path)

    def hedge(self, length: float) -> None:
        size = length, self._between(0.6, 1.6), self._between(1.2, 3)
        self._add(VEGETATION, (0, 0, -0.4), size, (0.2, 0.6, 0.6), free_path=self._between(0.04, 0.18))

    def fence(self, length: float) -> None:
        height, kind = self._between(0.8, 2), self._rng.random()
        self._add(FENCE, (0, 0, -0.4), (length, 0.2, 0.4 + (height if kind < 0.35 else 0.3 * kind)))
        if kind >= 0.35:
            self._add(FENCE, (0, 0, 0), (length, 0.04, height), free_path=self._between(0.02, 0.12))
            for x in np.linspace(-length / 2, length / 2, 2 + int(length / 3)).tolist():
                self._add(FENCE, (x, 0, 0), (0.09, 0.09, height + 0.05))

    def building(self, length: float, depth: float) -> None:
        """Its front wall runs along x, and it reaches back towards +y."""
        floors = int(self._rng.choice([1, 2, 2, 3, 3, 5]))
        height, bays = 2.9 * floors, max(2, int(length / self._between(2.2, 4)))
        self._add(BUILDING, (0, depth / 2 + 0.08, -2), (length - 0.02, depth - 0.16, height + 2), albedo=0.06)
        self._add(BUILDING, (0, depth / 2 + 0.15, -2), (length, depth - 0.3, height + 2))
        for floor in range(floors + 1):  # Bands and piers leave the dark core to show as windows.
            bottom, top = 2.9 * floor - (0.6 if floor else 2), min(2.9 * floor + 1, height)
            self._add(BUILDING, (0, 0.15, bottom), (length, 0.3, top - bottom))
        pier = length / bays * self._between(0.35, 0.7)
        for x in np.linspace(pier - length, length - pier, bays + 1).tolist():
            self._add(BUILDING, (x / 2, 0.15, 0), (pier, 0.3, height))
        if self._rng.random() < 0.65:
            pitch = self._between(0.35, 0.8)
            size, bottom = (length + 0.6, depth / 2 / math.cos(pitch) + 0.6, 0.2), height + depth / 4 * math.tan(pitch)
            self._add(BUILDING, (0, 0.25 * depth, bottom - 0.1), size, roll=pitch)
            self._add(BUILDING, (0, 0.75 * depth, bottom - 0.1), size, roll=-pitch)
        if self._rng.random() < 0.4:
            self._add(BUILDING, (length * self._between(-0.3, 0.3), -0.5, 2.6), (3, 1, self._between(0.2, 1.2)))

    def block(self, length: float, depth: float, height: float, pitch: float) -> None:
        """A building as an aircraft sees it: gabled, or with no pitch a flat roof with things on it."""
        self._add(BUILDING, (0, 0, -3), (length, depth, height + 3))
        eaves = self._between(0, 1)
        for side in (-1, 1):
            if pitch:
                size = length + eaves, depth / 2 / math.cos(pitch) + eaves / 2, 0.2
                self._add(
                    BUILDING, (0, side * depth / 4, height + depth / 4 * math.tan(pitch)), size, roll=-side * pitch
                )
            elif eaves > 0.5:
                self._add(BUILDING, (0, side * (depth / 2 - 0.2), height), (length, 0.4, eaves))
                self._add(BUILDING, (side * (length / 2 - 0.2), 0, height), (0.4, depth, eaves))
        for _ in range(self._rng.poisson(eaves * length / 4)):
            x, y, width = length * self._between(-0.4, 0.4), depth * self._between(-0.35, 0.35), self._between(0.5, 3)
            rise = (depth / 2 - abs(y)) * math.tan(pitch) + self._between(0.3, 1.5)
            self._add(BUILDING, (x, y, height), (width, width * self._between(0.5, 1.2), rise))

    def tall_tree(self, height: float, free_path: float, conifer: bool) -> None:
        width = height * (self._between(0.25, 0.45) if conifer else self._between(0.45, 0.9))
        self._add(TRUNK, (0, 0, -0.3), (0.4, 0.4, 0.6 * height), UPRIGHT)
        for tier in (0.0, 0.2, 0.4, 0.6, 0.8):
            size, reach = (width * (1 - tier), 0.0) if conifer else (width * self._between(0.4, 0.75), 0.3 * width)
            base = reach * self._between(-1, 1), reach * self._between(-1, 1), height * (0.25 + 0.5 * tier)
            self._add(VEGETATION, base, (size, size, 0.38 * height), BALL, free_path=free_path)

    def lamp(self) -> None:
        height, girth = self._between(4, 9), self._between(0.1, 0.22)
        self._add(POLE, (0, 0, -0.2), (girth, girth, height), UPRIGHT)
        self._add(POLE, (0, -0.6, height - 0.25), (0.2, 1.4, 0.12), ROUNDED)

    def sign(self) -> None:
        height, size = self._between(1.9, 2.8), self._between(0.45, 0.9)
        self._add(POLE, (0, 0, -0.2), (0.07, 0.07, height + 0.4), UPRIGHT)
        form = (0.0, 1.0, 1.0) if self._rng.random() < 0.5 else BOX
        self._add(SIGN, (-0.05, 0, height), (0.03, size, size), form, albedo=1.0)

    def bin(self) -> None:
        self._add(OTHER_OBJECT, (0, 0, 0), (self._between(0.5, 1.2), 0.6, self._between(0.8, 1.4)), (0.55, 0.55, 0))

    def _between(self, low: float, high: float) -> float:
        return low + (high - low) * self._rng.random()

    def _add(
        self,
        label: int,
        base: Triple,  # The middle of its underside.
        size: Triple,
        form: Triple = BOX,
        *,
        free_path: float = 0.0,
        albedo: float | None = None,
        roll: float = 0.0,
    ) -> None:
        cos, sin = math.cos(self._yaw), math.sin(self._yaw)
        center = cos * base[0] - sin * base[1], sin * base[0] + cos * base[1], base[2] + size[2] / 2
        half = size[0] / 2, size[1] / 2, size[2] / 2
        instance = self._instances if label <= BICYCLIST else 0  # Only vehicles and people have one.
        label = MOVING[label] if self._speed else label
        velocity = self._speed * cos, self._speed * sin
        albedo = albedo or self._albedo
        self._solids.append((center, half, self._yaw, roll, form, free_path, albedo, label, instance, velocity))
        self._anchors.append(self._anchor)
