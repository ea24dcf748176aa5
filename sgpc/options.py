"""The three methods and their options."""

from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from sgpc.models.store import ModelLike

LATENT_SIZES = (8, 16, 32, 64, 128)


@dataclass(frozen=True)
class Ordered:
    """Every point, in its order, within the tolerance. `fast` takes the small networks."""

    name: ClassVar[str] = "ordered"
    has_bound: ClassVar[bool] = True
    fast: bool = False
    model: ModelLike | None = None


@dataclass(frozen=True)
class Octree:
    """Every point within the tolerance of a decoded one, and the reverse. Without `merge`, only the order is lost."""

    name: ClassVar[str] = "octree"
    has_bound: ClassVar[bool] = True
    merge: bool = True
    model: ModelLike | None = None


@dataclass(frozen=True)
class Latent:
    """One vector a patch, with no error bound. `sizes` are its lengths for layers 1 to 4."""

    name: ClassVar[str] = "latent"
    has_bound: ClassVar[bool] = False
    sizes: tuple[int, int, int, int] = (16, 32, 16, 32)
    entropy_coded: bool = False
    model: ModelLike | None = None

    def __post_init__(self) -> None:
        if len(self.sizes) != 4 or any(size not in LATENT_SIZES for size in self.sizes):
            raise ValueError(f"sizes must be four of {LATENT_SIZES}, one a layer; got {self.sizes!r}")


Method: TypeAlias = Ordered | Octree | Latent

METHODS: dict[str, type[Method]] = {method.name: method for method in (Ordered, Octree, Latent)}


def as_method(method: str | Method) -> Method:
    if isinstance(method, Method):
        return method
    if not isinstance(method, str):
        raise TypeError(f"method must be a name or options such as sgpc.Ordered(fast=True), not {method!r}")
    if method.lower() not in METHODS:
        raise ValueError(f"unknown method {method!r}; use {', '.join(METHODS)}")
    return METHODS[method.lower()]()
