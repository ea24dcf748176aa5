"""Weights files: safetensors with a kind and settings, named in a `.sgpc` file by their hash."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors.numpy

from sgpc import _core
from sgpc.atomic import replacing
from sgpc.errors import ModelError
from sgpc.parallel import cached_property

BUNDLED = Path(__file__).parent / "weights"
ID_SIZE = 8

DEFAULTS = {"codec": "open", "latent": "street"}  # What the name "default" stands for.

# The models that files of release 0.1 name. A build may leave them out.
RELEASED = {
    bytes.fromhex("ef52c7fdad6c6c55"): "ordered/default",
    bytes.fromhex("78119dc91468c0f4"): "octree/default",
    bytes.fromhex("f712186137f81442"): "latent/street",
}
LEFT_OUT = "this build of sgpc has no non-commercial weights"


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
            length = int.from_bytes(self.data[:8], "little")  # safetensors gives no metadata for bytes in memory.
            header = json.loads(self.data[8 : 8 + length])
            return dict(json.loads(header["__metadata__"]["sgpc"]))
        except (ValueError, KeyError, TypeError, RecursionError):
            raise ModelError(f"{self.name} is not a weights file from sgpc train") from None

    @cached_property
    def tensors(self) -> dict[str, np.ndarray]:
        try:
            return safetensors.numpy.load(self.data)
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise ModelError(f"{self.name} is damaged: {error}") from None

    @cached_property
    def parsed(self) -> _core.Model:
        try:
            return _core.Model(self.data)
        except ModelError as error:
            raise ModelError(f"{self.name}: {error}") from None

    def of_kind(self, kind: str) -> "Weights":
        if kind == "codec" and self.settings.get("kind") in ("ordered", "octree"):
            advice = "it still decodes its files, but to encode, train it again with sgpc train"
            raise ModelError(f"{self.name} is a model of release 0.1: {advice}")
        if self.settings.get("kind") != kind:
            raise ModelError(f"{self.name} is a model for {self.settings.get('kind')!r}, not for {kind!r}")
        return self


PathLike: TypeAlias = str | os.PathLike[str]
ModelLike: TypeAlias = PathLike | Weights


def save(path: PathLike, kind: str, tensors: dict[str, np.ndarray], **settings: Any) -> None:
    with replacing(path) as target:
        metadata = {"sgpc": json.dumps({"kind": kind, **settings}, sort_keys=True)}
        target.write_bytes(safetensors.numpy.save({name: v.copy() for name, v in tensors.items()}, metadata))


@cache
def bundled_names(kind: str) -> list[str]:
    return sorted(path.stem for path in (BUNDLED / kind).glob("*.safetensors"))


def bundled_name(model_id: bytes) -> str | None:
    """As "kind/name", if sgpc bundles the model that a file names."""
    codecs = {_bundled("codec", name).id: f"codec/{name}" for name in bundled_names("codec")}
    return (RELEASED | codecs).get(model_id)


def licence(name: str) -> str:
    """Of a bundled model, given as "kind/name". weights/README.md says why."""
    return "Apache-2.0" if name.startswith("codec/") or name == "segmenter/aerial" else "CC-BY-NC-SA-4.0"


def load(model: ModelLike, kind: str) -> Weights:
    """A bundled model of this kind by name, or a weights file."""
    if isinstance(model, Weights):
        return model.of_kind(kind)
    name = DEFAULTS.get(kind, model) if model == "default" else model
    names = bundled_names(kind)
    if name in names:
        return _bundled(kind, name)
    if not Path(model).is_file():
        is_left_out = not names or (kind == "segmenter" and name in ("street", "indoor"))
        others = f"since {LEFT_OUT}" if is_left_out else f"or one of {', '.join(names)}"
        raise ModelError(f"no {kind} model {str(name)!r}: give a weights file, {others}")
    return _read(Path(model)).of_kind(kind)


def as_list(models: ModelLike | Iterable[ModelLike]) -> list[ModelLike]:
    return [models] if isinstance(models, str | os.PathLike | Weights) else list(models)


def find(model_id: bytes, kind: str, models: Iterable[ModelLike]) -> Weights:
    """The model that a file names, among the bundled ones and the user's."""
    bundled = (_bundled(kind, name) for name in bundled_names(kind))
    given = (model if isinstance(model, Weights) else _read(Path(model)) for model in models)
    for weights in chain(bundled, given):
        if weights.id == model_id:
            return weights.of_kind(kind)
    name = f"{RELEASED[model_id]}, and {LEFT_OUT}" if model_id in RELEASED else model_id.hex()
    raise ModelError(f"the file needs the {kind} model {name}; pass its weights in models= or with --model")


@cache
def _bundled(kind: str, name: str) -> Weights:
    return _read(BUNDLED / kind / f"{name}.safetensors")


def _read(path: Path) -> Weights:
    status = path.stat()
    return _read_version(path.absolute(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=16)
def _read_version(path: Path, *_version: int) -> Weights:
    return Weights(path.read_bytes(), path.name, path.is_relative_to(BUNDLED))
