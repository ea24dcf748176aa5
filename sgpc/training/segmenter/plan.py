"""What to train, decided by reading every cloud once before the run."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sgpc.progress import progress
from sgpc.schema import Schema, SchemaLike, as_schema
from sgpc.segmentation import has_labels
from sgpc.training.clouds import read_cloud
from sgpc.training.segmenter.recipes import RECIPES, Recipe

NO_CLASS = ("unlabeled", "never-classified", "noise")


def plan(
    paths: Sequence[Path], like: str | None = None, schema: SchemaLike = None, ignore: Collection[str] = ()
) -> tuple[Recipe, list[Path]]:
    """The recipe, and those of `paths` that have labels.

    Labels in the schema of a bundled model are trained as that model's classes; any others as they are.
    """
    if like is not None and like not in RECIPES:
        raise ValueError(f"unknown kind of scene {like!r}; use {', '.join(RECIPES)}")
    labelled, found, schemas = [], set(), set()
    with progress("reading", len(paths)) as report:
        for done, path in enumerate(paths, 1):
            cloud = read_cloud(path)
            cloud = cloud if schema is None else replace(cloud, schema=as_schema(schema))
            if cloud.labels is not None and has_labels(cloud) and cloud.valid.any():
                labelled.append(path)
                schemas.add(as_schema(cloud.schema))
                found |= set(np.unique(as_schema(cloud.schema).class_ids(cloud.labels[cloud.valid])).tolist())
            report(done)
    if not labelled:
        raise ValueError(f"none of the {len(paths)} clouds has labels")
    if len(schemas - {Schema()}) > 1:
        raise ValueError("the clouds' labels follow different schemas; if they mean the same, name it with --schema")
    table = max(schemas, key=lambda each: len(each.classes))
    matching = next((name for name, recipe in RECIPES.items() if recipe.settings.schema == table.name), None)
    recipe, ignored = RECIPES[like or matching or "street"], set(map(table.id_of, ignore))
    if recipe.settings.schema == table.name and not ignored:
        if not {recipe.aliases.get(label, label) for label in found} & set(recipe.settings.classes):
            raise ValueError(f"no label is one of the classes {recipe.settings.classes}; check --schema")
        return recipe, labelled
    classes = {label for label in found - ignored if table.name_of(label) not in NO_CLASS}
    return recipe.with_classes(classes, table if table.classes else None), labelled
