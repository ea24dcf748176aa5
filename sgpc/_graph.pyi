from collections.abc import Sequence

import numpy as np

REACH: float
TURN_UNIT: int

def count_labels(labels: np.ndarray, /) -> np.ndarray: ...
def rotations(turns: np.ndarray, /) -> np.ndarray: ...
def cut_patches(
    points: np.ndarray,
    groups: np.ndarray,
    vector_bytes: Sequence[float],
    caps: Sequence[int],
    is_polar: bool,
    bare_points: int,
    box_bytes: float,
    bare_bytes: float,
    budget: float,
    /,
) -> tuple[np.ndarray, np.ndarray]: ...

class Scene:
    def __init__(
        self,
        points: np.ndarray,
        labels: np.ndarray | None,
        instances: np.ndarray | None,
        origin: Sequence[float],
        steps_per_unit: Sequence[float],
        /,
    ) -> None: ...
    def guess_layers(self, classes: Sequence[int], layers: Sequence[int], /) -> list[int]: ...
    def fit(
        self, classes: Sequence[int], layers: Sequence[int], margin: float, max_boxes: int, may_turn: bool, /
    ) -> tuple[np.ndarray, list[int]]: ...
    def assign(self, classes: Sequence[int], nodes: np.ndarray, threads: int, /) -> tuple[np.ndarray, np.ndarray]: ...
