"""The classes that a model knows. They go by name, so that they carry over between schemas."""

from collections.abc import Iterable

from sgpc.schema import AGENTS

# Embeddings 1 to 4 stand for any class of that layer, and 0 for points with no class.
FIRST_NAMED = AGENTS + 1
SYNONYMS = {
    **dict.fromkeys(("driveable-surface", "road-surface", "lane-marking"), "road"),
    **dict.fromkeys(("low-vegetation", "medium-vegetation", "high-vegetation"), "vegetation"),
    **dict.fromkeys(("adult", "child", "construction-worker", "police-officer"), "person"),
    "other-flat": "other-ground",
    "manmade": "building",
}


class Vocabulary:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = sorted(set(map(_usual, names)))
        self._numbers = {name: number for number, name in enumerate(self.names, FIRST_NAMED)}

    def __len__(self) -> int:
        return FIRST_NAMED + len(self.names)

    def number(self, name: str, layer: int) -> int:
        return self._numbers.get(_usual(name), layer)


def _usual(name: str) -> str:
    name = name.lower().removeprefix("moving-")
    return SYNONYMS.get(name, name)
