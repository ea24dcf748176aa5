from pathlib import Path

import pytest

from sgpc.models import store

PAGE = (Path(__file__).parent.parent / "docs/models.md").read_text("utf-8")


@pytest.mark.parametrize("path", sorted(store.BUNDLED.glob("*/*.safetensors")), ids=lambda path: path.parent.name)
def test_a_bundled_file_has_its_documented_id_and_its_credit(path):
    name = f"| `{path.parent.name}/{path.stem}` |"
    (row,) = (line for line in PAGE.splitlines() if line.startswith(name))
    assert store.load(path, path.parent.name).id.hex() in row
    assert name in (store.BUNDLED / "README.md").read_text("utf-8")
