"""A PCD file's VIEWPOINT, which is the words x y z qw qx qy qz, to and from a pose."""

from typing import Any

import numpy as np

from sgpc.errors import FormatError

IDENTITY = ["0", "0", "0", "1", "0", "0", "0"]


def to_pose(words: list[str]) -> np.ndarray | None:
    """(3, 4), or None for the identity, which files have when they know no pose."""
    try:
        numbers = np.array([float(word.encode()) for word in words or IDENTITY]).reshape(7)
    except ValueError:
        raise FormatError(f"its VIEWPOINT must be 7 numbers, not {words}") from None
    length = np.linalg.norm(numbers[3:].clip(-1e100, 1e100))
    if not numbers[[0, 1, 2, 4, 5, 6]].any() or not np.isfinite(numbers).all():
        return None
    w, x, y, z = numbers[3:].clip(-1e100, 1e100) / length if length else (1.0, 0.0, 0.0, 0.0)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.column_stack([np.eye(3) + 2 * w * cross + 2 * cross @ cross, numbers[:3]])


def from_pose(pose: Any, original: list[str]) -> tuple[list[str], bool]:
    """The words, and whether they give this very pose back. The `original` ones are kept while they are true."""
    if pose is None:
        return IDENTITY, True
    matrix = np.array(pose)
    if (known := to_pose(original)) is not None and np.allclose(known, matrix, rtol=0, atol=1e-14):
        return original, True
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrix[:, :3]
    # For a rotation, this matrix is four times the quaternion's outer product with itself.
    products = np.array(
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    quaternion = products[np.argmax(products.diagonal())]
    words = [repr(float(number)) for number in (*matrix[:, 3], *quaternion / np.linalg.norm(quaternion))]
    return words, (known := to_pose(words)) is not None and np.array_equal(known, matrix)
