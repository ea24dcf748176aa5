"""The one shape that every object is made of, and where rays meet it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

# A solid is the part of its box, -1 to 1 along each axis, where a x² + b y² + c z² <= 1. These are (a, b, c).
BOX, UPRIGHT, WHEEL, BALL = (0.0, 0.0, 0.0), (1.0, 1.0, 0.0), (1.0, 0.0, 1.0), (1.0, 1.0, 1.0)
ROUNDED = (0.62, 0.42, 0.42)

Triple = tuple[float, float, float]

SOLID = np.dtype(
    [
        ("center", "f8", 3),
        ("half", "f8", 3),
        ("yaw", "f8"),
        ("roll", "f8"),
        ("form", "f8", 3),
        ("free_path", "f8"),  # Mean depth in metres at which a ray stops inside; 0 for a hard surface.
        ("albedo", "f8"),
        ("label", "u2"),
        ("instance", "u2"),
        ("velocity", "f8", 2),
    ]
)


class Hits(NamedTuple):
    ray: np.ndarray
    distance: np.ndarray
    facing: np.ndarray  # Cosine of the angle of incidence.
    solid: np.ndarray


def cast(
    solids: np.ndarray, pose: np.ndarray, origins: np.ndarray, directions: np.ndarray, rng: np.random.Generator
) -> Hits:
    """Every hit, hidden ones too, of rays (3, N) in the frame of a sensor at `pose`."""
    centers = (solids["center"] - pose[:3, 3]) @ pose[:3, :3]
    axes = _axes(solids) @ pose[:3, :3]
    found = [(np.zeros(0, np.intp), np.zeros(0), np.zeros(0), np.zeros(0, np.intp))]
    for index, rays in _candidates(centers, axes * solids["half"][..., None], origins, directions):
        solid = solids[index]
        to_box = axes[index] / solid["half"][:, None]
        start, step = to_box @ (origins.take(rays, 1) - centers[index, :, None]), to_box @ directions.take(rays, 1)
        near, far = _span(start, step, solid["form"])
        if solid["free_path"]:
            near += rng.exponential(solid["free_path"], len(near))
        hit = np.flatnonzero((near < far) & (near > 0))
        facing = _facing(start[:, hit] + near[hit] * step[:, hit], step[:, hit], solid, rng)
        found.append((rays[hit], near[hit], facing, np.full(len(hit), index)))
    return Hits(*map(np.concatenate, zip(*found, strict=True)))


def _axes(solids: np.ndarray) -> np.ndarray:
    """(S, 3, 3): each solid's own axes as rows."""
    cy, sy, cr, sr = np.cos(solids["yaw"]), np.sin(solids["yaw"]), np.cos(solids["roll"]), np.sin(solids["roll"])
    return np.array([[cy, sy, 0 * cy], [-sy * cr, cy * cr, sr], [sy * sr, -cy * sr, cr]]).transpose(2, 0, 1)


def _candidates(
    centers: np.ndarray, half_edges: np.ndarray, origins: np.ndarray, directions: np.ndarray
) -> Iterator[tuple[int, np.ndarray]]:
    """Each solid with the rays that lie within its azimuths and slopes."""
    azimuth = np.arctan2(directions[1], directions[0])
    order = np.argsort(azimuth)
    azimuths = np.concatenate([azimuth[order] + turn for turn in (-2 * np.pi, 0, 2 * np.pi)])
    order = np.tile(order, 3)
    slopes = (directions[2] / np.hypot(directions[0], directions[1]))[order]

    signs = np.array(np.meshgrid(*[[-1, 1]] * 3)).reshape(3, 8).T
    corners = centers[:, None] + signs @ half_edges
    flat, middle = corners[..., 0] + 1j * corners[..., 1], np.arctan2(centers[:, 1], centers[:, 0])
    turned = flat * np.exp(-1j * middle)[:, None]
    slack = np.abs(origins[:2]).max()
    nearest, farthest = np.maximum(turned.real.min(1) - slack, 1e-6), np.abs(flat).max(1) + slack
    margin = np.arcsin(np.minimum(slack / nearest, 1))
    around = nearest <= 1e-6
    first = np.searchsorted(azimuths, middle + np.where(around, -np.pi, np.angle(turned).min(1) - margin))
    last = np.searchsorted(azimuths, middle + np.where(around, np.pi, np.angle(turned).max(1) + margin))
    low, high = corners[..., 2].min(1) - origins[2].max(), corners[..., 2].max(1) - origins[2].min()
    low, high = np.minimum(low / nearest, low / farthest), np.maximum(high / nearest, high / farthest)
    for index in np.flatnonzero((low < slopes.max()) & (high > slopes.min())).tolist():
        span = slice(first[index], last[index])
        rays = order[span][(slopes[span] >= low[index]) & (slopes[span] <= high[index])]
        if len(rays):
            yield index, rays


def _span(start: np.ndarray, step: np.ndarray, form: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where rays enter and leave a solid; a ray that misses has no `near < far`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        middle, half = -start / step, 1 / np.abs(step)
        near, far = (middle - half).max(0), (middle + half).min(0)
        if form.any():
            a, b, c = form @ (step * step), form @ (start * step), form @ (start * start) - 1
            root = np.sqrt(b * b - a * c)
            near, far = np.maximum(near, (-b - root) / a), np.minimum(far, (root - b) / a)
    return near, far


def _facing(at: np.ndarray, step: np.ndarray, solid: np.void, rng: np.random.Generator) -> np.ndarray:
    if solid["free_path"]:
        return rng.uniform(0.05, 1, len(at.T))
    on_face = np.abs(at) > 1 - 1e-6
    gradient = np.where(on_face.any(0), on_face * at, solid["form"][:, None] * at)
    return np.abs((gradient * step).sum(0)) / np.linalg.norm(gradient / solid["half"][:, None], axis=0)
