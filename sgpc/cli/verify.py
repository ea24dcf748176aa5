"""sgpc verify"""

from typing import Annotated, Any

from sgpc.cli import common, flags
from sgpc.cli.running import contents, run_file, run_folder
from sgpc.files import is_sgpc
from sgpc.jobs import bag_names, file_work, folders
from sgpc.jobs.job import Job, Location
from sgpc.jobs.listing import is_folder
from sgpc.jobs.targets import has_format
from sgpc.parallel import thread_count


def verify(
    file: Annotated[
        Any, common.input_argument("FILE", "A .sgpc file, a compressed bag or a folder of them, or its URL.")
    ],
    original: Annotated[Any, common.input_argument("ORIGINAL", "What it was made from.")] = None,
    labels: common.Labels = None,
    layout: common.Layout = None,
    only_clouds: flags.OnlyClouds = False,
    topic: flags.Topic = None,
    stamps: flags.Stamps = None,
    poses: flags.Poses = None,
    models: common.Models = None,
    scheduler: flags.Scheduler = None,
    threads: common.Threads = None,
) -> None:
    """Check a file, and its promise about the original.

    Checks every checksum and decodes every point. The status is 1 if anything is broken.
    """
    job = Job(
        labels=labels,
        layout=layout,
        topic=topic,
        stamps=stamps,
        poses=poses,
        only_clouds=only_clouds,
        keeps_all=True,
        models=tuple(models or ()),
        threads=thread_count(threads),
    )
    if original and _is_encoded(original) and not _is_encoded(file) and has_format(file.name):
        raise ValueError(f"the compressed file comes first: sgpc verify {original} {file}")
    if is_folder(file):
        return run_folder(folders.plan_verification, file, original, job, scheduler, "verified")
    outcome = run_file(file_work.verify_any, file, original, job, scheduler)
    verdict = f"verified against {original}" if original else "checksums hold and it decodes"
    if original and any(promise.method == "latent" for promise in outcome.promises):
        verdict = f"it decodes, and is measured against {original}"
    return common.say(f"{file}: {verdict}: {contents([outcome])}", outcome.notes)


def _is_encoded(path: Location) -> bool:
    """By its name."""
    return is_sgpc(path) or bag_names.original_name(path) is not None
