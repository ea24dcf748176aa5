"""Imports run one way, in Python and in C++."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "sgpc").rglob("*.py")
}


def imported_names(node):
    """Those inside functions too, but not those that only a type checker sees."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        for name in (f"{node.module}.{alias.name}" for alias in node.names):
            yield name if name in MODULES or (name.startswith("sgpc._") and "__" not in name) else node.module
    for child in ast.iter_child_nodes(node):
        yield from imported_names(child)


def test_no_modules_import_each_other():
    imports = {name: {*imported_names(ast.parse(path.read_text("utf-8")))} for name, path in MODULES.items()}
    assert "sgpc.frames.encoder" in imports["sgpc.api"]
    TopologicalSorter(imports).prepare()  # Raises, and names a cycle.


def test_no_folders_of_the_core_include_each_other():
    includes = {}
    for path in (ROOT / "csrc").rglob("*.?pp"):
        folders = [path.relative_to(ROOT / "csrc").as_posix(), *re.findall(r'#include "(.*)"', path.read_text("utf-8"))]
        own, *others = (re.match(r"(methods/\w+/|\w+)", name)[1] for name in folders)
        includes.setdefault(own, set()).update({*others} - {own})
    assert "methods/octree/" not in includes["methods/ordered/"]
    assert "methods/ordered/" not in includes["methods/octree/"]
    assert "container" in includes["frames"]
    TopologicalSorter(includes).prepare()
