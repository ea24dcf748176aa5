"""Whether this process is a forked child."""

import os

_IMPORTED_BY = os.getpid()


def is_forked() -> bool:
    """Since `import sgpc`, which imports this module."""
    return os.getpid() != _IMPORTED_BY
