"""Rooms and objects for the codec to learn from. The open data has neither."""

import math

import numpy as np

from sgpc.cloud import PointCloud


def surfaces(generator: np.random.Generator) -> PointCloud:
    """A room of boxes or a bumpy object, about 2 m wide and evenly sampled, as scanners and photographs give them."""
    is_room, shapes = generator.random() < 0.5, []
    for number in range(generator.integers(2, 12)):
        half_sides = generator.uniform(0.4, 1, 3) if number == 0 else generator.uniform(0.02, 0.4, 3)
        directions = generator.normal(size=(int(3e5 * np.mean(half_sides) ** 2), 3))
        on_surface = directions / np.linalg.norm(directions, np.inf if is_room else 2, axis=1, keepdims=True)
        shapes.append(on_surface * half_sides + generator.uniform(-0.5, 0.5, 3) * (number > 0))
    points = warped(np.concatenate(shapes), generator, generator.uniform(0, 0.002 if is_room else 0.05), (0.1, 1.5))
    return PointCloud(points + generator.normal(0, generator.uniform(0, 0.002 if is_room else 0.0005), points.shape))


def coloured_surfaces(generator: np.random.Generator, count: int = 30_000) -> PointCloud:
    """The same in no order. Its channels share a shade with edges and grain, and each has a tint of its own."""
    points = generator.permutation(surfaces(generator).points)[:count]

    def texture(channels: int) -> np.ndarray:
        waves = _waves(points, generator, 6, (0.02, 2))
        waves[:, :3] = waves[:, :3] > generator.uniform(0, 0.9, 3)
        return waves @ generator.normal(0, 0.4, (6, channels))

    roughness = np.exp(texture(1) * generator.uniform(0, 1.5))
    grain = generator.standard_t(4, (len(points), 1)) * roughness * np.exp(generator.uniform(-1.5, 2.3))
    noise = generator.normal(size=points.shape) * np.sqrt(roughness) * np.exp(generator.uniform(-1.5, 1.3))
    shade = texture(1) * generator.uniform(5, 50) + grain
    tint = texture(3) * generator.uniform(0, 25) + noise
    colours = np.clip(generator.uniform(70, 170) + shade * generator.normal(1, 0.1, 3) + tint, 0, 255).astype(np.uint8)
    return PointCloud(points, attributes=dict(zip(("red", "green", "blue"), colours.T, strict=True)))


def warped(
    points: np.ndarray, generator: np.random.Generator, height: float, wavelengths: tuple[float, float]
) -> np.ndarray:
    """Real surfaces are not as even as simulated ones. `height` is the waves' usual one, along each axis."""
    return points + _waves(points, generator, 8, wavelengths) @ generator.normal(0, height / 2, (8, 3))


def _waves(points: np.ndarray, generator: np.random.Generator, count: int, lengths: tuple[float, float]) -> np.ndarray:
    """(N, count): sines through space, in random directions."""
    shortest, longest = lengths
    numbers = generator.normal(size=(3, count)) * np.pi / (shortest * (longest / shortest) ** generator.random(count))
    return np.sin((points @ numbers + generator.uniform(0, math.tau, count)).astype(np.float32))
