"""The example of docs/format.md is a real file, and holds the rows that the page says."""

import re
from pathlib import Path

import numpy as np

import sgpc

PAGE = Path(__file__).parents[2] / "docs" / "format.md"


def test_the_example_decodes_to_the_rows_in_its_table():
    example = PAGE.read_text(encoding="utf-8").split("## An example")[1].split("\n## ")[0]
    data = bytes.fromhex("".join(re.findall(r"^(?:[0-9a-f]{2} )+", example, re.MULTILINE)))
    rows = [line.split("|") for line in re.findall(r"^\| ([\d |]+) \|$", example, re.MULTILINE)]
    cloud = sgpc.decode(data)
    intensity = cloud.attributes["intensity"]

    assert f"These {len(data)} bytes" in example
    assert (cloud.points.dtype, cloud.labels.dtype, intensity.dtype) == (np.int16, np.uint8, np.uint8)
    assert np.c_[cloud.points, cloud.labels, intensity].tolist() == np.array(rows).astype(int).tolist()
