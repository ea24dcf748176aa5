"""Optional dependencies."""

import importlib
import sys
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or raise ImportError with the command that installs its extra."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        packages = " ".join(f'"{package}"' for package in _packages_of(extra))
        python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
        message = f"this needs {module}, from the extra [{extra}]: run {python} -m pip install {packages}"
        raise ImportError(message) from error


def _packages_of(extra: str) -> list[str]:
    """By their own names: sgpc is not on PyPI, and an install from a wheel or a URL leaves no source folder."""
    from importlib import metadata

    try:
        entries = [entry.partition(";") for entry in metadata.requires("sgpc") or ()]
    except metadata.PackageNotFoundError:  # A checkout that was built in place.
        return [f".[{extra}]"]
    return [package.strip() for package, _, marker in entries if f'"{extra}"' in marker]
