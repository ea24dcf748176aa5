import runpy
from pathlib import Path

import pytest

from sgpc.models import store

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/models.md").read_text("utf-8")


@pytest.mark.parametrize("path", sorted(store.BUNDLED.glob("*/*.safetensors")), ids=lambda path: path.parent.name)
def test_a_bundled_file_has_its_documented_licence_and_its_credit(path):
    name = f"{path.parent.name}/{path.stem}"
    (row,) = (line for line in PAGE.splitlines() if line.startswith("| `") and f"`{name}`" in line)
    assert ("Non-commercial" in row) == (store.licence(name) != "Apache-2.0")
    assert f"`{name}`" in (store.BUNDLED / "README.md").read_text("utf-8")


def test_the_weights_of_release_0_1_are_unchanged():
    for model_id, name in store.RELEASED.items():
        kind, stem = name.split("/")
        assert store.load(stem, kind).id == model_id


def test_an_open_build_leaves_out_the_non_commercial_weights_and_no_others():
    pytest.importorskip("scikit_build_core")
    left_out = runpy.run_path(str(ROOT / "cmake/build_backend.py"))["NONCOMMERCIAL_WEIGHTS"]
    for path in ROOT.glob("sgpc/models/weights/*/*.safetensors"):
        is_kept = not any(path.is_relative_to(ROOT / place) for place in left_out)
        assert is_kept == (store.licence(f"{path.parent.name}/{path.stem}") == "Apache-2.0")
