"""One interface for arrays, CPU tensors and CUDA tensors. PyTorch is used only if the caller has passed a tensor."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from sgpc import _kernels
from sgpc.cloud import PointCloud, as_array
from sgpc.parallel import thread_count

Array: TypeAlias = Any  # A NumPy array or a PyTorch tensor.

MAX_POINTS = 2**30
MAX_THREADS = 1024
# The types that may be converted to each, by how their names start.
CONVERTIBLE = {"bool": ("bool",), "int64": ("int", "uint"), "float64": ("float", "bfloat", "int", "uint")}
GPU_STEPS_ON_HOST = False  # Tests set this to run the GPU's search where there is no GPU.


def is_tensor(values: object) -> bool:
    return isinstance(values, getattr(sys.modules.get("torch"), "Tensor", ()))


def address(values: Array | None) -> int:
    if values is None:
        return 0
    return values.data_ptr() if is_tensor(values) else values.ctypes.data


class Device:
    """Where one call's arguments lie, and so where it runs and what it returns."""

    def __init__(self, threads: int | None, **arguments: Array | None) -> None:
        given = {name: values for name, values in arguments.items() if values is not None}
        places = {name: str(values.device) if is_tensor(values) else "cpu" for name, values in given.items()}
        if len(set(places.values())) > 1:
            found = ", ".join(f"{name} on {place}" for name, place in places.items())
            raise ValueError(f"the arguments must be on one device, but found {found}")
        self.name = next(iter(places.values()), "cpu")
        self.is_gpu = self.name.startswith("cuda")
        if self.name != "cpu" and not self.is_gpu:
            raise ValueError(f"the kernels run on the CPU and on CUDA, not on {self.name}; pass tensor.cpu()")
        self.has_tensors = any(map(is_tensor, given.values()))
        self.library: Any = sys.modules["torch"] if self.has_tensors else np
        self._threads = 1 if self.is_gpu else min(thread_count(threads), MAX_THREADS)

    def coordinates(self, **clouds: Array) -> list[Array]:
        """Contiguous (..., N, 3) clouds of one type: float32 if that holds them all, and otherwise float64."""
        typed = {name: _array_or_tensor(name, values) for name, values in clouds.items()}
        for name, values in typed.items():
            if not type_name(values).startswith(CONVERTIBLE["float64"]):
                raise TypeError(f"{name} must be real numbers, not {type_name(values)}")
            if values.ndim not in (2, 3) or values.shape[-1] != 3:
                raise ValueError(f"{name} must have shape (N, 3) or (B, N, 3), not {tuple(values.shape)}")
            if values.shape[-2] > MAX_POINTS:
                raise ValueError(f"{name} has {values.shape[-2]:,} points; the limit is {MAX_POINTS:,}")
        narrow = all(type_name(values) in ("float32", "float16", "bfloat16") for values in typed.values())
        return [self.convert(values, "float32" if narrow else "float64") for values in typed.values()]

    def checked(self, name: str, values: Array | None, shape: tuple[int, ...], dtype: str) -> Array | None:
        """An optional argument that must have `shape`, and hold booleans or integers if `dtype` does."""
        if values is None:
            return None
        values = _array_or_tensor(name, values)
        if tuple(values.shape) != tuple(shape):
            raise ValueError(f"{name} must have shape {tuple(shape)}, not {tuple(values.shape)}")
        if 0 not in shape and not type_name(values).startswith(CONVERTIBLE[dtype]):
            raise TypeError(f"{name} must be of a type like {dtype}, not {type_name(values)}")
        return self.convert(values, dtype)

    def convert(self, values: Array, dtype: str) -> Array:
        if is_tensor(values):
            return values.to(getattr(self.library, dtype)).contiguous()
        if self.has_tensors:
            return self.library.from_numpy(np.array(values, dtype, order="C"))
        return np.require(values, dtype, ["C", "A", "E"])

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self.library.empty(shape, **self._placement(dtype))

    def full(self, shape: tuple[int, ...], value: float, dtype: str) -> Array:
        return self.library.full(shape, value, **self._placement(dtype))

    def _placement(self, dtype: str) -> dict[str, Any]:
        """NumPy 1 takes no `device`."""
        return {"dtype": getattr(self.library, dtype)} | ({"device": self.name} if self.has_tensors else {})

    @contextmanager
    def target(self, points: Array) -> Iterator[_kernels.Target]:
        """What the extension needs to run on `points`. On a GPU that is the caller's stream and PyTorch's memory."""
        is_double = type_name(points) == "float64"
        if not self.is_gpu:
            yield _kernels.Target(is_double, self._threads, None, GPU_STEPS_ON_HOST)
            return
        scratch = []

        def allocate(size: int) -> int:
            scratch.append(self.empty((size,), "uint8"))
            return address(scratch[-1])

        cuda, index = self.library.cuda, points.device.index
        with cuda.device(index):
            stream = _kernels.Stream(index, cuda.current_stream(index).cuda_stream, allocate)
            yield _kernels.Target(is_double, 1, stream, True)


def whole_number(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    return int(value)


def _array_or_tensor(name: str, values: Any) -> Array:
    if isinstance(values, PointCloud):
        raise TypeError(f"{name} must be an array or a tensor, not a PointCloud; pass cloud.points")
    return values if is_tensor(values) else as_array(values)


def type_name(values: Array) -> str:
    return str(values.dtype).removeprefix("torch.")
