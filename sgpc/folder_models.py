"""A custom model that is stored once, at the top of a folder of files that need it."""

import re
from pathlib import Path
from typing import Any

from sgpc.errors import ModelError
from sgpc.frames.decoder import FrameReader
from sgpc.io.places import Url
from sgpc.models import store

NAME = re.compile(r"sgpc-model-[0-9a-f]{16}\.safetensors")


def name_of(model_id: bytes) -> str:
    return f"sgpc-model-{model_id.hex()}.safetensors"


def needed(file: Any, frame: FrameReader) -> list[store.Weights]:
    """The model of a frame of `file`, if it is not at hand but lies in the file's folder or above it."""
    model_id = frame.header.model_id
    if not (model_id and isinstance(file, Path | Url)) or _is_at_hand(frame, model_id):
        return []
    folder: Any = file.resolve()
    while folder.parent != folder:
        folder = folder.parent
        if (candidate := folder / name_of(model_id)).is_file():
            return [store.Weights(candidate.read_bytes(), candidate.name)]
    return []


def _is_at_hand(frame: FrameReader, model_id: bytes) -> bool:
    try:
        return bool(model_id in frame.catalogue.models or store.bundled_name(model_id) or frame.weights)
    except ModelError:
        return False
