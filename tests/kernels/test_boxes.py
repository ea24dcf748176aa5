import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sgpc import kernels


def clusters(dtype="float64", offset=0.0):
    rng = np.random.default_rng(0)
    groups = rng.integers(0, 12, 20_000)
    turns = Rotation.from_quat(rng.normal(size=(12, 4)))[groups]
    points = turns.apply(rng.uniform(-1, 1, (len(groups), 3)) * [4, 2, 0.5]) + rng.normal(size=(12, 3))[groups] * 4
    return (points + offset).astype(dtype), groups


@pytest.mark.parametrize("upright", [False, True])
@pytest.mark.parametrize(("dtype", "offset"), [("float32", 0), ("float64", 5e6)])
def test_boxes_are_tight_along_the_principal_axes(backend, dtype, offset, upright):
    points, groups = clusters(dtype, offset)
    boxes = backend.get(kernels.fit_boxes(backend.put(points), backend.put(groups), upright=upright))
    assert len(boxes[0]) == 12
    for group, (center, extent, rotation) in enumerate(zip(*boxes, strict=True)):
        local = (points[groups == group] - center) @ rotation
        np.testing.assert_allclose([-local.min(0), local.max(0)], [extent / 2] * 2, atol=1e-7)
        np.testing.assert_allclose(rotation.T @ rotation, np.eye(3), atol=1e-14)
        assert np.linalg.det(rotation) > 0 and (not upright or rotation[2, 2] == 1)
        free = slice(3 - upright)
        spreads = np.linalg.eigvalsh(np.cov(points[groups == group, free].T))[::-1]
        np.testing.assert_allclose(np.cov(local[:, free].T), np.diag(spreads), atol=1e-7)


def test_degenerate_groups(backend):
    points = np.array([[1, 2, 3], [0, 0, 0], [0, 0, 2], [np.nan, 0, 0], [9, 9, 9], [5, 5, 5], [5, 5, 5], [7, 7, 7]])
    groups = np.array([0, 1, 1, 1, -1, 3, 3, 4])
    center, extent, rotation = backend.get(kernels.fit_boxes(backend.put(points), backend.put(groups), 4))
    np.testing.assert_allclose(center, [[1, 2, 3], [0, 0, 1], [0, 0, 0], [5, 5, 5]])
    np.testing.assert_allclose(extent, [[0, 0, 0], [2, 0, 0], [0, 0, 0], [0, 0, 0]], atol=1e-12)
    np.testing.assert_allclose(np.linalg.det(rotation), 1)


@pytest.mark.parametrize("offset", [0, 5e6])
def test_a_fitted_box_holds_its_whole_group(backend, offset):
    points, groups = map(backend.put, clusters(offset=offset))
    boxes = kernels.fit_boxes(points, groups)
    patches = kernels.extract_patches(points, boxes, labels=groups, box_labels=backend.put(np.arange(12)))
    assert backend.get(patches)[3].tolist() == np.bincount(clusters()[1]).tolist()


@pytest.mark.parametrize("size", [None, 100, 3000])
def test_patches_are_the_points_inside(backend, size):
    points, groups = clusters("float32")
    points = points[order := np.argsort(groups)]
    boxes = kernels.fit_boxes(points, groups[order])
    boxes = boxes._replace(extent=boxes.extent * 0.9)
    points[::50] = np.nan
    patches = backend.get(kernels.extract_patches(backend.put(points), [*map(backend.put, boxes)], size))
    for center, extent, rotation, found, mask, indices, count in zip(*boxes, *patches, strict=True):
        local = (points - center) @ rotation
        inside = np.flatnonzero((abs(local) <= extent / 2).all(1))
        kept = min(count, size or count)
        assert count == len(inside) and mask.tolist() == [True] * kept + [False] * (len(mask) - kept)
        np.testing.assert_array_equal(indices[mask], inside[-(-np.arange(kept) * count // kept)])
        np.testing.assert_allclose(found, np.where(mask[:, None], local[indices], 0), atol=1e-6)


def test_nothing_in_nothing_out(backend):
    nothing, some = backend.put(np.zeros((0, 3))), backend.put(np.ones((4, 3)))
    no_boxes = kernels.fit_boxes(nothing, backend.put(np.zeros(0, int)))
    assert kernels.extract_patches(some, no_boxes).points.shape == (0, 0, 3)
    assert kernels.extract_patches(nothing, kernels.fit_boxes(some), 2).mask.tolist() == [[False, False]]


def test_threads_change_nothing():
    points, groups = (np.concatenate([part] * 4) for part in clusters())
    np.testing.assert_equal(*(tuple(kernels.fit_boxes(points, groups, threads=threads)) for threads in (1, 5)))


def test_bad_arguments_are_named():
    points = np.ones((4, 3))
    boxes = kernels.fit_boxes(points)
    with pytest.raises(ValueError, match=r"groups must have shape \(4,\)"):
        kernels.fit_boxes(points, [0, 1])
    with pytest.raises(ValueError, match="number the groups from 0"):
        kernels.fit_boxes(points, [0, 1, 2, 2**40])
    with pytest.raises(ValueError, match="both labels and box_labels"):
        kernels.extract_patches(points, boxes, labels=np.zeros(4, int))
    with pytest.raises(ValueError, match=r"rotation must have shape \(1, 3, 3\)"):
        kernels.extract_patches(points, boxes._replace(rotation=np.eye(3)))
    for wrong in (None, points, (1, 2, 3), *(boxes._replace(**{name: None}) for name in boxes._fields)):
        with pytest.raises(TypeError, match="boxes must be three arrays"):
            kernels.extract_patches(points, wrong)
    with pytest.raises(TypeError, match="count must be a whole number"):
        kernels.fit_boxes(points, count=True)
    with pytest.raises(TypeError, match="size must be a whole number"):
        kernels.extract_patches(points, boxes, 1.5)
