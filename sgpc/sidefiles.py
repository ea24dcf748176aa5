"""Files that go with a cloud's file, such as a `.prj` beside a `.las`."""

from sgpc.errors import NotStoredWarning


class SideFileWarning(NotStoredWarning):
    """One is not read. Nothing of the cloud's own file is left out."""
