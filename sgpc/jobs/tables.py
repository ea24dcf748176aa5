"""Small tables that users type or save from a spreadsheet."""

import csv
import re

from sgpc.errors import FormatError
from sgpc.jobs.job import Location
from sgpc.schema import Schema, as_schema

SEPARATORS = ",;\t|"
CLASS_ID = re.compile(r"[-+]?\d+(?=([.,]0*)?$)", re.ASCII)  # A spreadsheet may write 10.0.
SCHEMA_COLUMNS = ("id", "name", "layer")


def lines_of(file: Location) -> dict[int, str]:
    """By their numbers from 1, without comments and empty rows."""
    try:
        text = file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise FormatError(f"{file.name} is not UTF-8 text; save it in that encoding") from None
    lines = enumerate(text.split("\n"), 1)
    return {number: line for number, line in lines if line.strip(SEPARATORS + ' "\x1a')[:1] not in ("", "#")}


def read_schema(file: Location) -> Schema:
    """Rows of id, name and layer, in that order unless a header says otherwise. A title may be above."""
    lines = lines_of(file)
    separator = max(SEPARATORS, key=lambda candidate: sum(line.count(candidate) >= 2 for line in lines.values()))
    columns, classes = [0, 1, 2], list[tuple[int, str, str]]()
    for number, line in lines.items():
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
        titles = [cell.lower() for cell in cells]
        if not classes and set(SCHEMA_COLUMNS) <= set(titles):
            columns = [titles.index(title) for title in SCHEMA_COLUMNS]
            continue
        class_id, name, layer = (cells[column] if column < len(cells) else "" for column in columns)
        if (whole := CLASS_ID.match(class_id)) and name and layer:
            classes.append((int(whole[0]), name, numbered[0] if (numbered := CLASS_ID.match(layer)) else layer))
        elif classes or (name and layer and re.search(r"\d", class_id)) or (whole and name):
            raise FormatError(f"line {number} of {file.name} is not a class's id, name and layer, as in 10,car,agents")
    if not classes:
        raise FormatError(f"each row of {file.name} must be a class's id, name and layer, as in 10,car,agents")
    return as_schema(classes)
