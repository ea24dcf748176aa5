"""Files and folders that fsspec reaches."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from sgpc.extras import require
from sgpc.io.ranges import RangedFile, Status


@dataclass(order=True, unsafe_hash=True)
class Url(RangedFile):
    text: str

    def __str__(self) -> str:
        return self._split[0]  # The query may be a signature, which is not for messages.

    def __getstate__(self) -> dict[str, str]:
        return {"text": self.text}

    def __truediv__(self, name: str | os.PathLike[str]) -> "Url":
        name = Path(name).as_posix()
        return Url(f"{self}/{quote(name) if self._is_http else name}{self._split[1]}")

    @property
    def name(self) -> str:  # type: ignore[override]
        name = str(self).rpartition("/")[2]
        return unquote(name) if self._is_http else name

    @property
    def parent(self) -> "Url":
        above = str(self).rpartition("/")[0]
        return self if above.endswith(":/") else Url(f"{above}/{self._split[1]}")

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(unquote(part) if self._is_http else part for part in str(self).split("/") if part)

    def absolute(self) -> "Url":
        return self

    resolve = absolute

    def is_symlink(self) -> bool:
        return False

    def with_name(self, name: str) -> "Url":
        return self.parent / name

    def with_suffix(self, suffix: str) -> "Url":
        return self.with_name(self.stem + suffix)

    def exists(self) -> bool:
        try:
            return bool(self._info)
        except FileNotFoundError:
            return False

    def is_dir(self) -> bool:
        """Over HTTP a folder is a page of links."""
        if self._is_http:
            is_page = self.exists() and self._info.get("mimetype") == "text/html"
            return is_page and (not self.suffix or self._info.get("url", "").partition("?")[0].endswith("/"))
        return self.exists() and self._info["type"] == "directory"

    def is_file(self) -> bool:
        return self.exists() and not self.is_dir()

    def iterdir(self) -> Iterator["Url"]:
        with self._explained() as (system, path):
            entries = system.ls(f"{self}/" if self._is_http else path, detail=True)
        listed = {entry["name"].rstrip("/"): entry for entry in entries}
        listed.pop(path.rstrip("/"), None)
        for full_name, entry in sorted(listed.items()):
            last = full_name.rpartition("/")[2]
            name = unquote(last) if self._is_http else last
            # The names come from a server, and end up in local paths.
            if re.search(r"^\.*$|[/\\\0]", name) or (self._is_http and re.search("[?#]", last)):
                continue
            child = self / name
            if not self._is_http:  # A page of links has no sizes.
                child._info = entry
            yield child

    def stat(self) -> Status:
        return Status(len(self._whole) if self._info["size"] is None else self._info["size"])

    def read_range(self, start: int, stop: int) -> bytes:
        """One request. Threads may call it at once."""
        size = self.stat().st_size
        if "_whole" in vars(self):
            return self._whole[start:stop]
        with self._explained() as (system, path):
            data = system.cat_file(path, start, stop)
        if len(data) == size > stop - start:  # The server ignores ranges, so it is asked only once.
            self._whole = data
            return data[start:stop]
        if len(data) != min(stop, size) - start:
            raise self._failed(f"it sent {len(data):,} bytes where {stop - start:,} were asked for")
        return data

    @property
    def _is_http(self) -> bool:
        return self.text.lower().startswith(("http://", "https://"))

    @property
    def _split(self) -> tuple[str, str]:
        """The address without a last slash, and the query."""
        address, mark, query = self.text.partition("?") if self._is_http else (self.text, "", "")
        return address.removesuffix("/"), mark + query

    @cached_property
    def _info(self) -> dict[str, Any]:
        with self._explained() as (system, path):
            return system.info(path)

    @cached_property
    def _whole(self) -> bytes:
        with self._explained() as (system, path):
            return system.cat_file(path)

    @contextmanager
    def _explained(self) -> Iterator[tuple[Any, str]]:
        system, path = require("fsspec", "urls").url_to_fs(self.text)
        try:
            yield system, path
        except Exception as error:  # Each protocol's client has its own types.
            cause: Any = error.__cause__ or error  # fsspec calls any failure of HTTP a missing file.
            status = getattr(cause, "status", None)
            if isinstance(error, FileNotFoundError) and (not self._is_http or cause is error or status == 404):
                raise FileNotFoundError(2, os.strerror(2), str(self)) from None
            reason = f"status {status}" if status else str(cause) or type(cause).__name__
            raise self._failed(reason) from None

    def _failed(self, reason: str) -> OSError:
        self.failure = OSError(f"cannot fetch {self}: {reason}")
        return self.failure
