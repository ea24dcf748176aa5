"""Names from a file stay text, wherever they are shown."""

import json
from typing import Any


def printable(text: str) -> str:
    """With escapes for whatever could move the cursor, turn the writing round or start a line of its own."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def strict_json(value: Any, indent: int | None = None) -> str:
    """ASCII only. JSON has no infinity and no NaN, so they become null."""
    return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None), indent=indent)
