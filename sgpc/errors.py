"""What sgpc raises and warns. Wrong arguments raise the built-in ValueError and TypeError."""


class Error(Exception):
    """Data is damaged or cannot be read or stored."""


class CorruptError(Error):
    """A `.sgpc` file is damaged or cut off."""


class CutOffError(CorruptError):
    """A `.sgpc` file ends inside a record, or before its end record."""


class FormatError(Error):
    """A file cannot be read as its format, or a format cannot hold a cloud."""


class LimitError(Error):
    """The data is past one of the documented limits."""


class ModelError(Error):
    """A model that a file needs is missing, or a weights file is not usable."""


class NotStoredWarning(UserWarning):
    """Something in the input is left out of the output."""


class SideFileWarning(NotStoredWarning):
    """A file beside the cloud's, such as a `.prj`, is not read. Nothing of the cloud's own file is left out."""


class UnfinishedWarning(UserWarning):
    """A recording was not closed. Its whole frames are there."""
