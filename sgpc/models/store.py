"""Weights files: safetensors with a kind and settings, named in a `.sgpc` file by their hash."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from sgpc.atomic import replacing
from sgpc.errors import ModelError
from sgpc.parallel import cached_property

BUNDLED = Path(__file__).parent / "weights"
ID_SIZE = 8

ModelLike = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Weights:
    """`data` is the whole file. Its header holds one JSON object: `kind`, and the settings that rebuild the network."""

    data: bytes
    name: str
    is_bundled: bool = False

    @cached_property
    def id(self) -> bytes:
        return hashlib.sha256(self.data).digest()[:ID_SIZE]

    @cached_property
    def settings(self) -> dict[str, Any]:
        try:
            header = json.loads(self.data[8 : 8 + int.from_bytes(self.data[:8], "little")])
            return dict(json.loads(header["__metadata__"]["sgpc"]))
        except (ValueError, KeyError, TypeError, RecursionError):
            raise ModelError(f"{self.name} is not a weights file from sgpc train") from None

    @cached_property
    def tensors(self) -> dict[str, np.ndarray]:
        try:
            return safetensors.numpy.load(self.data)
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise ModelError(f"{self.name} is damaged: {error}") from None

    def of_kind(self, kind: str) -> "Weights":
        if self.settings.get("kind") != kind:
            raise ModelError(f"{self.name} is a model for {self.settings.get('kind')!r}, not for {kind!r}")
        return self


def save(path: ModelLike, kind: str, tensors: dict[str, np.ndarray], **settings: Any) -> None:
    with replacing(path) as target:
        metadata = {"sgpc": json.dumps({"kind": kind, **settings}, sort_keys=True)}
        target.write_bytes(safetensors.numpy.save({name: v.copy() for name, v in tensors.items()}, metadata))


def bundled_names(kind: str) -> list[str]:
    return sorted(path.stem for path in (BUNDLED / kind).glob("*.safetensors"))


def load(model: ModelLike, kind: str) -> Weights:
    """A bundled model of this kind by name, or a weights file."""
    model = "open" if (model, kind) == ("default", "codec") else model
    is_bundled = model in bundled_names(kind)
    path = BUNDLED / kind / f"{model}.safetensors" if is_bundled else Path(model)
    if not path.is_file():
        raise ModelError(f"no model {str(model)!r}: give a weights file, or one of {', '.join(bundled_names(kind))}")
    return _read(path).of_kind(kind)


def as_list(models: ModelLike | Iterable[ModelLike]) -> list[ModelLike]:
    return [models] if isinstance(models, str | os.PathLike) else list(models)


def find(model_id: bytes, kind: str, models: Iterable[ModelLike]) -> Weights:
    """The model that a file names, among the bundled ones and the user's."""
    for path in (*sorted((BUNDLED / kind).glob("*.safetensors")), *map(Path, models)):
        if (weights := _read(path)).id == model_id:
            return weights.of_kind(kind)
    raise ModelError(f"the file needs the {kind} model {model_id.hex()}; pass its weights in models= or with --model")


def _read(path: Path) -> Weights:
    status = path.stat()
    return _read_version(path.absolute(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=16)
def _read_version(path: Path, *_version: int) -> Weights:
    return Weights(path.read_bytes(), path.name, path.is_relative_to(BUNDLED))
