"""scikit-build-core, with one addition: the setting `cmake.define.SGPC_NONCOMMERCIAL=OFF` also decides the wheel's
weights and its licence. CMake has no say in either."""

from scikit_build_core import build
from scikit_build_core.build import *  # noqa: F403

NONCOMMERCIAL_WEIGHTS = [
    f"sgpc/models/weights/{place}"
    for place in ("latent", "octree", "ordered", "segmenter/indoor.safetensors", "segmenter/street.safetensors")
]
FALSE_IN_CMAKE = ("0", "OFF", "NO", "FALSE", "N")

_is_open = False


def dynamic_metadata(settings, project):
    return {"license": "Apache-2.0" if _is_open else "Apache-2.0 AND CC-BY-NC-SA-4.0"}


def dynamic_wheel(settings):
    return {"license": True}


def _adjusted(hook):
    def adjusted(directory, config_settings=None, *rest, **named):
        global _is_open
        settings = dict(config_settings or {})
        _is_open = str(settings.get("cmake.define.SGPC_NONCOMMERCIAL")).upper() in FALSE_IN_CMAKE
        if _is_open:
            settings["wheel.exclude"] = NONCOMMERCIAL_WEIGHTS
        return hook(directory, settings, *rest, **named)

    return adjusted


build_wheel = _adjusted(build.build_wheel)
prepare_metadata_for_build_wheel = _adjusted(build.prepare_metadata_for_build_wheel)
