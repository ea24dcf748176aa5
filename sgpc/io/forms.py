"""Whether JSON from a file has the form that its reader expects."""

import re
from typing import Any

UNWRITABLE = "\ud800-\udc7f\udd00-\udfff"  # Halves of surrogate pairs, less those that stand for undecodable bytes.
LINE = f"[^\r\n{UNWRITABLE}]*"
UTF8 = "[^\ud800-\udfff]*"


def has_form(value: Any, form: Any) -> bool:
    """A form is a type, a regular expression, a range, a list of one form for any number of items, a tuple of one
    for each item, or a dict of them for the keys that may occur, in which the key `str` stands for any."""
    match form, value:
        case type(), _:
            return type(value) is form
        case str(), str():
            return bool(re.fullmatch(form, value))
        case range(), int():
            return type(value) is int and value in form
        case list(), list():
            return all(has_form(item, form[0]) for item in value)
        case tuple(), list():
            return len(value) == len(form) and all(map(has_form, value, form))
        case dict(), dict():
            return all(has_form(item, form.get(key, form.get(str))) for key, item in value.items())
    return False
